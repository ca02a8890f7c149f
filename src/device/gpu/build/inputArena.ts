import type { BufferRange } from "../../common/baseBuffer.js";
import type { Commands } from "../commands.js";
import { copyBuffer } from "../memory/copyBuffer.js";
import type { GpuBuffer } from "../memory/gpuBuffer.js";
import { PagedBuffer } from "../memory/pagedBuffer.js";
import { BINDING_ALIGNMENT, roundDown, roundUp } from "../webgpu.js";

/** With the heap's four pages and the plan, this fills the eight storage bindings of a default device. */
const MAX_PAGES = 3;
/** Smaller uploads are joined: each call to the queue costs as much as copying tens of kilobytes. */
const BLOCK_BYTES = 2 ** 18;
const MAX_SPARE_BYTES = 2 ** 24;

/** The most that `capture` takes for a range, alignment included. */
export function capturedBytes({ buffer, byteLength }: BufferRange): number {
  return byteLength + (buffer.bytes ? 4 : 3 * BINDING_ALIGNMENT);
}

/** Holds the inputs of pending builds as they were at each call, so that one dispatch can decode them all. */
export class InputArena {
  readonly memory: PagedBuffer;
  usedBytes: number = 0;
  private readonly block = new Uint8Array(BLOCK_BYTES);
  /** The block holds the bytes from here to `usedBytes`. */
  private blockOffset: number = 0;

  constructor(private readonly commands: Commands) {
    this.memory = new PagedBuffer(commands, "inputs", MAX_PAGES);
  }

  /** Makes room for a job in one step. Each step copies and submits, so those after the first are long. */
  expect(byteLength: number): void {
    const { memory } = this;
    const needed = this.usedBytes + byteLength;
    if (needed > memory.byteLength) memory.reserve(Math.max(needed, Math.min(4 * this.usedBytes, MAX_SPARE_BYTES)));
  }

  /** Returns the byte offset of the copy, which is aligned as the range was, up to 4. */
  capture({ buffer, offset, byteLength }: BufferRange<GpuBuffer>): number {
    const { bytes } = buffer;
    if (bytes)
      return this.captureBytes(byteLength < bytes.length ? bytes.subarray(offset, offset + byteLength) : bytes);
    const start = roundDown(offset, BINDING_ALIGNMENT);
    // Up to where the next may start, so that neighbours are taken in one copy.
    const length = Math.min(roundUp(offset + byteLength, BINDING_ALIGNMENT), roundUp(buffer.byteLength, 4)) - start;
    const at = this.allocate(length);
    this.memory.forEachPiece(at, length, (page, pageOffset, size, done) =>
      copyBuffer(this.commands, buffer.gpuBuffer, start + done, page, pageOffset, size),
    );
    return at + offset - start;
  }

  captureBytes(bytes: Uint8Array): number {
    const at = this.usedBytes;
    const end = at + roundUp(bytes.length, 4);
    if (end - this.blockOffset > BLOCK_BYTES) this.upload();
    if (bytes.length <= BLOCK_BYTES) {
      this.block.set(bytes, at - this.blockOffset);
    } else {
      this.memory.reserve(end);
      this.memory.write(at, bytes);
      this.blockOffset = end;
    }
    this.usedBytes = end;
    return at;
  }

  /** Room for the GPU to write to, aligned for binding. */
  allocate(byteLength: number): number {
    this.upload();
    const at = roundUp(this.usedBytes, BINDING_ALIGNMENT);
    this.usedBytes = this.blockOffset = at + byteLength;
    this.memory.reserve(this.usedBytes);
    return at;
  }

  /** Sends what is still waiting on the CPU. */
  upload(): void {
    this.memory.reserve(this.usedBytes);
    this.memory.write(this.blockOffset, this.block.subarray(0, this.usedBytes - this.blockOffset));
    this.blockOffset = this.usedBytes;
  }

  /** Call once everything that reads the arena is submitted. */
  reset(): void {
    this.usedBytes = this.blockOffset = 0;
  }
}
