import { BOX_SIZE } from "../math/bounds.js";

const AXIS_BITS = 10;
const DIGITS = 2 ** AXIS_BITS;
/** Deeper than this, runs are halved: it bounds the recursion whatever the input. */
const MAX_SPATIAL_DEPTH = 96;
/** A longer run of equal codes is coded again, on a grid of its own. */
const MAX_EQUAL_RUN = 8;

/** Puts two zero bits after each of ten. */
function spread(bits: number): number {
  bits = (bits | (bits << 16)) & 0x030000ff;
  bits = (bits | (bits << 8)) & 0x0300f00f;
  bits = (bits | (bits << 4)) & 0x030c30c3;
  return (bits | (bits << 2)) & 0x09249249;
}

/**
 * Orders the first `count` boxes, at least two, along a Morton curve. Returns two children for each of `count - 1`
 * nodes: a later node, or the complement of a box's index.
 */
export function buildBoxTopology(boxes: Float64Array, count: number): Int32Array {
  const children = new Int32Array(2 * (count - 1));
  const items = new Int32Array(count);
  const codes = new Int32Array(count);
  for (let i = 0; i < count; i++) items[i] = i;
  let nodeCount = 0;

  const split = (first: number, end: number, depth: number, mayRecode: boolean): number => {
    if (end - first === 1) return ~items[first];
    const isSpatial = depth < MAX_SPATIAL_DEPTH;
    if (codes[first] === codes[end - 1] && mayRecode && isSpatial && (end - first > MAX_EQUAL_RUN || depth === 0)) {
      mayRecode = sortByCode(boxes, items.subarray(first, end), codes.subarray(first, end));
    }
    let middle = (first + end) >> 1;
    if (codes[first] !== codes[end - 1] && isSpatial) {
      const bit = 1 << (31 - Math.clz32(codes[first] ^ codes[end - 1]));
      let low = first;
      for (middle = end - 1; middle - low > 1;) {
        const probe = (low + middle) >> 1;
        if (codes[probe] & bit) middle = probe;
        else low = probe;
      }
    }
    const node = nodeCount++;
    children[2 * node] = split(first, middle, depth + 1, mayRecode);
    children[2 * node + 1] = split(middle, end, depth + 1, mayRecode);
    return node;
  };
  split(0, count, 0, true);
  return children;
}

/** Returns false if all the centres are the same. An empty box counts as being in a corner. */
function sortByCode(boxes: Float64Array, items: Int32Array, codes: Int32Array): boolean {
  const low = [Infinity, Infinity, Infinity];
  const high = [-Infinity, -Infinity, -Infinity];
  for (let i = 0; i < items.length; i++) {
    for (let axis = 0, at = items[i] * BOX_SIZE; axis < 3; axis++, at++) {
      const center = boxes[at] + boxes[at + 3];
      if (center < low[axis]) low[axis] = center;
      if (center > high[axis]) high[axis] = center;
    }
  }
  const scale = (DIGITS - 1) / Math.max(high[0] - low[0], high[1] - low[1], high[2] - low[2]);
  if (!(scale > 0 && scale < Infinity)) return false;
  for (let i = 0; i < items.length; i++) {
    let code = 0;
    for (let axis = 0, at = items[i] * BOX_SIZE; axis < 3; axis++, at++) {
      code |= spread(((boxes[at] + boxes[at + 3] - low[axis]) * scale) | 0) << axis;
    }
    codes[i] = code;
  }
  for (let shift = 0; shift < 3 * AXIS_BITS; shift += AXIS_BITS) sortByDigit(items, codes, shift);
  return true;
}

function sortByDigit(items: Int32Array, codes: Int32Array, shift: number): void {
  const starts = new Int32Array(DIGITS + 1);
  const oldItems = items.slice();
  const oldCodes = codes.slice();
  for (let i = 0; i < codes.length; i++) starts[((codes[i] >> shift) & (DIGITS - 1)) + 1]++;
  for (let digit = 0; digit < DIGITS; digit++) starts[digit + 1] += starts[digit];
  for (let i = 0; i < codes.length; i++) {
    const to = starts[(oldCodes[i] >> shift) & (DIGITS - 1)]++;
    items[to] = oldItems[i];
    codes[to] = oldCodes[i];
  }
}
