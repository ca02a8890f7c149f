// A slab is two parallel planes around a node's triangles, turned as they are. A box around a patch of a curved or
// tilted surface is as thick as the patch is wide; a slab is only as thick as the patch bulges.
import { childAt, firstLane, laneMax, laneMin, leafFirst, leafSize } from "../../bvh/nodes.js";
import { flawOf, readTriangle } from "../../bvh/primitives.js";
import { PrimitiveFlags } from "../../bvh/layout.js";
import type { Tree } from "../../bvh/tree.js";

/** A normal, then the least and the greatest height along it, from the centre of the box. */
export const SLAB_SIZE = 5;
/** A step of a search takes about as long as fitting slabs to this many triangles. */
const STEP_COST = 4;
/** Covers storing a height as f32. */
const ROUNDING = 2 ** -23;

/** A child of a node: its box, cut down to its slab. All is in the mesh's space. */
export class Patch {
  x: number = NaN;
  y: number = NaN;
  z: number = NaN;
  /** Negative for an empty box. */
  halfX: number = NaN;
  halfY: number = NaN;
  halfZ: number = NaN;
  /** A unit vector, or zero if there is no slab. */
  normalX: number = NaN;
  normalY: number = NaN;
  normalZ: number = NaN;
  low: number = NaN;
  high: number = NaN;

  /** @param at Where the slab is in `slabs`. */
  read(floats: Float32Array, lane: number, slabs: Float32Array | null, at: number): void {
    const x = laneMin(floats, lane, 0), y = laneMin(floats, lane, 1), z = laneMin(floats, lane, 2); // prettier-ignore
    this.x = x + (this.halfX = (laneMax(floats, lane, 0) - x) / 2);
    this.y = y + (this.halfY = (laneMax(floats, lane, 1) - y) / 2);
    this.z = z + (this.halfZ = (laneMax(floats, lane, 2) - z) / 2);
    this.normalX = slabs === null ? 0 : slabs[at];
    this.normalY = slabs === null ? 0 : slabs[at + 1];
    this.normalZ = slabs === null ? 0 : slabs[at + 2];
    this.low = slabs === null ? 0 : slabs[at + 3];
    this.high = slabs === null ? 0 : slabs[at + 4];
  }

  /** Bounds the dot product of a vector with the way from the centre to any point of the patch. */
  reach(x: number, y: number, z: number): number {
    const { halfX, halfY, halfZ, normalX, normalY, normalZ } = this;
    const ofBox = Math.abs(x) * halfX + Math.abs(y) * halfY + Math.abs(z) * halfZ;
    // The slab answers for the part of the vector along the normal, and the box for the rest.
    const along = x * normalX + y * normalY + z * normalZ;
    const ofSlab =
      along * (along > 0 ? this.high : this.low) +
      Math.abs(x - along * normalX) * halfX +
      Math.abs(y - along * normalY) * halfY +
      Math.abs(z - along * normalZ) * halfZ;
    return ofBox < ofSlab ? ofBox : ofSlab;
  }
}

/** The slabs of one tree. They are fitted once searches without them have cost as much as that does. */
export class Slabs {
  /** For each child of each node. */
  floats: Float32Array | null = null;
  private steps: number = 0;
  private revision: number = -1;

  static of(tree: Tree): Slabs {
    let slabs = slabsByTree.get(tree);
    if (slabs?.revision !== tree.revision) {
      slabsByTree.set(tree, (slabs = new Slabs()));
      slabs.revision = tree.revision;
    }
    return slabs;
  }

  noteStep(tree: Tree): void {
    if (this.floats === null && ++this.steps * STEP_COST > tree.primitiveCount) this.floats = fitSlabs(tree);
  }
}

const slabsByTree = /* @__PURE__ */ new WeakMap<Tree, Slabs>();
const patch = /* @__PURE__ */ new Patch();
const inner = /* @__PURE__ */ new Patch();
const corners = /* @__PURE__ */ new Float64Array(9);
/** A sum of normals, or the range of heights. */
const sum = /* @__PURE__ */ new Float64Array(3);

