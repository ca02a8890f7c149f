// Reads the records of a BLAS in the stored layout. A record is named by the number that `recordAt` gives for its slot.
import { Index } from "../math/constants.js";
import { Layout, PrimitiveWord } from "./layout.js";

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
