// Lays out for the heap a tree that was stored, or one of the CPU's.
import { instanceAt } from "../../../bvh/instances.js";
import {
  HEADER_WORDS,
  HeaderWord,
  MAX_LEAF_SIZE,
  NodeWord,
  EMPTY_BOUND,
  PrimitiveFlags,
  PrimitiveKind,
  PrimitiveWord,
} from "../../../bvh/layout.js";
import { childAt, firstLane, leafFirst, leafSize, packLeaf, setChild } from "../../../bvh/nodes.js";
import type { Tree } from "../../../bvh/tree.js";
import {
  byteLengthOf,
  maxExtent,
  nodeWord,
  PLANE_PADDING,
  Quads,
  RecordBits,
  recordsOf,
  type Extent,
} from "./layout.js";
import { firstCorner, geometryIndexOf, positionAt, primitiveIndexOf } from "../../../bvh/primitives.js";
import { recordAt } from "../../../bvh/records.js";
import { geometryWordOf } from "../../../bvh/storedTree.js";

const RECORD_WORDS = 4 * Quads.Primitive;

/** The same memory as words and as floats. */
export interface Words {
  readonly ints: Int32Array;
  readonly floats: Float32Array;
}

export function viewWords({ buffer }: Uint32Array): Words {
  return { ints: new Int32Array(buffer), floats: new Float32Array(buffer) };
}

export interface EncodedTree {
  words: Uint32Array<ArrayBuffer>;
  extent: Extent;
}

/** The primitives of one leaf, before they are paired. */
const leaf = viewWords(new Uint32Array(MAX_LEAF_SIZE * RECORD_WORDS));

/** Writes a primitive as three quads of corners, whose spare lanes start with its index and its flags. */
export type PrimitiveWriter = (tree: Tree, slot: number, target: Words, at: number) => void;

/** @param mayPair Whether triangles whose corners are written alike may share them. */
export function encodeTree(tree: Tree, mayPair: boolean, write: PrimitiveWriter = writePrimitive): EncodedTree {
  const { nodeCount } = tree;
  const extent = { ...maxExtent(tree), nodeCount };
  const words = new Uint32Array(byteLengthOf(extent) / 4);
  const target = viewWords(words);
  const records = 4 * recordsOf(0, extent);
  const isTopLevel = tree.kind === PrimitiveKind.Instances;
  const pairs = mayPair && tree.kind === PrimitiveKind.Triangles;
  let end = records;

  const encodeLeaf = (child: number): number => {
    const [start, size] = [end, leafSize(child)];
    const to = pairs ? leaf : target;
    for (let i = 0; i < size; i++) write(tree, leafFirst(child) + i, to, (pairs ? 0 : end) + i * RECORD_WORDS);
    let count = size;
    if (!pairs) end += size * RECORD_WORDS;
    for (let left = pairs ? (1 << size) - 1 : 0; left !== 0;) {
      const taken = writeRecord(left, target.ints, end);
      const isPair = (taken & (taken - 1)) !== 0;
      end += 4 * (isPair ? Quads.Pair : Quads.Primitive);
      count -= +isPair;
      left ^= taken;
    }
    return packLeaf(size > 0 ? (start - records) / 4 : 0, count);
  };

  for (let node = 0; node < nodeCount; node++) {
    const from = firstLane(tree.nodesAt, node);
    const to = nodeWord(records, node);
    padBoxes(tree.floats, from, target.floats, to);
    for (let lane = 0; lane < 4; lane++) {
      const child = childAt(tree.ints, from + lane);
      setChild(target.ints, to + lane, child >= 0 || isTopLevel ? child : encodeLeaf(child));
    }
  }
  if (isTopLevel) target.ints.set(tree.ints.subarray(instanceAt(0), instanceAt(tree.primitiveCount)), records);
  else extent.recordQuads = (end - records) / 4;
  words.set([nodeCount, extent.recordQuads], records - HEADER_WORDS);
  words.set(tree.levelEnds, records - HEADER_WORDS + HeaderWord.LevelEnds);
  return { words: words.subarray(0, byteLengthOf(extent) / 4), extent };
}

