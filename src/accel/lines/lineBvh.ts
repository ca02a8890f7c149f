import { fastMax, fastMin, storeEmptyBox } from "../../bvh/boxes.js";
import { fitNodes } from "../../bvh/fit.js";
import { PrimitiveKind } from "../../bvh/layout.js";
import { Primitives } from "../../bvh/primitives.js";
import { sahCost } from "../../bvh/sahCost.js";
import type { Tree } from "../../bvh/tree.js";
import { buildTree } from "../../device/cpu/build.js";
import { allocateTree } from "../../device/cpu/buildStages.js";
import type { Steps } from "../../device/cpu/steps.js";
import { BuildFlags } from "../../dxr/enums.js";
import { Box } from "../../math/constants.js";
import type { Points } from "../../math/points.js";
import { countSegments, SegmentReader } from "../../scene/lines.js";
import type { Shape } from "../../scene/shape.js";
import { FillMode } from "../../scene/topology.js";
import { dealIntoCells } from "./cells.js";

/** The builder is given boxes, and reads no vertices. */
const noPrimitives = new Primitives(new Float32Array(0), 3, null, [], false);
/** Points are all of one size, which is what a Morton build is good at. */
const FOR_POINTS = BuildFlags.MinimizeMemory | BuildFlags.PreferFastBuild;
const FOR_SEGMENTS = BuildFlags.MinimizeMemory;
/** Samples the lower levels of a tree, as for triangles. */
const COST_STEP = 15;

/** Segments of one part that lie together. */
export interface Cell {
  readonly partIndex: number;
  readonly tree: Tree;
  /** The tree's slots: the segments in the order of its leaves. */
  readonly slots: Int32Array;
}

export function segmentCountOf({ parts }: Shape): number {
  let count = 0;
  for (let i = 0; i < parts.length; i++) count += countSegments(parts[i]);
  return count;
}

/**
 * The BVH of a shape of lines or points: a tree for each cell of some thousands, and one over the cells. So a cloud of
 * any size is built in short steps, with little working memory.
 */
export class LineBvh {
  readonly cells: Cell[] = [];
  /** Each leaf is the index of a cell. Null if there are fewer than two. */
  top: Tree | null = null;
  /** The segments in `cells`. */
  segmentCount: number = 0;

  constructor(private readonly shape: Shape) {}

  get byteLength(): number {
    return this.cells.reduce((sum, { tree }) => sum + tree.words.byteLength, this.top?.words.byteLength ?? 0);
  }

  /** Roughly the work of a ray. Lower is better. */
  get cost(): number {
    const sum = this.cells.reduce((total, { tree }) => total + sahCost(tree, COST_STEP), 0);
    return (sum / this.cells.length) * (this.top ? sahCost(this.top) : 1);
  }

  *build(): Steps {
    const { shape } = this;
    const { vertices } = shape;
    const scratch = new Scratch();
    for (const [partIndex, part] of shape.parts.entries()) {
      const ends = new SegmentReader().enter(shape, partIndex);
      const flags = part.topology === FillMode.PointList ? FOR_POINTS : FOR_SEGMENTS;
      for (const segments of yield* dealIntoCells(ends, vertices, countSegments(part))) {
        const built = allocateTree({ kind: PrimitiveKind.Aabbs, flags, primitiveCount: segments.length }, noPrimitives);
        built.slots.set(segments);
        buildTree(built, scratch.bound(ends, vertices, segments), flags);
        const tree = built.copy(built.usedWords);
        this.cells.push({ partIndex, tree, slots: tree.slots });
        this.segmentCount += segments.length;
        yield;
      }
    }
    this.buildTop();
  }

  /** Fits the boxes to the vertices as they are now. */
  *refit(): Steps {
    const { shape } = this;
    const { vertices } = shape;
    const [ends, scratch] = [new SegmentReader(), new Scratch()];
    for (const { partIndex, tree, slots } of this.cells) {
      fitNodes(tree, scratch.bound(ends.enter(shape, partIndex), vertices, slots), null, 0, tree.nodeCount);
      yield;
    }
    this.buildTop();
  }

  private buildTop(): void {
    const { cells } = this;
    if (cells.length < 2) return;
    const boxes = new Float32Array(cells.length * Box.Floats);
    for (const [i, { tree }] of cells.entries()) {
      for (let axis = 0; axis < 3; axis++) {
        boxes[i * Box.Floats + 2 * axis] = tree.boundsMin(axis);
        boxes[i * Box.Floats + 2 * axis + 1] = tree.boundsMax(axis);
      }
    }
    const flags = BuildFlags.None;
    this.top = allocateTree({ kind: PrimitiveKind.Instances, flags, primitiveCount: cells.length }, null);
    buildTree(this.top, boxes, flags);
  }
}

/** Room for the boxes of one cell after another. */
class Scratch {
  private boxes = new Float32Array(0);

  /** The loose box of each segment, which is empty unless its ends are finite. */
  bound(ends: SegmentReader, { positions, stride }: Points, segments: Int32Array): Float32Array {
    const length = segments.length * Box.Floats;
    if (this.boxes.length < length) this.boxes = new Float32Array(length);
    const { boxes } = this;
    for (let i = 0, at = 0; at < length; i++, at += Box.Floats) {
      const { a, b } = ends.locate(segments[i]);
      let sum = 0;
      for (let axis = 0; axis < 3; axis++) {
        const from = positions[a * stride + axis], to = positions[b * stride + axis]; // prettier-ignore
        boxes[at + 2 * axis] = fastMin(from, to);
        boxes[at + 2 * axis + 1] = fastMax(from, to);
        sum += from + to;
      }
      if (sum - sum !== 0) storeEmptyBox(boxes, at, 1);
    }
    return boxes.subarray(0, length);
  }
}
