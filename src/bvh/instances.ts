// Reads and writes the records of a TLAS.
import { INSTANCE_DESC_WORDS, InstanceWord } from "../dxr/instanceDescs.js";
import { Box, Index, Rounding } from "../math/constants.js";
import { invertLinear } from "../math/invert.js";
import { clampBox, storeEmptyBox } from "./boxes.js";
import { InstanceRecordWord, Layout } from "./layout.js";
import type { Tree } from "./tree.js";

/** Gives the BLAS that the desc at word `at` names, if there is one. */
export type BlasFinder = (words: Uint32Array, at: number) => Tree | null;

/** The word at which an instance's desc starts, as DXR lays it out. */
export function instanceAt(index: number): number {
  return (Layout.HEADER_WORDS + Math.imul(index, Layout.INSTANCE_WORDS)) & Index.Mask;
}

const inverse = new Float64Array(12);

/**
 * Fills a TLAS's records from packed descs, all but the inverses, and bounds each instance.
 * @param looseBoxes Takes the boxes for a build. Without it they go to the leaves, whose lanes `tree.lanes` lists.
 * @param indices The instances to write, if not all.
 */
export function writeInstanceRecords(
  tree: Tree,
  source: Int32Array,
  findBlas: BlasFinder,
  looseBoxes: Float32Array | null,
  indices: readonly number[] | null = null,
): void {
  const boxes = looseBoxes ?? tree.floats;
  const lanes = looseBoxes ? null : tree.lanes;
  const step = lanes ? 4 : 1;
  tree.hasInverses = false;
  const { ints, floats, words, primitiveCount } = tree;
  let low = 0;
  let high = 0;
  for (let i = 0, count = indices?.length ?? primitiveCount; i < count; i++) {
    const index = indices === null ? i : indices[i];
    const at = instanceAt(index);
    const from = (index * INSTANCE_DESC_WORDS) & Index.Mask;
    const to = (lanes === null ? index * Box.Floats : lanes[index]) & Index.Mask;
    copyTransform(source, from, ints, at);
    ints[at + InstanceWord.IdAndMask] = source[from + InstanceWord.IdAndMask];
    ints[at + InstanceWord.ContributionAndFlags] = source[from + InstanceWord.ContributionAndFlags];
    const nextLow = (ints[at + InstanceWord.AddressLow] = source[from + InstanceWord.AddressLow]);
    const nextHigh = (ints[at + InstanceWord.AddressHigh] = source[from + InstanceWord.AddressHigh]);
    if (nextLow !== low || nextHigh !== high) measureBlas(findBlas(words, at));
    low = nextLow;
    high = nextHigh;
    if (high !== 0 && isInvertible(floats, at)) boundInstance(floats, at, boxes, to, step);
    else storeEmptyBox(boxes, to, step);
  }
}

function copyTransform(source: Int32Array, from: number, target: Int32Array, to: number): void {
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

/** Whether the transform is finite and has an inverse that f32 can hold. */
function isInvertible(m: Float32Array, at: number): boolean {
  at &= Index.Mask;
  const a = m[at];
  const b = m[at + 1];
  const c = m[at + 2];
  const d = m[at + 4];
  const e = m[at + 5];
  const f = m[at + 6];
  const g = m[at + 8];
  const h = m[at + 9];
  const i = m[at + 10];
  if (!(Math.abs(m[at + 3] + m[at + 7] + m[at + 11]) < Infinity)) return false;
  // No cofactor exceeds the sum of squares, which settles all but extreme cases.
  // The determinant is spelt out because a call shared with other array types slows a TLAS update by 8%.
  const determinant = a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g);
  const squares = a * a + b * b + c * c + (d * d + e * e + f * f) + (g * g + h * h + i * i);
  if (squares < Math.abs(determinant) * 2 ** 127) return true;
  invertLinear(m, at, inverse);
  return inverse.every((entry) => Math.abs(entry) < 2 ** 127);
}

/** The CPU traces with inverses of its own, in doubles, so a tree gets the f32 ones only when it leaves the device. */
export function writeInverses({ floats, primitiveCount }: Tree): void {
  for (let i = 0, at = Layout.HEADER_WORDS; i < primitiveCount; i++, at += Layout.INSTANCE_WORDS) {
    const isValid = isInvertible(floats, at);
    invertLinear(floats, at, inverse);
    for (let word = 0; word < 12; word++) {
      const value = word % 4 === 3 ? floats[at + word] : inverse[word];
      floats[at + InstanceRecordWord.Inverse + word] = isValid ? value : 0;
    }
  }
}

/** The centre of the current BLAS's box, then half its size. */
const blasBox = new Float64Array(6);

/** A BLAS with no active primitive is a point at the origin. */
function measureBlas(blas: Tree | null): void {
  for (let axis = 0; axis < 3; axis++) {
    const min = blas === null ? 0 : blas.boundsMin(axis);
    const max = blas === null ? 0 : blas.boundsMax(axis);
    blasBox[axis] = min <= max ? (min + max) / 2 : 0;
    blasBox[axis + 3] = min <= max ? (max - min) / 2 : 0;
  }
}

function boundInstance(m: Float32Array, at: number, boxes: Float32Array, to: number, step: number): void {
  const box = blasBox;
  let total = 0;
  const centreX = box[0];
  const centreY = box[1];
  const centreZ = box[2];
  const halfX = box[3];
  const halfY = box[4];
  const halfZ = box[5];
  for (let axis = 0; axis < 3; axis++) {
    const row = (at + 4 * axis) & Index.Mask;
    const a = m[row], b = m[row + 1], c = m[row + 2]; // prettier-ignore
    const x = a * centreX;
    const y = b * centreY;
    const z = c * centreZ;
    const centre = x + y + z + m[row + 3];
    const half = Math.abs(a) * halfX + Math.abs(b) * halfY + Math.abs(c) * halfZ;
    // A tracer that moves the ray in f32 rounds in proportion to the terms, however much of them cancels.
    const padding = (Math.abs(x) + Math.abs(y) + Math.abs(z) + 3 * half) * Layout.BOX_PADDING;
    const growth = padding + Math.abs(centre) * Rounding.Float + Rounding.TinyFloat;
    const plane = (to + 2 * axis * (step & 7)) & Index.Mask;
    boxes[plane] = centre - half - growth;
    boxes[plane + (step & 7)] = centre + half + growth;
    total += growth;
  }
  if (total > Rounding.NearOverflow) clampBox(boxes, to, step);
}
