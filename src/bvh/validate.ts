import { GeometryFlags } from "../dxr/enums.js";
import {
  HEADER_WORDS,
  HeaderWord,
  INSTANCE_WORDS,
  InstanceRecordWord,
  LEAF_BIT,
  LEAF_COUNT_SHIFT,
  LEAF_FIRST_MASK,
  MAX_DEPTH,
  MAX_LEAF_SIZE,
  NODE_WORDS,
  nodesOffset,
  NodeWord,
  PRIMITIVE_WORDS,
  PrimitiveFlags,
  PrimitiveWord,
  structureWords,
} from "./layout.js";
import { isTopLevel, maxNodeCount, type StructureShape } from "./shape.js";

const KNOWN_GEOMETRY_BITS = 0xffffff | PrimitiveFlags.Opaque | PrimitiveFlags.Degenerate | PrimitiveFlags.Inactive;

function refuse(fault: string): never {
  throw new Error(`Invalid tree: ${fault}`);
}

/**
 * Throws unless `words` are a sound tree of this shape: one that both back ends trace and refit within bounds and in
 * bounded time, and whose boxes hide no primitive. Safe on any words, and linear in their number.
 */
export function validateTree(shape: StructureShape, words: Uint32Array): void {
  const floats = new Float32Array(words.buffer, words.byteOffset, words.length);
  checkHeader(shape, words);
  if (isTopLevel(shape)) checkInstanceRecords(shape, floats);
  else checkPrimitiveRecords(shape, words, floats);
  checkLinks(shape, words);
  checkBoxes(shape, words, floats);
}

function checkHeader(shape: StructureShape, words: Uint32Array): void {
  if (words.length < HEADER_WORDS) refuse("the header is cut short");
  const primitiveCount = words[HeaderWord.PrimitiveCount];
  const nodeCount = words[HeaderWord.NodeCount];
  if (primitiveCount !== shape.primitiveCount)
    refuse(`it has ${primitiveCount} primitives, not ${shape.primitiveCount}`);
  if (nodeCount < 1 || nodeCount > maxNodeCount(shape)) {
    refuse(`it has ${nodeCount} nodes, outside 1 to ${maxNodeCount(shape)}`);
  }
  if (words.length < structureWords(shape.kind, primitiveCount, nodeCount)) refuse("the nodes are cut short");
  if (words[HeaderWord.LevelEnds] !== 1) refuse("the first level is not the root alone");
  for (let level = 1; level < MAX_DEPTH; level++) {
    const start = words[HeaderWord.LevelEnds + level - 1];
    const end = words[HeaderWord.LevelEnds + level];
    if (end > nodeCount || (end <= start && end !== nodeCount)) refuse(`level ${level} ends out of order`);
  }
  if (words[HeaderWord.LevelEnds + MAX_DEPTH - 1] !== nodeCount) refuse(`it is deeper than ${MAX_DEPTH} levels`);
}

function checkInstanceRecords({ primitiveCount }: StructureShape, floats: Float32Array): void {
  for (let record = 0; record < primitiveCount; record++) {
    const at = HEADER_WORDS + record * INSTANCE_WORDS;
    for (let i = InstanceRecordWord.Inverse; i < INSTANCE_WORDS; i++) {
      if (!Number.isFinite(floats[at + i])) refuse(`the inverse transform of instance ${record} is not finite`);
    }
  }
}

function checkPrimitiveRecords(shape: StructureShape, words: Uint32Array, floats: Float32Array): void {
  const { geometries, primitiveCount } = shape;
  let total = 0;
  const firstOrdinals = geometries.map((geometry) => (total += geometry.primitiveCount) - geometry.primitiveCount);
  if (total !== primitiveCount) refuse(`its geometries have ${total} primitives, not ${primitiveCount}`);
  const seen = new Uint8Array(primitiveCount);
  for (let record = 0; record < primitiveCount; record++) {
    const at = HEADER_WORDS + record * PRIMITIVE_WORDS;
    const word = words[at + PrimitiveWord.Geometry];
    const geometry = geometries[word & 0xffffff];
    const index = words[at + PrimitiveWord.PrimitiveIndex];
    const ordinal = words[at + PrimitiveWord.Ordinal];
    if (word & ~KNOWN_GEOMETRY_BITS) refuse(`record ${record} has unknown flags`);
    if (!geometry || index >= geometry.primitiveCount) refuse(`record ${record} names a primitive that does not exist`);
    if (ordinal !== firstOrdinals[word & 0xffffff] + index) refuse(`record ${record} has the wrong ordinal`);
    if (seen[ordinal]++) refuse(`primitive ${ordinal} has two records`);
    if (
      !(word & PrimitiveFlags.Inactive) &&
      !(word & PrimitiveFlags.Opaque) !== !(geometry.flags & GeometryFlags.Opaque)
    ) {
      refuse(`record ${record} differs from its geometry in opacity`);
    }
    for (let axis = at; axis < at + 3; axis++) {
      if (!Number.isFinite(floats[axis] + floats[axis + 4] + floats[axis + 8])) {
        refuse(`record ${record} has a corner that is not finite`);
      }
    }
  }
}

