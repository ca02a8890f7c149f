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
  /**
   * @param stride In floats.
   * @param indices The vertex at each corner. Null if they are the same.
   * @param geometries In ascending order, and none overlaps another.
   * @param isBorrowed The arrays are a mesh's own, which may change at any time.
   */
  constructor(
    readonly positions: Float32Array,
    readonly stride: number,
    readonly indices: Uint16Array | Uint32Array | null,
    readonly geometries: readonly GeometryRange[],
    readonly isBorrowed: boolean,
  ) {}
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
  const corner = firstCorner(ints, slot);
  const a = positionAt(primitives!, corner), b = positionAt(primitives!, corner + 1), c = positionAt(primitives!, corner + 2); // prettier-ignore
  const ux = p[b] - p[a], uy = p[b + 1] - p[a + 1], uz = p[b + 2] - p[a + 2]; // prettier-ignore
  const vx = p[c] - p[a], vy = p[c + 1] - p[a + 1], vz = p[c + 2] - p[a + 2]; // prettier-ignore
  // In doubles this cannot overflow, so it is finite exactly when all nine coordinates are.
  const area = Math.abs(uy * vz - uz * vy) + Math.abs(uz * vx - ux * vz) + Math.abs(ux * vy - uy * vx);
  return area === 0 ? PrimitiveFlags.Degenerate : area < Infinity ? 0 : PrimitiveFlags.Inactive;
}

/** Copies the corners into nine numbers. */
export function readTriangle({ ints, primitives }: Tree, slot: number, result: Float64Array): void {
  const { positions } = primitives!;
  for (let corner = firstCorner(ints, slot), to = 0; to < 9; corner++, to += 3) {
    const from = positionAt(primitives!, corner);
    result[to] = positions[from];
    result[to + 1] = positions[from + 1];
    result[to + 2] = positions[from + 2];
  }
}

/** Transforms the corners into nine numbers. */
export function transformTriangle(
  { ints, primitives }: Tree,
  slot: number,
  m: Float64Array,
  result: Float64Array,
): void {
  const { positions } = primitives!;
  // Or each write to the result would make the compiler read the matrix again.
  const xx = m[0], xy = m[1], xz = m[2], yx = m[4], yy = m[5], yz = m[6]; // prettier-ignore
  const zx = m[8], zy = m[9], zz = m[10], x = m[12], y = m[13], z = m[14]; // prettier-ignore
  for (let corner = firstCorner(ints, slot), to = 0; to < 9; corner++, to += 3) {
    const from = positionAt(primitives!, corner);
    const a = positions[from], b = positions[from + 1], c = positions[from + 2]; // prettier-ignore
    result[to] = a * xx + b * yx + c * zx + x;
    result[to + 1] = a * xy + b * yy + c * zy + y;
    result[to + 2] = a * xz + b * yz + c * zz + z;
  }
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
    const corner = firstCorner(ints, slot);
    const a = positionAt(primitives!, corner), b = positionAt(primitives!, corner + 1), c = positionAt(primitives!, corner + 2); // prettier-ignore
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
