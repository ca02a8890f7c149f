import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { PlaneWalk, type Slab } from "../../bvh/planeWalk.js";
import { firstCorner, geometryIndexOf } from "../../bvh/primitives.js";
import type { SceneWalk } from "../sceneWalk.js";
import { F32_ERROR, F64_ERROR } from "../tolerance.js";
import type { PlaneBasis } from "./planeBasis.js";

/** The most, as a share of a mesh's size, by which a vertex may miss the plane and still count as in it. */
const MAX_SNAP = 2 ** -12;

/** For each set of corners that are below the plane, as bits: two bits for each end of the edge that goes down. */
const EDGE_DOWN = /* @__PURE__ */ Uint8Array.of(0, 0b1000, 0b0001, 0b1000, 0b0110, 0b0110, 0b0001);

/** The segments in which a plane cuts one mesh, in no order. A solid is to the left of each. */
export interface Segments {
  readonly count: number;
  /** For each, the u and v of its start and then of its end. Triangles that share an edge give the same bits for its point. */
  readonly ends: Float64Array;
  /** Grows along the mesh's list of triangles. */
  readonly ranks: Int32Array;
  /** If the segment is an edge that lies in the plane, a number that stands for the triangle's other corner. Else NaN. */
  readonly apexes: Float64Array;
  /** How far f32 may have moved a point. */
  readonly rounding: number;
}

/**
 * Cuts the triangles of one mesh after another. A vertex in the plane counts as above it, as if the plane were a hair
 * lower. So every edge either crosses or does not, and the segments of a closed mesh join up however the plane lies.
 */
export class Cutter implements Segments {
  count: number = 0;
  ends = new Float64Array(0);
  ranks = new Int32Array(0);
  apexes = new Float64Array(0);
  rounding: number = NaN;
  /** Where u and v are zero. It is near the mesh, so that being far from the world's origin costs no precision. */
  readonly origin = new Vector3();
  private readonly finder = new PlaneWalk();
  /** In the mesh's space, as are the axes. */
  private readonly slab: Slab = { x: NaN, y: NaN, z: NaN, d: NaN, thickness: NaN };
  private readonly axes = new Float64Array(6);
  /** How far f32 may have moved a vertex across the plane: for each unit of its x, y and z, and besides. */
  private readonly slack = new Float64Array(4);
  /** The height, u and v of each corner of a triangle, and a spare. */
  private readonly corners = new Float64Array(12);

  /** Cuts the mesh or thin instance that the walk is at. */
  cut(walk: SceneWalk, basis: PlaneBasis): this {
    this.enter(walk, basis);
    const tree = walk.tree!;
    const found = this.finder.find(tree, this.slab);
    if (found > this.ranks.length) {
      const room = Math.max(found, 2 * this.ranks.length, 256);
      this.ends = new Float64Array(4 * room);
      this.ranks = new Int32Array(room);
      this.apexes = new Float64Array(room);
    }
    const { ends, ranks, apexes, corners, axes } = this;
    const { slots } = this.finder;
    const { x, y, z, d, thickness } = this.slab;
    const ux = axes[0], uy = axes[1], uz = axes[2], vx = axes[3], vy = axes[4], vz = axes[5]; // prettier-ignore
    const { ints } = tree;
    const primitives = tree.primitives!;
    const { positions: p } = primitives;
    const { parts } = walk.surface.shape!;
    const hasWires = parts.some((part) => !part.hasFaces);
    const start = walk.entry!.source.isCounterclockwise !== walk.frame.determinant < 0 ? 2 : 0;
    let count = 0;
    for (let i = 0; i < found; i++) {
      if (hasWires && !parts[geometryIndexOf(tree, slots[i])].hasFaces) continue;
      const { a, b, c } = primitives.locate(ints, slots[i]);
      const ax = p[a], ay = p[a + 1], az = p[a + 2], bx = p[b], by = p[b + 1], bz = p[b + 2], cx = p[c], cy = p[c + 1], cz = p[c + 2]; // prettier-ignore
      let atA = x * ax + y * ay + z * az + d, atB = x * bx + y * by + z * bz + d, atC = x * cx + y * cy + z * cz + d; // prettier-ignore
      let inPlane = 0;
      if (+(Math.abs(atA) <= thickness) | +(Math.abs(atB) <= thickness) | +(Math.abs(atC) <= thickness)) {
        atA = this.snap(atA, p, a);
        atB = this.snap(atB, p, b);
        atC = this.snap(atC, p, c);
        inPlane = +(atA === 0) + +(atB === 0) + +(atC === 0);
      }
      const below = +(atA < 0) | (+(atB < 0) << 1) | (+(atC < 0) << 2);
      corners[0] = atA;
      corners[1] = ux * ax + uy * ay + uz * az;
      corners[2] = vx * ax + vy * ay + vz * az;
      corners[4] = atB;
      corners[5] = ux * bx + uy * by + uz * bz;
      corners[6] = vx * bx + vy * by + vz * bz;
      corners[8] = atC;
      corners[9] = ux * cx + uy * cy + uz * cz;
      corners[10] = vx * cx + vy * cy + vz * cz;
      if (below === 0 || below === 7) continue;
      const at = 4 * count;
      // The edge that goes up is the one that would go down if above and below were swapped.
      const down = EDGE_DOWN[below];
      const up = EDGE_DOWN[7 - below];
      this.cross(down & 12, (down & 3) << 2, at + start);
      this.cross((up & 3) << 2, up & 12, at + 2 - start);
      const apex = (down & 3) << 2;
      apexes[count] = inPlane === 2 ? corners[apex] + Math.PI * corners[apex + 1] + Math.E * corners[apex + 2] : NaN;
      ranks[count] = firstCorner(ints, slots[i]);
      const length = Math.abs(ends[at] - ends[at + 2]) + Math.abs(ends[at + 1] - ends[at + 3]);
      count += +(length > 0) & +(length < Infinity);
    }
    this.count = count;
    return this;
  }

