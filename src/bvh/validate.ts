import { GeometryFlags } from "../dxr/enums.js";
import { instanceAt } from "./instances.js";
import {
  HEADER_WORDS,
  HeaderWord,
  INSTANCE_WORDS,
  InstanceRecordWord,
  MAX_DEPTH,
  nodeCapacity,
  PrimitiveFlags,
  PrimitiveWord,
} from "./layout.js";
import { forEachChild } from "./children.js";
import { childAt, firstLane, laneMax, laneMin, leafFirst, leafSize, nodeOfLane } from "./nodes.js";
import { cornerOf, flagsOf, geometryIndexOf, primitiveIndexOf, recordAt } from "./records.js";
import { isTopLevel, type StructureShape } from "./shape.js";
import { Tree } from "./tree.js";

const KNOWN_GEOMETRY_BITS = 0xffffff | PrimitiveFlags.Opaque | PrimitiveFlags.Degenerate | PrimitiveFlags.Inactive;

function refuse(fault: string): never {
  throw new Error(`Invalid tree: ${fault}`);
}

/**
 * Throws unless `words` are a sound tree of this shape: one that both back ends trace and refit within bounds and in
 * bounded time, and whose boxes hide no primitive. Safe on any words, and linear in their number.
 */
export function validateTree(shape: StructureShape, words: Uint32Array<ArrayBuffer>): void {
  const tree = new Tree(shape.kind, shape.primitiveCount, words);
  checkHeader(shape, tree);
  if (isTopLevel(shape)) checkInstanceRecords(tree);
  else checkPrimitiveRecords(shape, tree);
  checkLinks(tree, isTopLevel(shape));
  checkBoxes(tree, isTopLevel(shape));
}

function checkHeader(shape: StructureShape, { words, nodeCount, usedWords, levelEnds }: Tree): void {
  if (words.length < HEADER_WORDS) refuse("the header is cut short");
  const primitiveCount = words[HeaderWord.PrimitiveCount];
  if (primitiveCount !== shape.primitiveCount)
    refuse(`it has ${primitiveCount} primitives, not ${shape.primitiveCount}`);
  const capacity = nodeCapacity(shape.kind, primitiveCount, false);
  if (nodeCount < 1 || nodeCount > capacity) {
    refuse(`it has ${nodeCount} nodes, outside 1 to ${capacity}`);
  }
  if (words.length < usedWords) refuse("the nodes are cut short");
  if (levelEnds[0] !== 1) refuse("the first level is not the root alone");
  for (let level = 1; level < MAX_DEPTH; level++) {
    const start = levelEnds[level - 1];
    const end = levelEnds[level];
    if (end > nodeCount || (end <= start && end !== nodeCount)) refuse(`level ${level} ends out of order`);
  }
  if (levelEnds[MAX_DEPTH - 1] !== nodeCount) refuse(`it is deeper than ${MAX_DEPTH} levels`);
}

function checkInstanceRecords({ primitiveCount, floats }: Tree): void {
  for (let record = 0; record < primitiveCount; record++) {
    const at = instanceAt(record);
    for (let i = InstanceRecordWord.Inverse; i < INSTANCE_WORDS; i++) {
      if (!Number.isFinite(floats[at + i])) refuse(`the inverse transform of instance ${record} is not finite`);
    }
  }
}

