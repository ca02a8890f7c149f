// Reads and writes the records of a BLAS. A record is named by the number that `recordAt` gives for its slot.
import { Box, Index } from "../math/constants.js";
import { fastMax, fastMin, storeEmptyBox } from "./boxes.js";
import { Layout, PrimitiveFlags, PrimitiveWord } from "./layout.js";
import type { Tree } from "./tree.js";

/** Triangles as float positions in object space. */
export interface Vertices {
  positions: Float32Array;
  /** In floats. */
  stride: number;
  indices: Uint16Array | Uint32Array | null;
}

export function recordAt(slot: number): number {
  return (Layout.HEADER_WORDS + Math.imul(slot, Layout.PRIMITIVE_WORDS)) & Index.Mask;
}

/** Test the result against `PrimitiveFlags`. */
export function flagsOf(ints: Int32Array, record: number): number {
  return ints[record + PrimitiveWord.Geometry];
}

export function geometryIndexOf(ints: Int32Array, record: number): number {
  return ints[record + PrimitiveWord.Geometry] & 0xffffff;
}

export function primitiveIndexOf(ints: Int32Array, record: number): number {
  return ints[record + PrimitiveWord.PrimitiveIndex];
}

/** One coordinate of corner 0, 1 or 2. Those of a box are its minimum, maximum and minimum. */
export function cornerOf(floats: Float32Array, record: number, corner: number, axis: number): number {
  return floats[record + (4 * corner + axis)];
}

export function setCorner(floats: Float32Array, record: number, corner: number, axis: number, value: number): void {
  floats[record + (4 * corner + axis)] = value;
}

/** Copies a record's corners into nine numbers. */
export function readTriangle(floats: Float32Array, record: number, result: Float64Array): void {
  for (let from = record, to = 0; to < 9; from += 4, to += 3) {
    result[to] = floats[from];
    result[to + 1] = floats[from + 1];
    result[to + 2] = floats[from + 2];
  }
}

/** Transforms the corners of the record at `at` into nine numbers. */
export function transformTriangle(floats: Float32Array, at: number, m: Float64Array, result: Float64Array): void {
  // Or each write to the result would make the compiler read the matrix again.
  const xx = m[0], xy = m[1], xz = m[2], yx = m[4], yy = m[5], yz = m[6]; // prettier-ignore
  const zx = m[8], zy = m[9], zz = m[10], x = m[12], y = m[13], z = m[14]; // prettier-ignore
  for (let from = at & Index.Mask, to = 0; to < 9; from += 4, to += 3) {
    const a = floats[from], b = floats[from + 1], c = floats[from + 2]; // prettier-ignore
    result[to] = a * xx + b * yx + c * zx + x;
    result[to + 1] = a * xy + b * yy + c * zy + y;
    result[to + 2] = a * xz + b * yz + c * zz + z;
  }
}

/** A refit keeps them. */
function writeIds({ ints, slots }: Tree, first: number, start: number, end: number): void {
  if (slots) return;
  for (let i = start; i < end; i++) {
    const at = recordAt(first + i);
    ints[at + PrimitiveWord.PrimitiveIndex] = i;
    ints[at + PrimitiveWord.Ordinal] = first + i;
  }
}

/**
 * Writes the triangles from `start` to `end` of a geometry, whose first is number `first` in the tree.
 * @param geometry Its index and `PrimitiveFlags`.
 */
export function writeTriangles(
  tree: Tree,
  vertices: Vertices,
  geometry: number,
  first: number,
  start: number,
  end: number,
): void {
  writeIds(tree, first, start, end);
  const { floats, ints, slots } = tree;
  const { positions, indices } = vertices;
  const stride = vertices.stride | 0;
  const word = geometry | 0;
  for (let i = start; i < end; i++) {
    const corner = (i * 3) & Index.Mask;
    let a = corner;
    let b = corner + 1;
    let c = corner + 2;
    if (indices !== null) {
      a = indices[a];
      b = indices[b];
      c = indices[c];
    }
    a = Math.imul(a, stride) & Index.Mask;
    b = Math.imul(b, stride) & Index.Mask;
    c = Math.imul(c, stride) & Index.Mask;
    const ordinal = (first + i) & Index.Mask;
    const at = recordAt(slots === null ? ordinal : slots[ordinal]);
    const ax = (floats[at] = positions[a]);
    const ay = (floats[at + 1] = positions[a + 1]);
    const az = (floats[at + 2] = positions[a + 2]);
    const ux = (floats[at + 4] = positions[b]) - ax;
    const uy = (floats[at + 5] = positions[b + 1]) - ay;
    const uz = (floats[at + 6] = positions[b + 2]) - az;
    const vx = (floats[at + 8] = positions[c]) - ax;
    const vy = (floats[at + 9] = positions[c + 1]) - ay;
    const vz = (floats[at + 10] = positions[c + 2]) - az;
    // In doubles this cannot overflow, so it is finite exactly when all nine coordinates are.
    const area = Math.abs(uy * vz - uz * vy) + Math.abs(uz * vx - ux * vz) + Math.abs(ux * vy - uy * vx);
    ints[at + PrimitiveWord.Geometry] = word;
    if (!(area > 0 && area < Infinity)) flagTriangle(ints, at, area === 0);
  }
}

