import { CapacityError } from "../../dxr/errors.js";
import { RangeAllocator } from "../../device/gpu/memory/rangeAllocator.js";
import { mebibytes, RAISE_LIMITS, roundUp } from "../../device/gpu/webgpu.js";
import type { Field } from "../../shader/records.js";
import type { QuadArray } from "../backend/backend.js";

/** Words in the tables' memory. The start is a multiple of four, and never 0. */
export interface Block {
  readonly start: number;
  readonly size: number;
}

/** The one array that shaders know as `rtTable`, handed out in blocks. */
export class TableMemory {
  private readonly allocator: RangeAllocator;

  constructor(private readonly store: QuadArray) {
    this.allocator = new RangeAllocator(4, store.capacity / 4);
  }

  /** Frees `replaced`, and stores `data` in a new block. */
  put(data: Uint32Array | Float32Array, replaced: Block | null = null): Block {
    const size = roundUp(data.length, 4);
    const start = size === replaced?.size ? replaced.start : this.allocator.allocate(size);
    if (start === null) {
      const room = mebibytes(this.store.capacity);
      throw new CapacityError(
        `The scene's vertex attributes and materials need more than ${room}. On WebGPU: ${RAISE_LIMITS}.`,
      );
    }
    if (size !== replaced?.size) this.free(replaced);
    this.store.reserve(4 * this.allocator.top);
    this.write(start, data);
    return { start, size };
  }

  write(start: number, data: Uint32Array | Float32Array): void {
    this.store.write(4 * start, data);
  }

  free(block: Block | null): void {
    if (block) this.allocator.free(block.start, block.size);
  }
}

/** Records that are written anew each frame, and uploaded only where they differ. */
export class Section {
  floats = new Float32Array(64);
  /** Counts the words that have been given another value. */
  changeCount: number = 0;
  private words = new Uint32Array(this.floats.buffer);
  private block: Block | null = null;
  private firstChanged: number = Infinity;
  private lastChanged: number = -1;

  constructor(private readonly memory: TableMemory) {}

  /** Where it starts in `rtTable`, as of the last `upload`. */
  get firstQuad(): number {
    return (this.block?.start ?? 0) / 4;
  }

  reserve(wordCount: number): void {
    if (wordCount <= this.words.length) return;
    const words = new Uint32Array(roundUp(1.5 * wordCount, 4));
    words.set(this.words);
    this.words = words;
    this.floats = new Float32Array(words.buffer);
  }

  setWord(at: number, value: number): void {
    if (this.words[at] === value >>> 0) return;
    this.words[at] = value;
    this.noteChange(at);
  }

  /** NaN is stored as 0, so that one bad property cannot spread through the picture. */
  setFloat(at: number, value: number): void {
    // Nearly every value is as it was in the frame before.
    if (this.floats[at] === Math.fround(value)) return;
    const stored = Math.fround(Math.min(Math.max(value || 0, -1e30), 1e30));
    if (this.floats[at] === stored) return;
    this.floats[at] = stored;
    this.noteChange(at);
  }

  /** Sets one field of the record that starts at word `at`. Vectors and matrices hold floats. */
  set(at: number, { offset, type }: Field, value: number | readonly number[]): void {
    if (Array.isArray(value)) this.setFloats(at + offset, value);
    else if (type === "float") this.setFloat(at + offset, value as number);
    else this.setWord(at + offset, value as number);
  }

  setFloats(at: number, values: readonly number[]): void {
    for (let i = 0; i < values.length; i++) this.setFloat(at + i, values[i]);
  }

  clear(at: number, wordCount: number): void {
    for (let i = at; i < at + wordCount; i++) this.setWord(i, 0);
  }

  /** Returns whether any word has changed since the last call. */
  upload(): boolean {
    const { words, firstChanged, lastChanged } = this;
    if (this.block?.size !== words.length) this.block = this.memory.put(words, this.block);
    else if (lastChanged >= 0)
      this.memory.write(this.block.start + firstChanged, words.subarray(firstChanged, lastChanged + 1));
    this.firstChanged = Infinity;
    this.lastChanged = -1;
    return lastChanged >= 0;
  }

  private noteChange(at: number): void {
    this.changeCount++;
    this.firstChanged = Math.min(this.firstChanged, at);
    this.lastChanged = Math.max(this.lastChanged, at);
  }
}