export function padBoxes(source: Float32Array, from: number, target: Float32Array, to: number): void {
  for (let word = 0; word < NodeWord.Children; word++) {
    const plane = source[from + word];
    const padding = Math.abs(plane) < EMPTY_BOUND ? Math.abs(plane) * PLANE_PADDING : 0;
    target[to + word] = word & NodeWord.MaxX ? plane + padding : plane - padding;
  }
}

function writePrimitive(tree: Tree, slot: number, { ints, floats }: Words, at: number): void {
  const { primitives } = tree;
  if (!primitives) return ints.set(tree.ints.subarray(recordAt(slot), recordAt(slot + 1)), at);
  const { positions } = primitives;
  const geometry = geometryIndexOf(tree, slot);
  ints[at + PrimitiveWord.PrimitiveIndex] = primitiveIndexOf(tree, slot, geometry);
  const isInactive =
    (ints[at + PrimitiveWord.Geometry] = geometryWordOf(tree, slot, geometry)) & PrimitiveFlags.Inactive;
  for (let corner = firstCorner(tree.ints, slot), to = at; to < at + RECORD_WORDS; corner++, to += 4) {
    const from = positionAt(primitives, corner);
    for (let axis = 0; axis < 3; axis++) floats[to + axis] = isInactive ? 0 : positions[from + axis];
  }
}

/** Writes the first of the leaf's primitives that have a bit in `left`, and a neighbour if it has one. Returns their bits. */
function writeRecord(left: number, target: Int32Array, to: number): number {
  const { ints } = leaf;
  const bit = left & -left;
  const first = (31 - Math.clz32(bit)) * RECORD_WORDS;
  for (let others = left ^ bit; others !== 0; others &= others - 1) {
    const second = (31 - Math.clz32(others & -others)) * RECORD_WORDS;
    const turns = findSharedEdge(first, second);
    if (turns < 0) continue;
    const turn = turns & 3;
    copyCorner(first + 4 * turn, target, to, ints[first + PrimitiveWord.PrimitiveIndex]);
    const flags = ints[first + PrimitiveWord.Geometry] | (turn << RecordBits.TurnShift) | RecordBits.HasSecond;
    copyCorner(first + 4 * ((turn + 1) % 3), target, to + 4, flags);
    const secondFlags =
      ints[second + PrimitiveWord.Geometry] | ((turns >> 2) << RecordBits.TurnShift) | RecordBits.IsSecond;
    copyCorner(first + 4 * ((turn + 2) % 3), target, to + 8, secondFlags);
    copyCorner(second + 4 * (turns >> 2), target, to + 12, ints[second + PrimitiveWord.PrimitiveIndex]);
    return bit | (others & -others);
  }
  for (let word = 0; word < RECORD_WORDS; word++) target[to + word] = ints[first + word];
  return bit;
}

/** The corner of each triangle that faces an edge which the other has reversed, in two bits each; -1 if there is none. */
function findSharedEdge(first: number, second: number): number {
  if (
    (leaf.ints[first + PrimitiveWord.Geometry] | leaf.ints[second + PrimitiveWord.Geometry]) &
    PrimitiveFlags.Inactive
  )
    return -1;
  // Of two shared corners, one is among the first two.
  for (let i = 0; i < 2; i++) {
    for (let j = 0; j < 3; j++) {
      if (!isSameCorner(first + 4 * i, second + 4 * j)) continue;
      const [nextI, nextJ, lastI, lastJ] = [i + 1, (j + 1) % 3, (i + 2) % 3, (j + 2) % 3];
      if (isSameCorner(first + 4 * nextI, second + 4 * lastJ)) return lastI | (nextJ << 2);
      if (isSameCorner(first + 4 * lastI, second + 4 * nextJ)) return nextI | (lastJ << 2);
    }
  }
  return -1;
}

function isSameCorner(a: number, b: number): boolean {
  const { ints } = leaf;
  return ints[a] === ints[b] && ints[a + 1] === ints[b + 1] && ints[a + 2] === ints[b + 2];
}

function copyCorner(from: number, target: Int32Array, to: number, spare: number): void {
  const { ints } = leaf;
  target[to] = ints[from];
  target[to + 1] = ints[from + 1];
  target[to + 2] = ints[from + 2];
  target[to + 3] = spare;
}
