import { MortonSplitter } from "../device/cpu/mortonSplitter.js";
import { finish } from "../device/cpu/steps.js";
import { BOX_SIZE } from "../math/bounds.js";

/** Deeper than this, runs are halved: it bounds the recursion whatever the input. */
const MAX_SPATIAL_DEPTH = 96;

/**
 * Orders the first `count` boxes, at least two, along a Morton curve. Returns two children for each of `count - 1`
 * nodes: a later node, or the complement of a box's index.
 */
export function buildBoxTopology(boxes: Float64Array, count: number): Int32Array {
  const children = new Int32Array(2 * (count - 1));
  const points = new Float32Array(count * BOX_SIZE);
  const list = (): Int32Array => new Int32Array(count);
  const order = list();
  for (let i = 0; i < count; i++) order[i] = i;
  const splitter = new MortonSplitter(points, order, list(), list(), list());
  let nodeCount = 0;

  const split = (first: number, end: number, depth: number): number => {
    if (end - first === 1) return ~order[first];
    let middle = first;
    if (depth < MAX_SPATIAL_DEPTH) {
      if (depth > 0 && splitter.needsSort(first, end)) writeCentres(boxes, order, first, end, points);
      middle = splitter.split(first, end);
    }
    // No part of a run that cannot be split can be split either.
    if (middle === first) {
      middle = (first + end) >> 1;
      depth = MAX_SPATIAL_DEPTH;
    }
    const node = nodeCount++;
    children[2 * node] = split(first, middle, depth + 1);
    children[2 * node + 1] = split(middle, end, depth + 1);
    return node;
  };
  writeCentres(boxes, order, 0, count, points);
  finish(splitter.sort(0, count));
  split(0, count, 0);
  return children;
}

/** The splitter reads f32, so a run's centres are measured from one of its own. An empty box's is NaN. */
function writeCentres(boxes: Float64Array, order: Int32Array, first: number, end: number, points: Float32Array): void {
  for (let axis = 0; axis < 3; axis++) {
    for (let i = first, origin = NaN; i < end; i++) {
      const at = order[i] * BOX_SIZE + axis;
      const centre = boxes[at] + boxes[at + 3];
      if (Number.isNaN(origin)) origin = centre;
      points[at + axis] = centre - origin;
    }
  }
}