/** Every node but the root, and every record, is reached exactly once, and each node from the level above. */
function checkLinks(shape: StructureShape, words: Uint32Array): void {
  const { kind, primitiveCount } = shape;
  const nodesAt = nodesOffset(kind, primitiveCount);
  const seenNodes = new Uint8Array(words[HeaderWord.NodeCount]);
  const seenRecords = new Uint8Array(primitiveCount);
  const maxLeafSize = isTopLevel(shape) ? 1 : MAX_LEAF_SIZE;
  for (let level = 0, node = 0; level < MAX_DEPTH; level++) {
    const end = words[HeaderWord.LevelEnds + level];
    const nextEnd = words[HeaderWord.LevelEnds + Math.min(level + 1, MAX_DEPTH - 1)];
    for (; node < end; node++) {
      for (let lane = 0; lane < 4; lane++) {
        const child = words[nodesAt + node * NODE_WORDS + NodeWord.Children + lane];
        if (child < LEAF_BIT) {
          if (child < end || child >= nextEnd) refuse(`node ${node} has a child outside the next level`);
          if (seenNodes[child]++) refuse(`node ${child} has two parents`);
          continue;
        }
        const first = child & LEAF_FIRST_MASK;
        const count = (child >>> LEAF_COUNT_SHIFT) & MAX_LEAF_SIZE;
        if (count > maxLeafSize) refuse(`node ${node} has a leaf of ${count} instances`);
        if (first + count > primitiveCount) refuse(`node ${node} has a leaf past the last record`);
        if (count === 0 && first !== 0) refuse(`node ${node} has an empty leaf that names a record`);
        for (let record = first; record < first + count; record++) {
          if (seenRecords[record]++) refuse(`record ${record} is in two leaves`);
        }
      }
    }
  }
  if (seenNodes.includes(0, 1)) refuse(`node ${seenNodes.indexOf(0, 1)} has no parent`);
  if (seenRecords.includes(0)) refuse(`record ${seenRecords.indexOf(0)} is in no leaf`);
}

function checkBoxes(shape: StructureShape, words: Uint32Array, floats: Float32Array): void {
  const nodesAt = nodesOffset(shape.kind, shape.primitiveCount);
  const hasCorners = !isTopLevel(shape);
  const holdsNode = (node: number, axis: number, min: number, max: number): boolean => {
    for (let at = nodesAt + node * NODE_WORDS + axis * 8, end = at + 4; at < end; at++) {
      if (floats[at] <= floats[at + 4] && (floats[at] < min || floats[at + 4] > max)) return false;
    }
    return true;
  };
  const holdsLeaf = (leaf: number, axis: number, min: number, max: number): boolean => {
    let at = HEADER_WORDS + (leaf & LEAF_FIRST_MASK) * PRIMITIVE_WORDS;
    for (let left = (leaf >>> LEAF_COUNT_SHIFT) & MAX_LEAF_SIZE; left > 0; left--, at += PRIMITIVE_WORDS) {
      if (words[at + PrimitiveWord.Geometry] & PrimitiveFlags.Inactive) continue;
      for (let corner = at + axis; corner < at + PRIMITIVE_WORDS; corner += 4) {
        if (floats[corner] < min || floats[corner] > max) return false;
      }
    }
    return true;
  };

  for (let axis = 0; axis < 3; axis++) {
    const min = floats[HeaderWord.BoundsMin + axis];
    const max = floats[HeaderWord.BoundsMax + axis];
    if (Number.isNaN(min) || Number.isNaN(max)) refuse("its bounds are NaN");
    if (!holdsNode(0, axis, min, max)) refuse("its bounds do not contain the root");
  }
  for (let node = 0; node < words[HeaderWord.NodeCount]; node++) {
    for (let lane = nodesAt + node * NODE_WORDS, end = lane + 4; lane < end; lane++) {
      const child = words[lane + NodeWord.Children];
      for (let axis = 0; axis < 3; axis++) {
        const min = floats[lane + axis * 8];
        const max = floats[lane + axis * 8 + 4];
        if (Number.isNaN(min) || Number.isNaN(max)) refuse(`node ${node} has a box with NaN`);
        if (child < LEAF_BIT) {
          if (!holdsNode(child, axis, min, max)) refuse(`node ${node} does not contain node ${child}`);
        } else if (child === LEAF_BIT) {
          if (min <= max) refuse(`node ${node} has a box for an unused child`);
        } else if (hasCorners && !holdsLeaf(child, axis, min, max)) {
          refuse(`node ${node} does not contain the records of its leaf`);
        }
      }
    }
  }
}
