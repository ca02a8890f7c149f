import { Material } from "@babylonjs/core/Materials/material.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreatePlane } from "@babylonjs/core/Meshes/Builders/planeBuilder.js";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest";
import { RayFlags } from "../../src/index.js";
import { seededRandom } from "../support/random.js";
import { createScene, packRays, rayAt } from "../support/scenes.js";
import { createWebGpuEngine } from "../support/webgpuEngine.js";

const BOTH = { alphaTest: true, clipPlanes: true };
const [CLEAR, SOLID] = [0, 255].map((alpha) => [255, 255, 255, alpha]);

let engine;
beforeAll(async () => (engine = await createWebGpuEngine()));
afterAll(() => engine.dispose());
afterEach(() => {
  for (const scene of [...engine.scenes]) scene.dispose();
  expect(engine.gpuErrors.splice(0)).toEqual([]);
});

function createSheet(scene, name, z, bytes, width = 2, height = 1, samplingMode = 1, invertY = false) {
  const mesh = CreatePlane(name, { size: 2, updatable: true }, scene);
  mesh.position.z = z;
  mesh.material = new StandardMaterial(name, scene);
  if (!bytes) return mesh;
  const texture = RawTexture.CreateRGBATexture(
    Uint8Array.from(bytes),
    width,
    height,
    scene,
    false,
    invertY,
    samplingMode,
  );
  mesh.material.diffuseTexture = Object.assign(texture, { hasAlpha: true });
  return mesh;
}

async function namesAt(rt, xs, options) {
  const hits = await rt.traceRaysAsync(packRays(xs.map((x) => rayAt(x, 0.1, 100))), options);
  return xs.map((_, i) => hits.hitGroup(i)?.mesh.name ?? null);
}

/** Sheets behind each other, each with its own way of being cut. */
function createLayers(scene, random, x) {
  const pick = (count) => Math.floor(random() * count);
  const randoms = (length, scale = 1) => Array.from({ length }, () => scale * random());
  const tilted = () => Plane.FromPositionAndNormal(new Vector3(x + 0.6, 0, 0), new Vector3(1, random() - 0.5, 0));
  for (let i = 0; i < 14; i++) {
    const mesh = createSheet(scene, `${i}`, i / 2, randoms(60, 150), 5, 3, 1 + pick(2), i % 2 === 0);
    const { material } = mesh;
    mesh.position.x = x;
    mesh.rotation.set(0.1 * random(), 0.1 * random(), 6 * random());
    if (i % 4 === 1) mesh.scaling.x = -1;
    if (i % 3 === 1) material.sideOrientation = Material.ClockWiseSideOrientation;
    const [uScale, vScale, uOffset, wAng] = randoms(4, 6).map((value) => value - 3);
    Object.assign(material.diffuseTexture, { wrapU: pick(3), wrapV: pick(3), uScale, vScale, uOffset, wAng });
    Object.assign(material, { transparencyMode: Material.MATERIAL_ALPHATEST, useAlphaFromDiffuseTexture: true });
    if (i % 5 === 0) material.clipPlane = tilted();
    if (i % 5 === 1) material.clipPlane3 = new Plane(0, -1, 0, -0.3);
    if (i % 5 === 2) {
      mesh.setVerticesData("color", randoms(16, 2));
      mesh.hasVertexAlpha = true;
    }
    if (i % 5 === 3) {
      mesh.thinInstanceAdd([0.1, 0.2, 0.3].map((z) => Matrix.Translation(z, 0, z)));
      mesh.thinInstanceSetBuffer("color", Float32Array.from(randoms(12, 1.5)), 4);
    }
    if (i % 5 === 4) {
      mesh.setVerticesData("uv2", randoms(8));
      material.diffuseTexture.coordinatesIndex = 1;
      mesh.createInstance(`${i} again`).position.z += 0.2;
    }
  }
  scene.clipPlane = tilted();
}

