import type { LineBvh } from "../../accel/lines/lineBvh.js";
import { childAt, firstLane, leafFirst, leafSize } from "../../bvh/nodes.js";
import type { Tree } from "../../bvh/tree.js";
import type { Region } from "../region.js";
import { LEVEL_STACK_SIZE } from "../shapeWalk.js";

/** What is shown the leaves of a `LineBvh`. */
export interface SegmentVisitor {
  /** Boxes that score more are skipped. */
  readonly tMax: number;
  steps: number;
  /** Tests the segments from `first` to `end` of a part, or those that `slots` names there. */
  visitSegments(partIndex: number, slots: Int32Array | null, first: number, end: number): void;
}

type NodeScorer = Pick<Region, "scoreNode">;

/** Finds the leaves of a `LineBvh` that score within a limit, low scores first. */
export class LineWalk {
  /** For the tree over the cells, and a cell's above that. */
  private readonly children = new Int32Array(2 * LEVEL_STACK_SIZE);
  private readonly scores = new Float64Array(2 * LEVEL_STACK_SIZE);
  private readonly lanes = new Float64Array(4);

  run(bvh: LineBvh, scorer: NodeScorer, visitor: SegmentVisitor): void {
    if (bvh.cells.length > 0) this.descend(bvh, bvh.top ? -1 : 0, scorer, visitor, 0);
  }

  /** @param cellIndex -1 for the tree over the cells. */
  private descend(bvh: LineBvh, cellIndex: number, scorer: NodeScorer, visitor: SegmentVisitor, bottom: number): void {
    const { children, scores } = this;
    const cell = cellIndex < 0 ? null : bvh.cells[cellIndex];
    const tree = cell ? cell.tree : bvh.top!;
    for (let child = 0, top = bottom; ; child = children[top]) {
      const first = leafFirst(child);
      if (child >= 0) top = this.stackChildren(tree, child, scorer, visitor, top);
      else if (cell) visitor.visitSegments(cell.partIndex, cell.slots, first, first + leafSize(child));
      else this.descend(bvh, first, scorer, visitor, top);
      do if (--top < bottom) return;
      while (scores[top] > visitor.tMax);
    }
  }

  /** Stacks those of a node's children that are within the limit, the lowest score on top. Returns the new top. */
  private stackChildren(tree: Tree, node: number, scorer: NodeScorer, visitor: SegmentVisitor, bottom: number): number {
    const { children, scores, lanes } = this;
    const at = firstLane(tree.nodesAt, node);
    scorer.scoreNode(tree.floats, at, lanes);
    visitor.steps++;
    let top = bottom;
    for (let lane = 0; lane < 4; lane++) {
      const score = lanes[lane];
      if (!(score <= visitor.tMax && score < Infinity)) continue;
      let to = top++;
      for (; to > bottom && scores[to - 1] < score; to--) {
        scores[to] = scores[to - 1];
        children[to] = children[to - 1];
      }
      scores[to] = score;
      children[to] = childAt(tree.ints, at + lane);
    }
    return top;
  }
}
