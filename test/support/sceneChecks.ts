import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { possibleHits, transformPoint } from "./bruteForce.js";
import { packRays } from "./scenes.js";

/** Rays in f32, from up to `reach` away, at random points in or near random triangles. */
export function aimedRays(instances, count, random, reach) {
  const choose = (list) => list[Math.floor(random() * list.length)];
  const jitter = (size) => new Vector3(random() - 0.5, random() - 0.5, random() - 0.5).scale(2 * size);
  const rounded = (vector) => Vector3.FromArray(vector.asArray().map(Math.fround));
  const solid = instances.filter(({ geometries }) => geometries.some((triangles) => triangles.length >= 9));
  return Array.from({ length: count }, () => {
    const target = Vector3.Zero();
    if (solid.length > 0) {
      const { geometries, transform } = choose(solid);
      const triangles = choose(geometries.filter(({ length }) => length >= 9));
      const at = 9 * Math.floor(random() * Math.floor(triangles.length / 9));
      const [u, v] = [random() * 0.7 - 0.05, random() * 0.7 - 0.05];
      const point = [0, 1, 2].map(
        (k) => (1 - u - v) * triangles[at + k] + u * triangles[at + 3 + k] + v * triangles[at + 6 + k],
      );
      target.fromArray(transformPoint(transform, point));
    }
    const offset = jitter(reach);
    const direction = offset.normalizeToNew().scale(random() < 0.7 ? -1 : -0.5 - 2 * random());
    return new Ray(rounded(target.add(offset)), rounded(direction), random() < 0.8 ? 1e30 : Math.fround(reach), 0);
  });
}

/** Why a pick cannot be the nearest of the possible hits, or null if it can. */
function judge(instances, possible, info, ray) {
  const certain = possible.find((hit) => hit.isCertain);
  if (!info.hit) return certain ? "missed" : null;
  const match = possible.find(({ instanceIndex, geometryIndex, primitiveIndex }) => {
    const { mesh, thinIndex } = instances[instanceIndex];
    const isSameMesh = mesh.name === info.pickedMesh.name && thinIndex === info.thinInstanceIndex;
    return isSameMesh && geometryIndex === info.subMeshId && primitiveIndex === info.subMeshFaceId;
  });
  if (!match) return "hit a triangle that the ray does not meet";
  if (certain && certain.t + 8 * certain.tError < match.t - 8 * match.tError) return "passed a nearer hit";
  if (!(Math.abs(info.distance / ray.direction.length() - match.t) <= 8 * match.tError)) return "wrong distance";
  const weightError = Math.max(Math.abs(info.bu - (1 - match.u - match.v)), Math.abs(info.bv - match.u));
  return weightError <= 16 * match.uvError ? null : "wrong weights";
}

/** Compares a batch, and casts unless told not to, with brute force. Expect `faults` to equal []. */
export async function checkAgainstBruteForce(rt, instances, rays, { casts = true } = {}) {
  const packed = packRays(rays);
  const hits = await rt.traceRaysAsync(packed);
  const faults = rays.flatMap((ray, i) => {
    const possible = possibleHits(instances, packed.subarray(8 * i, 8 * i + 8));
    const routes = { batch: rt.toPickingInfo(hits, i), ...(casts && { cast: rt.castRay(ray) }) };
    return Object.entries(routes)
      .map(([route, info]) => ({
        route,
        ray: i,
        fault: judge(instances, possible, info, ray),
        mesh: info.pickedMesh?.name,
      }))
      .filter(({ fault }) => fault);
  });
  return { faults: faults.slice(0, 3), hitCount: rays.filter((_, i) => hits.isHit(i)).length };
}
