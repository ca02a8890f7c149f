// Makes a tree for stored records whose nodes are in a layout that this release does not know. It splits at medians
// and needs no device, so it works on either back end and for a TLAS whose BLASes are absent.

import {
  BOX_PADDING,
  EMPTY_BOUND,
  EMPTY_CHILD,
  HEADER_WORDS,
  HeaderWord,
  LEAF_BIT,
  LEAF_COUNT_SHIFT,
  MAX_DEPTH,
  NODE_WORDS,
  nodesOffset,
  NodeWord,
  PRIMITIVE_WORDS,
  PrimitiveFlags,
  PrimitiveWord,
  structureWords,
} from "./layout.js";
import { isTopLevel, type StructureShape } from "./shape.js";

/** A box is a minimum and a maximum for x, then for y, then for z, as in a node. */
export const BOX_WORDS = 6;
/** A quarter of anything larger holds two primitives, which keeps the tree within every node capacity. */
const BLAS_LEAF_SIZE = 7;

/** The words of a structure that holds `records`. A TLAS takes its boxes from `instanceBoxes`. */
export function recoverStructure(
  shape: StructureShape,
  records: Uint32Array,
  instanceBoxes: Uint32Array,
): Uint32Array<ArrayBuffer> {
  const { kind, primitiveCount } = shape;
  const top = isTopLevel(shape);
  const boxes = top ? asFloats(instanceBoxes) : primitiveBoxes(records);
  const order = Uint32Array.from({ length: primitiveCount }, (_, i) => i);

  // Every group of primitives is a view of `order`. Nodes are queued, so they come out level by level.
  const nodes = [{ group: order as Uint32Array, level: 0 }];
  const lanes: { box: number[]; child: number }[] = [];
  for (const { group, level } of nodes) {
    for (const part of halve(group, boxes).flatMap((half) => halve(half, boxes))) {
      let child = EMPTY_CHILD;
      if (part.length > (top ? 1 : BLAS_LEAF_SIZE)) child = nodes.push({ group: part, level: level + 1 }) - 1;
      else if (part.length)
        child = LEAF_BIT | (part.length << LEAF_COUNT_SHIFT) | (top ? part[0] : part.byteOffset / 4);
      lanes.push({ box: unite(part, boxes), child });
    }
  }

  const words = new Uint32Array(structureWords(kind, primitiveCount, nodes.length));
  const floats = asFloats(words);
  words[HeaderWord.PrimitiveCount] = primitiveCount;
  words[HeaderWord.NodeCount] = nodes.length;
  words.fill(nodes.length, HeaderWord.LevelEnds, HeaderWord.LevelEnds + MAX_DEPTH);
  nodes.forEach(({ level }, index) => (words[HeaderWord.LevelEnds + level] = index + 1));
  unite(order, boxes).forEach((bound, plane) => {
    floats[(plane % 2 ? HeaderWord.BoundsMax : HeaderWord.BoundsMin) + (plane >> 1)] = bound;
  });
  if (top) words.set(records, HEADER_WORDS);
  else {
    order.forEach((from, to) => {
      const record = records.subarray(from * PRIMITIVE_WORDS, (from + 1) * PRIMITIVE_WORDS);
      words.set(record, HEADER_WORDS + to * PRIMITIVE_WORDS);
    });
  }
  lanes.forEach(({ box, child }, index) => {
    const lane = nodesOffset(kind, primitiveCount) + (index >> 2) * NODE_WORDS + (index & 3);
    box.forEach((bound, plane) => (floats[lane + 4 * plane] = bound));
    words[lane + NodeWord.Children] = child;
  });
  return words;
}

function asFloats(words: Uint32Array): Float32Array {
  return new Float32Array(words.buffer, words.byteOffset, words.length);
}

function primitiveBoxes(records: Uint32Array): Float32Array {
  const corners = asFloats(records);
  const boxes = new Float32Array((records.length / PRIMITIVE_WORDS) * BOX_WORDS);
  for (let record = 0, at = 0; record < records.length; record += PRIMITIVE_WORDS, at += BOX_WORDS) {
    let box = emptyBox();
    if (!(records[record + PrimitiveWord.Geometry] & PrimitiveFlags.Inactive)) {
      const tight = box.map((_, plane) => {
        const first = record + (plane >> 1);
        return (plane % 2 ? Math.max : Math.min)(corners[first], corners[first + 4], corners[first + 8]);
      });
      const padding = BOX_PADDING * Math.max(tight[1] - tight[0], tight[3] - tight[2], tight[5] - tight[4]);
      box = tight.map((bound, plane) => (plane % 2 ? bound + padding : bound - padding));
    }
    boxes.set(box, at);
  }
  return boxes;
}

function emptyBox(): number[] {
  return [EMPTY_BOUND, -EMPTY_BOUND, EMPTY_BOUND, -EMPTY_BOUND, EMPTY_BOUND, -EMPTY_BOUND];
}

function unite(group: Uint32Array, boxes: Float32Array): number[] {
  const box = emptyBox();
  for (const index of group) {
    for (let plane = 0; plane < BOX_WORDS; plane += 2) {
      box[plane] = Math.min(box[plane], boxes[index * BOX_WORDS + plane]);
      box[plane + 1] = Math.max(box[plane + 1], boxes[index * BOX_WORDS + plane + 1]);
    }
  }
  return box;
}

/** Sorts `group` along its longest axis and cuts it in the middle. */
function halve(group: Uint32Array, boxes: Float32Array): Uint32Array[] {
  const box = unite(group, boxes);
  const extents = [box[1] - box[0], box[3] - box[2], box[5] - box[4]];
  const plane = 2 * Math.max(0, extents.indexOf(Math.max(...extents)));
  const centre = (index: number): number => boxes[index * BOX_WORDS + plane] + boxes[index * BOX_WORDS + plane + 1];
  group.sort((a, b) => centre(a) - centre(b));
  return [group.subarray(0, group.length >> 1), group.subarray(group.length >> 1)];
}
