// Makes a tree for stored records whose nodes are in a layout that this release does not know. It splits at medians
// and needs no device, so it works on either back end and for a TLAS whose BLASes are absent.

import { Box } from "../math/constants.js";
import { storeEmptyBox } from "./boxes.js";
import { fitNodes } from "./fit.js";
import { HEADER_WORDS, nodeCapacity, PRIMITIVE_WORDS, PrimitiveFlags, structureWords } from "./layout.js";
import { firstLane, packLeaf, setChild } from "./nodes.js";
import { cornerOf, flagsOf, recordAt } from "./records.js";
import { isTopLevel, type StructureShape } from "./shape.js";
import { Tree } from "./tree.js";

/** A quarter of anything larger holds two primitives, which keeps the tree within every node capacity. */
const BLAS_LEAF_SIZE = 7;

/** The words of a structure that holds `records`. A TLAS takes its boxes from `instanceBoxes`. */
export function recoverStructure(
  shape: StructureShape,
  records: Uint32Array,
  instanceBoxes: Float32Array,
): Uint32Array<ArrayBuffer> {
  const { kind, primitiveCount } = shape;
  const top = isTopLevel(shape);
  const length = structureWords(kind, primitiveCount, nodeCapacity(kind, primitiveCount, false));
  const tree = new Tree(kind, primitiveCount, new Uint32Array(length));
  tree.words.set(records, HEADER_WORDS);
  const boxes = top ? instanceBoxes : boundRecords(tree);
  const order = Int32Array.from({ length: primitiveCount }, (_, i) => i);

  // Every group of primitives is a view of `order`. Nodes are queued, so they come out level by level.
  const nodes = [{ group: order as Int32Array, level: 0 }];
  for (const [node, { group, level }] of nodes.entries()) {
    const parts = halve(group, boxes).flatMap((half) => halve(half, boxes));
    for (const [i, part] of parts.entries()) {
      const isLeaf = part.length <= (top ? 1 : BLAS_LEAF_SIZE);
      const first = part.length === 0 ? 0 : top ? part[0] : part.byteOffset / 4;
      const child = isLeaf ? packLeaf(first, part.length) : nodes.push({ group: part, level: level + 1 }) - 1;
      setChild(tree.ints, firstLane(tree.nodesAt, node) + i, child);
    }
    tree.levelEnds.fill(node + 1, level);
  }
  tree.setNodeCount(nodes.length);
  const recordOf = (index: number): Uint32Array =>
    records.subarray(index * PRIMITIVE_WORDS, (index + 1) * PRIMITIVE_WORDS);
  if (!top) order.forEach((index, slot) => tree.words.set(recordOf(index), recordAt(slot)));
  fitNodes(tree, boxes, order, 0, nodes.length);
  return tree.words.slice(0, tree.usedWords);
}

function boundRecords({ floats, ints, primitiveCount }: Tree): Float32Array {
  const boxes = new Float32Array(primitiveCount * Box.Floats);
  for (let slot = 0, to = 0; slot < primitiveCount; slot++, to += Box.Floats) {
    for (let axis = 0; axis < 3; axis++) {
      const values = [0, 1, 2].map((corner) => cornerOf(floats, recordAt(slot), corner, axis));
      boxes[to + 2 * axis] = Math.min(...values);
      boxes[to + 2 * axis + 1] = Math.max(...values);
    }
    if (flagsOf(ints, recordAt(slot)) & PrimitiveFlags.Inactive) storeEmptyBox(boxes, to, 1);
  }
  return boxes;
}

/** Sorts `group` along the axis on which its centres spread most, and cuts it in the middle. */
function halve(group: Int32Array, boxes: Float32Array): Int32Array[] {
  const centre = (index: number, axis: number): number =>
    boxes[index * Box.Floats + 2 * axis] + boxes[index * Box.Floats + 2 * axis + 1];
  const extreme = (axis: number, sign: number): number =>
    group.reduce((most, index) => Math.max(most, sign * centre(index, axis)), -Infinity);
  const spreads = [0, 1, 2].map((axis) => extreme(axis, 1) + extreme(axis, -1));
  const axis = Math.max(0, spreads.indexOf(Math.max(...spreads)));
  group.sort((a, b) => centre(a, axis) - centre(b, axis));
  return [group.subarray(0, group.length >> 1), group.subarray(group.length >> 1)];
}
