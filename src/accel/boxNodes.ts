import { BOX_SIZE } from "../math/bounds.js";
import { BoxHierarchy } from "./boxHierarchy.js";
import { BoxTree, type BoxProbe } from "./boxTree.js";
import { buildBoxTopology } from "./boxTreeBuilder.js";

export function enableBoxNodes(): void {
  BoxTree.createNodes = (tree) => new BoxHierarchy(tree, () => new BoxNodes(tree));
}

/** The nodes of a `BoxTree` of two boxes or more. */
export class BoxNodes {
  private readonly leafCount: number;
  /** The root's is first. */
  readonly nodeBoxes: Float64Array;
  private readonly children: Int32Array;
  /** Of the nodes, then of the leaves. */
  private readonly parents: Int32Array;

  constructor(private readonly tree: BoxTree) {
    const count = (this.leafCount = tree.count);
    const children = (this.children = buildBoxTopology(tree.boxes, count));
    const parents = (this.parents = new Int32Array(2 * count - 1));
    for (let i = 0; i < children.length; i++)
      parents[children[i] < 0 ? count - 1 + ~children[i] : children[i]] = i >> 1;
    parents[0] = -1;
    this.nodeBoxes = new Float64Array((count - 1) * BOX_SIZE);
  }

  get byteLength(): number {
    return this.nodeBoxes.byteLength + this.children.byteLength + this.parents.byteLength;
  }

  /** Returns the number of boxes tested. */
  descend(ray: BoxProbe, child: number): number {
    const { children, nodeBoxes } = this;
    const { boxes } = this.tree;
    let tests = 0;
    while (child >= 0) {
      const left = children[2 * child];
      const right = children[2 * child + 1];
      const meetsLeft = ray.meets(left < 0 ? boxes : nodeBoxes, (left ^ (left >> 31)) * BOX_SIZE);
      const leftEntry = ray.entry;
      const meetsRight = ray.meets(right < 0 ? boxes : nodeBoxes, (right ^ (right >> 31)) * BOX_SIZE);
      const rightEntry = ray.entry;
      tests += 2;
      if (meetsLeft && meetsRight) {
        const isLeftFirst = leftEntry <= rightEntry;
        tests += this.descend(ray, isLeftFirst ? left : right);
        if ((isLeftFirst ? rightEntry : leftEntry) > ray.search.tMax) return tests;
        child = isLeftFirst ? right : left;
      } else if (meetsLeft || meetsRight) {
        child = meetsLeft ? left : right;
      } else {
        return tests;
      }
    }
    ray.visit(this.tree.labels?.[~child] ?? ~child);
    return tests;
  }

  refit(): void {
    for (let node = this.leafCount - 2; node >= 0; node--) this.fit(node);
  }

  /** Empties the list. */
  refitPaths(changedLeaves: number[]): void {
    const { parents } = this;
    for (const leaf of changedLeaves) {
      for (let node = parents[this.leafCount - 1 + leaf]; node >= 0 && this.fit(node);) node = parents[node];
    }
    changedLeaves.length = 0;
  }

  /** Returns whether the node's box changed. */
  private fit(node: number): boolean {
    const { children, nodeBoxes } = this;
    const { boxes } = this.tree;
    const left = children[2 * node];
    const right = children[2 * node + 1];
    const leftBoxes = left < 0 ? boxes : nodeBoxes;
    const rightBoxes = right < 0 ? boxes : nodeBoxes;
    const leftAt = (left ^ (left >> 31)) * BOX_SIZE;
    const rightAt = (right ^ (right >> 31)) * BOX_SIZE;
    let isChanged = false;
    for (let axis = 0, at = node * BOX_SIZE; axis < 3; axis++, at++) {
      const low = Math.min(leftBoxes[leftAt + axis], rightBoxes[rightAt + axis]);
      const high = Math.max(leftBoxes[leftAt + axis + 3], rightBoxes[rightAt + axis + 3]);
      isChanged ||= low !== nodeBoxes[at] || high !== nodeBoxes[at + 3];
      nodeBoxes[at] = low;
      nodeBoxes[at + 3] = high;
    }
    return isChanged;
  }
}

export function byteLengthOf({ boxes, nodes }: BoxTree): number {
  return boxes.byteLength + (nodes?.byteLength ?? 0);
}
