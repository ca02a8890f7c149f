import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import { bindInternalTexture, wrapGlTexture } from "../../../babylon/webGlFrame.js";
import type { GlContext, GlImage } from "./glContext.js";

const FORMATS = {
  rgba16float: "RGBA16F",
  rg32uint: "RG32UI",
  rgba32uint: "RGBA32UI",
  "rgba8unorm-srgb": "SRGB8_ALPHA8",
} as const;

/** A texture that Babylon knows nothing of. It starts as zeros, and is filtered unless it holds integers. */
export class GlTexture implements GlImage {
  readonly handle: WebGLTexture;
  readonly target: GLenum;
  private wrapped: InternalTexture | null = null;

  /** @param layers Makes it an array. */
  constructor(
    private readonly context: GlContext,
    format: GPUTextureFormat,
    readonly width: number,
    readonly height: number,
    readonly layers: number = 0,
    levels: number = 1,
  ) {
    const { gl } = context;
    const target = (this.target = layers ? gl.TEXTURE_2D_ARRAY : gl.TEXTURE_2D);
    const glFormat = gl[FORMATS[format as keyof typeof FORMATS]];
    const filter = format.endsWith("uint") ? gl.NEAREST : gl.LINEAR;
    this.handle = gl.createTexture();
    context.borrow(() => {
      context.bindTexture(this);
      if (layers) gl.texStorage3D(target, levels, glFormat, width, height, layers);
      else gl.texStorage2D(target, levels, glFormat, width, height);
      gl.texParameteri(target, gl.TEXTURE_MAG_FILTER, filter);
      gl.texParameteri(target, gl.TEXTURE_MIN_FILTER, levels > 1 ? gl.LINEAR_MIPMAP_LINEAR : filter);
      gl.texParameteri(target, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
      gl.texParameteri(target, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
    });
  }

  /** Binds it for one of Babylon's draws. */
  bindTo(effect: Effect, name: string): void {
    this.wrapped ??= wrapGlTexture(this.context.engine, this.handle, this.layers > 0);
    bindInternalTexture(effect, name, this.wrapped);
  }

  dispose(): void {
    this.context.gl.deleteTexture(this.handle);
  }
}
