import { viewRange, type BaseBuffer } from "../base/baseBuffer.js";
import type { GeometrySource } from "../base/resolveInputs.js";
import * as layout from "../bvh/layout.js";
import { GeometryFlags } from "../dxr/enums.js";
import type { Tree } from "./tree.js";
import { readVertices, type Vertices } from "./vertices.js";

// Imports are live bindings, which engines do not fold into hot loops as they do a module's own constants.
const { HEADER_WORDS, PRIMITIVE_WORDS, PrimitiveKind } = layout;
const { PrimitiveIndex, Geometry, Ordinal } = layout.PrimitiveWord;
const { Opaque, Degenerate, Inactive } = layout.PrimitiveFlags;

/** Fills a BLAS's records from its inputs: at `tree.slots`, or in input order if there are none yet. */
export function writePrimitiveRecords(tree: Tree, geometries: readonly GeometrySource<BaseBuffer>[]): void {
  let first = 0;
  geometries.forEach((source, index) => {
    const { primitiveCount, flags } = source.shape;
    if (primitiveCount === 0) return;
    const geometry = index | (flags & GeometryFlags.Opaque ? Opaque : 0);
    if (!tree.slots) writeIds(tree, first, primitiveCount);
    if (tree.kind === PrimitiveKind.Aabbs) writeBoxes(tree, source, geometry, first);
    else writeTriangles(tree, readVertices(source), geometry, first, primitiveCount);
    first += primitiveCount;
  });
}

function writeIds({ ints }: Tree, first: number, count: number): void {
  for (let i = 0, at = HEADER_WORDS + first * PRIMITIVE_WORDS; i < count; i++, at += PRIMITIVE_WORDS) {
    ints[at + PrimitiveIndex] = i;
    ints[at + Ordinal] = first + i;
  }
}

function writeTriangles(tree: Tree, vertices: Vertices, geometry: number, first: number, count: number): void {
  const { floats, ints, slots } = tree;
  const { positions, stride, indices } = vertices;
  for (let i = 0; i < count; i++) {
    const corner = (i * 3) | 0;
    const a = Math.imul(indices === null ? corner : indices[corner], stride);
    const b = Math.imul(indices === null ? corner + 1 : indices[(corner + 1) | 0], stride);
    const c = Math.imul(indices === null ? corner + 2 : indices[(corner + 2) | 0], stride);
    const at = (HEADER_WORDS + Math.imul(slots === null ? first + i : slots[(first + i) | 0], PRIMITIVE_WORDS)) | 0;
    const ax = (floats[at] = positions[a]);
    const ay = (floats[(at + 1) | 0] = positions[(a + 1) | 0]);
    const az = (floats[(at + 2) | 0] = positions[(a + 2) | 0]);
    const ux = (floats[(at + 4) | 0] = positions[b]) - ax;
    const uy = (floats[(at + 5) | 0] = positions[(b + 1) | 0]) - ay;
    const uz = (floats[(at + 6) | 0] = positions[(b + 2) | 0]) - az;
    const vx = (floats[(at + 8) | 0] = positions[c]) - ax;
    const vy = (floats[(at + 9) | 0] = positions[(c + 1) | 0]) - ay;
    const vz = (floats[(at + 10) | 0] = positions[(c + 2) | 0]) - az;
    // In doubles this cannot overflow, so it is finite exactly when all nine coordinates are.
    const area = Math.abs(uy * vz - uz * vy) + Math.abs(uz * vx - ux * vz) + Math.abs(ux * vy - uy * vx);
    const flags = (+(area === 0) * Degenerate) | (+!(area < Infinity) * Inactive);
    ints[(at + Geometry) | 0] = geometry | flags;
    if (flags & Inactive) for (let axis = at; axis < at + 3; axis++) ints[axis] = ints[axis + 4] = ints[axis + 8] = 0;
  }
}

function writeBoxes(tree: Tree, source: GeometrySource<BaseBuffer>, geometry: number, first: number): void {
  const { floats, ints, slots } = tree;
  const boxes = viewRange(source.elements!, Float32Array);
  const stride = source.stride / 4;
  for (let i = 0, from = 0; i < source.shape.primitiveCount; i++, from += stride) {
    const at = HEADER_WORDS + (slots === null ? first + i : slots[first + i]) * PRIMITIVE_WORDS;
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
    ints[at + Geometry] = isActive ? geometry : geometry | Inactive;
  }
}

/** The record of each input primitive. */
export function findSlots({ ints, primitiveCount }: Tree): Int32Array {
  const slots = new Int32Array(primitiveCount);
  for (let slot = 0; slot < primitiveCount; slot++) slots[ints[HEADER_WORDS + slot * PRIMITIVE_WORDS + Ordinal]] = slot;
  return slots;
}

const held = new Int32Array(PRIMITIVE_WORDS);

/** Moves record `order[i]` to slot i, in place, cycle by cycle. Uses `order` up. */
export function reorderRecords({ ints, primitiveCount }: Tree, order: Int32Array): void {
  for (let start = 0; start < primitiveCount; start++) {
    if (order[start] === start) continue;
    copyRecord(ints, HEADER_WORDS + start * PRIMITIVE_WORDS, held, 0);
    let slot = start;
    for (let next = order[slot]; next !== start; slot = next, next = order[slot]) {
      copyRecord(ints, HEADER_WORDS + next * PRIMITIVE_WORDS, ints, HEADER_WORDS + slot * PRIMITIVE_WORDS);
      order[slot] = slot;
    }
    copyRecord(held, 0, ints, HEADER_WORDS + slot * PRIMITIVE_WORDS);
    order[slot] = slot;
  }
}

export function copyRecord(source: Int32Array, from: number, target: Int32Array, to: number): void {
  for (let i = 0; i < PRIMITIVE_WORDS; i += 4) {
    target[(to + i) | 0] = source[(from + i) | 0];
    target[(to + i + 1) | 0] = source[(from + i + 1) | 0];
    target[(to + i + 2) | 0] = source[(from + i + 2) | 0];
    target[(to + i + 3) | 0] = source[(from + i + 3) | 0];
  }
}
