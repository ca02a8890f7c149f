import { inRanges, type Steps } from "../../device/cpu/steps.js";
import type { Points } from "../../math/points.js";
import type { SegmentReader } from "../../scene/lines.js";

/** Cells hold about this many, or down to half as many. One takes a few milliseconds to build. */
export const CELL_SIZE = 2 ** 14;
const SAMPLES_PER_CELL = 16;
/** Of a cell, as a number of splits. Its index must fit 16 bits. */
const MAX_LEVELS = 16;
/** Steps through a list by the golden ratio, which falls in with no pattern in it. */
const GOLDEN = (Math.sqrt(5) - 1) / 2;

/** A complete k-d tree. Node 1 is the root, and the children of node n are 2n and 2n + 1. */
interface Splits {
  axes: Uint8Array;
  /** In doubled centres. */
  planes: Float64Array;
}

/**
 * Deals `count` segments into cells that hardly overlap, and lists the segments of each. The cells are those of a k-d
 * tree over a sample, so that far-off points do not crowd the rest into a few.
 */
export function* dealIntoCells(ends: SegmentReader, vertices: Points, count: number): Steps<Int32Array[]> {
  const levels = Math.min(MAX_LEVELS, Math.max(0, Math.ceil(Math.log2(count / CELL_SIZE))));
  const cellCount = 1 << levels;
  const splits = { axes: new Uint8Array(cellCount), planes: new Float64Array(cellCount) };
  if (levels > 0) {
    const sample = sampleCentres(ends, vertices, count, SAMPLES_PER_CELL * cellCount);
    yield* splitSample(
      sample,
      Int32Array.from({ length: sample.length / 3 }, (_, i) => 3 * i),
      1,
      splits,
    );
  }
  const cells = new Uint16Array(count);
  const sizes = new Int32Array(cellCount);
  yield* inRanges(count, (first, end) => classify(ends, vertices, splits, cells, sizes, first, end));
  const order = new Int32Array(count);
  let sum = 0;
  const next = sizes.map((size) => (sum += size) - size);
  yield* inRanges(count, (first, end) => {
    for (let segment = first; segment < end; segment++) order[next[cells[segment]]++] = segment;
  });
  // Segments that are all in one place cannot be told apart, and are cut into runs.
  const lists: Int32Array[] = [];
  for (const [cell, end] of next.entries()) {
    for (let first = end - sizes[cell]; first < end; first += 2 * CELL_SIZE) {
      lists.push(order.subarray(first, Math.min(end, first + 2 * CELL_SIZE)));
    }
  }
  return lists;
}

/** Three numbers for each, leaving out those that are not finite. */
function sampleCentres(ends: SegmentReader, { positions, stride }: Points, count: number, size: number): Float64Array {
  const centres = new Float64Array(3 * size);
  let end = 0;
  for (let i = 0; i < size; i++) {
    const { a, b } = ends.locate(Math.floor(((i * GOLDEN) % 1) * count));
    for (let axis = 0; axis < 3; axis++)
      centres[end + axis] = positions[a * stride + axis] + positions[b * stride + axis];
    if (Number.isFinite(centres[end] + centres[end + 1] + centres[end + 2])) end += 3;
  }
  return centres.subarray(0, end);
}

/** Halves a run of the sample along its longest axis, and so on down. */
function* splitSample(centres: Float64Array, run: Int32Array, node: number, splits: Splits): Steps {
  if (node >= splits.axes.length || run.length === 0) return;
  const extents = [0, 1, 2].map((axis) => {
    let min = Infinity, max = -Infinity; // prettier-ignore
    for (const at of run) {
      min = Math.min(min, centres[at + axis]);
      max = Math.max(max, centres[at + axis]);
    }
    return max - min;
  });
  const axis = (splits.axes[node] = extents.indexOf(Math.max(...extents)));
  run.sort((a, b) => centres[a + axis] - centres[b + axis]);
  const middle = run.length >> 1;
  splits.planes[node] = centres[run[middle] + axis];
  yield;
  yield* splitSample(centres, run.subarray(0, middle), 2 * node, splits);
  yield* splitSample(centres, run.subarray(middle), 2 * node + 1, splits);
}

const centre = new Float64Array(3);

function classify(
  ends: SegmentReader,
  { positions: p, stride }: Points,
  { axes, planes }: Splits,
  cells: Uint16Array,
  sizes: Int32Array,
  first: number,
  end: number,
): void {
  const cellCount = axes.length;
  for (let segment = first; segment < end; segment++) {
    ends.locate(segment);
    const a = ends.a * stride, b = ends.b * stride; // prettier-ignore
    centre[0] = p[a] + p[b];
    centre[1] = p[a + 1] + p[b + 1];
    centre[2] = p[a + 2] + p[b + 2];
    let node = 1;
    while (node < cellCount) node = 2 * node + +(centre[axes[node]] >= planes[node]);
    sizes[(cells[segment] = node - cellCount)]++;
  }
}
