// What several steps of a bake need to know of a list of triangles.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { facesBackward } from "../babylon/material/faces.js";
import { determinant, type Numbers } from "../math/matrices.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import type { ChartSource } from "./charts/atlasPlan.js";
import { materialsOf } from "./receivers.js";

/** In its own space. Zero for a triangle that is not finite. */
export function areaOf({ positions: p, indices }: ChartSource, triangle: number): number {
  const a = 3 * indices[3 * triangle], b = 3 * indices[3 * triangle + 1], c = 3 * indices[3 * triangle + 2]; // prettier-ignore
  const ux = p[b] - p[a], uy = p[b + 1] - p[a + 1], uz = p[b + 2] - p[a + 2]; // prettier-ignore
  const vx = p[c] - p[a], vy = p[c + 1] - p[a + 1], vz = p[c + 2] - p[a + 2]; // prettier-ignore
  const area = Math.sqrt((uy * vz - uz * vy) ** 2 + (uz * vx - ux * vz) ** 2 + (ux * vy - uy * vx) ** 2) / 2;
  return area < Infinity ? area : 0;
}

/** A vector of `values` in the world. `w` is 1 for a point. Babylon's own matrices may be too coarse. */
export function toWorld(m: Numbers, values: Float32Array, vertex: number, w: number, result = new Vector3()): Vector3 {
  const x = values[3 * vertex], y = values[3 * vertex + 1], z = values[3 * vertex + 2]; // prettier-ignore
  return result.set(
    x * m[0] + y * m[4] + z * m[8] + w * m[12],
    x * m[1] + y * m[5] + z * m[9] + w * m[13],
    x * m[2] + y * m[6] + z * m[10] + w * m[14],
  );
}

/**
 * For each part, whether its front is opposite to the cross product of its edges in the world.
 * Babylon allows for a mesh that is mirrored, but not for a thin instance.
 */
export function listReversed({ source, world }: MeshEntry): boolean[] {
  return materialsOf(source).map((material) => facesBackward(material, source.mesh) !== determinant(world) < 0);
}

/** The corners at each vertex are `corners` from `starts[vertex]` up to `starts[vertex + 1]`. */
export function listCorners(indices: Uint32Array, vertexCount: number): { starts: Uint32Array; corners: Uint32Array } {
  const starts = new Uint32Array(vertexCount + 2);
  for (let i = 0; i < indices.length; i++) starts[indices[i] + 2]++;
  for (let i = 2; i < starts.length; i++) starts[i] += starts[i - 1];
  const corners = new Uint32Array(indices.length);
  for (let i = 0; i < indices.length; i++) corners[starts[indices[i] + 1]++] = i;
  return { starts, corners };
}