function flagTriangle(ints: Int32Array, at: number, isFinite: boolean): void {
  ints[at + PrimitiveWord.Geometry] |= isFinite ? PrimitiveFlags.Degenerate : PrimitiveFlags.Inactive;
  if (!isFinite) for (let axis = at; axis < at + 3; axis++) ints[axis] = ints[axis + 4] = ints[axis + 8] = 0;
}

/** As `writeTriangles`, for `count` boxes that are `stride` floats apart. */
export function writeBoxes(
  tree: Tree,
  { boxes, stride, count }: { boxes: Float32Array; stride: number; count: number },
  geometry: number,
  first: number,
): void {
  writeIds(tree, first, 0, count);
  const { floats, ints, slots } = tree;
  for (let i = 0, from = 0; i < count; i++, from += stride) {
    const at = recordAt(slots === null ? first + i : slots[first + i]);
    const x = boxes[from + 3] - boxes[from];
    const y = boxes[from + 4] - boxes[from + 1];
    const z = boxes[from + 5] - boxes[from + 2];
    const isActive = Number.isFinite(x + y + z);
    const isInverted = x < 0 || y < 0 || z < 0;
    for (let axis = 0; axis < 3; axis++) {
      let min = isActive ? boxes[from + axis] : 0;
      let max = isActive ? boxes[from + axis + 3] : 0;
      if (isInverted) min = max = (min + max) / 2;
      floats[at + axis] = floats[at + axis + 8] = min;
      floats[at + axis + 4] = max;
    }
    ints[at + PrimitiveWord.Geometry] = isActive ? geometry : geometry | PrimitiveFlags.Inactive;
  }
}

/** Writes the loose box of each record in a range of slots. */
export function boundRecords({ floats, ints }: Tree, boxes: Float32Array, first: number, end: number): void {
  for (let i = first; i < end; i++) {
    const at = recordAt(i);
    const to = (i * Box.Floats) & Index.Mask;
    for (let axis = 0; axis < 3; axis++) {
      const from = (at + axis) & Index.Mask;
      const plane = (to + 2 * axis) & Index.Mask;
      const a = floats[from];
      const b = floats[from + 4];
      const c = floats[from + 8];
      boxes[plane] = fastMin(fastMin(a, b), c);
      boxes[plane + 1] = fastMax(fastMax(a, b), c);
    }
    if (ints[at + PrimitiveWord.Geometry] & PrimitiveFlags.Inactive) storeEmptyBox(boxes, to, 1);
  }
}

/** The record of each input primitive. */
export function findSlots({ ints, primitiveCount }: Tree): Int32Array {
  const slots = new Int32Array(primitiveCount);
  for (let slot = 0; slot < primitiveCount; slot++) slots[ints[recordAt(slot) + PrimitiveWord.Ordinal]] = slot;
  return slots;
}

/** Copies record `order[i]` of `source` to slot i of `target`, for a range of i. */
export function gatherRecords(
  source: Int32Array,
  order: Int32Array,
  target: Int32Array,
  first: number,
  end: number,
): void {
  for (let slot = first; slot < end; slot++) copyRecord(source, recordAt(order[slot]), target, recordAt(slot));
}

/** Copies twelve words. */
export function copyRecord(source: Int32Array, from: number, target: Int32Array, to: number): void {
  target[to] = source[from];
  target[to + 1] = source[from + 1];
  target[to + 2] = source[from + 2];
  target[to + 3] = source[from + 3];
  target[to + 4] = source[from + 4];
  target[to + 5] = source[from + 5];
  target[to + 6] = source[from + 6];
  target[to + 7] = source[from + 7];
  target[to + 8] = source[from + 8];
  target[to + 9] = source[from + 9];
  target[to + 10] = source[from + 10];
  target[to + 11] = source[from + 11];
}
