import type { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import { childAt, firstLane, leafFirst, leafSize } from "../bvh/nodes.js";
import { geometryIndexOf, primitiveIndexOf, transformTriangle } from "../bvh/primitives.js";
import type { ShapeTrees } from "../accel/shapeTrees.js";
import type { Tree } from "../bvh/tree.js";
import { Frame } from "../queries/frame.js";
import { LEVEL_STACK_SIZE } from "../queries/shapeWalk.js";
import type { SweptRegion } from "../queries/sweptRegion.js";
import type { Shape } from "../scene/shape.js";

/** Scanning this many is as quick as going down a tree. */
export const FEW_TRIANGLES = 24;

export function isAffine({ m }: Matrix): boolean {
  return m[3] === 0 && m[7] === 0 && m[11] === 0 && m[15] === 1;
}

/**
 * Finds the triangles of one shape that may be in a region, wherever the caller places the shape. Unlike a spatial
 * query it never waits for a tree: until there is one, it scans.
 */
export abstract class TriangleSearch<R extends SweptRegion> {
  /** The highest score that counts. `visit` may lower it. */
  protected limit: number = NaN;
  protected readonly world = new Frame();
  protected readonly frame = new Frame();
  protected readonly corners = new Float64Array(9);
  private readonly box = new Float64Array(6);
  private readonly children = new Int32Array(LEVEL_STACK_SIZE);
  private readonly scores = new Float64Array(LEVEL_STACK_SIZE);
  private readonly lanes = new Float64Array(4);

  constructor(
    private readonly trees: ShapeTrees,
    protected readonly region: R,
  ) {}

  /** A closer test of a triangle, whose corners are in the region's space. */
  protected abstract mayMeet(corners: Float64Array): boolean;

  protected abstract visit(partIndex: number, triangle: number): void;

  /** The region must have entered `frame`, as for `search`. */
  protected meetsBounds({ bounds: box }: Shape): boolean {
    return this.region.scoreBounds(box[0], box[1], box[2], box[3], box[4], box[5]) <= this.limit;
  }

  protected search(shape: Shape): void {
    const tree = shape.triangleCount > FEW_TRIANGLES && this.trees.forRay(shape);
    if (tree) this.descend(tree);
    else for (let partIndex = 0; partIndex < shape.parts.length; partIndex++) this.scan(shape, partIndex);
  }

  /** How far rounding its vertices to f32 can have moved the shape, in the region's space. */
  protected roundingOf({ bounds }: Shape): number {
    const { matrix: m } = this.frame;
    let sum = 0;
    for (let i = 0; i < 3; i++) {
      const reach = Math.max(-bounds[i], bounds[3 + i]);
      sum += reach * (Math.abs(m[4 * i]) + Math.abs(m[4 * i + 1]) + Math.abs(m[4 * i + 2]));
    }
    return sum * 2 ** -23;
  }

  private descend(tree: Tree): void {
    const { children, scores, lanes, region, corners } = this;
    const { floats, ints, nodesAt } = tree;
    for (let child = 0, top = 0; ; child = children[top]) {
      if (child >= 0) {
        const node = firstLane(nodesAt, child);
        region.scoreNode(floats, node, lanes);
        // The lowest score goes on top.
        for (let lane = 0, bottom = top; lane < 4; lane++) {
          if (!(lanes[lane] <= this.limit)) continue;
          let at = top++;
          for (; at > bottom && scores[at - 1] < lanes[lane]; at--) {
            scores[at] = scores[at - 1];
            children[at] = children[at - 1];
          }
          scores[at] = lanes[lane];
          children[at] = childAt(ints, node + lane);
        }
      } else {
        for (let slot = leafFirst(child), end = slot + leafSize(child); slot < end; slot++) {
          transformTriangle(tree, slot, this.frame.matrix, corners);
          if (!this.mayMeet(corners)) continue;
          const partIndex = geometryIndexOf(tree, slot);
          this.visit(partIndex, primitiveIndexOf(tree, slot, partIndex));
        }
      }
      do if (--top < 0) return;
      while (scores[top] > this.limit);
    }
  }

  private scan(shape: Shape, partIndex: number): void {
    const { region, box, corners } = this;
    const { matrix: m } = this.frame;
    region.bound(box);
    const minX = box[0], minY = box[1], minZ = box[2], maxX = box[3], maxY = box[4], maxZ = box[5]; // prettier-ignore
    const { positions: p, stride } = shape.vertices;
    const { indices, count } = shape.triangles(partIndex);
    const { start } = shape.parts[partIndex];
    for (let triangle = 0, at = 0; triangle < count; triangle++, at += 3) {
      const a = stride * (indices ? indices[at] : start + at);
      const b = indices ? stride * indices[at + 1] : a + stride;
      const c = indices ? stride * indices[at + 2] : b + stride;
      const ax = p[a], bx = p[b], cx = p[c]; // prettier-ignore
      if ((ax < minX && bx < minX && cx < minX) || (ax > maxX && bx > maxX && cx > maxX)) continue;
      const az = p[a + 2], bz = p[b + 2], cz = p[c + 2]; // prettier-ignore
      if ((az < minZ && bz < minZ && cz < minZ) || (az > maxZ && bz > maxZ && cz > maxZ)) continue;
      const ay = p[a + 1], by = p[b + 1], cy = p[c + 1]; // prettier-ignore
      if ((ay < minY && by < minY && cy < minY) || (ay > maxY && by > maxY && cy > maxY)) continue;
      for (let axis = 0; axis < 3; axis++) {
        const x = m[axis], y = m[axis + 4], z = m[axis + 8], w = m[axis + 12]; // prettier-ignore
        corners[axis] = ax * x + ay * y + az * z + w;
        corners[axis + 3] = bx * x + by * y + bz * z + w;
        corners[axis + 6] = cx * x + cy * y + cz * z + w;
      }
      if (this.mayMeet(corners)) this.visit(partIndex, triangle);
    }
  }
}
