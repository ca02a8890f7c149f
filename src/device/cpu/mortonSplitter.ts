import { Box, Index } from "../../math/constants.js";
import { finish, type Steps } from "./steps.js";
import type { Splitter } from "./topology.js";

const MAX_AXIS_BITS = 10;
/** A run of equal codes that is longer than this gets codes of its own. */
const MAX_UNSORTED_RUN = 8;
/** Each index with two zeros after every bit. */
const spread = Int32Array.from({ length: 1 << MAX_AXIS_BITS }, (_, index) => parseInt(index.toString(2), 8));
const histograms = new Int32Array(3 << MAX_AXIS_BITS);

/** The LBVH build: sorts along a Morton curve and splits where the codes first differ (Lauterbach et al., 2009). */
export class MortonSplitter implements Splitter {
  leftSize: number = 0;
  rightSize: number = 0;
  private readonly bounds = new Float64Array(Box.Floats);

  /** All four lists have one entry for each primitive. `sort` them all before the first split. */
  constructor(
    private readonly boxes: Float32Array,
    readonly order: Int32Array,
    private readonly spareOrder: Int32Array,
    private readonly codes: Int32Array,
    private readonly spareCodes: Int32Array,
  ) {}

  /** Whether `split` will sort the run again first. One far-off primitive can leave all others in a single cell. */
  needsSort(start: number, end: number): boolean {
    return this.codes[start] === this.codes[end - 1] && end - start > MAX_UNSORTED_RUN;
  }

  split(start: number, end: number): number {
    const { codes } = this;
    if (this.needsSort(start, end)) finish(this.sort(start, end));
    const difference = codes[start] ^ codes[end - 1];
    if (difference === 0) return start;
    const shift = 31 - Math.clz32(difference);
    let last = start;
    for (let length = end - start; length > 1; length -= length >> 1) {
      last += (length >> 1) & (((codes[last + (length >> 1)] >> shift) & 1) - 1);
    }
    this.leftSize = codes[start] ^ codes[last];
    this.rightSize = codes[last + 1] ^ codes[end - 1];
    return last + 1;
  }

  /** Codes a run on a grid of cubes over its own centres, and sorts it in three radix passes. */
  *sort(start: number, end: number): Steps {
    const bits = Math.min(MAX_AXIS_BITS, 2 + ((32 - Math.clz32(end - start)) >> 1));
    this.boundCentres(start, end);
    yield;
    this.encode(start, end, bits);
    for (let pass = 0; pass < 3; pass++) {
      for (let digit = pass << bits, sum = start; digit < (pass + 1) << bits; digit++) {
        const count = histograms[digit];
        histograms[digit] = sum;
        sum += count;
      }
    }
    const { order, codes, spareOrder, spareCodes } = this;
    scatter(spareCodes, spareOrder, codes, order, start, end, bits, 0);
    scatter(codes, order, spareCodes, spareOrder, start, end, bits, 1);
    scatter(spareCodes, spareOrder, codes, order, start, end, bits, 2);
  }

  private boundCentres(start: number, end: number): void {
    const { boxes, order, bounds } = this;
    for (let axis = 0; axis < Box.Floats; axis += 2) {
      let min = Infinity;
      let max = -Infinity;
      for (let i = start; i < end; i++) {
        const at = (Math.imul(order[i], Box.Floats) + axis) & Index.Mask;
        const centre = boxes[at] + boxes[at + 1];
        if (centre < min) min = centre;
        if (centre > max) max = centre;
      }
      bounds[axis] = min;
      bounds[axis + 1] = max;
    }
  }

  /** Fills the spare lists, and counts each pass's digits. */
  private encode(start: number, end: number, bits: number): void {
    const { boxes, order, spareOrder, spareCodes, bounds } = this;
    const mask = (1 << bits) - 1;
    const scale = (mask + 0.999) / Math.max(bounds[1] - bounds[0], bounds[3] - bounds[2], bounds[5] - bounds[4], 1e-60);
    histograms.fill(0, 0, 3 << bits);
    for (let i = start; i < end; i++) {
      const at = Math.imul((spareOrder[i] = order[i]), Box.Floats) & Index.Mask;
      const x = ((boxes[at] + boxes[at + 1] - bounds[0]) * scale) & mask;
      const y = ((boxes[at + 2] + boxes[at + 3] - bounds[2]) * scale) & mask;
      const z = ((boxes[at + 4] + boxes[at + 5] - bounds[4]) * scale) & mask;
      const code = (spareCodes[i] = (spread[x] << 2) | (spread[y] << 1) | spread[z]);
      histograms[code & mask]++;
      histograms[(1 << bits) | ((code >> bits) & mask)]++;
      histograms[(2 << bits) | (code >> (2 * bits))]++;
    }
  }
}

function scatter(
  codes: Int32Array,
  order: Int32Array,
  sortedCodes: Int32Array,
  sortedOrder: Int32Array,
  start: number,
  end: number,
  bits: number,
  pass: number,
): void {
  const mask = (1 << bits) - 1;
  const shift = pass * bits;
  const digits = pass << bits;
  for (let i = start; i < end; i++) {
    const code = codes[i];
    const to = histograms[digits | ((code >> shift) & mask)]++;
    sortedCodes[to] = code;
    sortedOrder[to] = order[i];
  }
}
