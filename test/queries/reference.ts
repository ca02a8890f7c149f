// Brute force in doubles, by other methods than the plugin's: distances between convex hulls, from all their simplices.
import { transformPoint } from "../support/bruteForce.js";
import { drawnInstances } from "../support/scenes.js";

export const add = (a, b, scale = 1) => [a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]];
export const sub = (a, b) => add(a, b, -1);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const norm = (a) => Math.sqrt(dot(a, a));

/** The distance from the origin to a simplex, if the nearest point of its span lies within it; else Infinity. */
function simplexDistance([first, ...others]) {
  const edges = others.map((point) => sub(point, first));
  // Gram-Schmidt, then back-substitution.
  const basis = [];
  for (const edge of edges) {
    const rest = basis.reduce((v, unit) => add(v, unit, -dot(v, unit)), edge);
    if (norm(rest) <= 1e-9 * norm(edge)) return Infinity;
    basis.push(add([0, 0, 0], rest, 1 / norm(rest)));
  }
  let [point, sum] = [first, 0];
  for (let i = edges.length - 1; i >= 0; i--) {
    const weight = -dot(point, basis[i]) / dot(edges[i], basis[i]);
    if (weight < 0 || (sum += weight) > 1) return Infinity;
    point = add(point, edges[i], weight);
  }
  return norm(point);
}

/** Between the convex hulls of two small sets of points. */
export function hullDistance(a, b) {
  const points = a.flatMap((p) => b.map((q) => sub(p, q)));
  const search = (chosen, from) => {
    let least = chosen.length > 0 ? simplexDistance(chosen) : Infinity;
    if (chosen.length === 4) return least;
    for (let i = from; i < points.length; i++) least = Math.min(least, search([...chosen, points[i]], i + 1));
    return least;
  };
  return search([], 0);
}

/** No more than `hullDistance`, and much quicker. */
export function boxGap(a, b) {
  const gap = (k) => {
    const [as, bs] = [a.map((p) => p[k]), b.map((p) => p[k])];
    return Math.max(0, Math.min(...as) - Math.max(...bs), Math.min(...bs) - Math.max(...as));
  };
  return Math.hypot(gap(0), gap(1), gap(2));
}

/** `hullDistance`, or Infinity if that is certainly above `reach`. */
export const distanceWithin = (a, b, reach) => (boxGap(a, b) > reach ? Infinity : hullDistance(a, b));

export function nearestDistance(triangles, points, reach = Infinity) {
  return triangles.reduce(
    (least, { corners }) => Math.min(least, distanceWithin(points, corners, Math.min(least, reach))),
    Infinity,
  );
}

/** What is left of a polygon where `depth` is not negative. */
export function clipPolygon(polygon, depth) {
  return polygon.flatMap((p, i, all) => {
    const q = all[(i + 1) % all.length];
    const crossing = depth(p) < 0 !== depth(q) < 0 ? [add(p, sub(q, p), depth(p) / (depth(p) - depth(q)))] : [];
    return depth(p) < 0 ? crossing : [p, ...crossing];
  });
}

/** What is left of a polygon within a box. */
export function clipToBox(polygon, min, max) {
  for (let plane = 0; plane < 6; plane++) {
    polygon = clipPolygon(polygon, (p) => (plane < 3 ? p[plane] - min[plane] : max[plane - 3] - p[plane - 3]));
  }
  return polygon;
}

export function keyOf(mesh, thinIndex, subMeshId, faceId) {
  return `${mesh.uniqueId}/${thinIndex}/${subMeshId}/${faceId}`;
}
export const keyOfTriangle = (t) => keyOf(t.mesh, t.thinInstanceIndex, t.subMeshId, t.faceId);
export const keyOfInfo = (info) => keyOf(info.pickedMesh, info.thinInstanceIndex, info.subMeshId, info.faceId);

/** Every drawn triangle, in the world. */
export function worldTriangles(scene) {
  return drawnInstances(scene).flatMap(({ mesh, thinIndex, geometries, transform }) =>
    geometries.flatMap((floats, subMeshId) =>
      Array.from({ length: Math.floor(floats.length / 9) }, (_, i) => ({
        mesh,
        thinIndex,
        subMeshId,
        key: keyOf(mesh, thinIndex, subMeshId, i + (mesh.sourceMesh ?? mesh).subMeshes[subMeshId].indexStart / 3),
        corners: [0, 3, 6].map((at) => transformPoint(transform, [...floats.subarray(9 * i + at, 9 * i + at + 3)])),
      })),
    ),
  );
}

/** Coordinates of `count` triangles, of which one in three has no area or next to none. */
export function awkwardTriangles(random, count) {
  // On a grid, so that points in a line stay so as f32.
  const near = (size) => [0, 0, 0].map(() => Math.round((random() - 0.5) * size * 64) / 64);
  const triangle = (_, i) => {
    const [a, u, v] = [near(3), near(1.5), near(1.5)];
    const kinds = [[a, a, a], [a, add(a, u), a], [a, add(a, u), add(a, u, 0.5)], [a, add(a, u), add(add(a, u, 2), v, 1e-6)]]; // prettier-ignore
    return kinds[i % 12] ?? [a, add(a, u), add(a, v)];
  };
  return Float32Array.from(Array.from({ length: count }, triangle).flat(2));
}
