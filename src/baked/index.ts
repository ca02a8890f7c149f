/**
 * Draws a saved bake, on WebGL2 or WebGPU. It has no tracing code and no side effect.
 * @module babylon-raytracing/baked
 */
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { fail } from "../dxr/errors.js";
import { AppliedLighting } from "./appliedLighting.js";
import { matchBake } from "./stored/match.js";
import { readBakeAsync } from "./stored/read.js";

export { AppliedLighting };

/**
 * Lights a scene with the bytes of `BakedLighting.saveAsync`. It rejects, and changes nothing, if they are damaged or of a
 * newer version, or if a mesh no longer matches.
 */
export async function ApplyBakedLightingAsync(
  scene: Scene,
  bytes: ArrayBuffer | ArrayBufferView | Blob,
): Promise<AppliedLighting> {
  const stored = await readBakeAsync(new Blob([bytes as BlobPart]));
  if (scene.isDisposed) fail("scene", "has been disposed");
  return new AppliedLighting(scene, matchBake(scene, stored));
}
