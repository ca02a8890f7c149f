import { fastMax, fastMin } from "../../bvh/boxes.js";
import { Box, Index } from "../../math/constants.js";
import type { Splitter } from "./topology.js";

/** A box, a count, and the area of this bin with all to its right. */
enum Bin {
  Count = 6,
  RightArea = 7,
  Floats = 8,
  /** How many there can be. */
  Limit = 32,
}

const sharedBins = new Float64Array(Bin.Limit * Bin.Floats);
/** Of the doubled centres of the run's sample. */
const sharedBounds = new Float64Array(Box.Floats);

/** Short runs are many and matter little, so by default they get less care. */
enum Run {
  /** Up to this, a run is cut in the middle of its longest axis. */
  Tiny = 8,
  /** From this on, a run is judged by a sample. */
  Sampled = 24,
  /** Up to this, only the longest axis is tried, with fewer bins. */
  Short = 128,
}

/** Splits by the surface area heuristic over bins (Wald, "On fast construction of SAH-based BVHs", 2007). */
export class SahSplitter implements Splitter {
  leftSize: number = NaN;
  rightSize: number = NaN;
  private cost: number = NaN;
  private axis: number = 0;
  /** In doubled centres. */
  private plane: number = NaN;

  /** Up to this, a run of boxes that are alike in size is treated as tiny. */
  private readonly evenRun: number = 0;

  /**
   * @param spare As long as `order`.
   * @param isTopLevel With leaves of one, nearly all splits are of short runs.
   */
  constructor(
    private readonly boxes: Float32Array,
    readonly order: Int32Array,
    private readonly spare: Int32Array,
    private readonly isThorough: boolean,
    isTopLevel: boolean = false,
  ) {
    if (isThorough || order.length <= Run.Short) return;
    sortBySize(boxes, order, spare);
    if (isTopLevel) this.evenRun = Run.Short;
  }

  split(start: number, end: number): number {
    const count = end - start;
    // About three times the root of the count is sampled. An odd step does not fall in with a mesh's pairs and quads.
    const step = this.isThorough || count < Run.Sampled ? 1 : Math.max(3, (Math.sqrt(count) / 3) | 1);
    let middle = this.splitBySample(start, end, step);
    if (middle === start && step > 1) middle = this.splitBySample(start, end, 1);
    return middle;
  }

  private splitBySample(start: number, end: number, step: number): number {
    this.boundCentres(start, end, step);
    const b = sharedBounds;
    const count = end - start;
    const x = b[1] - b[0];
    const y = b[3] - b[2];
    const z = b[5] - b[4];
    const isZ = +(z > x) & +(z > y);
    const longest = (isZ << 2) | ((+(y > x) & (isZ ^ 1)) << 1);
    if (count <= Run.Tiny ? !this.isThorough : count <= this.evenRun && this.isEven(start, end)) {
      this.axis = longest;
      this.plane = (b[longest] + b[longest + 1]) * 0.5;
      const middle = this.partition(start, end);
      const area = (x * (y + z) + y * z) / (4 * count);
      this.leftSize = area * (middle - start);
      this.rightSize = area * (end - middle);
      return middle;
    }
    const isShort = count <= Run.Short && !this.isThorough;
    const threshold = (b[longest + 1] - b[longest]) * (isShort ? 0.97 : 0.1);
    const binCount = Math.min(isShort ? 6 : this.isThorough ? Bin.Limit : 16, 2 + (count >> 1));
    this.cost = Infinity;
    for (let axis = 0; axis < Box.Floats; axis += 2) {
      if (b[axis + 1] - b[axis] <= threshold) continue;
      this.fillBins(start, end, step, axis, binCount);
      this.sweepBins(axis, binCount);
    }
    return this.cost === Infinity ? start : this.partition(start, end);
  }

  /** The largest box is first in its run, and the smallest last. */
  private isEven(start: number, end: number): boolean {
    return sizeOf(this.boxes, this.order[start]) <= 4 * sizeOf(this.boxes, this.order[end - 1]);
  }

  private boundCentres(start: number, end: number, step: number): void {
    const { boxes, order } = this;
    const first = order[start] * Box.Floats;
    let minX = boxes[first] + boxes[first + 1];
    let minY = boxes[first + 2] + boxes[first + 3];
    let minZ = boxes[first + 4] + boxes[first + 5];
    let maxX = minX;
    let maxY = minY;
    let maxZ = minZ;
    for (let i = start + 1; i < end; i += Math.min(step, ((i - start) >> 3) | 1)) {
      const at = Math.imul(order[i], Box.Floats) & Index.Mask;
      const x = boxes[at] + boxes[at + 1];
      const y = boxes[at + 2] + boxes[at + 3];
      const z = boxes[at + 4] + boxes[at + 5];
      minX = fastMin(minX, x);
      maxX = fastMax(maxX, x);
      minY = fastMin(minY, y);
      maxY = fastMax(maxY, y);
      minZ = fastMin(minZ, z);
      maxZ = fastMax(maxZ, z);
    }
    const centreBounds = sharedBounds;
    centreBounds[0] = minX;
    centreBounds[1] = maxX;
    centreBounds[2] = minY;
    centreBounds[3] = maxY;
    centreBounds[4] = minZ;
    centreBounds[5] = maxZ;
  }

