// Questions about a chart that a small picture of it answers. `uvs` has six numbers for each triangle, from 0 to 1.

/** Off the round numbers at which edges tend to lie. */
const SAMPLE_OFFSET = 0.4871;
const MAX_SAMPLES_ACROSS = 2048;
const HOLE_GRID = 40;
const MAX_HOLES = 12;
/** In texels. A smaller hole has no room for a chart and its gutters. */
const MIN_HOLE_SIDE = 6;

let low = 0;
let high = 0;

/** Sets `low` and `high` to the range of u that a triangle has between two values of v. */
function findSpan(uvs: Float32Array, t: number, top: number, bottom: number): void {
  low = Infinity;
  high = -Infinity;
  for (let a = 6 * t, b = a + 4; a < 6 * t + 6; b = a, a += 2) {
    const v = uvs[a + 1], rise = uvs[b + 1] - v, run = uvs[b] - uvs[a]; // prettier-ignore
    if (rise === 0 || Math.max(v, uvs[b + 1]) < top || Math.min(v, uvs[b + 1]) > bottom) continue;
    const first = uvs[a] + run * Math.min(Math.max((top - v) / rise, 0), 1);
    const second = uvs[a] + run * Math.min(Math.max((bottom - v) / rise, 0), 1);
    low = Math.min(low, first, second);
    high = Math.max(high, first, second);
  }
}

const topOf = (uvs: Float32Array, t: number): number => Math.min(uvs[6 * t + 1], uvs[6 * t + 3], uvs[6 * t + 5]);
const bottomOf = (uvs: Float32Array, t: number): number => Math.max(uvs[6 * t + 1], uvs[6 * t + 3], uvs[6 * t + 5]);

/** Whether two triangles cover the same point, as far as a sample or more in each texel shows. */
export function hasOverlap(uvs: Float32Array, triangles: readonly number[], width: number, height: number): boolean {
  const [columns, rows] = [width, height].map((side) => Math.min(Math.ceil(1.5 * side) + 6, MAX_SAMPLES_ACROSS));
  const isCovered = new Uint8Array(columns * rows);
  for (const t of triangles) {
    const bottom = bottomOf(uvs, t) * rows - SAMPLE_OFFSET;
    for (let y = Math.ceil(topOf(uvs, t) * rows - SAMPLE_OFFSET); y < bottom; y++) {
      findSpan(uvs, t, (y + SAMPLE_OFFSET) / rows, (y + SAMPLE_OFFSET) / rows);
      // A sample on a shared edge counts for neither side.
      const end = y * columns + Math.ceil(high * columns - SAMPLE_OFFSET - 0.01);
      for (let at = y * columns + Math.ceil(low * columns - SAMPLE_OFFSET + 0.01); at < end; at++) {
        if (isCovered[at]) return true;
        isCovered[at] = 1;
      }
    }
  }
  return false;
}

/** Rectangles of a chart's box that no triangle touches, as least u and v, then greatest. */
export function findHoles(uvs: Float32Array, triangles: readonly number[], width: number, height: number): number[] {
  const [columns, rows] = [width, height].map((side) => Math.min(Math.ceil(side / 2), HOLE_GRID));
  const isTaken = new Uint8Array(columns * rows);
  const cell = (value: number, count: number): number => Math.min(Math.max(Math.floor(value * count), 0), count - 1);
  for (const t of triangles) {
    for (let y = cell(topOf(uvs, t), rows), last = cell(bottomOf(uvs, t), rows); y <= last; y++) {
      findSpan(uvs, t, y / rows, (y + 1) / rows);
      isTaken.fill(1, y * columns + cell(low, columns), y * columns + cell(high, columns) + 1);
    }
  }
  const holes: number[] = [];
  const [minColumns, minRows] = [(MIN_HOLE_SIDE * columns) / width, (MIN_HOLE_SIDE * rows) / height];
  while (holes.length < 4 * MAX_HOLES) {
    const free = new Uint8Array(columns);
    let [most, left, top, right, bottom] = [0, 0, 0, 0, 0];
    for (let y = 0; y < rows; y++) {
      for (let x = 0; x < columns; x++) {
        free[x] = isTaken[y * columns + x] ? 0 : free[x] + 1;
        for (let from = x, tall = free[x]; from >= 0 && (tall = Math.min(tall, free[from])) >= minRows; from--) {
          if (x + 1 - from < minColumns || (x + 1 - from) * tall <= most) continue;
          most = (x + 1 - from) * tall;
          [left, top, right, bottom] = [from, y + 1 - tall, x + 1, y + 1];
        }
      }
    }
    if (most === 0) break;
    holes.push(left / columns, top / rows, right / columns, bottom / rows);
    for (let y = top; y < bottom; y++) isTaken.fill(1, y * columns + left, y * columns + right);
  }
  return holes;
}
