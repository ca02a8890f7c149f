import * as layout from "../bvh/layout.js";
import { Tree } from "./tree.js";

const { LEAF_COUNT_SHIFT, LEAF_FIRST_MASK, MAX_DEPTH, MAX_LEAF_SIZE, NODE_WORDS } = layout;
const { MinX, MinY, MinZ, Children } = layout.NodeWord;

/** Each level leaves three children waiting, and the last pushes four. */
const STACK_SIZE = 3 * MAX_DEPTH + 2;
/** A generous bound on the relative rounding of a few double operations. */
export const ROUNDING = 2 ** -44;
const SLACK = ROUNDING;
/** Stands for 1/0. Finite, so that no product is NaN. */
const STEEP = 1e200;
/** Gives a ray that lies in a box's face a side to be on. Far below the smallest f32. */
const THICKNESS = 1e-60;

export const noTree = new Tree(layout.PrimitiveKind.Triangles, 0, new Uint32Array(layout.HEADER_WORDS));

/**
 * Finds the leaves of one tree that a ray meets, near ones first. Doubles travel in fields, because as arguments and
 * results they would be allocated.
 */
export class TreeWalk {
  tree: Tree = noTree;
  originX: number = NaN;
  originY: number = NaN;
  originZ: number = NaN;
  directionX: number = NaN;
  directionY: number = NaN;
  directionZ: number = NaN;
  /** Not negative. */
  tMin: number = NaN;
  /** May be lowered between leaves. */
  tMax: number = NaN;
  /** A primitive counts as met if the ray passes within this distance of it, roughly. */
  tolerance: number = -0;
  /** Nodes visited since this was last cleared. */
  steps: number = 0;
  /** The current leaf's records that are still to be tested. */
  first: number = 0;
  end: number = 0;
  /** Where the ray enters the box that `meetsBox` last found. */
  entry: number = NaN;

  private inverseX: number = NaN;
  private inverseY: number = NaN;
  private inverseZ: number = NaN;
  /** Boxes grow by this, for the rounding of the origin. */
  private margin: number = NaN;
  private size: number = 0;
  private readonly children = new Int32Array(STACK_SIZE);
  private readonly entries = new Float64Array(STACK_SIZE);

  /** Starts at the root, with the ray that the fields hold. */
  start(tree: Tree): void {
    this.tree = tree;
    this.inverseX = invert(this.directionX);
    this.inverseY = invert(this.directionY);
    this.inverseZ = invert(this.directionZ);
    this.margin =
      (Math.abs(this.originX) + Math.abs(this.originY) + Math.abs(this.originZ)) * SLACK + THICKNESS + this.tolerance;
    this.children[0] = 0;
    this.entries[0] = 0;
    this.size = 1;
    this.first = this.end = 0;
  }

  /** Takes origin, tMin, direction and tMax from eight numbers. */
  setRay(rays: Float32Array | Float64Array, at: number): void {
    this.originX = rays[at];
    this.originY = rays[at + 1];
    this.originZ = rays[at + 2];
    this.tMin = rays[at + 3];
    this.directionX = rays[at + 4];
    this.directionY = rays[at + 5];
    this.directionZ = rays[at + 6];
    this.tMax = rays[at + 7];
  }

  stop(): void {
    this.size = this.first = this.end = 0;
  }

  /** Moves `first` and `end` to the next leaf, or returns false if there is none. */
  nextLeaf(): boolean {
    let size = this.size;
    if (size === 0) return false;
    const { children, entries, inverseX, inverseY, inverseZ, tMin, margin } = this;
    const { floats, ints, nodesAt } = this.tree;
    const tMax = this.tMax * (1 + SLACK);
    const flipX = +(inverseX < 0);
    const flipY = +(inverseY < 0);
    const flipZ = +(inverseZ < 0);
    const nearX = MinX + 4 * flipX;
    const nearY = MinY + 4 * flipY;
    const nearZ = MinZ + 4 * flipZ;
    const nearOriginX = this.originX + margin * (1 - 2 * flipX);
    const nearOriginY = this.originY + margin * (1 - 2 * flipY);
    const nearOriginZ = this.originZ + margin * (1 - 2 * flipZ);
    const farOriginX = this.originX - margin * (1 - 2 * flipX);
    const farOriginY = this.originY - margin * (1 - 2 * flipY);
    const farOriginZ = this.originZ - margin * (1 - 2 * flipZ);

    while (size > 0) {
      size = (size - 1) | 0;
      if (entries[size] > tMax) continue;
      const child = children[size];
      if (child < 0) {
        this.size = size;
        this.first = child & LEAF_FIRST_MASK;
        this.end = this.first + ((child >> LEAF_COUNT_SHIFT) & MAX_LEAF_SIZE);
        return true;
      }

      // Mispredicted branches cost more than arithmetic, so each child is pushed, and kept only if it is hit.
      const base = size;
      this.steps = (this.steps + 1) & 0x3fffffff;
      const node = (nodesAt + Math.imul(child, NODE_WORDS)) | 0;
      for (let lane = node, end = (node + 4) | 0; lane < end; lane = (lane + 1) | 0) {
        const x = (floats[(lane + nearX) | 0] - nearOriginX) * inverseX;
        const y = (floats[(lane + nearY) | 0] - nearOriginY) * inverseY;
        const z = (floats[(lane + nearZ) | 0] - nearOriginZ) * inverseZ;
        const entry = later(later(later(tMin, x), y), z) * (1 - SLACK);
        children[size] = ints[(lane + Children) | 0];
        entries[size] = entry;
        const isHit =
          +(entry <= (floats[(lane + (nearX ^ 4)) | 0] - farOriginX) * inverseX) &
          +(entry <= (floats[(lane + (nearY ^ 4)) | 0] - farOriginY) * inverseY) &
          +(entry <= (floats[(lane + (nearZ ^ 4)) | 0] - farOriginZ) * inverseZ) &
          +(entry <= tMax);
        size = (size + isHit) | 0;
      }
      for (let i = (base + 1) | 0; i < size; i++) {
        const entry = entries[i];
        const moved = children[i];
        let to = i;
        for (; to > base && entries[to - 1] < entry; to--) {
          entries[to] = entries[to - 1];
          children[to] = children[to - 1];
        }
        entries[to] = entry;
        children[to] = moved;
      }
    }
    this.size = 0;
    return false;
  }

  /** Tests the box whose minimum is at word `at`, and whose maximum is a quad later. */
  meetsBox(at: number): boolean {
    const { floats } = this.tree;
    let entry = this.tMin;
    let exit = this.tMax;
    for (let axis = 0; axis < 3; axis++) {
      const origin = axis === 0 ? this.originX : axis === 1 ? this.originY : this.originZ;
      const inverse = axis === 0 ? this.inverseX : axis === 1 ? this.inverseY : this.inverseZ;
      const low = (floats[at + axis] - origin - this.margin) * inverse;
      const high = (floats[at + axis + 4] - origin + this.margin) * inverse;
      entry = Math.max(entry, Math.min(low, high));
      exit = Math.min(exit, Math.max(low, high));
    }
    this.entry = entry;
    return entry * (1 - 2 * SLACK) <= exit;
  }
}

function invert(direction: number): number {
  return Math.abs(direction) > 1 / STEEP ? 1 / direction : STEEP;
}

/** The maximum with no branch. With `a` not negative, it errs only in proportion to the result. */
function later(a: number, b: number): number {
  const excess = b - a;
  return a + (excess + Math.abs(excess)) * 0.5;
}