  private fillBins(start: number, end: number, step: number, axis: number, binCount: number): void {
    const bins = sharedBins;
    const centreBounds = sharedBounds;
    const { boxes, order } = this;
    // The centres' box, inside out, is empty enough: every primitive reaches into it. It also keeps fastMin precise.
    for (let bin = 0; bin < binCount * Bin.Floats; bin += Bin.Floats) {
      bins[bin] = centreBounds[1] * 0.5;
      bins[bin + 1] = centreBounds[0] * 0.5;
      bins[bin + 2] = centreBounds[3] * 0.5;
      bins[bin + 3] = centreBounds[2] * 0.5;
      bins[bin + 4] = centreBounds[5] * 0.5;
      bins[bin + 5] = centreBounds[4] * 0.5;
      bins[bin + Bin.Count] = 0;
    }
    const origin = centreBounds[axis];
    const scale = (binCount * 0.99999) / (centreBounds[axis + 1] - origin);
    for (let i = start, weight; i < end; i += weight) {
      weight = Math.min(step, ((i - start) >> 3) | 1);
      const at = Math.imul(order[i], Box.Floats) & Index.Mask;
      const centre = boxes[at + (axis & 7)] + boxes[at + (axis & 7) + 1];
      const bin = (((centre - origin) * scale) & (Bin.Limit - 1)) * Bin.Floats;
      bins[bin] = fastMin(bins[bin], boxes[at]);
      bins[bin + 1] = fastMax(bins[bin + 1], boxes[at + 1]);
      bins[bin + 2] = fastMin(bins[bin + 2], boxes[at + 2]);
      bins[bin + 3] = fastMax(bins[bin + 3], boxes[at + 3]);
      bins[bin + 4] = fastMin(bins[bin + 4], boxes[at + 4]);
      bins[bin + 5] = fastMax(bins[bin + 5], boxes[at + 5]);
      bins[bin + Bin.Count] += weight;
    }
  }

  /** Sweeps from the right to note areas, then from the left to price each plane. */
  private sweepBins(axis: number, binCount: number): void {
    const bins = sharedBins;
    const centreBounds = sharedBounds;
    const last = (binCount - 1) * Bin.Floats;
    let total = bins[Bin.Count];
    for (let pass = 0; pass < 2; pass++) {
      const step = pass === 0 ? -Bin.Floats : Bin.Floats;
      let bin = pass === 0 ? last : 0;
      let minX = bins[bin];
      let maxX = bins[bin + 1];
      let minY = bins[bin + 2];
      let maxY = bins[bin + 3];
      let minZ = bins[bin + 4];
      let maxZ = bins[bin + 5];
      let count = bins[bin + Bin.Count];
      for (let left = 1; ; left++) {
        const area = (maxX - minX) * (maxY - minY + (maxZ - minZ)) + (maxY - minY) * (maxZ - minZ);
        if (pass === 0) {
          bins[bin + Bin.RightArea] = area;
        } else {
          const rightArea = bins[bin + Bin.Floats + Bin.RightArea];
          const cost = area * count + rightArea * (total - count);
          if (cost < this.cost) {
            this.cost = cost;
            this.axis = axis;
            this.plane = centreBounds[axis] + ((centreBounds[axis + 1] - centreBounds[axis]) * left) / binCount;
            this.leftSize = area;
            this.rightSize = rightArea;
          }
        }
        if (left === binCount - 1) break;
        bin += step;
        minX = fastMin(minX, bins[bin]);
        maxX = fastMax(maxX, bins[bin + 1]);
        minY = fastMin(minY, bins[bin + 2]);
        maxY = fastMax(maxY, bins[bin + 3]);
        minZ = fastMin(minZ, bins[bin + 4]);
        maxZ = fastMax(maxZ, bins[bin + 5]);
        count += bins[bin + Bin.Count];
      }
      total += count;
    }
  }

  /** Stable, so that later passes still read the boxes in ascending order, and free of branches. */
  private partition(start: number, end: number): number {
    const { order, spare } = this;
    const middle = this.deal(start, end);
    for (let i = middle; i < end; i++) order[i] = spare[i - middle];
    return middle;
  }

  /**
   * Packs the left side in place and the right side into `spare`. It stands alone because a loop that is compiled
   * during its first run falls back to the interpreter at whatever follows it.
   */
  private deal(start: number, end: number): number {
    const { boxes, order, spare, axis, plane } = this;
    let left = start;
    let right = 0;
    for (let i = start; i < end; i++) {
      const primitive = order[i];
      const at = (Math.imul(primitive, Box.Floats) + axis) & Index.Mask;
      const isLeft = +(boxes[at] + boxes[at + 1] < plane);
      order[left] = spare[right] = primitive;
      left = (left + isLeft) | 0;
      right = (right + 1 - isLeft) | 0;
    }
    return left;
  }
}

function sizeOf(boxes: Float32Array, index: number): number {
  const at = (index * Box.Floats) & Index.Mask;
  return boxes[at + 1] - boxes[at] + (boxes[at + 3] - boxes[at + 2]) + (boxes[at + 5] - boxes[at + 4]);
}

/**
 * Puts large primitives first, by powers of two. Partitions keep it so, and a sample is densest at the start of its
 * run: large primitives are few, yet decide how large the boxes come out.
 */
function sortBySize(boxes: Float32Array, order: Int32Array, classes: Int32Array): void {
  const sizes = new Float32Array(classes.buffer, classes.byteOffset, classes.length);
  const starts = new Int32Array(256);
  for (let i = 0; i < order.length; i++) {
    sizes[i] = sizeOf(boxes, i);
    starts[(classes[i] >> 23) & 255]++;
  }
  for (let exponent = 255, sum = 0; exponent >= 0; exponent--) {
    const count = starts[exponent];
    starts[exponent] = sum;
    sum += count;
  }
  for (let i = 0; i < order.length; i++) order[starts[(classes[i] >> 23) & 255]++] = i;
}
