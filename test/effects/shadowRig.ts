// Small lit scenes, and what their shadows should be according to rays cast on the CPU.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Ray } from "@babylonjs/core/Culling/ray.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { Scene } from "@babylonjs/core/scene.js";
import { afterAll, afterEach, beforeAll, beforeEach } from "vitest";
import { EnableRayTracing } from "../../src/pure.js";
import { pixelAt, savePng } from "../support/pictures.js";
import { pixelRay } from "../support/pixelRay.js";
import { createWebGpuEngine, renderPicture } from "../support/webgpuEngine.js";

/** Set RAYTRACING_PICTURE_SCALE to test with larger pictures, and RAYTRACING_PICTURES to a folder to keep them. */
export const SIZE = 64 * Number(process.env.RAYTRACING_PICTURE_SCALE ?? 1);

/** A software driver takes long to compile the GPU's builder, so with small pictures most tests have the CPU build. */
const BACKEND = SIZE > 64 ? "gpu" : "cpu";

export function keep(name, picture) {
  if (process.env.RAYTRACING_PICTURES) savePng(`${process.env.RAYTRACING_PICTURES}/${name}.png`, picture);
  return picture;
}

/** One engine for a file's tests, whose scenes go after each. */
export function useEngine(options = {}) {
  const shared = { engine: null };
  beforeEach(() => shared.engine.setSize(SIZE, SIZE));
  beforeAll(async () => void (shared.engine = await createWebGpuEngine({ width: SIZE, height: SIZE, ...options })));
  afterEach(() => [...shared.engine.scenes].forEach((scene) => scene.dispose()));
  afterAll(() => shared.engine.dispose());
  return shared;
}

export function matte(scene) {
  const material = new StandardMaterial("matte", scene);
  material.specularColor = Color3.Black();
  return material;
}

export function emptyStage(
  engine,
  { eye = [0, 7, -5], target = [0, 0, 0], rightHanded = false, backend = BACKEND, ...options } = {},
) {
  const scene = new Scene(engine, options);
  scene.useRightHandedSystem = rightHanded;
  EnableRayTracing(scene, { backend });
  scene.clearColor = new Color4(0, 0, 0, 1);
  const camera = new FreeCamera("camera", Vector3.FromArray(eye), scene);
  camera.setTarget(Vector3.FromArray(target));
  camera.minZ = 0.1;
  const sun = new DirectionalLight("sun", new Vector3(1, -1, 0).normalize(), scene);
  return { scene, camera, sun };
}

/** A unit box floats over a ground. The sun puts the middle of its shadow at SHADOWED. */
export function createStage(engine, options) {
  const stage = emptyStage(engine, options);
  const ground = CreateGround("ground", { width: 12, height: 12 }, stage.scene);
  const box = CreateBox("box", { size: 1 }, stage.scene);
  box.position.set(-1, 2, 0);
  ground.material = box.material = matte(stage.scene);
  ground.receiveShadows = true;
  return { ...stage, ground, box };
}

export const SHADOWED = [1, 0, 0];
export const LIT = [1, 0, -2];

/** The red of the pixel that shows a point, from 0 to 1. */
export function brightnessAt(picture, camera, point) {
  const { x, y, width, height } = camera.viewport.toGlobal(picture.width, picture.height);
  const ndc = Vector3.TransformCoordinates(Vector3.FromArray(point), camera.getTransformationMatrix());
  return pixelAt(picture, x + ((ndc.x + 1) / 2) * width, picture.height - y - ((ndc.y + 1) / 2) * height)[0] / 255;
}

/** The next frames, without waiting for anything to be ready. */
export function drawNow(scene, frames = 1) {
  const { whenReadyAsync } = scene;
  scene.whenReadyAsync = async () => {};
  return renderPicture(scene, { frames }).finally(() => (scene.whenReadyAsync = whenReadyAsync));
}

export { pixelRay };

/**
 * Compares a hard shadow with rays cast on the CPU. Returns the share of the surfaces' pixels that agrees, the same
 * among those where the light shows without shadows, and how many of the latter are in shadow.
 */
export async function compareWithCpu(generator, name) {
  const { scene, light, rayTracing } = generator;
  generator.darkness = 1;
  const unshadowed = await renderPicture(scene);
  generator.darkness = 0;
  const picture = await renderPicture(scene);
  const counts = { covered: 0, tested: 0, wrong: 0, shadowed: 0 };
  for (let y = 0; y < picture.height; y++) {
    for (let x = 0; x < picture.width; x++) {
      const full = Math.max(...pixelAt(unshadowed, x, y).slice(0, 3));
      const hit = rayTracing.castRay(pixelRay(scene.activeCamera, x, y, picture));
      counts.covered += +hit.hit;
      if (!hit.hit || full < 8) continue;
      const isSun = light instanceof DirectionalLight;
      const toLight = isSun ? light.direction.scale(-1e7) : light.position.subtract(hit.pickedPoint);
      const direction = toLight.normalizeToNew();
      const origin = hit.pickedPoint.add(direction.scale(1e-5 * hit.distance));
      const isBlocked = rayTracing.castRay(new Ray(origin, direction, toLight.length())).hit;
      const isDark = Math.max(...pixelAt(picture, x, y).slice(0, 3)) < full / 2;
      counts.tested++;
      counts.shadowed += +isBlocked;
      counts.wrong += +(isBlocked !== isDark);
      if (isBlocked !== isDark) picture.data.set(isDark ? [255, 0, 0] : [0, 255, 0], 4 * (y * picture.width + x));
    }
  }
  keep(name, picture);
  const result = {
    agreement: 1 - counts.wrong / counts.covered,
    litAgreement: 1 - counts.wrong / counts.tested,
    shadowed: counts.shadowed / counts.tested,
  };
  if (process.env.RAYTRACING_PICTURES) console.log(name, JSON.stringify({ ...counts, ...result }));
  return result;
}
