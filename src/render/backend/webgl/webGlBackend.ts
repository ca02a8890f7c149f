import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.pure.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import { glTextureOf } from "../../../babylon/webGlFrame.js";
import { sourceOf, type Shader } from "../../../shader/module.js";
import type { Backend, ImageDesc, Resources } from "../backend.js";
import { GlContext, type GlImage } from "./glContext.js";
import { GlProgram } from "./glProgram.js";
import { GlTexture } from "./glTexture.js";
import { QuadTexture } from "./quadTexture.js";

/** The renderer on a WebGL2 engine: kernels are translated to fragment shaders, and arrays are kept in textures. */
export class WebGlBackend implements Backend {
  readonly language = "glsl";
  readonly hasWorkgroups = false;
  readonly context: GlContext;
  private readonly programs = new Map<string, GlProgram>();

  constructor(engine: AbstractEngine) {
    this.context = new GlContext(engine);
  }

  createKernel(name: string, shader: Shader): GlProgram {
    const key = sourceOf(shader);
    if (!this.programs.has(key)) this.programs.set(key, new GlProgram(this.context, name, shader));
    return this.programs.get(key)!;
  }

  createImage(_name: string, desc: ImageDesc): GlTexture {
    return new GlTexture(this, desc);
  }

  createQuads(name: string): QuadTexture {
    return new QuadTexture(this, name);
  }

  imageOf(texture: BaseTexture, layer?: number): GlImage {
    const { TEXTURE_2D, TEXTURE_2D_ARRAY } = this.context.gl;
    const handle = glTextureOf(texture.getInternalTexture()!);
    return { desc: texture.getSize(), handle, layer, target: layer === undefined ? TEXTURE_2D : TEXTURE_2D_ARRAY };
  }

  bindToEffect(effect: Effect, resources: Resources): void {
    for (const [name, resource] of Object.entries(resources)) {
      if (resource instanceof GlTexture) resource.bindTo(effect, name);
      else effect.setUIntArray4(name, resource as Uint32Array);
    }
  }

  dispose(): void {
    for (const part of [...this.programs.values(), this.context]) part.dispose();
  }
}
