import { BOX_SIZE, emptyBoxes, includeBox } from "../math/bounds.js";
import type { BoxHierarchy } from "./boxHierarchy.js";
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
  nodes: BoxHierarchy | undefined;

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
    this.nodes?.noteChange(index);
  }

  /** Does the work that has come due. Call it before `trace`, but not while a ray is in the BVH. */
  maintain(): void {
    (this.nodes ??= BoxTree.createNodes?.(this))?.maintain();
  }

  /** Makes the best BVH now. */
  build(): void {
    (this.nodes ??= BoxTree.createNodes?.(this))?.build();
  }

  /** Writes the union of all boxes. */
  bound(result: Float64Array): void {
    for (let i = this.nodes?.bound(result) ?? 0; i < this.count; i++) includeBox(result, 0, this.boxes, i * BOX_SIZE);
  }

  /** Shows `ray.visit` each box that the ray meets, near ones first where there is a BVH. */
  trace(ray: BoxProbe): void {
    ray.invertDirection();
    const covered = this.nodes?.trace(ray) ?? 0;
    for (let i = covered; i < this.count; i++)
      if (ray.meets(this.boxes, i * BOX_SIZE)) ray.visit(this.labels?.[i] ?? i);
    ray.search.steps += this.count - covered;
  }
}
