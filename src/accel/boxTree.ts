import { BOX_SIZE, emptyBoxes, includeBox } from "../math/bounds.js";
import { LocalRay } from "./localRay.js";

const padded = emptyBoxes(1);

/** A ray on its way through a `BoxTree`. */
export class BoxRay extends LocalRay {
  /** Where the ray enters the box that `meets` last found. */
  entry: number = NaN;

  /** @param search `visit` may lower its `tMax`; below zero, the search is over. */
  constructor(
    readonly search: { tMax: number; steps: number },
    readonly visit: (index: number) => void,
  ) {
    super();
  }

  meets(boxes: Float64Array, at: number): boolean {
    const { inverseX, inverseY, inverseZ } = this;
    const x = inverseX < 0 ? 3 : 0;
    const y = inverseY < 0 ? 3 : 0;
    const z = inverseZ < 0 ? 3 : 0;
    const nearX = (boxes[at + x] - this.originX) * inverseX;
    const nearY = (boxes[at + 1 + y] - this.originY) * inverseY;
    const nearZ = (boxes[at + 2 + z] - this.originZ) * inverseZ;
    let entry = nearX > nearY ? nearX : nearY;
    if (nearZ > entry) entry = nearZ;
    // A little short, for the rounding of a ray that starts far away.
    this.entry = entry = entry > 0 ? entry * (1 - 2 ** -40) : 0;
    return (
      (+(entry <= (boxes[at + 3 - x] - this.originX) * inverseX) &
        +(entry <= (boxes[at + 4 - y] - this.originY) * inverseY) &
        +(entry <= (boxes[at + 5 - z] - this.originZ) * inverseZ) &
        +(entry <= this.search.tMax)) !==
      0
    );
  }

  /** A generous test of a mesh's own box, which spares posing or scanning it for a ray that only passes by. */
  meetsBounds(bounds: Float64Array): boolean {
    const margin = (bounds[3] - bounds[0] + (bounds[4] - bounds[1]) + (bounds[5] - bounds[2])) * 2 ** -8;
    for (let i = 0; i < BOX_SIZE; i++) padded[i] = bounds[i] + (i < 3 ? -margin : margin);
    this.invertDirection();
    return this.meets(padded, 0);
  }
}

/** What a `BoxTree` needs of a ray. Other queries give their own test, and a rank of their own for `entry`. */
export type BoxProbe = Pick<BoxRay, "search" | "visit" | "meets" | "entry" | "invertDirection">;

/** What a `BoxTree` needs of its nodes. */
export interface BoxHierarchy {
  /** The root's is first. */
  readonly nodeBoxes: Float64Array;
  readonly byteLength: number;
  /** Returns the number of boxes tested. */
  descend(ray: BoxProbe, child: number): number;
  refit(): void;
  /** Empties the list. */
  refitPaths(changedLeaves: number[]): void;
}

// In box tests for each box. Work is put off until the tests it would have saved have cost as much as it does.
const REFIT_COST = 2;
const BUILD_COST = 16;
/** With more than one box in this many changed, all nodes are fitted in one pass rather than path by path. */
const SPARSE_CHANGES = 16;

/**
 * A binary BVH over boxes that change, in doubles. Writing a box is nearly free: rays scan the boxes, or pass
 * through a degraded BVH, until a refit or a build has become the cheaper choice.
 */
export class BoxTree {
  /** Null until the code of nodes has loaded. Until then all boxes are scanned. */
  static createNodes: ((tree: BoxTree) => BoxHierarchy) | null = null;

  /** Write here, then call `noteChange`. */
  boxes: Float64Array = emptyBoxes(0);
  count: number = 0;
  /** What a visitor is given for each box, if not its index. */
  labels: number[] | null = null;

  /** The BVH covers this many boxes; later ones are scanned. */
  private leafCount: number = 0;
  nodes: BoxHierarchy | null = null;
  private readonly changedLeaves: number[] = [];
  private needsRefit: boolean = false;
  private scansSinceChange: number = 0;
  private needsRebuild: boolean = false;
  private testsSinceChange: number = 0;

  /** New boxes are empty. */
  grow(count: number): void {
    if (count <= this.count) return;
    if (count * BOX_SIZE > this.boxes.length) {
      const boxes = emptyBoxes(Math.max(count, 2 * this.count));
      boxes.set(this.boxes);
      this.boxes = boxes;
    }
    this.count = count;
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

  /** Does the work that has come due. Call it before `trace`, but not while a ray is in the BVH. */
  maintain(): void {
    if (this.needsRebuild && this.testsSinceChange > BUILD_COST * this.count) this.build();
    else if (this.needsRefit && this.scansSinceChange >= REFIT_COST) this.refit();
  }

  /** Makes the best BVH now. */
  build(): void {
    if (!this.needsRebuild || !BoxTree.createNodes) return;
    const { count } = this;
    this.needsRebuild = false;
    this.testsSinceChange = this.changedLeaves.length = 0;
    if (count < 2) return;
    this.leafCount = count;
    this.nodes = BoxTree.createNodes(this);
    this.refit();
  }

  /** Writes the union of all boxes. */
  bound(result: Float64Array): void {
    const covered = this.cover();
    if (covered > 0) includeBox(result, 0, this.nodes!.nodeBoxes, 0);
    for (let i = covered; i < this.count; i++) includeBox(result, 0, this.boxes, i * BOX_SIZE);
  }

  /** Shows `ray.visit` each box that the ray meets, near ones first where there is a BVH. */
  trace(ray: BoxProbe): void {
    const { search } = ray;
    const covered = this.cover();
    ray.invertDirection();
    let tests = this.count - covered;
    if (covered > 0) tests += this.nodes!.descend(ray, 0);
    for (let i = covered; i < this.count; i++)
      if (ray.meets(this.boxes, i * BOX_SIZE)) ray.visit(this.labels?.[i] ?? i);
    search.steps += tests;
    if (this.needsRefit) this.scansSinceChange++;
    else if (this.needsRebuild) this.testsSinceChange += tests;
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

export function byteLengthOf({ boxes, nodes }: BoxTree): number {
  return boxes.byteLength + (nodes?.byteLength ?? 0);
}
