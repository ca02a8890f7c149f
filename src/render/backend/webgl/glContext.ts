import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.pure.js";
import { forgetColorMask, glOf } from "../../../babylon/webGlFrame.js";

/** A texture, or the one layer of it that a kernel writes. */
export interface GlImage {
  readonly handle: WebGLTexture | null;
  readonly target: GLenum;
  readonly desc: { readonly width: number; readonly height: number };
  readonly layer?: number;
}

/** The engine's context, borrowed. Babylon caches its state, so all that is changed here is put back. */
export class GlContext {
  readonly gl: WebGL2RenderingContext;
  private readonly framebuffer: WebGLFramebuffer;
  private readonly noVertices: WebGLVertexArrayObject;
  private readonly undo: (() => void)[] = [];

  constructor(readonly engine: AbstractEngine) {
    const gl = (this.gl = glOf(engine));
    this.framebuffer = gl.createFramebuffer();
    this.noVertices = gl.createVertexArray();
  }

  /** The methods below may only be called inside `work`. */
  borrow(work: () => void): void {
    const { gl, undo } = this;
    const depth = undo.length;
    this.keep(gl.ACTIVE_TEXTURE, (unit) => gl.activeTexture(unit));
    try {
      work();
    } finally {
      while (undo.length > depth) undo.pop()!();
    }
  }

  /** Returns the unit. They count down from the last, which Babylon's shaders do not reach. */
  bindTexture({ handle, target }: Pick<GlImage, "handle" | "target">, index: number = 0): number {
    const { gl } = this;
    const unit = this.engine.getCaps().maxCombinedTexturesImageUnits - 1 - index;
    const bind = (texture: WebGLTexture | null): void => {
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(target, texture);
    };
    bind(handle);
    this.undo.push(() => bind(null));
    return unit;
  }

  /** Has uploads take their bytes as they are. */
  unpackPlainly(): void {
    const { gl } = this;
    for (const name of [gl.UNPACK_FLIP_Y_WEBGL, gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL]) {
      this.keep(name, (value) => gl.pixelStorei(name, value));
      gl.pixelStorei(name, false);
    }
  }

  useProgram(program: WebGLProgram): void {
    const { gl } = this;
    this.keep(gl.CURRENT_PROGRAM, (old) => gl.useProgram(old));
    gl.useProgram(program);
  }

  /** Runs the program in use once for each texel of a rectangle of the outputs. */
  draw(outputs: readonly GlImage[], [x, y, width, height]: readonly number[]): void {
    const { gl } = this;
    for (const feature of [gl.BLEND, gl.CULL_FACE, gl.SCISSOR_TEST]) {
      if (gl.isEnabled(feature)) this.undo.push(() => gl.enable(feature));
      gl.disable(feature);
    }
    this.keep(gl.DRAW_FRAMEBUFFER_BINDING, (old) => gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, old));
    this.keep(gl.VERTEX_ARRAY_BINDING, (old) => gl.bindVertexArray(old));
    this.keep(gl.VIEWPORT, (old: Int32Array) => gl.viewport(old[0], old[1], old[2], old[3]));
    forgetColorMask(this.engine);
    gl.colorMask(true, true, true, true);
    gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, this.framebuffer);
    gl.drawBuffers(outputs.map((image, i) => this.attach(image, gl.COLOR_ATTACHMENT0 + i)));
    gl.bindVertexArray(this.noVertices);
    gl.viewport(x, y, width, height);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }

  dispose(): void {
    this.gl.deleteFramebuffer(this.framebuffer);
    this.gl.deleteVertexArray(this.noVertices);
  }

  private attach({ handle, layer }: GlImage, slot: GLenum): GLenum {
    const { gl } = this;
    if (layer === undefined) gl.framebufferTexture2D(gl.DRAW_FRAMEBUFFER, slot, gl.TEXTURE_2D, handle, 0);
    else gl.framebufferTextureLayer(gl.DRAW_FRAMEBUFFER, slot, handle, 0, layer);
    this.undo.push(() => gl.framebufferTexture2D(gl.DRAW_FRAMEBUFFER, slot, gl.TEXTURE_2D, null, 0));
    return slot;
  }

  private keep(name: GLenum, restore: (value: never) => void): void {
    const value = this.gl.getParameter(name) as never;
    this.undo.push(() => restore(value));
  }
}
