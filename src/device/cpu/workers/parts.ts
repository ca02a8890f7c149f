import { HeaderWord, Layout, MAX_DEPTH, NodeWord } from "../../../bvh/layout.js";
import { BuildFlags } from "../../../dxr/enums.js";
import { allocateTree, createSplitter } from "../build.js";
import { fitHeader, fitNode } from "../fit.js";
import { gatherRecords } from "../primitiveRecords.js";
import type { Steps } from "../steps.js";
import type { Tree } from "../tree.js";

// One large BLAS is built by several workers as four parts, which become the children of its root.

/** Enough to fill a node under any flags, so that the whole keeps to its node capacity. */
const MIN_PART = 16;

/** Deals the records into four lists, by splitting the longest run as a build would. */
export function* splitIntoParts(tree: Tree): Steps<Int32Array[]> {
  const splitter = yield* createSplitter(tree, null, BuildFlags.None, true);
  const runs = [[0, tree.primitiveCount]];
  while (runs.length < 4) {
    yield;
    const [start, end] = runs.shift()!;
    const found = splitter.split(start, end);
    const isSplit = found > start && found < end;
    const middle = isSplit ? Math.min(Math.max(found, start + MIN_PART), end - MIN_PART) : (start + end) >> 1;
    runs.push([start, middle], [middle, end]);
    // Longest first is also the order in which workers share them best.
    runs.sort((a, b) => b[1] - b[0] - (a[1] - a[0]));
  }
  return runs.map(([start, end]) => splitter.order.slice(start, end));
}

/** An unbuilt tree of some of `tree`'s records. */
export function makePart({ kind, ints }: Tree, records: Int32Array, flags: number): Tree {
  const part = allocateTree({ kind, flags, primitiveCount: records.length, geometries: [] });
  gatherRecords(ints, records, part.ints, 0, records.length);
  return part;
}

/** Overwrites `tree` with the four built parts under a new root, their levels interleaved. */
export function* joinParts(tree: Tree, parts: Tree[]): Steps {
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
  for (const [lane, part] of parts.entries()) {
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
    yield;
  }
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
