import { MAX_DEPTH, PrimitiveFlags } from "../bvh/layout.js";
import { childAt, firstLane, leafFirst, leafSize } from "../bvh/nodes.js";
import { flawOf, geometryIndexOf, primitiveIndexOf, transformTriangle } from "../bvh/primitives.js";
import type { Tree } from "../bvh/tree.js";
import type { Shape } from "../scene/shape.js";
import { FillMode } from "../scene/topology.js";
import type { SurfaceHit } from "./pickingInfo.js";
import type { Clipper, Weights } from "./clipping/clipper.js";
import type { Frame } from "./frame.js";
import type { Region } from "./region.js";
import { SceneTraversal } from "./sceneTraversal.js";

/** What a depth-first walk of one tree needs. */
export const LEVEL_STACK_SIZE = 3 * MAX_DEPTH + 4;
/** For a braid that is walked nearly best first, then depth first, and a mesh's BVH above that. */
const STACK_SIZE = 3 * LEVEL_STACK_SIZE;

/** The bottom level of a region's traversal: the triangles of one shape that are in the region. */
export abstract class ShapeWalk extends SceneTraversal {
  region!: Region;
  /** Whether triangles that are drawn as wires or points are left out. */
  needsFaces: boolean = true;
  /** Of the current mesh or thin instance. */
  frame!: Frame;
  tree: Tree | null = null;
  /** The corners of the triangle that is being visited, in the query's space. */
  readonly corners = new Float64Array(9);
  /** Its slot in `tree`. */
  leafSlot: number = 0;
  /** Null unless the query honours clip planes. `corners` may then be a piece of the triangle. */
  clipper: Clipper | null = null;
  /** Whether submeshes are checked as their triangles are reached. */
  protected isTiled: boolean = false;
  /** Of such a mesh, where the triangles that have been visited start in its indices. */
  private readonly visited = new Set<number>();
  /** The node or leaf of `tree` that is being visited, as `childAt` gives it. */
  protected root: number = 0;
  /** Below this, the stack is the top level's. */
  protected bottom: number = 0;
  protected readonly children = new Int32Array(STACK_SIZE);
  protected readonly scores = new Float64Array(STACK_SIZE);
  private readonly lanes = new Float64Array(4);

  stop(): void {
    this.tMax = -1;
  }

  /**
   * Shows `visit` each triangle of each leaf that scores within the limit, low scores first. Of one that clip planes
   * cut, it is shown each piece in turn, until it calls `skipPieces`.
   */
  visitTriangles(visit: (walk: this) => void): void {
    const { children, scores, region, corners, bottom } = this;
    const tree = this.tree!;
    const { floats, ints, nodesAt } = tree;
    const { matrix } = this.frame;
    for (let child = this.root, top = bottom; ; child = children[top]) {
      if (child >= 0) {
        top = this.stackChildren(floats, ints, firstLane(nodesAt, child), top);
      } else {
        const first = leafFirst(child);
        for (let left = region.sift(tree, first, leafSize(child), this); left !== 0; left &= left - 1) {
          const slot = first + 31 - Math.clz32(left & -left);
          if (this.isTiled && !this.isUnvisited(slot)) {
            if (this.isStale) return;
            continue;
          }
          if (!this.sees(slot, transformTriangle(tree, slot, matrix, corners))) continue;
          this.leafSlot = slot;
          if (this.clipper === null) visit(this);
          else this.visitPieces(this.clipper, visit);
          if (this.tMax < 0) return;
        }
      }
      do if (--top < bottom) return;
      while (scores[top] > this.tMax);
    }
  }

  /** Goes on to the next triangle after this piece. */
  skipPieces(): void {
    if (this.clipper) this.clipper.pieceCount = 0;
  }

  /** From weights on `corners` to those on the whole triangle. */
  toFace(weights: Weights): Weights {
    return this.clipper === null ? weights : this.clipper.toFace(weights);
  }

  /** A triangle with no area counts as the segment or point that it is, unless it only joins strips or holds a place. */
  sees(slot: number, flags: number = flawOf(this.tree!, slot)): boolean {
    const shape = this.surface.shape!;
    const partIndex = geometryIndexOf(this.tree!, slot);
    if (flags & PrimitiveFlags.Inactive || (this.needsFaces && !shape.parts[partIndex].hasFaces)) return false;
    return !(flags & PrimitiveFlags.Degenerate) || isListed(shape, partIndex, primitiveIndexOf(this.tree!, slot));
  }

  /** Completes `surface` with the triangle of `leafSlot`. */
  identify(): SurfaceHit {
    const { surface, leafSlot: slot } = this;
    surface.partIndex = geometryIndexOf(this.tree!, slot);
    surface.triangle = primitiveIndexOf(this.tree!, slot);
    return surface;
  }

  protected override visitInstance(thinIndex: number): void {
    this.isTiled = this.entry!.source.isTiled;
    this.root = 0;
    if (this.isTiled) this.visited.clear();
    super.visitInstance(thinIndex);
  }

  private visitPieces(clipper: Clipper, visit: (walk: this) => void): void {
    clipper.cut(this.corners);
    for (let piece = 0; piece < clipper.pieceCount && this.tMax >= 0; piece++) {
      clipper.readPiece(piece, this.corners);
      visit(this);
    }
  }

  /** Whether a triangle's submesh is as it was read, and the triangle was not visited before the mesh was read again. */
  private isUnvisited(slot: number): boolean {
    const { visited } = this;
    const partIndex = geometryIndexOf(this.tree!, slot);
    const start = this.surface.shape!.parts[partIndex].start + 3 * primitiveIndexOf(this.tree!, slot);
    return this.checkPart(partIndex) && visited.size < visited.add(start).size;
  }

  /** Stacks those of a node's children that are within the limit, the lowest score on top. Returns the new top. */
  protected stackChildren(floats: Float32Array, ints: Int32Array, node: number, top: number): number {
    const { children, scores, region, lanes } = this;
    region.scoreNode(floats, node, lanes);
    // Sorted by counting, with no branch to mispredict. The others land above the top.
    const { tMax } = this;
    const a = lanes[0], b = lanes[1], c = lanes[2], d = lanes[3]; // prettier-ignore
    const ab = +(a <= b), ac = +(a <= c), ad = +(a <= d), bc = +(b <= c), bd = +(b <= d), cd = +(c <= d); // prettier-ignore
    const count = +(a <= tMax) + +(b <= tMax) + +(c <= tMax) + +(d <= tMax);
    const placeA = top + ((count + ab + ac + ad) & 3);
    const placeB = top + ((count + 1 - ab + bc + bd) & 3);
    const placeC = top + ((count + 2 - ac - bc + cd) & 3);
    const placeD = top + ((count + 3 - ad - bd - cd) & 3);
    scores[placeA] = a;
    scores[placeB] = b;
    scores[placeC] = c;
    scores[placeD] = d;
    children[placeA] = childAt(ints, node);
    children[placeB] = childAt(ints, node + 1);
    children[placeC] = childAt(ints, node + 2);
    children[placeD] = childAt(ints, node + 3);
    return top + count;
  }
}

/** Whether a triangle with no area is one that the mesh lists, and not the join of a strip or a placeholder. */
export function isListed({ parts, data }: Shape, partIndex: number, triangle: number): boolean {
  const { topology, isIndexed, start } = parts[partIndex];
  if (topology !== FillMode.Triangles || !isIndexed) return topology === FillMode.Triangles;
  const [indices, at] = [data.indices!, start + 3 * triangle];
  return Math.max(indices[at], indices[at + 1], indices[at + 2]) < data.vertexCount;
}
