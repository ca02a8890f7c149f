// The primitives of a BLAS on the CPU. Each is named by its slot: its place in the order of the leaves. A slot holds one
// word, the number of the primitive's first corner, and all else is read from the vertices and indices.
import { Box, Index } from "../math/constants.js";
import { fastMax, fastMin, storeEmptyBox } from "./boxes.js";
import { Layout, PrimitiveFlags } from "./layout.js";
import type { Tree } from "./tree.js";

/** A run of corners, three for each primitive. */
export interface GeometryRange {
  readonly start: number;
  /** In primitives. */
  readonly count: number;
  readonly isOpaque: boolean;
}

/** What the slots of a BLAS refer to. A box has the corners minimum, maximum, minimum. */
export class Primitives {
  /** Where the corners that `locate` last found are in `positions`. */
  a: number = 0;
  b: number = 0;
  c: number = 0;
  /** In floats. A field that starts as a number is read faster. */
  readonly stride: number = 0;
  /** One of them is `indices`. Code that meets one type of array is faster. */
  private readonly shorts: Uint16Array | null;
  private readonly longs: Uint32Array | null;

  /**
   * @param indices The vertex at each corner. Null if they are the same.
   * @param geometries In ascending order, and none overlaps another.
   * @param isBorrowed The arrays are a mesh's own, which may change at any time.
   */
  constructor(
    readonly positions: Float32Array,
    stride: number,
    readonly indices: Uint16Array | Uint32Array | null,
    readonly geometries: readonly GeometryRange[],
    readonly isBorrowed: boolean,
  ) {
    this.stride = stride | 0;
    this.shorts = indices?.BYTES_PER_ELEMENT === 2 ? (indices as Uint16Array) : null;
    this.longs = this.shorts ? null : (indices as Uint32Array | null);
  }

  /** Sets `a`, `b` and `c` for a slot of the tree whose words are `ints`. */
  locate(ints: Int32Array, slot: number): this {
    const { shorts, longs, stride } = this;
    let a = ints[(Layout.HEADER_WORDS + slot) & Index.Mask] & Index.Mask;
    let b = a + 1;
    let c = a + 2;
    if (shorts !== null) {
      a = shorts[a];
      b = shorts[b];
      c = shorts[c];
    } else if (longs !== null) {
      a = longs[a] | 0;
      b = longs[b] | 0;
      c = longs[c] | 0;
    }
    this.a = Math.imul(a, stride) & Index.Mask;
    this.b = Math.imul(b, stride) & Index.Mask;
    this.c = Math.imul(c, stride) & Index.Mask;
    return this;
  }
}

/** The number of a primitive's first corner. The other two follow it. */
export function firstCorner(ints: Int32Array, slot: number): number {
  return ints[(Layout.HEADER_WORDS + slot) & Index.Mask] & Index.Mask;
}

/** Where a corner's x, y and z are in `positions`. */
export function positionAt({ indices, stride }: Primitives, corner: number): number {
  return Math.imul(indices === null ? corner : indices[corner], stride) & Index.Mask;
}

/** Gives a new tree's slots the primitives in input order. */
export function listPrimitives({ ints, primitives }: Tree): void {
  let at = Layout.HEADER_WORDS;
  for (const { start, count } of primitives!.geometries) for (let i = 0; i < count; i++) ints[at++] = start + 3 * i;
}

export function geometryIndexOf({ ints, primitives }: Tree, slot: number): number {
  const { geometries } = primitives!;
  const corner = firstCorner(ints, slot);
  let index = 0;
  for (let length = geometries.length; length > 1; length -= length >> 1) {
    if (geometries[index + (length >> 1)].start <= corner) index += length >> 1;
  }
  return index;
}

export function primitiveIndexOf(tree: Tree, slot: number, geometryIndex = geometryIndexOf(tree, slot)): number {
  return ((firstCorner(tree.ints, slot) - tree.primitives!.geometries[geometryIndex].start) / 3) | 0;
}

/** `PrimitiveFlags.Inactive`, `PrimitiveFlags.Degenerate` or zero. Ignore the second for a box. */
export function flawOf({ ints, primitives }: Tree, slot: number): number {
  const { positions: p } = primitives!;
  const { a, b, c } = primitives!.locate(ints, slot);
  const x = p[a], y = p[a + 1], z = p[a + 2]; // prettier-ignore
  return flawOfEdges(p[b] - x, p[b + 1] - y, p[b + 2] - z, p[c] - x, p[c + 1] - y, p[c + 2] - z);
}

function flawOfEdges(ux: number, uy: number, uz: number, vx: number, vy: number, vz: number): number {
  // In doubles this cannot overflow, so it is finite exactly when all nine coordinates are.
  const area = Math.abs(uy * vz - uz * vy) + Math.abs(uz * vx - ux * vz) + Math.abs(ux * vy - uy * vx);
  return area === 0 ? PrimitiveFlags.Degenerate : area < Infinity ? 0 : PrimitiveFlags.Inactive;
}

/** Copies the corners into nine numbers. */
export function readTriangle({ ints, primitives }: Tree, slot: number, result: Float64Array): void {
  const { positions, a, b, c } = primitives!.locate(ints, slot);
  for (let axis = 0; axis < 3; axis++) {
    result[axis] = positions[a + axis];
    result[axis + 3] = positions[b + axis];
    result[axis + 6] = positions[c + axis];
  }
}

/** Transforms the corners into nine numbers. Returns `flawOf`, which costs little here. */
export function transformTriangle(
  { ints, primitives }: Tree,
  slot: number,
  m: Float64Array,
  result: Float64Array,
): number {
  const { positions: p, a, b, c } = primitives!.locate(ints, slot);
  const ax = p[a], ay = p[a + 1], az = p[a + 2], bx = p[b], by = p[b + 1], bz = p[b + 2]; // prettier-ignore
  const cx = p[c], cy = p[c + 1], cz = p[c + 2]; // prettier-ignore
  for (let axis = 0; axis < 3; axis++) {
    const x = m[axis], y = m[axis + 4], z = m[axis + 8], w = m[axis + 12]; // prettier-ignore
    result[axis] = ax * x + ay * y + az * z + w;
    result[axis + 3] = bx * x + by * y + bz * z + w;
    result[axis + 6] = cx * x + cy * y + cz * z + w;
  }
  return flawOfEdges(bx - ax, by - ay, bz - az, cx - ax, cy - ay, cz - az);
}

/** Writes the loose box of each primitive in a range of slots, from the float `to` on. An inactive one's is empty. */
export function boundPrimitives(
  { ints, primitives }: Tree,
  first: number,
  end: number,
  boxes: Float32Array,
  to: number,
): void {
  const { positions } = primitives!;
  for (let slot = first; slot < end; slot++, to += Box.Floats) {
    const { a, b, c } = primitives!.locate(ints, slot);
    let sum = 0;
    for (let axis = 0; axis < 3; axis++) {
      const x = positions[a + axis], y = positions[b + axis], z = positions[c + axis]; // prettier-ignore
      const plane = (to + 2 * axis) & Index.Mask;
      boxes[plane] = fastMin(fastMin(x, y), z);
      boxes[plane + 1] = fastMax(fastMax(x, y), z);
      sum += x + y + z;
    }
    if (sum - sum !== 0) storeEmptyBox(boxes, to, 1);
  }
}
