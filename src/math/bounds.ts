// A box is six doubles, minimum then maximum.
import type { Numbers } from "./matrices.js";

export const BOX_SIZE = 6;

export function clearBox(boxes: Float64Array, at: number): void {
  boxes[at] = boxes[at + 1] = boxes[at + 2] = Infinity;
  boxes[at + 3] = boxes[at + 4] = boxes[at + 5] = -Infinity;
}

export function emptyBoxes(count: number): Float64Array {
  const boxes = new Float64Array(count * BOX_SIZE);
  for (let at = 0; at < boxes.length; at += BOX_SIZE) clearBox(boxes, at);
  return boxes;
}

export function includeBox(boxes: Float64Array, at: number, other: Float64Array, from: number): void {
  for (let axis = 0; axis < 3; axis++) {
    if (other[from + axis] < boxes[at + axis]) boxes[at + axis] = other[from + axis];
    if (other[from + axis + 3] > boxes[at + axis + 3]) boxes[at + axis + 3] = other[from + axis + 3];
  }
}

/** Leaves out coordinates that are not finite, as the builders leave out their triangles. */
export function includePoint(boxes: Float64Array, at: number, points: Float32Array, from: number): void {
  for (let axis = 0; axis < 3; axis++) {
    const value = points[from + axis];
    if (value < boxes[at + axis] && value > -Infinity) boxes[at + axis] = value;
    if (value > boxes[at + axis + 3] && value < Infinity) boxes[at + axis + 3] = value;
  }
}

export function boundPoints(points: Float32Array, stride: number = 3): Float64Array {
  const box = emptyBoxes(1);
  let minX = box[0], minY = minX, minZ = minX, maxX = -minX, maxY = maxX, maxZ = maxX; // prettier-ignore
  for (let from = 0; from < points.length; from += stride) {
    const x = points[from], y = points[from + 1], z = points[from + 2]; // prettier-ignore
    // Nearly every point is within the box so far.
    if (x >= minX && x <= maxX && y >= minY && y <= maxY && z >= minZ && z <= maxZ) continue;
    includePoint(box, 0, points, from);
    minX = box[0];
    minY = box[1];
    minZ = box[2];
    maxX = box[3];
    maxY = box[4];
    maxZ = box[5];
  }
  return box;
}

/** The fraction of a coordinate by which storing it as f32, and one more such rounding, can move it. */
const F32_ROUNDING = 2 ** -22;

/** Of a box's size: more than picks ever widen an edge. */
const EDGE_ROOM = 2 ** -10;

/** Writes a box around the transformed box, with room for f32 rounding. It is empty if anything is not finite. */
export function transformBox(
  box: Float64Array,
  from: number,
  m: Numbers,
  matrixAt: number,
  result: Float64Array,
  at: number,
): void {
  const x = (box[from] + box[from + 3]) / 2;
  const y = (box[from + 1] + box[from + 4]) / 2;
  const z = (box[from + 2] + box[from + 5]) / 2;
  const size = box[from + 3] - x + (box[from + 4] - y) + (box[from + 5] - z);
  const margin = size * EDGE_ROOM + (Math.abs(x) + Math.abs(y) + Math.abs(z)) * F32_ROUNDING;
  const halfX = box[from + 3] - x + margin;
  const halfY = box[from + 4] - y + margin;
  const halfZ = box[from + 5] - z + margin;
  let sum = 0;
  for (let axis = 0; axis < 3; axis++) {
    const a = m[matrixAt + axis];
    const b = m[matrixAt + axis + 4];
    const c = m[matrixAt + axis + 8];
    const translation = m[matrixAt + axis + 12];
    const center = a * x + b * y + c * z + translation;
    const reach = Math.abs(a) * halfX + Math.abs(b) * halfY + Math.abs(c) * halfZ;
    result[at + axis] = center - reach;
    result[at + axis + 3] = center + reach;
    sum += center + reach;
  }
  if (sum - sum !== 0) clearBox(result, at);
}
