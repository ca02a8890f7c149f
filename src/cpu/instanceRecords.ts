import { STRUCTURE_BIT, WORD_RANGE } from "../base/addresses.js";
import * as layout from "../bvh/layout.js";
import * as descs from "../dxr/instanceDescs.js";
import { BOX_FLOATS, storeEmptyBox, storePaddedAxis } from "./boxes.js";
import type { StructureTable, Tree } from "./tree.js";

const { BOX_PADDING, HEADER_WORDS, INSTANCE_WORDS, PrimitiveKind } = layout;
const { BoundsMin, BoundsMax } = layout.HeaderWord;
const { Inverse } = layout.InstanceRecordWord;
const { INSTANCE_DESC_WORDS } = descs;
const { AddressLow, AddressHigh } = descs.InstanceWord;

/** The BLAS that the desc at word `at` names; null if that is not a built BLAS of the table. */
export function findBlas(table: StructureTable, words: Uint32Array, at: number): Tree | null {
  const high = words[at + AddressHigh];
  const slot = high - STRUCTURE_BIT;
  const structure = slot >= 0 && slot < table.length ? table[slot] : undefined;
  if (structure === undefined || structure.address !== high * WORD_RANGE + words[at + AddressLow]) return null;
  const { contents } = structure;
  return contents === null || contents.kind === PrimitiveKind.Instances ? null : contents;
}

/**
 * Writes the inverse of the linear part of the 3x4 matrix at `m[at]` as three rows, four apart.
 * The rows are not finite if it is singular.
 */
export function invertLinear(m: Float32Array, at: number, rows: Float64Array): void {
  const a = m[at];
  const b = m[at + 1];
  const c = m[at + 2];
  const d = m[at + 4];
  const e = m[at + 5];
  const f = m[at + 6];
  const g = m[at + 8];
  const h = m[at + 9];
  const i = m[at + 10];
  const scale = 1 / (a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g));
  rows[0] = (e * i - f * h) * scale;
  rows[1] = (c * h - b * i) * scale;
  rows[2] = (b * f - c * e) * scale;
  rows[4] = (f * g - d * i) * scale;
  rows[5] = (a * i - c * g) * scale;
  rows[6] = (c * d - a * f) * scale;
  rows[8] = (d * h - e * g) * scale;
  rows[9] = (b * g - a * h) * scale;
  rows[10] = (a * e - b * d) * scale;
}

const inverse = new Float64Array(12);

/** Fills a TLAS's records from packed descs, and `boxes` with each instance's padded world box. */
export function writeInstanceRecords(tree: Tree, source: Int32Array, table: StructureTable, boxes: Float32Array): void {
  const { ints, floats, words, primitiveCount } = tree;
  for (let index = 0; index < primitiveCount; index++) {
    const at = HEADER_WORDS + index * INSTANCE_WORDS;
    for (let i = 0, from = index * INSTANCE_DESC_WORDS; i < INSTANCE_DESC_WORDS; i += 4) {
      ints[(at + i) | 0] = source[(from + i) | 0];
      ints[(at + i + 1) | 0] = source[(from + i + 1) | 0];
      ints[(at + i + 2) | 0] = source[(from + i + 2) | 0];
      ints[(at + i + 3) | 0] = source[(from + i + 3) | 0];
    }
    if (writeInverse(floats, at) && ints[at + AddressHigh] !== 0) {
      boundInstance(floats, at, findBlas(table, words, at), boxes, index * BOX_FLOATS);
    } else {
      storeEmptyBox(boxes, index * BOX_FLOATS, 1);
    }
  }
}

/** Returns whether the transform has an inverse that f32 can hold. */
function writeInverse(floats: Float32Array, at: number): boolean {
  invertLinear(floats, at, inverse);
  let sum = 0;
  for (let row = 0; row < 12; row += 4) {
    const to = (at + Inverse + row) | 0;
    sum +=
      (floats[to] = Math.fround(inverse[row])) +
      (floats[(to + 1) | 0] = Math.fround(inverse[row + 1])) +
      (floats[(to + 2) | 0] = Math.fround(inverse[row + 2])) +
      (floats[(to + 3) | 0] = floats[(at + row + 3) | 0]);
  }
  if (Number.isFinite(sum)) return true;
  floats.fill(0, at + Inverse, at + INSTANCE_WORDS);
  return false;
}

const pointAtOrigin = new Float32Array(8);

function boundInstance(m: Float32Array, at: number, blas: Tree | null, boxes: Float32Array, to: number): void {
  const bounds = blas !== null && blas.floats[BoundsMin] <= blas.floats[BoundsMax] ? blas.floats : pointAtOrigin;
  const halfX = (bounds[BoundsMax] - bounds[BoundsMin]) / 2;
  const halfY = (bounds[BoundsMax + 1] - bounds[BoundsMin + 1]) / 2;
  const halfZ = (bounds[BoundsMax + 2] - bounds[BoundsMin + 2]) / 2;
  const x = bounds[BoundsMin] + halfX;
  const y = bounds[BoundsMin + 1] + halfY;
  const z = bounds[BoundsMin + 2] + halfZ;
  for (let axis = 0; axis < 3; axis++, at += 4, to += 2) {
    const centre = m[at] * x + m[at + 1] * y + m[at + 2] * z + m[at + 3];
    const half = Math.abs(m[at]) * halfX + Math.abs(m[at + 1]) * halfY + Math.abs(m[at + 2]) * halfZ;
    // A tracer that moves the ray in f32 rounds in proportion to the terms, however much of them cancels.
    const terms = Math.abs(m[at] * x) + Math.abs(m[at + 1] * y) + Math.abs(m[at + 2] * z) + 2 * half;
    storePaddedAxis(boxes, to, 1, centre - half, centre + half, terms * BOX_PADDING);
  }
}
