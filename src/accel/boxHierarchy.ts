import { includeBox } from "../math/bounds.js";
import type { BoxNodes } from "./boxNodes.js";
import type { BoxProbe, BoxTree } from "./boxTree.js";

// In box tests for each box. Work is put off until the tests it would have saved have cost as much as it does.
const REFIT_COST = 2;
const BUILD_COST = 16;
/** With more than one box in this many changed, all nodes are fitted in one pass rather than path by path. */
const SPARSE_CHANGES = 16;

/** Decides when the nodes of a `BoxTree` are built and refitted. */
export class BoxHierarchy {
  /** The nodes cover this many boxes; later ones are scanned. */
  private leafCount: number = 0;
  private nodes: BoxNodes | null = null;
  private readonly changedLeaves: number[] = [];
  private needsRefit: boolean = false;
  private scansSinceChange: number = 0;
  private needsRebuild: boolean = true;
  private testsSinceChange: number = 0;

  constructor(
    private readonly tree: BoxTree,
    private readonly buildNodes: () => BoxNodes,
  ) {}

  get byteLength(): number {
    return this.nodes?.byteLength ?? 0;
  }

  noteChange(index: number): void {
    this.needsRebuild = true;
    if (index >= this.leafCount) return;
    if (this.needsRefit) {
      this.scansSinceChange = 0;
    } else if (this.changedLeaves.push(index) * SPARSE_CHANGES > this.leafCount) {
      this.needsRefit = true;
      this.scansSinceChange = this.changedLeaves.length = 0;
    }
  }

  maintain(): void {
    if (this.needsRebuild && this.testsSinceChange > BUILD_COST * this.tree.count) this.build();
    else if (this.needsRefit && this.scansSinceChange >= REFIT_COST) this.refit();
  }

  build(): void {
    if (!this.needsRebuild) return;
    const { count } = this.tree;
    this.needsRebuild = false;
    this.testsSinceChange = this.changedLeaves.length = 0;
    if (count < 2) return;
    this.leafCount = count;
    this.nodes = this.buildNodes();
    this.refit();
  }

  /** Includes the boxes that the nodes cover, and returns how many they are. */
  bound(result: Float64Array): number {
    const covered = this.cover();
    if (covered > 0) includeBox(result, 0, this.nodes!.nodeBoxes, 0);
    return covered;
  }

  /** Takes a ray through the boxes that the nodes cover, and returns how many they are. */
  trace(ray: BoxProbe): number {
    const covered = this.cover();
    const tests = covered > 0 ? this.nodes!.descend(ray, 0) : 0;
    ray.search.steps += tests;
    if (this.needsRefit) this.scansSinceChange++;
    else if (this.needsRebuild) this.testsSinceChange += tests + this.tree.count - covered;
    return covered;
  }

  /** Fits the nodes above a few changed boxes, which waits until now. Returns how many boxes the nodes cover. */
  private cover(): number {
    if (this.changedLeaves.length > 0) this.nodes!.refitPaths(this.changedLeaves);
    return this.needsRefit ? 0 : this.leafCount;
  }

  private refit(): void {
    this.nodes!.refit();
    this.needsRefit = false;
  }
}
