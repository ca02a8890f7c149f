// Converts between the heap's layout and the stored one.
import { fitHeader } from "../../../bvh/fit.js";
import {
  HEADER_WORDS,
  HeaderWord,
  NODE_WORDS,
  PrimitiveFlags,
  PrimitiveWord,
  structureWords,
} from "../../../bvh/layout.js";
import { childAt, firstLane, leafFirst, leafSize, packLeaf, setChild } from "../../../bvh/nodes.js";
import { recordAt } from "../../../bvh/records.js";
import { isTopLevel, type StructureShape } from "../../../bvh/shape.js";
import { Tree } from "../../../bvh/tree.js";
import { BuildFlags } from "../../../dxr/enums.js";
import { encodeTree, type EncodedTree } from "./encode.js";
import { nodeWord, readExtent, RecordBits } from "./layout.js";

const GEOMETRY_MASK = 0xffffff;
const STORED_FLAGS = (1 << RecordBits.TurnShift) - 1;

/** Stored corners do not say which vertices they are, so those of a structure that may be updated stay apart. */
export function fromStored(shape: StructureShape, words: Uint32Array<ArrayBuffer>): EncodedTree & { levels: number } {
  const tree = new Tree(shape.kind, shape.primitiveCount, words);
  return { ...encodeTree(tree, !(shape.flags & BuildFlags.AllowUpdate)), levels: tree.depth };
}

/** @param records The word of `words` at which the records start. */
export function toStored(shape: StructureShape, words: Uint32Array, records: number): Uint32Array<ArrayBuffer> {
  const { kind, primitiveCount } = shape;
  const header = words.subarray(records - HEADER_WORDS, records);
  const { nodeCount, recordQuads } = readExtent(header);
  const tree = new Tree(kind, primitiveCount, new Uint32Array(structureWords(kind, primitiveCount, nodeCount)));
  tree.setNodeCount(nodeCount);
  tree.levelEnds.set(header.subarray(HeaderWord.LevelEnds));
  if (isTopLevel(shape)) tree.words.set(words.subarray(records, records + 4 * recordQuads), HEADER_WORDS);

  let total = 0;
  const firstOrdinals = shape.geometries.map(({ primitiveCount: count }) => (total += count) - count);
  let slot = 0;
  const expandLeaf = (leaf: number): number => {
    const first = slot;
    for (let left = leafSize(leaf), at = records + 4 * leafFirst(leaf); left > 0; at += 4) {
      if (expandPrimitive(words, at, tree.words, recordAt(slot++), firstOrdinals) & RecordBits.HasSecond) continue;
      at += 8;
      left--;
    }
    return packLeaf(slot > first ? first : 0, slot - first);
  };
  for (let node = 0; node < nodeCount; node++) {
    const [from, to] = [nodeWord(records, node), firstLane(tree.nodesAt, node)];
    tree.words.set(words.subarray(from, from + NODE_WORDS), to);
    for (let lane = to; lane < to + 4 && !isTopLevel(shape); lane++) {
      const child = childAt(tree.ints, lane);
      if (child < 0) setChild(tree.ints, lane, expandLeaf(child));
    }
  }
  fitHeader(tree);
  return tree.words;
}

/** Writes the stored record of the primitive whose quads start at the word `from`. Returns its flags. */
function expandPrimitive(
  words: Uint32Array,
  from: number,
  to: Uint32Array,
  at: number,
  firstOrdinals: number[],
): number {
  const flags = words[from + PrimitiveWord.Geometry];
  const [own, step] = flags & RecordBits.IsSecond ? [from + 8, -4] : [from, 4];
  const turn = (flags >> RecordBits.TurnShift) & 3;
  // An inactive triangle has zeros, whatever it shares.
  for (let i = 0; i < 3 && !(flags & PrimitiveFlags.Inactive); i++) {
    for (let axis = 0; axis < 3; axis++) to[at + 4 * ((turn + i) % 3) + axis] = words[own + step * i + axis];
  }
  to[at + PrimitiveWord.PrimitiveIndex] = words[own + 3];
  to[at + PrimitiveWord.Geometry] = flags & STORED_FLAGS;
  to[at + PrimitiveWord.Ordinal] = firstOrdinals[flags & GEOMETRY_MASK] + words[own + 3];
  return flags;
}
