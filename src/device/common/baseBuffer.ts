import type { Address } from "../../dxr/descs.js";
import type { DeviceBuffer } from "../../dxr/rayTracingDevice.js";

/** What the two back ends' buffers share. */
export abstract class BaseBuffer implements DeviceBuffer {
  /** Set when the device takes the buffer in. */
  address: Address = 0;
  onDispose: (() => void) | null = null;
  /** False to leave bad indices to the GPU's builder, which skips their triangles, as it must for a `GPUBuffer`. */
  checksIndices: boolean = true;

  /** @param bytes The contents, for as long as the CPU holds the only copy that counts. */
  constructor(
    readonly byteLength: number,
    public bytes: Uint8Array | null,
    readonly isImported: boolean,
  ) {}

  abstract get gpuBuffer(): GPUBuffer;

  dispose(): void {
    this.onDispose?.();
    this.onDispose = null;
    this.bytes = null;
  }
}

/** Bytes of a buffer, checked to be inside it. */
export interface BufferRange<B extends BaseBuffer = BaseBuffer> {
  buffer: B;
  offset: number;
  byteLength: number;
}

interface ArrayType<T> {
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): T;
}

/** Reads a range that the CPU can see. It is copied only if imported memory leaves it misaligned. */
export function viewRange<T>({ buffer, offset, byteLength }: BufferRange, type: ArrayType<T>): T {
  let bytes = buffer.bytes!.subarray(offset, offset + byteLength);
  if (bytes.byteOffset % type.BYTES_PER_ELEMENT !== 0) bytes = bytes.slice();
  return new type(bytes.buffer, bytes.byteOffset, Math.floor(byteLength / type.BYTES_PER_ELEMENT));
}
