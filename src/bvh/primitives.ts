// Reads the primitives of a BLAS. Each is named by its slot: its place in the order of the leaves.
import { Index } from "../math/constants.js";
import * as records from "./records.js";
import type { Tree } from "./tree.js";

/** `PrimitiveFlags.Degenerate`, `PrimitiveFlags.Inactive` or zero. */
export function flawOf({ ints }: Tree, slot: number): number {
  return records.flagsOf(ints, records.recordAt(slot)) & (3 << 25);
}

export function geometryIndexOf({ ints }: Tree, slot: number): number {
  return records.geometryIndexOf(ints, records.recordAt(slot));
}

export function primitiveIndexOf({ ints }: Tree, slot: number): number {
  return records.primitiveIndexOf(ints, records.recordAt(slot));
}

/** Copies the corners into nine numbers. */
export function readTriangle({ floats }: Tree, slot: number, result: Float64Array): void {
  records.readTriangle(floats, records.recordAt(slot), result);
}

/** Transforms the corners into nine numbers. */
export function transformTriangle({ floats }: Tree, slot: number, m: Float64Array, result: Float64Array): void {
  records.transformTriangle(floats, records.recordAt(slot) & Index.Mask, m, result);
}
