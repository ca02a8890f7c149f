import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.pure.js";
import { thinMatricesOf } from "../babylon/thinInstances.js";
import { readTriangle, transformTriangle } from "../bvh/primitives.js";
import type { Tree } from "../bvh/tree.js";
import { concatenate, type Numbers } from "../math/matrices.js";
import type { MeshEntry } from "../scene/meshEntry.js";

/** The relative error of one rounding to f32. */
export const F32_ERROR = 2 ** -24;
/** Bounds the relative error of the few dozen operations on doubles between a query and a distance. */
export const F64_ERROR = 2 ** -47;
/** In world units. Where f32 is coarser than this, only roundings that are known to have happened are allowed for. */
export const MAX_SLACK = 2 ** -14;

/**
 * Bounds how far f32 has moved a point of a triangle from where it was meant to be, in world units and along one
 * direction. The terms are those of pbrt (Pharr, Jakob and Humphreys 2023, section 6.8). Each is also kept to a
 * small share of the triangle, so that no detail is swallowed.
 */
export class Tolerance {
  /** The direction of the bounds: a unit vector, from the surface outwards. `setTriangle` makes it the normal. */
  readonly direction = new Vector3();
  /** From the mesh's space to the world. */
  readonly matrix = new Float64Array(16);
  /** The triangle's least height. */
  altitude: number = NaN;
  /** The most that `worstCase` gives. */
  limit: number = NaN;
  /** The corners in the mesh's space. */
  readonly local = new Float64Array(9);
  private readonly corners = new Float64Array(9);
  /** How far the translations were from exact, and how large those are that were rounded. */
  private readonly lost = new Float64Array(3);
  private readonly translation = new Float64Array(3);

  /** Takes the triangle in a slot of the tree. */
  setTriangle(tree: Tree, slot: number, { mesh, world }: MeshEntry, thinIndex: number): void {
    const { matrix, local, corners: p, lost, translation } = this;
    const thin: Numbers | null = thinIndex < 0 ? null : thinMatricesOf(mesh);
    if (thin) concatenate(thin, 16 * thinIndex, world, matrix);
    else for (let i = 0; i < 15; i++) matrix[i] = world[i];
    readTriangle(tree, slot, local);
    transformTriangle(tree, slot, matrix, p);
    const ux = p[3] - p[0], uy = p[4] - p[1], uz = p[5] - p[2], vx = p[6] - p[0], vy = p[7] - p[1], vz = p[8] - p[2]; // prettier-ignore
    const x = uy * vz - uz * vy, y = uz * vx - ux * vz, z = ux * vy - uy * vx; // prettier-ignore
    const area = Math.sqrt(x * x + y * y + z * z);
    const size = Math.sqrt(Math.max(ux * ux + uy * uy + uz * uz, vx * vx + vy * vy + vz * vz));
    this.direction.set(x / area, y / area, z / area);
    this.altitude = area / size || 0;
    this.limit = Math.min(MAX_SLACK, size * 2 ** -10);

    // Positions are doubles. If they add up to the translation but for its last bits, those bits are what it lost.
    lost[0] = lost[1] = lost[2] = 0;
    for (let node = mesh as TransformNode | null; node?.position; node = node.parent as TransformNode | null) {
      lost[0] += node.position.x;
      lost[1] += node.position.y;
      lost[2] += node.position.z;
    }
    for (let i = 0; i < 3; i++) {
      const rounded = world instanceof Float32Array ? Math.abs(world[12 + i]) : 0;
      translation[i] = rounded + Math.abs(matrix[12 + i] - world[12 + i]);
      lost[i] -= world[12 + i];
      if (Math.abs(lost[i]) > 2 * F32_ERROR * rounded) lost[i] = 0;
    }
  }

  /** What storing the corners and the matrices, a few roundings each, can have done at these weights. */
  worstCase(u: number, v: number): number {
    const { direction, translation: t } = this;
    const moved = Math.abs(direction.x * t[0]) + Math.abs(direction.y * t[1]) + Math.abs(direction.z * t[2]);
    return this.ofCorners(u, v) + 4 * F32_ERROR * moved;
  }

  /** The part of `worstCase` that differs from corner to corner. */
  ofCorners(u: number, v: number): number {
    const { local, matrix: m } = this;
    const x = Math.abs(this.direction.x), y = Math.abs(this.direction.y), z = Math.abs(this.direction.z); // prettier-ignore
    let sum = 0;
    for (let i = 0, at = 0; i < 3; i++, at += 4) {
      const reach = (1 - u - v) * Math.abs(local[i]) + u * Math.abs(local[3 + i]) + v * Math.abs(local[6 + i]);
      // An entry is off by a share of its whole row, unless it is zero.
      const share = x * +(m[at] !== 0) + y * +(m[at + 1] !== 0) + z * +(m[at + 2] !== 0);
      sum += reach * share * (Math.abs(m[at]) + Math.abs(m[at + 1]) + Math.abs(m[at + 2]));
    }
    return 4 * F32_ERROR * sum;
  }

  /** What the point's own coordinates, as vertices hold them, and the mesh's position have lost. */
  known(u: number, v: number): number {
    const { local, matrix: m, lost } = this;
    const { x, y, z } = this.direction;
    let sum = Math.max(0, x * lost[0] + y * lost[1] + z * lost[2]);
    for (let i = 0, at = 0; i < 3; i++, at += 4) {
      const coordinate = (1 - u - v) * local[i] + u * local[3 + i] + v * local[6 + i];
      sum += F32_ERROR * Math.abs(coordinate * (x * m[at] + y * m[at + 1] + z * m[at + 2]));
    }
    return Math.min(sum, this.altitude * 2 ** -7);
  }
}