function checkPrimitiveRecords(shape: StructureShape, { words, ints, floats }: Tree): void {
  const { geometries, primitiveCount } = shape;
  let total = 0;
  const firstOrdinals = geometries.map((geometry) => (total += geometry.primitiveCount) - geometry.primitiveCount);
  if (total !== primitiveCount) refuse(`its geometries have ${total} primitives, not ${primitiveCount}`);
  const seen = new Uint8Array(primitiveCount);
  for (let record = 0; record < primitiveCount; record++) {
    const at = recordAt(record);
    const word = flagsOf(ints, at);
    const geometry = geometries[geometryIndexOf(ints, at)];
    const index = primitiveIndexOf(ints, at) >>> 0;
    const ordinal = words[at + PrimitiveWord.Ordinal];
    if (word & ~KNOWN_GEOMETRY_BITS) refuse(`record ${record} has unknown flags`);
    if (!geometry || index >= geometry.primitiveCount) refuse(`record ${record} names a primitive that does not exist`);
    if (ordinal !== firstOrdinals[geometryIndexOf(ints, at)] + index) refuse(`record ${record} has the wrong ordinal`);
    if (seen[ordinal]++) refuse(`primitive ${ordinal} has two records`);
    if (
      !(word & PrimitiveFlags.Inactive) &&
      !(word & PrimitiveFlags.Opaque) !== !(geometry.flags & GeometryFlags.Opaque)
    ) {
      refuse(`record ${record} differs from its geometry in opacity`);
    }
    for (let axis = 0; axis < 3; axis++) {
      if (
        !Number.isFinite(cornerOf(floats, at, 0, axis) + cornerOf(floats, at, 1, axis) + cornerOf(floats, at, 2, axis))
      ) {
        refuse(`record ${record} has a corner that is not finite`);
      }
    }
  }
}

/** Every node but the root, and every record, is reached exactly once, and each node from the level above. */
function checkLinks({ ints, nodesAt, nodeCount, levelEnds, primitiveCount }: Tree, isTlas: boolean): void {
  const seenNodes = new Uint8Array(nodeCount);
  const seenRecords = new Uint8Array(primitiveCount);
  for (let level = 0, node = 0; level < MAX_DEPTH; level++) {
    const end = levelEnds[level];
    const nextEnd = levelEnds[Math.min(level + 1, MAX_DEPTH - 1)];
    for (; node < end; node++) {
      for (let i = 0; i < 4; i++) {
        const child = childAt(ints, firstLane(nodesAt, node) + i);
        if (child >= 0) {
          if (child < end || child >= nextEnd) refuse(`node ${node} has a child outside the next level`);
          if (seenNodes[child]++) refuse(`node ${child} has two parents`);
          continue;
        }
        const first = leafFirst(child);
        const count = leafSize(child);
        if (isTlas && count > 1) refuse(`node ${node} has a leaf of ${count} instances`);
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

function checkBoxes(tree: Tree, isTlas: boolean): void {
  const { ints, floats, nodesAt } = tree;
  const holdsNode = (node: number, axis: number, min: number, max: number): boolean => {
    for (let lane = firstLane(nodesAt, node), end = lane + 4; lane < end; lane++) {
      const low = laneMin(floats, lane, axis);
      const high = laneMax(floats, lane, axis);
      if (low <= high && (low < min || high > max)) return false;
    }
    return true;
  };
  const holdsLeaf = (leaf: number, axis: number, min: number, max: number): boolean => {
    for (let slot = leafFirst(leaf), end = slot + leafSize(leaf); slot < end; slot++) {
      const record = recordAt(slot);
      if (flagsOf(ints, record) & PrimitiveFlags.Inactive) continue;
      for (let corner = 0; corner < 3; corner++) {
        const value = cornerOf(floats, record, corner, axis);
        if (value < min || value > max) return false;
      }
    }
    return true;
  };
  const refuseNode = (lane: number, fault: string): never => refuse(`node ${nodeOfLane(nodesAt, lane)} ${fault}`);

  for (let axis = 0; axis < 3; axis++) {
    const [min, max] = [tree.boundsMin(axis), tree.boundsMax(axis)];
    if (Number.isNaN(min) || Number.isNaN(max)) refuse("its bounds are NaN");
    if (!holdsNode(0, axis, min, max)) refuse("its bounds do not contain the root");
  }
  forEachChild(tree, (child, lane) => {
    for (let axis = 0; axis < 3; axis++) {
      const min = laneMin(floats, lane, axis);
      const max = laneMax(floats, lane, axis);
      if (Number.isNaN(min) || Number.isNaN(max)) refuseNode(lane, "has a box with NaN");
      if (child >= 0) {
        if (!holdsNode(child, axis, min, max)) refuseNode(lane, `does not contain node ${child}`);
      } else if (leafSize(child) === 0) {
        if (min <= max) refuseNode(lane, "has a box for an unused child");
      } else if (!isTlas && !holdsLeaf(child, axis, min, max)) {
        refuseNode(lane, "does not contain the records of its leaf");
      }
    }
  });
}
