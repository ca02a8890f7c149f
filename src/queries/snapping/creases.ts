import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { childAt, firstLane, laneMax, laneMin, leafFirst, leafSize } from "../../bvh/nodes.js";
import { geometryIndexOf, transformTriangle } from "../../bvh/primitives.js";
import type { Tree } from "../../bvh/tree.js";

/** Tells the edges of a mesh's shape from those that only divide a face. It asks the BVH, so nothing is kept. */
export class Creases {
  private readonly corners = new Float64Array(9);
  private readonly along = new Vector3();
  private readonly wing = new Vector3();
  /** The normals of the triangles at the edge, all taken in its direction. So those of a flat face are opposite. */
  private readonly normals: Vector3[] = [];

  /** @param angle The least by which the surface bends at a crease. */
  constructor(private readonly angle: number) {}

  /**
   * Whether a part ends or bends between two of its vertices. Vertices are matched by place, since seams repeat them.
   * @param a Where a vertex is in the tree's `positions`.
   * @param matrix Into the world, where angles are measured.
   */
  has(tree: Tree, partIndex: number, a: number, b: number, matrix: Float64Array): boolean {
    const { normals } = this;
    normals.length = 0;
    this.collect(tree, 0, partIndex, a, b, matrix);
    const limit = Math.cos(this.angle);
    let isContinued = false;
    for (const normal of normals) {
      const cosine = Vector3.Dot(normal, normals[0]);
      // The triangle itself, or its copy on the back of a double-sided mesh.
      if (cosine > 1 - 2 ** -40) continue;
      if (-cosine <= limit) return true;
      isContinued = true;
    }
    return !isContinued;
  }

  private collect(tree: Tree, child: number, partIndex: number, a: number, b: number, matrix: Float64Array): void {
    const { floats, ints, nodesAt } = tree;
    const { positions } = tree.primitives!;
    if (child < 0) {
      for (let slot = leafFirst(child), end = slot + leafSize(child); slot < end; slot++) {
        const from = cornerAt(tree, slot, a), to = from < 0 ? -1 : cornerAt(tree, slot, b); // prettier-ignore
        if (to < 0 || geometryIndexOf(tree, slot) !== partIndex) continue;
        if (transformTriangle(tree, slot, matrix, this.corners) === 0) this.addNormal(from, to);
      }
      return;
    }
    for (let lane = firstLane(nodesAt, child), end = lane + 4; lane < end; lane++) {
      let holdsBoth = true;
      for (let axis = 0; axis < 3 && holdsBoth; axis++) {
        const one = positions[a + axis], other = positions[b + axis]; // prettier-ignore
        holdsBoth =
          laneMin(floats, lane, axis) <= Math.min(one, other) && Math.max(one, other) <= laneMax(floats, lane, axis);
      }
      if (holdsBoth) this.collect(tree, childAt(ints, lane), partIndex, a, b, matrix);
    }
  }

  private addNormal(from: number, to: number): void {
    const { corners, along, wing } = this;
    const origin = Vector3.FromArray(corners, 3 * from);
    Vector3.FromArrayToRef(corners, 3 * to, along).subtractInPlace(origin);
    Vector3.FromArrayToRef(corners, 3 * (3 - from - to), wing).subtractInPlace(origin);
    this.normals.push(Vector3.CrossToRef(along, wing, origin).normalize());
  }
}

/** The corner of a triangle that is in the same place as a vertex, or -1. */
function cornerAt({ ints, primitives }: Tree, slot: number, vertex: number): number {
  const { positions: p, a, b, c } = primitives!.locate(ints, slot);
  const isAt = (at: number): boolean =>
    p[at] === p[vertex] && p[at + 1] === p[vertex + 1] && p[at + 2] === p[vertex + 2];
  return isAt(a) ? 0 : isAt(b) ? 1 : isAt(c) ? 2 : -1;
}