  /** Writes where the edge from a corner above to one below crosses. Adding zero gives -0 the bits of 0. */
  private cross(above: number, below: number, at: number): void {
    const { corners, ends } = this;
    const share = corners[above] / (corners[above] - corners[below]);
    ends[at] = corners[above + 1] + share * (corners[below + 1] - corners[above + 1]) + 0;
    ends[at + 1] = corners[above + 2] + share * (corners[below + 2] - corners[above + 2]) + 0;
  }

  /** Zero in place of a vertex's height, if it may be meant to lie in the plane. */
  private snap(height: number, p: Float32Array, at: number): number {
    const { slack } = this;
    const most =
      slack[0] * Math.abs(p[at]) + slack[1] * Math.abs(p[at + 1]) + slack[2] * Math.abs(p[at + 2]) + slack[3];
    return Math.abs(height) <= Math.min(most, this.slab.thickness) ? 0 : height;
  }

  private enter({ frame: { matrix: m }, surface, entry }: SceneWalk, basis: PlaneBasis): void {
    const { slab, axes, slack } = this;
    const { normal: n, u, v } = basis;
    const { bounds } = surface.shape!;
    const { world } = entry!;
    const nx = Math.abs(n.x), ny = Math.abs(n.y), nz = Math.abs(n.z); // prettier-ignore
    slab.x = n.x * m[0] + n.y * m[1] + n.z * m[2];
    slab.y = n.x * m[4] + n.y * m[5] + n.z * m[6];
    slab.z = n.x * m[8] + n.y * m[9] + n.z * m[10];
    slab.d = n.x * m[12] + n.y * m[13] + n.z * m[14] + basis.d;
    basis.project(m[12], m[13], m[14], this.origin);

    // As in `Tolerance`, but for a vertex: a bound that differed among its triangles would tear the cut open.
    const hostShift = nx * Math.abs(world[12]) + ny * Math.abs(world[13]) + nz * Math.abs(world[14]);
    const thinShift =
      nx * Math.abs(m[12] - world[12]) + ny * Math.abs(m[13] - world[13]) + nz * Math.abs(m[14] - world[14]);
    let most = (slack[3] =
      2 * F32_ERROR * thinShift + (world instanceof Float32Array ? 2 * F32_ERROR : F64_ERROR) * hostShift);
    let size = 0;
    let reach = 0;
    for (let axis = 0, at = 0; axis < 3; axis++, at += 4) {
      axes[axis] = u.x * m[at] + u.y * m[at + 1] + u.z * m[at + 2];
      axes[axis + 3] = v.x * m[at] + v.y * m[at + 1] + v.z * m[at + 2];
      const scale = Math.abs(m[at]) + Math.abs(m[at + 1]) + Math.abs(m[at + 2]);
      const farthest = Math.max(-bounds[axis], bounds[axis + 3]);
      slack[axis] = 4 * F32_ERROR * scale * (nx * +(m[at] !== 0) + ny * +(m[at + 1] !== 0) + nz * +(m[at + 2] !== 0));
      most += slack[axis] * farthest;
      size += scale * (bounds[axis + 3] - bounds[axis]);
      reach += scale * farthest;
    }
    slab.thickness = Math.min(most, size * MAX_SNAP);
    this.rounding = 4 * F32_ERROR * reach;
  }
}
