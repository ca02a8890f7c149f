import { Layout, MAX_DEPTH, NodeWord, PrimitiveKind } from "./layout.js";
import { Index, Rounding } from "../math/constants.js";
import { Tree } from "./tree.js";

/** Each level leaves three children waiting, and the last pushes four. */
const STACK_SIZE = 3 * MAX_DEPTH + 2;

enum Stack {
  /** Below this lie the entry distances of the current node. */
  Bottom = 4,
}

enum Entry {
  /** Entry distances count from tMin, and come out this many times too large. */
  Scale = 8,
  /** What they are compared with is larger by `Rounding.Double`. */
  FarScale = 8 + 2 ** -41,
}

enum Steep {
  /** Added to a direction, so that 1/0 stays finite and no product is NaN. It changes no other value that matters. */
  Tilt = 1e-200,
  /** Gives a ray that lies in a box's face a side to be on. Far below the smallest f32. */
  Thickness = 1e-60,
}

export const noTree = new Tree(PrimitiveKind.Triangles, 0, new Uint32Array(Layout.HEADER_WORDS));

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
  /** The current leaf's slots that are still to be tested. */
  first: number = 0;
  end: number = 0;
  /** Where the ray enters the box that `meetsBox` last found. */
  entry: number = NaN;

  // The box test's view of the ray: it starts at tMin, and for each axis has a near and a far plane. The origin is
  // nudged both ways, so that boxes grow by its rounding.
  nearX: number = 0;
  nearY: number = 0;
  nearZ: number = 0;
  nearOriginX: number = NaN;
  nearOriginY: number = NaN;
  nearOriginZ: number = NaN;
  farOriginX: number = NaN;
  farOriginY: number = NaN;
  farOriginZ: number = NaN;
  inverseX: number = NaN;
  inverseY: number = NaN;
  inverseZ: number = NaN;
  private size: number = 0;
  /** The entry distances of a node's four children, then a stack of pairs: a distance and a child word. */
  private readonly stack = new Float64Array(Stack.Bottom + 2 * STACK_SIZE);

  /** Starts with the ray that the fields hold, at a node or leaf of `tree` as `childAt` gives it. */
  start(root: number = 0): void {
    const { tMin, directionX, directionY, directionZ } = this;
    const x = this.originX + tMin * directionX;
    const y = this.originY + tMin * directionY;
    const z = this.originZ + tMin * directionZ;
    const reach =
      Math.abs(x) +
      Math.abs(y) +
      Math.abs(z) +
      Math.abs(this.originX) +
      Math.abs(this.originY) +
      Math.abs(this.originZ);
    const margin = reach * Rounding.Double + Steep.Thickness + this.tolerance;
    const flipX = +((this.inverseX = 1 / (directionX + Steep.Tilt)) < 0);
    const flipY = +((this.inverseY = 1 / (directionY + Steep.Tilt)) < 0);
    const flipZ = +((this.inverseZ = 1 / (directionZ + Steep.Tilt)) < 0);
    this.nearX = NodeWord.MinX + 4 * flipX;
    this.nearY = NodeWord.MinY + 4 * flipY;
    this.nearZ = NodeWord.MinZ + 4 * flipZ;
    this.nearOriginX = x + margin * (1 - 2 * flipX);
    this.nearOriginY = y + margin * (1 - 2 * flipY);
    this.nearOriginZ = z + margin * (1 - 2 * flipZ);
    this.farOriginX = x - margin * (1 - 2 * flipX);
    this.farOriginY = y - margin * (1 - 2 * flipY);
    this.farOriginZ = z - margin * (1 - 2 * flipZ);
    this.restart(root);
  }

  /** The same for a ray that has only changed its `tMax`, in any tree of the same space. */
  restart(root: number): void {
    this.stack[Stack.Bottom] = 0;
    this.stack[Stack.Bottom + 1] = root;
    this.size = Stack.Bottom + 2;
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
    if (size <= Stack.Bottom) return false;
    const { stack, inverseX, inverseY, nearOriginX, nearOriginY, nearOriginZ, farOriginX, farOriginY, farOriginZ } =
      this;
    const { floats, ints } = this.tree;
    const nodesAt = this.tree.nodesAt & Index.Mask;
    const nearX = this.nearX & 31;
    const nearY = this.nearY & 31;
    const nearZ = this.nearZ & 31;
    const twiceInverseZ = this.inverseZ * 2;
    const farInverseX = inverseX * Entry.FarScale;
    const farInverseY = inverseY * Entry.FarScale;
    const farInverseZ = this.inverseZ * Entry.FarScale;
    const limit = this.tMax * Entry.FarScale - this.tMin * Entry.Scale;
    let steps = this.steps;

    pop: while (size > Stack.Bottom) {
      size = (size - 2) | 0;
      if (stack[size] > limit) continue;
      let child = stack[(size + 1) | 0] | 0;
      while (child >= 0) {
        steps = (steps + 1) | 0;
        const node = (nodesAt + Math.imul(child, Layout.NODE_WORDS)) & Index.Mask;
        const nx = node + nearX;
        const ny = node + nearY;
        const nz = node + nearZ;
        const fx = node + (nearX ^ 4);
        const fy = node + (nearY ^ 4);
        const fz = node + (nearZ ^ 4);
        // Mispredicted branches cost more than arithmetic, so maxima are taken as a + b + |a - b|: twice the larger,
        // and precise when neither is negative. The four children are written out, since a loop is slower.
        let x = (floats[nx] - nearOriginX) * inverseX;
        let y = (floats[ny] - nearOriginY) * inverseY;
        let z = (floats[nz] - nearOriginZ) * twiceInverseZ;
        x = (x += Math.abs(x)) + (y += Math.abs(y)) + Math.abs(x - y);
        let entry = (stack[0] = x + (z += Math.abs(z)) + Math.abs(x - z));
        const hit0 =
          +(entry <= (floats[fx] - farOriginX) * farInverseX) &
          +(entry <= (floats[fy] - farOriginY) * farInverseY) &
          +(entry <= (floats[fz] - farOriginZ) * farInverseZ) &
          +(entry <= limit);

        x = (floats[nx + 1] - nearOriginX) * inverseX;
        y = (floats[ny + 1] - nearOriginY) * inverseY;
        z = (floats[nz + 1] - nearOriginZ) * twiceInverseZ;
        x = (x += Math.abs(x)) + (y += Math.abs(y)) + Math.abs(x - y);
        entry = stack[1] = x + (z += Math.abs(z)) + Math.abs(x - z);
        const hit1 =
          +(entry <= (floats[fx + 1] - farOriginX) * farInverseX) &
          +(entry <= (floats[fy + 1] - farOriginY) * farInverseY) &
          +(entry <= (floats[fz + 1] - farOriginZ) * farInverseZ) &
          +(entry <= limit);

        x = (floats[nx + 2] - nearOriginX) * inverseX;
        y = (floats[ny + 2] - nearOriginY) * inverseY;
        z = (floats[nz + 2] - nearOriginZ) * twiceInverseZ;
        x = (x += Math.abs(x)) + (y += Math.abs(y)) + Math.abs(x - y);
        entry = stack[2] = x + (z += Math.abs(z)) + Math.abs(x - z);
        const hit2 =
          +(entry <= (floats[fx + 2] - farOriginX) * farInverseX) &
          +(entry <= (floats[fy + 2] - farOriginY) * farInverseY) &
          +(entry <= (floats[fz + 2] - farOriginZ) * farInverseZ) &
          +(entry <= limit);

        x = (floats[nx + 3] - nearOriginX) * inverseX;
        y = (floats[ny + 3] - nearOriginY) * inverseY;
        z = (floats[nz + 3] - nearOriginZ) * twiceInverseZ;
        x = (x += Math.abs(x)) + (y += Math.abs(y)) + Math.abs(x - y);
        entry = stack[3] = x + (z += Math.abs(z)) + Math.abs(x - z);
        const hit3 =
          +(entry <= (floats[fx + 3] - farOriginX) * farInverseX) &
          +(entry <= (floats[fy + 3] - farOriginY) * farInverseY) &
          +(entry <= (floats[fz + 3] - farOriginZ) * farInverseZ) &
          +(entry <= limit);

        let hits = hit0 | (hit1 << 1) | (hit2 << 2) | (hit3 << 3);
        if (hits === 0) continue pop;

        const children = node + NodeWord.Children;
        if ((hits & (hits - 1)) === 0) {
          // Here branches pay: the processor guesses, and starts on the child before the tests are done.
          if (hits & 3) child = hits === 1 ? ints[children] : ints[children + 1];
          else child = hits === 4 ? ints[children + 2] : ints[children + 3];
          continue;
        }

        // Goes on with the nearest child, and sorts the others into the stack.
        let nearest = 31 - Math.clz32(hits);
        const base = size;
        for (hits ^= 1 << nearest; hits !== 0;) {
          const lane = 31 - Math.clz32(hits);
          hits ^= 1 << lane;
          const swap = (lane ^ nearest) & -+(stack[lane] < stack[nearest]);
          const farther = lane ^ swap;
          nearest ^= swap;
          entry = stack[farther];
          let to = size;
          for (; to > base && stack[(to - 2) | 0] < entry; to = (to - 2) | 0) {
            stack[to] = stack[(to - 2) | 0];
            stack[(to + 1) | 0] = stack[(to - 1) | 0];
          }
          stack[to] = entry;
          stack[(to + 1) | 0] = ints[children + farther];
          size = (size + 2) | 0;
        }
        child = ints[children + nearest];
      }
      this.size = size;
      this.steps = steps & 0x3fffffff;
      this.first = child & Layout.LEAF_FIRST_MASK;
      this.end = this.first + ((child >> Layout.LEAF_COUNT_SHIFT) & Layout.MAX_LEAF_SIZE);
      return true;
    }
    this.size = 0;
    this.steps = steps & 0x3fffffff;
    return false;
  }
}
