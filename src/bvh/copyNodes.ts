import { Layout, NodeWord } from "./layout.js";
import { firstLane } from "./nodes.js";
import type { Tree } from "./tree.js";

/** Copies the nodes from `start` to `end`, which have no unused child, and shifts what their children name. */
export function copyNodes(
  source: Tree,
  [start, end]: [number, number],
  { ints, nodesAt }: Tree,
  shift: { nodes: number; childNodes: number; slots: number },
): void {
  const nodes = source.ints.subarray(firstLane(source.nodesAt, start), firstLane(source.nodesAt, end));
  const first = firstLane(nodesAt, start + shift.nodes);
  ints.set(nodes, first);
  for (let node = first + NodeWord.Children; node < first + nodes.length; node += Layout.NODE_WORDS) {
    for (let at = node; at < node + 4; at++) ints[at] += ints[at] < 0 ? shift.slots : shift.childNodes;
  }
}
