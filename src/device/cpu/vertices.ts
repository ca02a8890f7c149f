import type { Vertices } from "../../bvh/records.js";
import { viewRange, type BaseBuffer } from "../common/baseBuffer.js";
import type { GeometrySource } from "../common/resolveInputs.js";
import { Format } from "../../dxr/enums.js";
import { Encoding, vertexFormats, type VertexFormatInfo } from "../../dxr/formats.js";

/** Decodes and transforms a geometry's vertices. Plain floats are read where they are. */
export function readVertices(source: GeometrySource<BaseBuffer>): Vertices {
  const { vertexFormat, indexFormat, vertexCount, primitiveCount } = source.shape;
  const indices =
    source.indices &&
    (indexFormat === Format.R16_UINT ? viewRange(source.indices, Uint16Array) : viewRange(source.indices, Uint32Array));
  if (vertexFormat === Format.R32G32B32_FLOAT && !source.transform) {
    return { positions: viewRange(source.elements!, Float32Array), stride: source.stride / 4, indices };
  }

  // A small part of a large shared buffer is decoded corner by corner, so that it costs no more than its size.
  const byCorner = primitiveCount * 3 < vertexCount;
  const positions = new Float32Array(3 * (byCorner ? primitiveCount * 3 : vertexCount));
  decode(source, byCorner ? indices : null, positions);
  if (source.transform) transform(positions, viewRange(source.transform, Float32Array));
  return { positions, stride: 3, indices: byCorner ? null : indices };
}

function decode(source: GeometrySource<BaseBuffer>, indices: Vertices["indices"], positions: Float32Array): void {
  const format = vertexFormats.get(source.shape.vertexFormat)!;
  const bytes = viewRange(source.elements!, Uint8Array);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  for (let vertex = 0, count = positions.length / 3; vertex < count; vertex++) {
    const at = (indices ? indices[vertex] : vertex) * source.stride;
    for (let axis = 0; axis < format.components; axis++) {
      positions[vertex * 3 + axis] = readComponent(view, at, axis, format);
    }
  }
}

function readComponent(view: DataView, at: number, axis: number, { encoding, bits }: VertexFormatInfo): number {
  if (bits === 32) return view.getFloat32(at + axis * 4, true);
  if (bits === 10) return ((view.getUint32(at, true) >>> (axis * 10)) & 1023) / 1023;
  const value = bits === 16 ? view.getUint16(at + axis * 2, true) : view.getUint8(at + axis);
  if (encoding === Encoding.Float) return halfToFloat(value);
  if (encoding === Encoding.Unorm) return value / ((1 << bits) - 1);
  const signed = (value << (32 - bits)) >> (32 - bits);
  return Math.max(signed / ((1 << (bits - 1)) - 1), -1);
}

function halfToFloat(half: number): number {
  const exponent = (half >> 10) & 31;
  const fraction = half & 1023;
  const sign = half & 0x8000 ? -1 : 1;
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return exponent === 0 ? sign * fraction * 2 ** -24 : sign * (1024 + fraction) * (1 << exponent) * 2 ** -25;
}

function transform(positions: Float32Array, m: Float32Array): void {
  for (let at = 0; at < positions.length; at += 3) {
    const x = positions[at];
    const y = positions[at + 1];
    const z = positions[at + 2];
    positions[at] = m[0] * x + m[1] * y + m[2] * z + m[3];
    positions[at + 1] = m[4] * x + m[5] * y + m[6] * z + m[7];
    positions[at + 2] = m[8] * x + m[9] * y + m[10] * z + m[11];
  }
}
