import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { RayTracing } from "../../runtime/rayTracing.js";
import type { Language, MaterialCode } from "../composite/materialCode.js";
import type { SceneTables } from "../scene/sceneTables.js";
import { checkEngine } from "./engineSupport.js";
import type { View } from "../gbuffer/view.js";

/** By the name of a binding: what a back end has made, or a typed array, which becomes a uniform. */
export type KernelResources = Readonly<Record<string, object>>;

/** A compute shader. To run on WebGL2 too, each invocation may write only its own texel of each storage texture. */
export interface Kernel {
  prepareAsync(): Promise<void>;
  /** `view` provides the bindings of `surfaceCode`. */
  dispatch(view: View | null, resources: KernelResources, groupsX: number, groupsY?: number): void;
}

/** A texture that kernels write and read. */
export interface OwnImage {
  readonly view: object;
  dispose(): void;
}

/** The scene as one graphics API's shaders trace it. */
export interface Backend {
  readonly tables: SceneTables;
  /** WGSL that traces the scene. It changes when kernels must be compiled again. */
  readonly code: string;
  /** Shaders work in the world minus this. */
  readonly anchor: readonly number[];
  /** That of the materials that can trace rays of their own. */
  readonly language: Language;
  /** Gives a material the scene, for rays of its own. It is another object when the code changes. */
  readonly inlineCode: MaterialCode;
  prepareAsync(): Promise<void>;
  /** Once a frame. False while it is loading. */
  update(): boolean;
  /** @param source Its WGSL, which is asked for again whenever `code` changes. */
  createKernel(name: string, source: () => string): Kernel;
  createImage(name: string, width: number, height: number, format: GPUTextureFormat): OwnImage;
  /** One of Babylon's textures, or one layer of it, as kernels bind it. */
  imageOf(texture: BaseTexture, layer?: number): object;
  /** A uniform that holds `data` for the passes of this frame. */
  upload(data: ArrayBufferView<ArrayBuffer>): object;
  /** Code that was written for WGSL materials, as code for GLSL ones. */
  inGlsl(code: MaterialCode): MaterialCode;
  /** Binds what `inlineCode` declares. */
  bindInline(effect: Effect): void;
  dispose(): void;
}

export async function loadBackendAsync(rt: RayTracing): Promise<Backend> {
  const engine = rt.scene.getEngine();
  if (engine.isWebGPU) return new (await import("./webgpu/webGpuBackend.js")).WebGpuBackend(rt);
  checkEngine(engine);
  return new (await import("./webgl/webGlBackend.js")).WebGlBackend(rt);
}
