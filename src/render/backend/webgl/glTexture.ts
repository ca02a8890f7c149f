import { Constants } from "@babylonjs/core/Engines/constants.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import { bindInternalTexture, glTextureOf, wrapGlTexture } from "../../../babylon/webGlFrame.js";
import { link, type ShaderModule } from "../../../shader/module.js";
import type { Image, ImageDesc, Resources, Stroke } from "../backend.js";
import type { GlContext, GlImage } from "./glContext.js";
import paint from "./paint.wgsl";
import type { WebGlBackend } from "./webGlBackend.js";

const FORMATS = {
  rgba16float: "RGBA16F",
  rg32uint: "RG32UI",
  rgba32uint: "RGBA32UI",
  rgba8unorm: "RGBA8",
} as const;
const INTEGER_FORMATS: number[] = [
  Constants.TEXTUREFORMAT_RED_INTEGER,
  Constants.TEXTUREFORMAT_RG_INTEGER,
  Constants.TEXTUREFORMAT_RGB_INTEGER,
  Constants.TEXTUREFORMAT_RGBA_INTEGER,
];

/** An image on WebGL2. It is filtered unless it holds integers. */
export class GlTexture implements Image, GlImage {
  readonly view = this;
  readonly srgbView = this;
  readonly handle: WebGLTexture;
  readonly target: GLenum;
  private readonly context: GlContext;
  private wrapped: InternalTexture | null = null;

  constructor(
    private readonly backend: WebGlBackend,
    readonly desc: ImageDesc,
  ) {
    const { width, height, format, layers, levels = 1 } = desc;
    const context = (this.context = backend.context);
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

  paint(module: ShaderModule, strokes: readonly Stroke[], uniforms?: Resources): void {
    const program = this.backend.createKernel("paint", link(paint, module));
    const { TEXTURE_2D, TEXTURE_CUBE_MAP } = this.context.gl;
    for (const { source: given, x, y, size, height = size, layer, variant = 0, uniforms: own } of strokes) {
      let source = given ?? { handle: null, target: TEXTURE_CUBE_MAP };
      if (given instanceof InternalTexture) {
        if (INTEGER_FORMATS.includes(given.format)) continue;
        source = { handle: glTextureOf(given), target: given.isCube ? TEXTURE_CUBE_MAP : TEXTURE_2D };
      }
      const stroke = { x, y, size: [size, height], variant };
      program.draw({ ...uniforms, ...own, source, stroke, painted: { ...this, layer } }, [x, y, size, height]);
    }
  }

  generateMipmaps(): void {
    const { context } = this;
    context.borrow(() => {
      context.bindTexture(this);
      context.gl.generateMipmap(this.target);
    });
  }

  /** Binds it for one of Babylon's draws. */
  bindTo(effect: Effect, name: string): void {
    this.wrapped ??= wrapGlTexture(this.context.engine, this.handle, !!this.desc.layers);
    bindInternalTexture(effect, name, this.wrapped);
  }

  dispose(): void {
    this.context.gl.deleteTexture(this.handle);
  }
}
