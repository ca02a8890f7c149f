// The Cornell box and Sponza as Cycles rendered them. RAYTRACING_REFERENCES names the folder of .pfm files.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { RayTracedShadowGenerator } from "../../../src/pure.js";
import { linearScene, makeLambert, relativeError, shrink } from "../../effects/lightingRig.js";
import { loadModel } from "../../support/models.js";

const folder = process.env.RAYTRACING_REFERENCES;
const BLOCK = 4;

export const hasReferences = Boolean(folder) && existsSync(join(folder, "sponza-full.pfm"));

export const REFERENCES = {
  cornell: {
    model: "cornell-box.glb",
    size: [128, 128],
    camera: { eye: [278, 273, -800], target: [278, 273, 0], fov: 2 * Math.atan(12.5 / 35) },
    /** Blocks with any of the lamp in them are left out. No wall gets this bright. */
    counts: (direct) => direct < 0.5,
  },
  sponza: {
    model: "sponza.glb",
    size: [192, 108],
    camera: { eye: [-9, 1.7, -0.3], target: [0, 1.7, -0.3], fov: Math.PI / 3 },
    /** Sunlit patches would swamp any error in bounced light. */
    counts: (direct) => direct === 0,
  },
};

export function readReference(name) {
  const bytes = readFileSync(join(folder, `${name}.pfm`));
  const [width, height] = bytes.toString("latin1", 0, 32).split(/\s/).slice(1, 3).map(Number);
  const start = bytes.length - 12 * width * height;
  const data = Float32Array.from({ length: 4 * width * height }, (_, i) => {
    const [x, y] = [(i >> 2) % width, Math.floor((i >> 2) / width)];
    return i % 4 === 3 ? 1 : bytes.readFloatLE(start + 12 * ((height - 1 - y) * width + x) + 4 * (i % 4));
  });
  return { width, height, data };
}

/** Brings an image of any multiple of the reference's size down to its blocks, and measures on those that count. */
export function judge(name) {
  const full = shrink(readReference(`${name}-full`), BLOCK);
  const direct = readReference(`${name}-direct`);
  const excluded = shrink({ ...direct, data: direct.data.map((value) => +!REFERENCES[name].counts(value)) }, BLOCK);
  const counts = (block) => excluded.data[4 * block] === 0;
  const toBlocks = (image) => shrink(image, image.width / full.width);
  return {
    full,
    counts,
    toBlocks,
    error: (image, expected = full) => 100 * relativeError(toBlocks(image), expected, counts),
  };
}

/** The reference's scene at `scale` times its size. Sponza's sun casts ray-traced shadows if `shadows`. */
export async function referenceScene(engine, name, scale, { shadows = true } = {}) {
  const { model, size, camera } = REFERENCES[name];
  const scene = linearScene(engine, { ...camera, width: size[0] * scale, height: size[1] * scale, rightHanded: true });
  await loadModel(scene, model);
  for (const mesh of scene.meshes) mesh.receiveShadows = true;
  for (const material of scene.materials.filter((one) => one.albedoColor)) {
    makeLambert(material);
    if (name === "sponza") material.albedoColor.set(0.6, 0.6, 0.6);
    else if (material.emissiveColor.r > 0) material.backFaceCulling = false;
  }
  // The references are shaded flat.
  for (const mesh of scene.meshes) if (mesh.geometry) mesh.removeVerticesData("normal");
  if (name === "sponza") {
    const sun = new DirectionalLight("sun", new Vector3(-0.25, -1, -0.15).normalize(), scene);
    sun.intensity = 5;
    sun.radius = Math.PI / 180;
    if (shadows) new RayTracedShadowGenerator(sun);
  }
  return scene;
}