/** Children come after their parents, so one pass from the last node finds each one's children done. */
function fitSlabs(tree: Tree): Float32Array {
  const { floats, ints, nodesAt, nodeCount } = tree;
  const slabs = new Float32Array(4 * nodeCount * SLAB_SIZE);
  const areas = new Float32Array(4 * nodeCount);
  for (let index = 4 * nodeCount - 1; index >= 0; index--) {
    const lane = firstLane(nodesAt, index >> 2) + (index & 3);
    const child = childAt(ints, lane);
    const at = index * SLAB_SIZE;
    sum[0] = sum[1] = sum[2] = 0;
    if (child < 0) sumTriangles(tree, child);
    else for (let i = 4 * child; i < 4 * child + 4; i++) sumSlab(slabs, i * SLAB_SIZE, areas[i]);
    const area = Math.sqrt(sum[0] * sum[0] + sum[1] * sum[1] + sum[2] * sum[2]);
    if (!(area > 0 && (areas[index] = area) < 2 ** 127)) {
      areas[index] = 0;
      continue;
    }
    for (let axis = 0; axis < 3; axis++) slabs[at + axis] = sum[axis] / area;
    patch.read(floats, lane, slabs, at);
    sum[0] = Infinity;
    sum[1] = -Infinity;
    if (child < 0) spanTriangles(tree, child);
    else spanChildren(tree, child, slabs);
    slabs[at + 3] = sum[0] - Math.abs(sum[0]) * ROUNDING;
    slabs[at + 4] = sum[1] + Math.abs(sum[1]) * ROUNDING;
  }
  return slabs;
}

/** Turned to agree with the sum so far, so that the two sides of a sheet do not cancel. */
function addNormal(x: number, y: number, z: number): void {
  const sign = x * sum[0] + y * sum[1] + z * sum[2] < 0 ? -1 : 1;
  sum[0] += sign * x;
  sum[1] += sign * y;
  sum[2] += sign * z;
}

function sumSlab(slabs: Float32Array, at: number, area: number): void {
  addNormal(slabs[at] * area, slabs[at + 1] * area, slabs[at + 2] * area);
}

function sumTriangles(tree: Tree, leaf: number): void {
  const p = corners;
  for (let slot = leafFirst(leaf), end = slot + leafSize(leaf); slot < end; slot++) {
    readTriangle(tree, slot, p);
    const ux = p[3] - p[0], uy = p[4] - p[1], uz = p[5] - p[2], vx = p[6] - p[0], vy = p[7] - p[1], vz = p[8] - p[2]; // prettier-ignore
    addNormal(uy * vz - uz * vy || 0, uz * vx - ux * vz || 0, ux * vy - uy * vx || 0);
  }
}

function heightInPatch(x: number, y: number, z: number): number {
  return (x - patch.x) * patch.normalX + (y - patch.y) * patch.normalY + (z - patch.z) * patch.normalZ;
}

function widen(low: number, high: number): void {
  if (low < sum[0]) sum[0] = low;
  if (high > sum[1]) sum[1] = high;
}

function spanTriangles(tree: Tree, leaf: number): void {
  for (let slot = leafFirst(leaf), end = slot + leafSize(leaf); slot < end; slot++) {
    if (flawOf(tree, slot) === PrimitiveFlags.Inactive) continue;
    readTriangle(tree, slot, corners);
    for (let at = 0; at < 9; at += 3) {
      const height = heightInPatch(corners[at], corners[at + 1], corners[at + 2]);
      widen(height, height);
    }
  }
}

function spanChildren({ floats, nodesAt }: Tree, node: number, slabs: Float32Array): void {
  const { normalX: x, normalY: y, normalZ: z } = patch;
  for (let i = 0; i < 4; i++) {
    inner.read(floats, firstLane(nodesAt, node) + i, slabs, (4 * node + i) * SLAB_SIZE);
    if (inner.halfX < 0) continue;
    const height = heightInPatch(inner.x, inner.y, inner.z);
    widen(height - inner.reach(-x, -y, -z), height + inner.reach(x, y, z));
  }
}
