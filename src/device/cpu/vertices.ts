import type { Primitives } from "../../bvh/primitives.js";
import { viewRange, type BaseBuffer } from "../common/baseBuffer.js";
import type { GeometrySource } from "../common/resolveInputs.js";
import { Format } from "../../dxr/enums.js";
import { Encoding, vertexFormats, type VertexFormatInfo } from "../../dxr/formats.js";
import { packPoints } from "../../math/points.js";

export function readIndices({ indices, shape }: GeometrySource<BaseBuffer>): Primitives["indices"] {
  return (
    indices &&
    (shape.indexFormat === Format.R16_UINT ? viewRange(indices, Uint16Array) : viewRange(indices, Uint32Array))
  );
}

/** Fills `positions` with a geometry's vertices, decoded and transformed: those that `indices` names, or the first. */
export function readVertices(
  source: GeometrySource<BaseBuffer>,
  indices: Primitives["indices"],
  positions: Float32Array,
): void {
  if (source.shape.vertexFormat === Format.R32G32B32_FLOAT) {
    packPoints(viewRange(source.elements!, Float32Array), source.stride / 4, indices, positions);
  } else {
    decode(source, indices, positions);
  }
  if (source.transform) transform(positions, viewRange(source.transform, Float32Array));
}

function decode(source: GeometrySource<BaseBuffer>, indices: Primitives["indices"], positions: Float32Array): void {
  const format = vertexFormats.get(source.shape.vertexFormat)!;
  const bytes = viewRange(source.elements!, Uint8Array);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  for (let vertex = 0, count = positions.length / 3; vertex < count; vertex++) {
    const at = (indices ? indices[vertex] : vertex) * source.stride;
    for (let axis = 0; axis < 3; axis++) {
      positions[vertex * 3 + axis] = axis < format.components ? readComponent(view, at, axis, format) : 0;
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
