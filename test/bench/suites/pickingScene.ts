// What the two picking suites share. Stock figures are taken while no scene has the plugin.
import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { createNullEngine, toBabylonScene } from "../models/babylonScene.js";
import { loadModel } from "../models/catalogue.js";
import { primaryRays, sample, workload } from "../models/rays.js";

/** Rays spread over the picture. Stock's edge slack is off, so that both sides answer the same question. */
export function pickRays(model, count) {
  const { rays } = sample(workload("primary", primaryRays(model, 200, 112)), count);
  return Array.from({ length: count }, (_, i) => {
    const [origin, direction] = [Vector3.FromArray(rays, 8 * i), Vector3.FromArray(rays, 8 * i + 4).normalize()];
    return new Ray(origin, direction, Number.MAX_VALUE, 0);
  });
}

/** The distance that `scene.pickWithRay` finds, or -1. */
export function pick(scene, ray) {
  const { hit, distance } = scene.pickWithRay(ray);
  return hit ? distance : -1;
}

/** Runs `use(scene, model)` on a new scene that has drawn one frame. */
export async function withScene(name, options, use) {
  const model = await loadModel(name, options);
  const engine = createNullEngine();
  try {
    const scene = toBabylonScene(engine, model, { thin: name === "instances-100k" });
    await scene.whenReadyAsync();
    scene.render();
    return await use(scene, model);
  } finally {
    engine.dispose();
  }
}

/** Runs `use` with the plugin ready, and leaves the scene stock again. */
export async function withPlugin(scene, use) {
  const rt = scene.enableRayTracing();
  try {
    await rt.whenReadyAsync();
    return await use(rt);
  } finally {
    rt.dispose();
  }
}
