import type { Scene } from "@babylonjs/core/scene.pure.js";
import { gpuDeviceOf } from "../babylon/internals.js";
import type { BakedLighting } from "../baked/bakedLighting.js";
import { fail } from "../dxr/errors.js";
import { requestBake, type BakeOptions } from "./bakeOptions.js";

/**
 * Path traces the light of a scene into lightmaps and probes, and lights the scene with them. The page stays live
 * meanwhile. Baking needs WebGPU; the result can be saved, and drawn on WebGL2 with no ray tracing.
 */
export async function BakeLightingAsync(scene: Scene, options?: BakeOptions): Promise<BakedLighting> {
  if (!scene?.getEngine) fail("scene", "must be a Scene");
  const request = requestBake(options);
  request.signal.throwIfAborted();
  if (scene.isDisposed) fail("scene", "has been disposed");
  if (!gpuDeviceOf(scene)) {
    fail("scene", "must be on a WebGPUEngine, since baking needs WebGPU. A bake that was saved applies on any engine");
  }
  return (await import("./baker.js")).bakeAsync(scene, request);
}
