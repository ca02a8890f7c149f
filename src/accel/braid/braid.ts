import { fitNodes } from "../../bvh/fit.js";
import { MAX_DEPTH, PrimitiveKind } from "../../bvh/layout.js";
import { forEachChild } from "../../bvh/children.js";
import { leafFirst, leafSize, packLeaf, setChild } from "../../bvh/nodes.js";
import { Tree } from "../../bvh/tree.js";
import { allocateTree } from "../../device/cpu/buildStages.js";
import { SahSplitter } from "../../device/cpu/sahSplitter.js";
import { inRanges, type Steps } from "../../device/cpu/steps.js";
import { buildTopology } from "../../device/cpu/topology.js";
import { Box, Rounding } from "../../math/constants.js";
import type { Members } from "./members.js";
import type { Piece } from "./piece.js";

/** What a leaf of a braid names. The leaves of a subtree that was cut share one. */
export enum Reference {
  Slot,
  /** A node or a leaf of an open mesh's BVH. */
  Child,
  /** The number of the last query that has been there. */
  Visit,
  Size,
}

/** Numbers of queries stay small integers. */
const MAX_QUERIES = 2 ** 29;
const BOXES_PER_STEP = 4096;

/**
 * A top level for meshes that stay put: one SAH tree over the subtrees of them all, so that a query pays little for
 * meshes that overlap. Its boxes are f32, measured from `anchor`.
 */
export class Braid {
  private queryCount: number = 0;

  constructor(
    readonly members: Members,
    readonly anchor: Float64Array,
    readonly tree: Tree,
    readonly references: Int32Array,
  ) {}

  get byteLength(): number {
    return this.members.byteLength + this.tree.words.byteLength + this.references.byteLength;
  }

  /** A number with which no reference or mesh is marked. Only one query at a time may be in a braid. */
  beginQuery(): number {
    if (this.queryCount === MAX_QUERIES) {
      for (let at = Reference.Visit; at < this.references.length; at += Reference.Size) this.references[at] = 0;
      for (const mesh of this.members.opened) if (mesh) mesh.verdict = 0;
      this.queryCount = 0;
    }
    return ++this.queryCount;
  }
}

export function* buildBraid(members: Members, anchor: Float64Array, pieces: readonly Piece[]): Steps<Braid> {
  const count = pieces.length;
  const boxes = new Float32Array(count * Box.Floats);
  const order = new Int32Array(count);
  const references: number[] = [];
  const addPieces = (first: number, end: number): void => {
    for (let i = first; i < end; i++) {
      const piece = pieces[(order[i] = i)];
      const subtree = piece.uncut ?? piece;
      if (subtree.reference < 0) subtree.reference = references.push(piece.slot, piece.child, 0) - Reference.Size;
      piece.reference = subtree.reference;
      for (let plane = 0; plane < Box.Floats; plane++) {
        const value = piece.box[(plane >> 1) + 3 * (plane & 1)];
        const outward = Math.abs(value) * Rounding.Float + Rounding.TinyFloat;
        boxes[i * Box.Floats + plane] = plane & 1 ? value + outward : value - outward;
      }
    }
  };
  yield* inRanges(count, addPieces, BOXES_PER_STEP);

  const built = allocateTree({ kind: PrimitiveKind.Instances, flags: 0, primitiveCount: count }, null);
  const splitter = new SahSplitter(boxes, order, new Int32Array(count), true);
  yield* buildTopology(built, splitter, { minLeafSize: 1, maxLeafSize: 1, maxDepth: MAX_DEPTH }, BOXES_PER_STEP);
  const { nodeCount } = built;
  const fit = (first: number, end: number): void => fitNodes(built, boxes, order, nodeCount - end, nodeCount - first);
  yield* inRanges(nodeCount, fit, BOXES_PER_STEP);
  forEachChild(built, (child, lane) => {
    if (child < 0 && leafSize(child) > 0) setChild(built.ints, lane, packLeaf(pieces[leafFirst(child)].reference, 1));
  });
  return new Braid(members, anchor, withoutRecords(built), Int32Array.from(references));
}

function withoutRecords({ words, nodesAt, usedWords }: Tree): Tree {
  const { nodesAt: headerEnd } = new Tree(PrimitiveKind.Instances, 0, words);
  const kept = words.slice(nodesAt - headerEnd, usedWords);
  kept.set(words.subarray(0, headerEnd));
  return new Tree(PrimitiveKind.Instances, 0, kept);
}
