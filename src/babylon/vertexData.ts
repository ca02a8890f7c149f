import type { Buffer, VertexBuffer } from "@babylonjs/core/Buffers/buffer.pure.js";
import { GetFloatData, GetTypedArrayConstructor } from "@babylonjs/core/Buffers/bufferUtils.js";
import type { DataBuffer } from "@babylonjs/core/Buffers/dataBuffer.js";
import type { DataArray } from "@babylonjs/core/types.js";
import { toBytes } from "../dxr/bytes.js";
import type { Points } from "../math/points.js";

export enum ComponentType {
  Byte = 5120,
  UnsignedByte = 5121,
  Short = 5122,
  UnsignedShort = 5123,
  Float = 5126,
  HalfFloat = 5131,
}

/** The attributes that say where a vertex is drawn. */
export const WATCHED_KINDS = [
  "position",
  "grl_offsets",
  "grl_widths",
  "matricesIndices",
  "matricesWeights",
  "matricesIndicesExtra",
  "matricesWeightsExtra",
];

/** `GPUBufferUsage.STORAGE`. */
const STORAGE_USAGE = 0x80;

const normalizedMaximums: Partial<Record<number, number>> = {
  [ComponentType.Byte]: 127,
  [ComponentType.UnsignedByte]: 255,
  [ComponentType.Short]: 32767,
  [ComponentType.UnsignedShort]: 65535,
};

/** Babylon drops its copy of a buffer on a partial update. These keep what is drawn. */
let keptCopies = new WeakMap<Buffer, Uint8Array>();
const writeCounts = new WeakMap<Buffer, number>();
/** Those that are worth such a copy. */
const watchedBuffers = new WeakSet<Buffer>();

export function noteAttribute(attribute: VertexBuffer): void {
  if (WATCHED_KINDS.includes(attribute.getKind())) watchedBuffers.add(attribute._buffer);
}

/** For when writes are no longer heard, and the copies would go stale. */
export function forgetBufferWrites(): void {
  keptCopies = new WeakMap();
}

function bytesOf(data: DataArray): Uint8Array {
  return toBytes("data", Array.isArray(data) ? new Float32Array(data) : (data as ArrayBufferView));
}

function byteLengthOf(data: DataArray): number {
  return Array.isArray(data) ? data.length * 4 : data.byteLength;
}

/** To be called before Babylon writes `data` to the buffer. */
export function noteBufferWrite(
  buffer: Buffer,
  data: DataArray,
  byteOffset: number,
  byteLength: number | undefined,
): void {
  writeCounts.set(buffer, (writeCounts.get(buffer) ?? 0) + 1);
  let kept = keptCopies.get(buffer);
  const previous = kept ?? buffer.getData();
  if (!previous || !buffer.isUpdatable() || !watchedBuffers.has(buffer)) return;
  if (byteOffset === 0 && byteLength === undefined && byteLengthOf(data) >= byteLengthOf(previous)) {
    keptCopies.delete(buffer);
    return;
  }
  if (!kept) keptCopies.set(buffer, (kept = bytesOf(previous).slice()));
  const room = kept.length - byteOffset;
  if (room > 0) kept.set(bytesOf(data).subarray(0, Math.min(room, byteLength || room)), byteOffset);
}

/** The buffer that Babylon's updates go to, not the aligned copy that WebGPU may draw from. */
export function bufferOf(attribute: VertexBuffer): Buffer {
  return attribute._buffer;
}

/** Changes whenever the attribute's buffer is written. */
export function writeCountOf(attribute: VertexBuffer): number {
  return writeCounts.get(attribute._buffer) ?? 0;
}

export function hasCpuData(attribute: VertexBuffer): boolean {
  return keptCopies.has(attribute._buffer) || attribute.getData() !== null;
}

/** The WebGPU buffer behind one of Babylon's, if compute shaders can read it. */
export function storageBufferOf(buffer: DataBuffer | null | undefined): GPUBuffer | null {
  const resource = buffer?.underlyingResource as GPUBuffer | null | undefined;
  return resource && resource.usage & STORAGE_USAGE ? resource : null;
}

/** The first `count` vertices where they lie, interleaved or not. Null unless they are all there, as aligned floats. */
export function viewPoints(attribute: VertexBuffer, count: number): Points | null {
  const data = keptCopies.get(attribute._buffer) ?? attribute.getData();
  if (!data || Array.isArray(data) || attribute.type !== ComponentType.Float || attribute.getSize() < 3) return null;
  const { buffer, byteOffset, length } = bytesOf(data).subarray(attribute.byteOffset);
  const stride = attribute.byteStride / 4;
  const floatCount = (count - 1) * stride + 3;
  if ((byteOffset | attribute.byteStride) & 3 || stride < 3 || count < 1 || 4 * floatCount > length) return null;
  return { positions: new Float32Array(buffer, byteOffset, floatCount), stride: stride | 0 };
}

/**
 * `count` vertices from `first` on, as `size` floats each, or null if the CPU has no copy. It is a view of Babylon's
 * own array where the layout allows. Missing components are 0 and missing vertices NaN.
 */
export function readFloats(attribute: VertexBuffer, size: number, count: number, first = 0): Float32Array | null {
  const data = keptCopies.get(attribute._buffer) ?? attribute.getData();
  if (!data) return null;
  const { type, byteStride, normalized } = attribute;
  const components = Math.min(size, attribute.getSize());
  let offset = attribute.byteOffset + first * byteStride;
  let elements: ArrayLike<number>;
  let stride: number;
  if (Array.isArray(data)) {
    [elements, offset, stride] = [data, offset / 4, byteStride / 4];
  } else {
    const bytes = bytesOf(data).subarray(offset);
    const Elements = GetTypedArrayConstructor(type);
    const width = Elements.BYTES_PER_ELEMENT;
    if (type === ComponentType.HalfFloat || bytes.byteOffset % width !== 0 || byteStride % width !== 0) {
      const available = Math.floor((bytes.length - components * width) / byteStride) + 1;
      const readable = Math.max(0, Math.min(count, available));
      const decoded = GetFloatData(bytes.slice(), components, type, 0, byteStride, normalized, readable);
      return gather(decoded, 0, components, components, size, count, undefined);
    }
    elements = new Elements(bytes.buffer as ArrayBuffer, bytes.byteOffset, Math.floor(bytes.length / width));
    [offset, stride] = [0, byteStride / width];
    if (elements instanceof Float32Array && stride === size && components === size && elements.length >= count * size) {
      return elements.subarray(0, count * size);
    }
  }
  return gather(elements, offset, stride, components, size, count, normalized ? normalizedMaximums[type] : undefined);
}

function gather(
  elements: ArrayLike<number>,
  offset: number,
  stride: number,
  components: number,
  size: number,
  count: number,
  maximum: number | undefined,
): Float32Array {
  const floats = new Float32Array(count * size);
  for (let vertex = 0; vertex < count; vertex++) {
    for (let k = 0; k < components; k++) floats[vertex * size + k] = elements[offset + vertex * stride + k];
  }
  if (maximum) for (let i = 0; i < floats.length; i++) floats[i] = Math.max(floats[i] / maximum, -1);
  return floats;
}