describe.each(["gpu", "cpu"])("a batch on the %s", (backend) => {
  const createStage = () => {
    const scene = createScene(engine);
    return { scene, rt: scene.enableRayTracing({ backend }) };
  };

  it("finds a wall that lies in the plane of a cut-out", async () => {
    const { scene, rt } = createStage();
    createSheet(scene, "front", -1, [...CLEAR, ...SOLID]);
    createSheet(scene, "decal", 0, [...CLEAR, ...CLEAR]);
    createSheet(scene, "wall", 0);
    createSheet(scene, "decal", 0, [...CLEAR, ...CLEAR]);
    expect(await namesAt(rt, [-0.5, 0.5], { alphaTest: true })).toEqual(["wall", "front"]);
    expect(await namesAt(rt, [-0.5], {})).toEqual(["front"]);
    expect(await namesAt(rt, [-0.5], { alphaTest: true, flags: RayFlags.ForceOpaque })).toEqual(["front"]);
    const shadow = { alphaTest: true, flags: RayFlags.AcceptFirstHitAndEndSearch };
    expect(await namesAt(rt, [-0.5], shadow)).toEqual(["wall"]);
  });

  it("takes a material's clip plane in place of the scene's", async () => {
    const { scene, rt } = createStage();
    createSheet(scene, "own", 0).material.clipPlane = new Plane(-1, 0, 0, 0.3);
    createSheet(scene, "other", 1);
    scene.clipPlane = new Plane(1, 0, 0, 0.3);
    expect(await namesAt(rt, [-0.5, 0, 0.5], { clipPlanes: true })).toEqual(["other", null, "own"]);
    expect(await namesAt(rt, [-0.5, 0, 0.5], { alphaTest: true })).toEqual(["own", "own", "own"]);
  });

  it("sees planes, texels and coordinates as they are at each call", async () => {
    const { scene, rt } = createStage();
    const mesh = createSheet(scene, "sheet", 0, [...CLEAR, ...SOLID]);
    const ask = () => namesAt(rt, [-0.5, 0.5], BOTH);
    const answers = [ask()];
    mesh.material.diffuseTexture.update(Uint8Array.from([...SOLID, ...CLEAR]));
    answers.push(ask());
    mesh.updateVerticesData("uv", new Float32Array(8).fill(0.25));
    answers.push(ask());
    scene.clipPlane = new Plane(1, 0, 0, 0);
    answers.push(ask());
    scene.clipPlane.d = 9;
    const expected = ["-+", "+-", "++", "+-"].map((row) => [...row].map((sign) => (sign === "+" ? "sheet" : null)));
    expect(await Promise.all(answers)).toEqual(expected);
    expect(await ask()).toEqual([null, null]);
  });

  it("waits for a texture that only the GPU has", async () => {
    const { scene, rt } = createStage();
    const { material } = createSheet(scene, "sheet", 0, [...CLEAR, ...SOLID]);
    material.diffuseTexture.getInternalTexture()._bufferView = null;
    for (let i = 0; i < 2; i++) expect(await namesAt(rt, [-0.5, 0.5], BOTH)).toEqual([null, "sheet"]);
  });

  // The larger batch goes to workers on the CPU.
  it.each([
    [0, 2 ** 15],
    [5000, 1000],
  ])("agrees with casts on random cut-outs, %i units out", async (x, count) => {
    const { scene, rt } = createStage();
    const random = seededRandom(20_000);
    createLayers(scene, random, x);
    const around = (middle) => Math.fround(middle + 2.4 * (random() - 0.5));
    const rays = Array.from({ length: count }, () => rayAt(around(x), around(0), 100));
    const hits = await rt.traceRaysAsync(packRays(rays), BOTH);
    const seen = new Set();
    let differing = 0;
    for (let i = count - 1000; i < count; i++) {
      const [found, expected] = [rt.toPickingInfo(hits, i), rt.castRay(rays[i], BOTH)];
      seen.add(expected.pickedMesh);
      const isSame = found.pickedMesh === expected.pickedMesh && found.thinInstanceIndex === expected.thinInstanceIndex;
      if (!isSame || Math.abs(found.distance - expected.distance) > 1e-3) differing++;
    }
    // A ray may pass within rounding of an outline.
    expect(differing).toBeLessThanOrEqual(1);
    expect(seen.size).toBeGreaterThan(12);
  });
});
