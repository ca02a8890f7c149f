import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { RayTracing } from "../../picking/rayTracing.js";
import type { MaterialCode } from "../materials/materialCode.js";
import type { SceneTables } from "../shading/sceneTables.js";

/** The scene as one graphics API's shaders trace it. */
export interface Backend {
  readonly tables: SceneTables;
  /** Gives a material the scene, for rays of its own. It is another object when the code changes. */
  readonly inlineCode: MaterialCode;
  prepareAsync(): Promise<void>;
  /** Once a frame. False while it is loading. */
  update(): boolean;
  /** Binds what `inlineCode` declares. */
  bindInline(effect: Effect): void;
  dispose(): void;
}

export async function loadBackendAsync(rt: RayTracing): Promise<Backend> {
  if (!rt.scene.getEngine().isWebGPU) throw new Error("They need a WebGPUEngine");
  const { WebGpuBackend } = await import("../webgpu/webGpuBackend.js");
  return new WebGpuBackend(rt);
}
