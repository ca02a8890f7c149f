import { flawOf, geometryIndexOf, primitiveIndexOf } from "../../bvh/primitives.js";
import type { Tree } from "../../bvh/tree.js";
import { noTree, TreeWalk } from "../../bvh/treeWalk.js";
import { TriangleTest } from "../../bvh/triangleTest.js";

/** What a visitor makes of a crossing. */
export enum Verdict {
  Reject,
  /** Shortens the ray to `crossing.t`, which the visitor may have set. */
  Accept,
  Stop,
}

/** Where a ray crosses a triangle, and which one it is. */
export class Crossing extends TriangleTest {
  geometryIndex: number = 0;
  primitiveIndex: number = 0;

  constructor() {
    super(new TreeWalk(), true);
  }

  /** @param ray Origin, tMin, direction, tMax. A ninth number widens edges by that distance. */
  begin(tree: Tree, ray: Float64Array): void {
    const { walk } = this;
    walk.tree = tree;
    walk.setRay(ray, 0);
    walk.tolerance = ray.length > 8 ? ray[8] : 0;
    walk.steps = 0;
    this.isAimed = false;
  }

  /** The triangle's slot in `walk.tree`. */
  get slot(): number {
    return this.walk.first - 1;
  }

  /** Shows this to `visit`. Returns whether the search goes on. */
  offer(visit: (crossing: Crossing) => Verdict): boolean {
    const verdict = visit(this);
    if (verdict === Verdict.Accept && this.t < this.walk.tMax) this.walk.tMax = this.t;
    return verdict !== Verdict.Stop;
  }
}

/** One for each walk in progress, since a visitor may start another. */
const crossings: Crossing[] = [];
let depth = 0;

/**
 * Shows `visit` the triangles of a BLAS that a valid ray meets, near boxes first, and allocates nothing. Edges,
 * corners, both ends of the ray and ties with an accepted hit all count, to within the rounding of doubles.
 * @param visit Its argument is reused.
 * @param root The node or leaf to start at, as `childAt` gives it.
 * @returns The number of nodes visited.
 */
export function walkRay(
  tree: Tree,
  ray: Float64Array,
  visit: (crossing: Crossing) => Verdict,
  root: number = 0,
): number {
  const crossing = (crossings[depth++] ??= new Crossing());
  const { walk } = crossing;
  try {
    crossing.begin(tree, ray);
    walk.start(root);
    while (walk.first < walk.end || walk.nextLeaf()) {
      if (!crossing.findNext()) continue;
      const { slot } = crossing;
      if (flawOf(tree, slot)) continue;
      crossing.geometryIndex = geometryIndexOf(tree, slot);
      crossing.primitiveIndex = primitiveIndexOf(tree, slot, crossing.geometryIndex);
      if (!crossing.offer(visit)) break;
    }
    return walk.steps;
  } finally {
    // An idle walk keeps no memory alive.
    walk.tree = noTree;
    depth--;
  }
}
