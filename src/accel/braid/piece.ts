import { PrimitiveFlags } from "../../bvh/layout.js";
import { childAt, firstLane, laneMax, laneMin, leafFirst, leafSize, packLeaf } from "../../bvh/nodes.js";
import { flawOf, readTriangle } from "../../bvh/primitives.js";
import type { Tree } from "../../bvh/tree.js";
import { BOX_SIZE } from "../../math/bounds.js";
import { Rounding } from "../../math/constants.js";
import type { Numbers } from "../../math/matrices.js";
import type { OpenMesh } from "./members.js";

/** Of a mesh's size. It covers the rounding of a ray on its way into the space of a mesh that is nearly flat. */
const MARGIN = 2 ** -20;
/** The box of a turned subtree is made of the boxes this many levels down. */
const LEVELS = 2;
const EVERYWHERE = [-Infinity, -Infinity, -Infinity, Infinity, Infinity, Infinity];

const emptyBox = (): number[] => [Infinity, Infinity, Infinity, -Infinity, -Infinity, -Infinity];
const part = new Float64Array(BOX_SIZE);
/** Each of a box's six planes can add a corner to a triangle. */
const polygons = [new Float64Array(3 * 16), new Float64Array(3 * 16)];

export function halfArea(x: number, y: number, z: number): number {
  return x >= 0 && y >= 0 && z >= 0 ? x * (y + z) + y * z : 0;
}

/** A mesh's BVH, and where it is in the braid's space. */
export class PlacedTree {
  readonly tree: Tree;
  readonly matrix: number[];
  /** For each of the braid's axes. */
  readonly margins: number[];
  /** Whether its boxes grow as they are placed. */
  readonly isTurned: boolean;

  constructor({ tree, entry, shape, room }: OpenMesh, anchor: Numbers) {
    const m = (this.matrix = Array.from(entry.world));
    const box = shape.bounds;
    const size = box[3] - box[0] + (box[4] - box[1]) + (box[5] - box[2]);
    const reach = Math.abs(box[0]) + Math.abs(box[1]) + Math.abs(box[2]) + size;
    const margin = 2 * room + size * MARGIN + reach * Rounding.Double;
    this.tree = tree;
    this.isTurned = false;
    this.margins = [];
    for (let axis = 0; axis < 3; axis++) {
      const a = Math.abs(m[axis]), b = Math.abs(m[4 + axis]), c = Math.abs(m[8 + axis]); // prettier-ignore
      this.margins.push((a + b + c) * margin + (Math.abs(m[12 + axis]) + Math.abs(anchor[axis])) * Rounding.Double);
      this.isTurned ||= a + b + c > 1.01 * Math.max(a, b, c);
      m[12 + axis] -= anchor[axis];
    }
  }
}

/** What becomes a leaf of a braid: a whole mesh, a subtree of its BVH, or the part of a subtree that is in a box. */
export class Piece {
  /** In the braid's space. */
  readonly box = emptyBox();
  /** In the mesh's space. */
  private readonly local = emptyBox();
  /** Of a piece that was cut off, the subtree as a whole. */
  uncut: Piece | null = null;
  /** Whether much of its box overlaps other meshes. */
  isCrowded: boolean = false;
  /** The place of its subtree among the braid's references. */
  reference: number = -1;

  /** @param child A node or a leaf, as `childAt` gives it. */
  constructor(
    readonly slot: number,
    readonly placed: PlacedTree | null,
    readonly child: number,
  ) {}

  get area(): number {
    const { box } = this;
    return halfArea(box[3] - box[0], box[4] - box[1], box[5] - box[2]);
  }

  get isEmpty(): boolean {
    return !(this.box[0] <= this.box[3]);
  }

  /** Finds the boxes of what lies within `clip`, a box in the mesh's space. */
  bound(clip: Numbers = EVERYWHERE): this {
    const { child, box } = this;
    const { isTurned, margins } = this.placed!;
    if (child >= 0) this.includeNode(child, clip, isTurned || clip !== EVERYWHERE ? LEVELS : 1);
    else for (let i = 0; i < leafSize(child); i++) this.includeTriangle(leafFirst(child) + i, clip);
    for (let axis = 0; axis < 3; axis++) {
      box[axis] -= margins[axis];
      box[axis + 3] += margins[axis];
    }
    return this;
  }

