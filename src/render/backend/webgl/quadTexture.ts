import type { Pages } from "../../../shader/declarations.js";
import { ROW_QUADS } from "../../../shader/glsl/module.js";
import type { QuadArray, Resources } from "../backend.js";
import { GlTexture } from "./glTexture.js";
import type { WebGlBackend } from "./webGlBackend.js";

const ROW_BYTES = 16 * ROW_QUADS;

/** A texture in place of a storage buffer: an array of `vec4u`, row after row. */
export class QuadTexture implements QuadArray {
  readonly capacity: number;
  readonly pagesInUse = 1;
  private texture: GlTexture | null = null;
  /** A write may be part of a texel, and a texture cannot grow, so a copy is kept. */
  private bytes = new Uint8Array(ROW_BYTES);
  private isRowStale = new Uint8Array(1);

  constructor(
    private readonly backend: WebGlBackend,
    private readonly name: string,
  ) {
    this.capacity = ROW_BYTES * backend.context.engine.getCaps().maxTextureSize;
  }

  get resources(): Resources {
    return { [`${this.name}0`]: this.upload() };
  }

  view(element: "vec4u"): Pages {
    return { name: this.name, element, count: 1, elementsPerPage: this.capacity / 16 };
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

  dispose(): void {
    this.texture?.dispose();
  }

  private upload(): GlTexture {
    const { backend, isRowStale } = this;
    const { context } = backend;
    const { gl } = context;
    if (this.texture?.desc.height !== isRowStale.length) {
      this.dispose();
      this.texture = new GlTexture(backend, { format: "rgba32uint", width: ROW_QUADS, height: isRowStale.length });
    }
    const { texture } = this;
    for (let first = isRowStale.indexOf(1); first >= 0; first = isRowStale.indexOf(1, first)) {
      let end = first;
      while (isRowStale[end]) isRowStale[end++] = 0;
      const words = new Uint32Array(this.bytes.buffer, first * ROW_BYTES, 4 * ROW_QUADS * (end - first));
      context.borrow(() => {
        context.bindTexture(texture);
        context.unpackPlainly();
        gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, first, ROW_QUADS, end - first, gl.RGBA_INTEGER, gl.UNSIGNED_INT, words);
      });
    }
    return texture;
  }
}
