import type { Ray } from "@babylonjs/core/Culling/ray.core.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { materialOf, type MeshSource } from "../scene/meshSource.js";

export const POINT_LIST = 3;
const LINE_LOOP = 5;

const start = new Vector3();
const end = new Vector3();

/**
 * The distance to the nearest line of a strip or a loop, or the nearest point, that the ray passes within
 * `threshold` of; negative if there is none. Stock picking only tests their box.
 */
export function distanceToLines({ mesh, data }: MeshSource, ray: Ray, threshold: number): number {
  const { positions, stride } = data!.vertices;
  const indices = data!.indexCount > 0 ? data!.indices : null;
  let nearest = -1;
  for (const subMesh of mesh.subMeshes) {
    const mode = materialOf(mesh, subMesh)?.fillMode;
    const first = indices ? subMesh.indexStart : subMesh.verticesStart;
    const last = first + (indices ? subMesh.indexCount : subMesh.verticesCount) - 1;
    for (let i = first; mode && i <= last; i++) {
      const next = mode === POINT_LIST ? i : i < last ? i + 1 : mode === LINE_LOOP ? first : i;
      start.fromArray(positions, stride * (indices ? indices[i] : i));
      end.fromArray(positions, stride * (indices ? indices[next] : next));
      const distance = ray.intersectionSegment(start, end, threshold);
      if (distance >= 0 && (nearest < 0 || distance < nearest)) nearest = distance;
    }
  }
  return nearest;
}
