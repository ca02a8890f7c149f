import { Box3, Matrix4, Ray, Vector3 } from "three";
import { toMatrixElements } from "../models/model.js";
import { sample } from "../models/rays.js";
import { traceWith } from "./threeCpu.js";

const CHUNK_INDICES = 3 * 1024;
const CHECKED_RAYS = 200;

function chunksOf({ positions, indices }) {
  const corner = new Vector3();
  return Array.from({ length: Math.ceil(indices.length / CHUNK_INDICES) }, (_, chunk) => {
    const corners = indices.subarray(chunk * CHUNK_INDICES, (chunk + 1) * CHUNK_INDICES);
    const box = new Box3();
    for (let i = 0; i < corners.length; i++) box.expandByPoint(corner.fromArray(positions, 3 * corners[i]));
    return { box, corners };
  });
}

/**
 * Answers with no tree, for rows that have no peer: every triangle is tested in doubles, but for runs whose box the
 * ray misses. Gives the distances of a sample of a workload.
 * @param accept Says whether a hit counts, given its geometry and the vertices and point in object space.
 */
export function createScan({ geometries, instances }, accept = () => true) {
  const chunks = geometries.map(chunksOf);
  const placed = instances.map(({ geometry, transform }) => {
    const matrix = new Matrix4().fromArray(toMatrixElements(transform));
    const box = chunks[geometry].reduce((all, chunk) => all.union(chunk.box), new Box3()).applyMatrix4(matrix);
    return { geometry, matrix, inverse: matrix.clone().invert(), box };
  });
  const [ray, local] = [new Ray(), new Ray()];
  const [a, b, c, point] = Array.from({ length: 4 }, () => new Vector3());

  function nearestIn({ geometry, matrix, inverse }) {
    const { positions } = geometries[geometry];
    let nearest = Infinity;
    local.copy(ray).applyMatrix4(inverse);
    for (const { box, corners } of chunks[geometry]) {
      if (!local.intersectsBox(box)) continue;
      for (let i = 0; i < corners.length; i += 3) {
        a.fromArray(positions, 3 * corners[i]);
        b.fromArray(positions, 3 * corners[i + 1]);
        c.fromArray(positions, 3 * corners[i + 2]);
        if (!local.intersectTriangle(a, b, c, false, point)) continue;
        if (!accept(geometries[geometry], corners.subarray(i, i + 3), point)) continue;
        nearest = Math.min(nearest, point.applyMatrix4(matrix).distanceTo(ray.origin));
      }
    }
    return nearest;
  }

  const trace = traceWith(ray, () => {
    const nearest = placed.reduce(
      (t, item) => (ray.intersectsBox(item.box) ? Math.min(t, nearestIn(item)) : t),
      Infinity,
    );
    return nearest === Infinity ? -1 : nearest;
  });
  return (workload) => trace(sample(workload, CHECKED_RAYS));
}
