import type { TableStore } from "../../scene/tableMemory.js";
import type { GlContext } from "./glContext.js";
import { GlTexture } from "./glTexture.js";

/** The least width that WebGL2 promises. */
export const ROW_QUADS = 2048;
const ROW_BYTES = 16 * ROW_QUADS;

/** A texture in place of a storage buffer: an array of `vec4u`, row after row. */
export class QuadTexture implements TableStore {
  readonly capacity: number;
  texture: GlTexture;
  /** A write may be part of a texel, and a texture cannot grow, so a copy is kept. */
  private bytes = new Uint8Array(ROW_BYTES);
  private isRowStale = new Uint8Array(1);

  constructor(private readonly context: GlContext) {
    this.capacity = ROW_BYTES * context.engine.getCaps().maxTextureSize;
    this.texture = new GlTexture(context, "rgba32uint", ROW_QUADS, 1);
  }

  reserve(byteLength: number): void {
    if (byteLength <= this.bytes.length) return;
    const rows = Math.ceil(Math.min(this.capacity, 1.25 * byteLength) / ROW_BYTES);
    const bytes = new Uint8Array(rows * ROW_BYTES);
    bytes.set(this.bytes);
    this.isRowStale = new Uint8Array(rows).fill(1, 0, this.isRowStale.length);
    this.bytes = bytes;
  }

  write(offset: number, { buffer, byteOffset, byteLength }: ArrayBufferView): void {
    this.bytes.set(new Uint8Array(buffer, byteOffset, byteLength), offset);
    this.isRowStale.fill(1, Math.floor(offset / ROW_BYTES), Math.ceil((offset + byteLength) / ROW_BYTES));
  }

  /** Brings `texture` up to date, or replaces it. */
  upload(): void {
    const { context, isRowStale } = this;
    const { gl } = context;
    if (this.texture.height !== isRowStale.length) {
      this.texture.dispose();
      this.texture = new GlTexture(context, "rgba32uint", ROW_QUADS, isRowStale.length);
    }
    for (let first = isRowStale.indexOf(1); first >= 0; first = isRowStale.indexOf(1, first)) {
      let end = first;
      while (isRowStale[end]) isRowStale[end++] = 0;
      const words = new Uint32Array(this.bytes.buffer, first * ROW_BYTES, 4 * ROW_QUADS * (end - first));
      context.borrow(() => {
        context.bindTexture(this.texture);
        context.unpackPlainly();
        gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, first, ROW_QUADS, end - first, gl.RGBA_INTEGER, gl.UNSIGNED_INT, words);
      });
    }
  }

  dispose(): void {
    this.texture.dispose();
  }
}
