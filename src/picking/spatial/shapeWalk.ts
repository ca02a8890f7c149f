import { MAX_DEPTH, NodeWord, PrimitiveFlags, PrimitiveWord } from "../../bvh/layout.js";
import { Index, Layout } from "../../cpu/constants.js";
import type { Tree } from "../../cpu/tree.js";
import type { Shape } from "../../scene/shape.js";
import { FillMode } from "../../scene/topology.js";
import { SurfaceHit } from "../pickingInfo.js";
import { transformTriangle, type Frame } from "./frame.js";
import type { Region } from "./region.js";

const STACK_SIZE = 3 * MAX_DEPTH + 4;

/** The bottom half of the general traversal: the triangles of one mesh or thin instance that are in a region. */
export class ShapeWalk {
  /** Boxes rated above this are left out. Callbacks lower it; below zero, the walk is over. */
  tMax: number = NaN;
  /** Boxes tested in the top level. */
  steps: number = 0;
  region!: Region;
  /** The mesh that is being visited, and after `identify` the triangle. */
  readonly surface = new SurfaceHit();
  frame!: Frame;
  tree: Tree | null = null;
  /** The corners of the triangle that is being visited, in the query's space. */
  readonly corners = new Float64Array(9);
  /** The word at which its record starts. */
  record: number = 0;
  private readonly children = new Int32Array(STACK_SIZE);
  private readonly ratings = new Float64Array(STACK_SIZE);

  stop(): void {
    this.tMax = -1;
  }

  /** Shows `visit` each triangle of each leaf that is rated within the limit, low ratings first. */
  visitTriangles(visit: (walk: this) => void): void {
    const { children, ratings, region, corners } = this;
    const { floats, ints, nodesAt } = this.tree!;
    const { matrix } = this.frame;
    for (let child = 0, top = 0; ; child = children[top]) {
      if (child >= 0) {
        const node = (nodesAt + Math.imul(child, Layout.NODE_WORDS)) & Index.Mask;
        const bottom = top;
        for (let at = node; at < node + 4; at++) {
          const rating = region.rate(
            floats[at + NodeWord.MinX],
            floats[at + NodeWord.MinY],
            floats[at + NodeWord.MinZ],
            floats[at + NodeWord.MaxX],
            floats[at + NodeWord.MaxY],
            floats[at + NodeWord.MaxZ],
          );
          if (!(rating <= this.tMax)) continue;
          let place = top++;
          for (; place > bottom && ratings[place - 1] < rating; place--) {
            ratings[place] = ratings[place - 1];
            children[place] = children[place - 1];
          }
          ratings[place] = rating;
          children[place] = ints[at + NodeWord.Children];
        }
      } else {
        for (let at = firstRecord(child), end = at + leafWords(child); at < end; at += Layout.PRIMITIVE_WORDS) {
          if (!isPresent(ints, at, this.surface.shape!)) continue;
          transformTriangle(floats, at, matrix, corners);
          this.record = at;
          visit(this);
          if (this.tMax < 0) return;
        }
      }
      do if (--top < 0) return;
      while (ratings[top] > this.tMax);
    }
  }

  /** Completes `surface` with the triangle of `record`. */
  identify(): SurfaceHit {
    const { surface, record } = this;
    const { ints } = this.tree!;
    surface.partIndex = ints[record + PrimitiveWord.Geometry] & 0xffffff;
    surface.triangle = ints[record + PrimitiveWord.PrimitiveIndex];
    return surface;
  }
}

/** The word at which a leaf's records start. */
export function firstRecord(leaf: number): number {
  return (Layout.HEADER_WORDS + Math.imul(leaf & Layout.LEAF_FIRST_MASK, Layout.PRIMITIVE_WORDS)) & Index.Mask;
}

export function leafWords(leaf: number): number {
  return ((leaf >> Layout.LEAF_COUNT_SHIFT) & Layout.MAX_LEAF_SIZE) * Layout.PRIMITIVE_WORDS;
}

/** A triangle with no area counts as the segment or point that it is, unless it only joins strips or holds a place. */
export function isPresent(ints: Int32Array, record: number, shape: Shape): boolean {
  const word = ints[record + PrimitiveWord.Geometry];
  if ((word & (PrimitiveFlags.Degenerate | PrimitiveFlags.Inactive)) === 0) return true;
  return (
    !(word & PrimitiveFlags.Inactive) && isListed(shape, word & 0xffffff, ints[record + PrimitiveWord.PrimitiveIndex])
  );
}

function isListed({ parts, data }: Shape, partIndex: number, triangle: number): boolean {
  const { topology, isIndexed, start } = parts[partIndex];
  if (topology !== FillMode.Triangles || !isIndexed) return topology === FillMode.Triangles;
  const [indices, at] = [data.indices!, start + 3 * triangle];
  return Math.max(indices[at], indices[at + 1], indices[at + 2]) < data.vertexCount;
}
