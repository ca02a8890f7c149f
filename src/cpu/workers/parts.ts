import { HeaderWord, MAX_DEPTH, nodeCapacity, NodeWord, structureWords } from "../../bvh/layout.js";
import { Layout } from "../constants.js";
import { fitHeader, fitNode } from "../fit.js";
import { copyRecord } from "../primitiveRecords.js";
import { Tree } from "../tree.js";

// One large BLAS is built by several workers as four parts, which become the children of its root.

const SAMPLE_SIZE = 1024;

interface Cut {
  axis: number;
  /** In sums of three corners. */
  plane: number;
  sides: number[][];
  cost: number;
}

/** Deals the records into four trees of about equal size, each from one region. Null if they do not divide so. */
export function splitIntoParts(tree: Tree, isPaired: boolean): Tree[] | null {
  const { kind, primitiveCount, floats, ints } = tree;
  const sample = Array.from(
    { length: SAMPLE_SIZE },
    (_, i) => Layout.HEADER_WORDS + Math.floor(((i + 0.5) * primitiveCount) / SAMPLE_SIZE) * Layout.PRIMITIVE_WORDS,
  );
  const first = halve(floats, sample);
  const partOf = new Uint8Array(primitiveCount);
  const counts = classify(floats, [first, ...first.sides.map((side) => halve(floats, side))], partOf);
  if (counts.some((count) => count < primitiveCount / 16)) return null;

  const parts = Array.from(counts, (count) => {
    return new Tree(kind, count, new Uint32Array(structureWords(kind, count, nodeCapacity(kind, count, isPaired))));
  });
  const ends = new Int32Array(4).fill(Layout.HEADER_WORDS);
  for (let i = 0; i < primitiveCount; i++) {
    const part = partOf[i];
    copyRecord(ints, Layout.HEADER_WORDS + i * Layout.PRIMITIVE_WORDS, parts[part].ints, ends[part]);
    ends[part] += Layout.PRIMITIVE_WORDS;
  }
  return parts;
}

function centre(floats: Float32Array, at: number): number {
  return floats[at] + floats[at + 4] + floats[at + 8];
}

/** The median cut of these records whose two sides have the least area. */
function halve(floats: Float32Array, records: number[]): Cut {
  const cuts = [0, 1, 2].map((axis): Cut => {
    const plane = Float64Array.from(records, (at) => centre(floats, at + axis)).sort()[records.length >> 1];
    const sides: number[][] = [[], []];
    for (const at of records) sides[+(centre(floats, at + axis) >= plane)].push(at);
    return { axis, plane, sides, cost: cost(floats, sides[0]) + cost(floats, sides[1]) };
  });
  return cuts.reduce((best, cut) => (cut.cost < best.cost ? cut : best));
}

function cost(floats: Float32Array, records: number[]): number {
  const [x, y, z] = [0, 1, 2].map((axis) => {
    const centres = records.map((at) => centre(floats, at + axis));
    return Math.max(...centres) - Math.min(...centres);
  });
  return records.length && (x * y + y * z + z * x) * records.length;
}

function classify(floats: Float32Array, cuts: Cut[], partOf: Uint8Array): Int32Array {
  const counts = new Int32Array(4);
  const { axis, plane } = cuts[0];
  for (let i = 0, at = Layout.HEADER_WORDS; i < partOf.length; i++, at += Layout.PRIMITIVE_WORDS) {
    const side = +(centre(floats, at + axis) >= plane);
    const cut = cuts[1 + side];
    counts[(partOf[i] = 2 * side + +(centre(floats, at + cut.axis) >= cut.plane))]++;
  }
  return counts;
}

/** Overwrites `tree` with the four built parts under a new root, their levels interleaved. */
export function joinParts(tree: Tree, parts: Tree[]): void {
  const { ints, nodesAt } = tree;
  const levelStart = (part: Tree, level: number): number =>
    level > 0 ? part.ints[HeaderWord.LevelEnds + level - 1] : 0;
  let nodeCount = (ints[HeaderWord.LevelEnds] = 1);
  // What to add to the index of a node, by level and part.
  const shifts = Array.from({ length: MAX_DEPTH - 1 }, (_, level) => {
    const row = parts.map((part) => {
      const shift = nodeCount - levelStart(part, level);
      nodeCount = shift + levelStart(part, level + 1);
      return shift;
    });
    ints[HeaderWord.LevelEnds + level + 1] = nodeCount;
    return row;
  });

  let firstRecord = 0;
  parts.forEach((part, lane) => {
    ints.set(
      part.ints.subarray(Layout.HEADER_WORDS, part.nodesAt),
      Layout.HEADER_WORDS + firstRecord * Layout.PRIMITIVE_WORDS,
    );
    for (let level = 0; levelStart(part, level) < part.nodeCount; level++) {
      const [start, end] = [levelStart(part, level), levelStart(part, level + 1)];
      const at = nodesAt + (start + shifts[level][lane]) * Layout.NODE_WORDS;
      ints.set(
        part.ints.subarray(part.nodesAt + start * Layout.NODE_WORDS, part.nodesAt + end * Layout.NODE_WORDS),
        at,
      );
      relink(ints, at, end - start, shifts[level + 1]?.[lane] ?? 0, firstRecord);
    }
    ints[nodesAt + NodeWord.Children + lane] = 1 + lane;
    fitNode(tree.floats, nodesAt + (1 + lane) * Layout.NODE_WORDS, nodesAt + lane);
    firstRecord += part.primitiveCount;
  });
  ints[HeaderWord.PrimitiveCount] = tree.primitiveCount;
  ints[HeaderWord.NodeCount] = nodeCount;
  fitHeader(tree);
}

/** A large part has no unused child, so every leaf moves. */
function relink(ints: Int32Array, first: number, count: number, nodeShift: number, recordShift: number): void {
  for (let node = first + NodeWord.Children; count > 0; count--, node += Layout.NODE_WORDS) {
    for (let at = node; at < node + 4; at++) ints[at] += ints[at] < 0 ? recordShift : nodeShift;
  }
}
