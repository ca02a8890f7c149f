import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { Pages } from "../../shader/declarations.js";
import type { Binding, Shader, ShaderModule } from "../../shader/module.js";
import { pack } from "../../shader/records.js";
import { checkEngine } from "./engineSupport.js";

export type Language = "wgsl" | "glsl";

/**
 * By the name of a binding: what the back end has made. A uniform takes its struct's fields by name, or a typed array
 * that never changes afterwards. Samplers need nothing: all are trilinear.
 */
export type Resources = Readonly<Record<string, object>>;

/** A compute shader. Without workgroups it runs once for each texel of its outputs, and may write only that texel. */
export interface Kernel {
  /** Without this, the first dispatch waits for the compiler. */
  prepareAsync(): Promise<void>;
  /** Without workgroups, `rows` limits it to so many rows from a first one. */
  dispatch(resources: Resources, workgroups: readonly [number, number], rows?: readonly [number, number]): void;
}

export interface ImageDesc {
  readonly width: number;
  readonly height: number;
  readonly format: GPUTextureFormat;
  /** Makes it an array. */
  readonly layers?: number;
  readonly levels?: number;
  /** For `rgba8unorm`. Kernels cannot write such an image. */
  readonly hasSrgbView?: boolean;
}

/** A rectangle of an image, painted from a texture. */
export interface Stroke {
  /** One of Babylon's, or an image's `view`. Null stands for a black cube. */
  readonly source: InternalTexture | object | null;
  readonly x: number;
  readonly y: number;
  /** Its width, and without `height` its height too. */
  readonly size: number;
  readonly height?: number;
  readonly layer?: number;
  /** The second argument of `paint`. */
  readonly variant?: number;
  /** Besides those that all strokes have. */
  readonly uniforms?: Resources;
}

/** A texture that Babylon does not know. It starts as zeros. */
export interface Image {
  readonly desc: ImageDesc;
  /** What kernels bind. */
  readonly view: object;
  /** Decodes sRGB, if `desc` asks for that and the API has views. Otherwise it is `view`. */
  readonly srgbView: object;
  /** `shader` defines `paint(uv, variant) -> vec4f`, which reads the texture `source`. */
  paint(shader: ShaderModule, strokes: readonly Stroke[], uniforms?: Resources): void;
  generateMipmaps(): void;
  dispose(): void;
}

/** Memory that shaders read as arrays of `vec4u`, one for each page. Sizes and offsets are in bytes. */
export interface QuadArray {
  readonly capacity: number;
  readonly pagesInUse: number;
  /** Its pages, as `<name>0`, `<name>1`... */
  readonly resources: Resources;
  view(element: "vec4u", pageCount: number): Pages;
  /** Grows, and keeps what has been written. */
  reserve(byteLength: number): void;
  write(offset: number, data: ArrayBufferView): void;
  dispose(): void;
}

/** What the renderer needs of a graphics API. Its work runs in order with Babylon's. */
export interface Backend {
  /** That of the materials that can bind its resources. */
  readonly language: Language;
  /** Whether kernels have workgroup memory, and can write any texel and any `QuadArray`. */
  readonly hasWorkgroups: boolean;
  /** Kernels are kept by their code, so that an effect that is switched back on finds its own. */
  createKernel(name: string, shader: Shader): Kernel;
  createImage(name: string, desc: ImageDesc): Image;
  createQuads(name: string, maxPages?: number): QuadArray;
  /** One of Babylon's textures, or one layer of it, as kernels bind it. */
  imageOf(texture: BaseTexture, layer?: number): object;
  /** Binds resources for one of Babylon's draws. In WGSL its shader must declare uniforms as storage. */
  bindToEffect(effect: Effect, resources: Resources): void;
  dispose(): void;
}

/** The resource for a binding. A uniform's is a typed array. */
export function resolve({ name, record }: Binding, resources: Resources): object {
  const resource = resources[name];
  if (!resource) throw new Error(`A pass has no resource for "${name}"`);
  return record && !ArrayBuffer.isView(resource) ? pack(record, resource) : resource;
}

export async function loadBackendAsync(scene: Scene): Promise<Backend> {
  const engine = scene.getEngine();
  if (engine.isWebGPU) return new (await import("./webgpu/webGpuBackend.js")).WebGpuBackend(scene);
  checkEngine(engine);
  return new (await import("./webgl/webGlBackend.js")).WebGlBackend(engine);
}