  /** The children of a node, or the triangles of a leaf. Null if there is nothing to open. */
  open(): Piece[] | null {
    const { slot, placed, child } = this;
    if (!placed || this.uncut || (child < 0 && leafSize(child) < 2)) return null;
    const { ints, nodesAt } = placed.tree;
    const pieces: Piece[] = [];
    for (let i = 0; i < (child < 0 ? leafSize(child) : 4); i++) {
      const inner = child < 0 ? packLeaf(leafFirst(child) + i, 1) : childAt(ints, firstLane(nodesAt, child) + i);
      const piece = new Piece(slot, placed, inner).bound();
      if (!piece.isEmpty) pieces.push(piece);
    }
    return pieces;
  }

  /** The halves along the mesh's axis on which it is longest. Null where they could not be much smaller. */
  cut(): Piece[] | null {
    const { slot, placed, child, local } = this;
    if (!placed || (child >= 0 && !placed.isTurned)) return null;
    const m = placed.matrix;
    const lengthOf = (i: number): number =>
      (local[i + 3] - local[i]) ** 2 * (m[4 * i] ** 2 + m[4 * i + 1] ** 2 + m[4 * i + 2] ** 2);
    let axis = lengthOf(1) > lengthOf(0) ? 1 : 0;
    if (lengthOf(2) > lengthOf(axis)) axis = 2;
    const halves: Piece[] = [];
    for (let plane = axis; plane < BOX_SIZE; plane += 3) {
      const clip = local.slice();
      clip[plane] = (local[axis] + local[axis + 3]) / 2;
      const half = new Piece(slot, placed, child).bound(clip);
      half.uncut = this.uncut ?? this;
      if (!half.isEmpty) halves.push(half);
    }
    return halves;
  }

  private includeNode(node: number, clip: Numbers, levels: number): void {
    const { floats, ints, nodesAt } = this.placed!.tree;
    for (let lane = firstLane(nodesAt, node), end = lane + 4; lane < end; lane++) {
      for (let axis = 0; axis < 3; axis++) {
        part[axis] = Math.max(laneMin(floats, lane, axis), clip[axis]);
        part[axis + 3] = Math.min(laneMax(floats, lane, axis), clip[axis + 3]);
      }
      if (part[0] > part[3] || part[1] > part[4] || part[2] > part[5]) continue;
      const child = childAt(ints, lane);
      if (child >= 0 && levels > 1) this.includeNode(child, clip, levels - 1);
      else this.include(part, 0, 3);
    }
  }

  private includeTriangle(slot: number, clip: Numbers): void {
    const { tree } = this.placed!;
    if (flawOf(tree, slot) & PrimitiveFlags.Inactive) return;
    readTriangle(tree, slot, polygons[0]);
    let end = 9;
    for (let plane = 0; plane < BOX_SIZE && clip !== EVERYWHERE; plane++) {
      end = clipPolygon(polygons[plane & 1], end, plane, clip[plane], polygons[~plane & 1]);
    }
    for (let at = 0; at < end; at += 3) this.include(polygons[0], at, at);
  }

  /** Takes in the box, in the mesh's space, between two points. */
  private include(points: Float64Array, low: number, high: number): void {
    const { box, local } = this;
    const m = this.placed!.matrix;
    for (let axis = 0; axis < 3; axis++) {
      let min = m[12 + axis];
      let max = min;
      for (let i = 0; i < 3; i++) {
        const factor = m[4 * i + axis];
        min += factor * points[(factor < 0 ? high : low) + i];
        max += factor * points[(factor < 0 ? low : high) + i];
      }
      box[axis] = Math.min(box[axis], min);
      box[axis + 3] = Math.max(box[axis + 3], max);
      local[axis] = Math.min(local[axis], points[low + axis]);
      local[axis + 3] = Math.max(local[axis + 3], points[high + axis]);
    }
  }
}

/** Keeps what is inside one plane of a box (Sutherland and Hodgman 1974). Returns where the result's corners end. */
function clipPolygon(corners: Float64Array, end: number, plane: number, value: number, result: Float64Array): number {
  const axis = plane % 3;
  const sign = plane < 3 ? 1 : -1;
  let count = 0;
  for (let from = end - 3, to = 0; to < end; from = to, to += 3) {
    const a = sign * (corners[from + axis] - value);
    const b = sign * (corners[to + axis] - value);
    if ((a < 0 && b > 0) || (a > 0 && b < 0)) {
      for (let i = 0; i < 3; i++) {
        result[count++] =
          i === axis ? value : corners[from + i] + (a / (a - b)) * (corners[to + i] - corners[from + i]);
      }
    }
    if (b >= 0) for (let i = 0; i < 3; i++) result[count++] = corners[to + i];
  }
  return count;
}
