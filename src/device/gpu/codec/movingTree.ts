import { PrimitiveFlags, PrimitiveWord } from "../../../bvh/layout.js";
import { firstLane } from "../../../bvh/nodes.js";
import {
  firstCorner,
  geometryIndexOf,
  positionAt,
  primitiveIndexOf,
  type Primitives,
} from "../../../bvh/primitives.js";
import type { Tree } from "../../../bvh/tree.js";
import { encodeTree, padBoxes, viewWords, type EncodedTree, type PrimitiveWriter } from "./encode.js";
import { nodeWord, recordsOf } from "./layout.js";

/** Writes where each corner's position is, in place of its x, so that only triangles which share vertices are paired. */
const writeSources: PrimitiveWriter = (tree, slot, { ints }, at) => {
  const primitives = tree.primitives!;
  const geometry = geometryIndexOf(tree, slot);
  ints.fill(0, at, at + 12);
  ints[at + PrimitiveWord.PrimitiveIndex] = primitiveIndexOf(tree, slot, geometry);
  ints[at + PrimitiveWord.Geometry] = geometry | (primitives.geometries[geometry].isOpaque ? PrimitiveFlags.Opaque : 0);
  for (let i = 0; i < 3; i++) ints[at + 4 * i] = positionAt(primitives, firstCorner(tree.ints, slot) + i);
};

/** Keeps the heap's form of a CPU BLAS that is refitted again and again. Only its boxes and corners are then written. */
export class MovingTree {
  private readonly encoded: EncodedTree;
  private readonly primitives: Pick<Primitives, "indices" | "stride">;
  /** For each quad of the records, where its position is. */
  private readonly sources: Int32Array;

  constructor(private readonly tree: Tree) {
    const { words, extent } = (this.encoded = encodeTree(tree, true, writeSources));
    const records = 4 * recordsOf(0, extent);
    this.primitives = { indices: tree.primitives!.indices, stride: tree.primitives!.stride };
    this.sources = new Int32Array(extent.recordQuads).map((_, quad) => words[records + 4 * quad]);
  }

  /** Whether the tree still reads its vertices as it did. */
  get isCurrent(): boolean {
    const { indices, stride } = this.tree.primitives!;
    return indices === this.primitives.indices && stride === this.primitives.stride;
  }

  /** The tree as it is now, until the next call. */
  encode(): EncodedTree {
    const { tree, encoded, sources } = this;
    const { floats } = viewWords(encoded.words);
    const { positions } = tree.primitives!;
    const records = 4 * recordsOf(0, encoded.extent);
    for (let node = 0; node < encoded.extent.nodeCount; node++) {
      padBoxes(tree.floats, firstLane(tree.nodesAt, node), floats, nodeWord(records, node));
    }
    let sum = 0;
    for (let quad = 0, to = records; quad < sources.length; quad++, to += 4) {
      const from = sources[quad];
      sum +=
        (floats[to] = positions[from]) +
        (floats[to + 1] = positions[from + 1]) +
        (floats[to + 2] = positions[from + 2]);
    }
    // Shaders must not meet a corner that is not finite.
    return Number.isFinite(sum) ? encoded : encodeTree(tree, true);
  }
}
