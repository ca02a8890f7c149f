import type { ArraySource } from "../../common/arraySource.js";
import type { Commands } from "../commands.js";
import { MAP_READ, roundUp, STORAGE_USAGE, TRANSFER_BYTES, Usage } from "../webgpu.js";

/** Working buffers, kept between uses so that per-frame work allocates nothing, until `release`. */
export class Scratch {
  private readonly buffers = new Map<string, GPUBuffer>();
  private readonly idleReadBuffers: GPUBuffer[] = [];

  /**
   * @param onUse Called whenever there may be something new to release.
   * @param arrays Makes the arrays of large results.
   */
  constructor(
    private readonly commands: Commands,
    private readonly onUse: () => void,
    private readonly arrays: ArraySource,
  ) {}

  get byteLength(): number {
    return [...this.buffers.values(), ...this.idleReadBuffers].reduce((sum, { size }) => sum + size, 0);
  }

  /** The buffer called `name`, of at least `byteLength`, holding anything. */
  get(name: string, byteLength: number, usage: number = STORAGE_USAGE): GPUBuffer {
    this.onUse();
    let buffer = this.buffers.get(name);
    if (buffer && buffer.size >= byteLength) return buffer;
    if (buffer) this.commands.retire(buffer);
    const size = Math.max(byteLength, Math.min(1.25 * (buffer?.size ?? 0), this.commands.bindingLimit));
    this.buffers.set(name, (buffer = this.commands.createBuffer(name, roundUp(size, 16), usage)));
    return buffer;
  }

  /**
   * Reads `byteLength` bytes from the GPU, in pieces, so that transfers and work overlap. `copy` records the commands that put a
   * piece at the start of a buffer; all of them are submitted before this returns.
   */
  async readAsync(
    byteLength: number,
    copy: (destination: GPUBuffer, done: number, size: number) => void,
  ): Promise<ArrayBuffer> {
    const result = this.arrays.allocateAsync(byteLength).then((made) => made ?? new ArrayBuffer(byteLength));
    const pieces: Promise<void>[] = [];
    const step = Math.min(TRANSFER_BYTES, this.commands.bindingLimit / 2);
    for (let done = 0; done < byteLength; done += step) {
      const size = Math.min(step, byteLength - done);
      const buffer = this.takeReadBuffer(size);
      copy(buffer, done, size);
      this.commands.submit();
      pieces.push(this.mapIntoAsync(buffer, result, done, size));
    }
    await this.commands.errors!.confirmAsync(Promise.all(pieces));
    return result;
  }

  release(): void {
    this.arrays.release();
    for (const buffer of [...this.buffers.values(), ...this.idleReadBuffers.splice(0)]) this.commands.retire(buffer);
    this.buffers.clear();
  }

  private takeReadBuffer(byteLength: number): GPUBuffer {
    const size = 2 ** Math.ceil(Math.log2(Math.max(byteLength, 256)));
    const index = this.idleReadBuffers.findLastIndex((buffer) => buffer.size === size);
    if (index >= 0) return this.idleReadBuffers.splice(index, 1)[0];
    return this.commands.createBuffer("read-back", size, Usage.MapRead | Usage.CopyDestination);
  }

  private async mapIntoAsync(
    buffer: GPUBuffer,
    result: Promise<ArrayBuffer>,
    done: number,
    size: number,
  ): Promise<void> {
    try {
      await this.commands.guard(() => buffer.mapAsync(MAP_READ, 0, size));
      new Uint8Array(await result).set(new Uint8Array(buffer.getMappedRange(0, size)), done);
    } catch (error) {
      buffer.destroy();
      throw error;
    }
    buffer.unmap();
    this.idleReadBuffers.push(buffer);
    this.onUse();
  }
}
