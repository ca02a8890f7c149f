import type { Commands } from "../commands.js";
import { QUAD_BYTES, roundUp } from "../webgpu.js";
import type { Pages } from "../../../shader/declarations.js";

const GROWTH_STEP = 2 ** 20;

/** One range of bytes over several GPU buffers, because a device binds only so much at a time. */
export class PagedBuffer {
  readonly pageBytes: number;
  /** Those beyond `byteLength` are tiny, so that a shader for more pages can still be bound. */
  readonly pages: GPUBuffer[];
  byteLength: number = 0;
  private bindings: Record<string, GPUBufferBinding> | null = null;

  /** @param name Shaders know the pages as `<name>0`, `<name>1`... */
  constructor(
    private readonly commands: Commands,
    readonly name: string,
    maxPages: number,
  ) {
    this.pageBytes = commands.bindingLimit;
    const count = Math.min(maxPages, 2 ** 32 / this.pageBytes);
    this.pages = Array.from({ length: count }, () => commands.createBuffer(name, 0));
  }

  get capacity(): number {
    return this.pages.length * this.pageBytes;
  }

  get pagesInUse(): number {
    return Math.max(1, Math.ceil(this.byteLength / this.pageBytes));
  }

  get resources(): Readonly<Record<string, GPUBufferBinding>> {
    return (this.bindings ??= Object.fromEntries(this.pages.map((buffer, page) => [this.name + page, { buffer }])));
  }

  /** The first `count` pages, as a shader sees them. */
  view(element: "u32" | "vec4u", count: number): Pages {
    return { name: this.name, element, count, elementsPerPage: this.pageBytes / (element === "u32" ? 4 : QUAD_BYTES) };
  }

  /** Grows to hold `byteLength`, with room to spare that never costs another page. */
  reserve(byteLength: number): void {
    if (byteLength <= this.byteLength) return;
    const wanted = roundUp(Math.max(byteLength, 1.25 * this.byteLength), GROWTH_STEP);
    this.resize(Math.min(wanted, roundUp(byteLength, this.pageBytes)));
  }

  /** Keeps the contents that still fit. */
  resize(byteLength: number): void {
    const { commands, pageBytes } = this;
    const next = Math.min(roundUp(byteLength, QUAD_BYTES), this.capacity);
    this.pages.forEach((old, page) => {
      const [before, after] = [this.byteLength, next].map((n) =>
        Math.min(Math.max(n - page * pageBytes, 0), pageBytes),
      );
      if (before === after) return;
      this.pages[page] = commands.createBuffer(this.name, after);
      if (before > 0) commands.encoder.copyBufferToBuffer(old, 0, this.pages[page], 0, Math.min(before, after));
      commands.retire(old);
    });
    const hadContents = this.byteLength > 0;
    this.byteLength = next;
    this.bindings = null;
    // Later writes go straight to the queue, and must land after the copies.
    if (hadContents) commands.submit();
  }

  /** Visits the part of a range that lies in each page; `done` counts the bytes before that part. */
  forEachPiece(
    offset: number,
    byteLength: number,
    visit: (page: GPUBuffer, pageOffset: number, size: number, done: number) => void,
  ): void {
    for (let done = 0; done < byteLength;) {
      const pageOffset = (offset + done) % this.pageBytes;
      const size = Math.min(byteLength - done, this.pageBytes - pageOffset);
      visit(this.pages[Math.floor((offset + done) / this.pageBytes)], pageOffset, size, done);
      done += size;
    }
  }

  write(offset: number, data: ArrayBufferView): void {
    this.forEachPiece(offset, data.byteLength, (page, pageOffset, size, done) =>
      this.commands.write(page, pageOffset, new Uint8Array(data.buffer, data.byteOffset + done, size)),
    );
  }

  copyTo(destination: GPUBuffer, offset: number, byteLength: number, to: number = 0): void {
    this.forEachPiece(offset, byteLength, (page, pageOffset, size, done) =>
      this.commands.copy(page, pageOffset, destination, to + done, size),
    );
  }

  /**
   * Copies ranges to lie side by side from `to` on. None may land higher than it is, on itself or on a later one.
   * WebGPU cannot copy within a buffer, so this goes through another.
   */
  gather(ranges: readonly { offset: number; byteLength: number }[], to: number): void {
    let first = 0;
    while (ranges[first]?.offset === to) to += ranges[first++].byteLength;
    const moved = ranges.slice(first);
    const total = moved.reduce((sum, { byteLength }) => sum + byteLength, 0);
    if (total === 0) return;
    const between = this.createBetween(total);
    let filled = 0;
    for (const { offset, byteLength } of moved) {
      for (let done = 0; done < byteLength;) {
        const length = Math.min(byteLength - done, between.size - filled);
        this.copyTo(between, offset + done, length, filled);
        done += length;
        filled = (filled + length) % between.size;
        if (filled > 0) continue;
        this.copyFrom(between, to, between.size);
        to += between.size;
      }
    }
    this.copyFrom(between, to, filled);
  }

  /** Moves a range up, which may overlap itself. */
  shift(from: number, to: number, byteLength: number): void {
    if (from === to || byteLength === 0) return;
    const between = this.createBetween(byteLength);
    for (let end = byteLength; end > 0; end -= between.size) {
      const start = Math.max(0, end - between.size);
      this.copyTo(between, from + start, end - start);
      this.copyFrom(between, to + start, end - start);
    }
  }

  dispose(): void {
    for (const page of this.pages) this.commands.retire(page);
    this.byteLength = 0;
  }

  /** It lasts until a later task. */
  private createBetween(byteLength: number): GPUBuffer {
    const between = this.commands.createBuffer("copy", Math.min(byteLength, this.pageBytes / 4));
    this.commands.retire(between);
    return between;
  }

  private copyFrom(source: GPUBuffer, offset: number, byteLength: number): void {
    this.forEachPiece(offset, byteLength, (page, pageOffset, size, done) =>
      this.commands.copy(source, done, page, pageOffset, size),
    );
  }
}
