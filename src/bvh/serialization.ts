// The stored format, as docs/stored-format.md lays it out. Its records are fixed for good: a layout that changes the
// records in memory must convert them here.

import { InstanceWord } from "../dxr/instanceDescs.js";
import { Box } from "../math/constants.js";
import { instanceAt } from "./instances.js";
import { HEADER_WORDS, HeaderWord, INSTANCE_WORDS, LAYOUT_VERSION, NODE_WORDS, recordWords } from "./layout.js";
import { findInstanceLanes } from "./children.js";
import { laneMax, laneMin } from "./nodes.js";
import { recoverStructure } from "./recovery.js";
import { isTopLevel, type StructureShape } from "./shape.js";
import { failDamaged, openStored, STORED_HEADER_WORDS, StoredWord, writeStoredHeader } from "./storedHeader.js";
import { readShape, shapeWords, writeShape } from "./storedShape.js";
import { Tree } from "./tree.js";
import { validateTree } from "./validate.js";

/** The word at which each part of the stored data starts. */
interface Sections {
  shape: number;
  records: number;
  /** A TLAS keeps each instance's world box, so that its tree can be made again while its BLASes are absent. */
  boxes: number;
  /** The structure's own header and its nodes: all that depends on the layout version. */
  tree: number;
}

function instanceCount(shape: StructureShape): number {
  return isTopLevel(shape) ? shape.primitiveCount : 0;
}

function locateSections(shape: StructureShape): Sections {
  const start = STORED_HEADER_WORDS + 2 * instanceCount(shape);
  const records = start + shapeWords(shape.geometries.length);
  const boxes = records + shape.primitiveCount * recordWords(shape.kind);
  return { shape: start, records, boxes, tree: boxes + instanceCount(shape) * Box.Floats };
}

/** MurmurHash3 (x86, 32 bits). Each step can be undone, so a change to any one word always shows. */
function murmur3(words: Uint32Array, seed: number): number {
  let hash = seed | 0;
  for (let i = 0; i < words.length; i++) {
    const word = Math.imul(words[i], 0xcc9e2d51);
    hash ^= Math.imul((word << 15) | (word >>> 17), 0x1b873593);
    hash = (Math.imul((hash << 13) | (hash >>> 19), 5) + (0xe6546b64 | 0)) | 0;
  }
  hash ^= words.byteLength;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 0;
}

/** Over everything but the address list, which the caller rewrites, and the last word, which holds the result. */
function checksum(stored: Uint32Array): number {
  const body = stored.subarray(STORED_HEADER_WORDS + 2 * stored[StoredWord.AddressCount], -1);
  return murmur3(body, murmur3(stored.subarray(0, STORED_HEADER_WORDS), 0));
}

export function serializedSize(shape: StructureShape, nodeCount: number): number {
  return 4 * (locateSections(shape).tree + HEADER_WORDS + nodeCount * NODE_WORDS + 1);
}

/** @param words The structure up to its last node. */
export function serializeStructure(shape: StructureShape, words: Uint32Array<ArrayBuffer>): Uint8Array<ArrayBuffer> {
  const stored = new Uint32Array(serializedSize(shape, words[HeaderWord.NodeCount]) / 4);
  const at = locateSections(shape);
  const tree = new Tree(shape.kind, shape.primitiveCount, words);
  writeStoredHeader(stored, words.byteLength, instanceCount(shape));
  writeShape(stored.subarray(at.shape), shape);
  stored.set(words.subarray(HEADER_WORDS, tree.nodesAt), at.records);
  stored.set(words.subarray(0, HEADER_WORDS), at.tree);
  stored.set(words.subarray(tree.nodesAt), at.tree + HEADER_WORDS);
  if (isTopLevel(shape)) copyInstanceBoxes(tree, boxesIn(stored, at));
  for (let i = 0; i < instanceCount(shape); i++) {
    for (let half = 0; half < 2; half++) {
      const slot = at.records + i * INSTANCE_WORDS + InstanceWord.AddressLow + half;
      stored[STORED_HEADER_WORDS + 2 * i + half] = stored[slot];
      stored[slot] = 0;
    }
  }
  stored[stored.length - 1] = checksum(stored);
  return new Uint8Array(stored.buffer);
}

function boxesIn(stored: Uint32Array, { boxes, tree }: Sections): Float32Array {
  return new Float32Array(stored.buffer, stored.byteOffset + 4 * boxes, tree - boxes);
}

function copyInstanceBoxes(tree: Tree, boxes: Float32Array): void {
  findInstanceLanes(tree).forEach((lane, index) => {
    for (let axis = 0; axis < 3; axis++) {
      boxes[index * Box.Floats + 2 * axis] = laneMin(tree.floats, lane, axis);
      boxes[index * Box.Floats + 2 * axis + 1] = laneMax(tree.floats, lane, axis);
    }
  });
}

/** Reads stored data into a validated structure. No allocation is larger than a small multiple of `data`. */
export function deserializeStructure(data: Uint8Array): { shape: StructureShape; words: Uint32Array<ArrayBuffer> } {
  const { view, addressCount } = openStored(data);
  const aligned = data.byteOffset % 4 === 0 ? data : new Uint8Array(data);
  const stored = new Uint32Array(aligned.buffer, aligned.byteOffset, view.byteLength / 4);
  if (checksum(stored) !== stored[stored.length - 1]) failDamaged("its checksum does not match");

  const shape = readShape(stored.subarray(STORED_HEADER_WORDS + 2 * addressCount, -1));
  const at = locateSections(shape);
  if (addressCount !== instanceCount(shape) || at.tree >= stored.length) failDamaged("its counts contradict its size");
  const records = stored.subarray(at.records, at.boxes);
  const words =
    stored[StoredWord.LayoutVersion] === LAYOUT_VERSION
      ? joinStructure(records, stored.subarray(at.tree, -1))
      : recoverStructure(shape, records, boxesIn(stored, at));
  for (let i = 0; i < addressCount; i++) {
    const slot = instanceAt(i) + InstanceWord.AddressLow;
    words[slot] = stored[STORED_HEADER_WORDS + 2 * i];
    words[slot + 1] = stored[STORED_HEADER_WORDS + 2 * i + 1];
  }
  try {
    validateTree(shape, words);
  } catch (error) {
    failDamaged((error as Error).message);
  }
  return { shape, words };
}

function joinStructure(records: Uint32Array, tree: Uint32Array): Uint32Array<ArrayBuffer> {
  if (tree.length !== HEADER_WORDS + tree[HeaderWord.NodeCount] * NODE_WORDS) {
    failDamaged("its node count contradicts its size");
  }
  const words = new Uint32Array(records.length + tree.length);
  words.set(tree.subarray(0, HEADER_WORDS));
  words.set(records, HEADER_WORDS);
  words.set(tree.subarray(HEADER_WORDS), HEADER_WORDS + records.length);
  return words;
}
