// The reference that ray tracing is tested against: every triangle, in doubles, with no code from src.
// An instance is { triangles, transform? } or { geometries: [triangles, ...], transform? }, where `triangles` holds
// nine numbers per triangle and `transform` three rows of four. A ray is origin, tMin, direction, tMax.

export const IDENTITY = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0];

/** How far, as a share of the coordinates, a few f32 operations may move a point. */
const ROUNDING = 2 ** -20;

const subtract = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const length = (a) => Math.sqrt(dot(a, a));
const normalize = (a) => a.map((x) => x / length(a));

/** Transforms a point, or a direction if `w` is 0. */
export function transformPoint(m, [x, y, z], w = 1) {
  return [0, 4, 8].map((row) => m[row] * x + m[row + 1] * y + m[row + 2] * z + m[row + 3] * w);
}

export function invertTransform(m) {
  const [a, b, c, translation] = [0, 1, 2, 3].map((column) => [m[column], m[column + 4], m[column + 8]]);
  const determinant = dot(a, cross(b, c));
  return [cross(b, c), cross(c, a), cross(a, b)].flatMap((row) =>
    [...row, -dot(row, translation)].map((x) => x / determinant),
  );
}

/** Nine floats per triangle from an indexed mesh. */
export function expandIndices(positions, indices) {
  const triangles = new Float32Array(Math.floor(indices.length / 3) * 9);
  for (let i = 0; i < triangles.length; i++) triangles[i] = positions[indices[Math.floor(i / 3)] * 3 + (i % 3)];
  return triangles;
}

/** The triangles whose extent along `axis`, which is square to the ray, includes the ray. */
function straddling(triangles, origin, [x, y, z], slack) {
  const found = [];
  const offset = dot(origin, [x, y, z]);
  for (let at = 0; at < triangles.length; at += 9) {
    const a = triangles[at] * x + triangles[at + 1] * y + triangles[at + 2] * z - offset;
    const b = triangles[at + 3] * x + triangles[at + 4] * y + triangles[at + 5] * z - offset;
    const c = triangles[at + 6] * x + triangles[at + 7] * y + triangles[at + 8] * z - offset;
    const reach =
      slack + ROUNDING * (Math.abs(triangles[at]) + Math.abs(triangles[at + 1]) + Math.abs(triangles[at + 2]));
    if (!((a > reach && b > reach && c > reach) || (a < -reach && b < -reach && c < -reach))) found.push(at / 9);
  }
  return found;
}

function intersect(triangles, index, origin, direction, tMin, tMax) {
  const corners = [0, 3, 6].map((k) => [0, 1, 2].map((axis) => triangles[9 * index + k + axis]));
  const edges = [0, 1, 2].map((k) => subtract(corners[(k + 2) % 3], corners[(k + 1) % 3]));
  const normal = cross(edges[1], edges[2]);
  const facing = dot(normal, direction);
  if (!Number.isFinite(facing) || facing === 0) return null;
  const weights = edges.map((edge, k) => dot(direction, cross(subtract(corners[(k + 1) % 3], origin), edge)) / facing);
  const t = dot(normal, subtract(corners[0], origin)) / facing;

  const drift = ROUNDING * (length(origin) + Math.max(...corners.map(length)));
  const weightErrors = edges.map((edge) => (drift * length(edge) * length(direction)) / Math.abs(facing));
  const tError = (drift * length(normal) + ROUNDING * Math.max(...edges.map(length)) ** 3) / Math.abs(facing);
  const isWithin = (margin) =>
    weights.every((weight, k) => weight >= margin * weightErrors[k]) &&
    t > tMin + margin * tError &&
    t < tMax - margin * tError;
  if (!isWithin(-1)) return null;
  const [, u, v] = weights;
  const uvError = Math.max(...weightErrors);
  return { t, u, v, frontFace: facing < 0, tError, uvError, isExact: isWithin(0), isCertain: isWithin(1) };
}

/**
 * Every triangle that the ray hits or, within f32 rounding, might hit, nearest first. `isExact` marks the hits in
 * doubles, edges included, and `isCertain` those that no rounding can lose.
 */
export function possibleHits(instances, ray) {
  const hits = [];
  instances.forEach(({ triangles, geometries = [triangles], transform = IDENTITY }, instanceIndex) => {
    const inverse = invertTransform(transform);
    if (!inverse.every(Number.isFinite)) return;
    const origin = transformPoint(inverse, [ray[0], ray[1], ray[2]]);
    const direction = transformPoint(inverse, [ray[4], ray[5], ray[6]], 0);
    const across = normalize(cross(direction, Math.abs(direction[0]) > Math.abs(direction[1]) ? [0, 1, 0] : [1, 0, 0]));
    geometries.forEach((corners, geometryIndex) => {
      for (const primitiveIndex of straddling(corners, origin, across, ROUNDING * length(origin))) {
        const hit = intersect(corners, primitiveIndex, origin, direction, ray[3], ray[7]);
        if (hit) hits.push({ ...hit, instanceIndex, geometryIndex, primitiveIndex });
      }
    });
  });
  return hits.sort((a, b) => a.t - b.t);
}

/** The nearest hit in doubles, or null. */
export function closestHit(instances, ray) {
  return possibleHits(instances, ray).find((hit) => hit.isExact) ?? null;
}

/** `possibleHits` for each ray of a batch: the slow part, to be shared between back ends. */
export function bruteForce(instances, rays) {
  return Array.from({ length: rays.length / 8 }, (_, i) => possibleHits(instances, rays.subarray(8 * i, 8 * i + 8)));
}

export function isSamePrimitive(a, b) {
  return ["instanceIndex", "geometryIndex", "primitiveIndex"].every((key) => a[key] === b[key]);
}

/** One record of a batch as a plain object, or null for a miss. */
export function readHit(hits, i) {
  const keys = ["t", "u", "v", "frontFace", "instanceIndex", "geometryIndex", "primitiveIndex"];
  return hits.isHit(i) ? Object.fromEntries(keys.map((key) => [key, hits[key](i)])) : null;
}

/** Why `found`, a hit or null, cannot be the closest of `possible`; null if it can. Ties may go either way. */
export function judgeHit(possible, found) {
  const certain = possible.find((hit) => hit.isCertain);
  if (!found) return certain ? "missed a hit" : null;
  const match = possible.find((hit) => isSamePrimitive(hit, found));
  if (!match) return "hit a triangle that the ray does not meet";
  if (certain && certain.t + certain.tError < match.t - match.tError) return "passed a nearer hit";
  if (!(Math.abs(found.t - match.t) <= match.tError)) return "wrong t";
  if (!(Math.max(Math.abs(found.u - match.u), Math.abs(found.v - match.v)) <= match.uvError)) return "wrong weights";
  return match.isCertain && found.frontFace !== match.frontFace ? "wrong facing" : null;
}

/** The first few rays of a batch that disagree with the result of `bruteForce`. Expect it to equal []. */
export function disagreements(expected, hits) {
  return expected
    .map((possible, ray) => {
      const found = readHit(hits, ray);
      return { ray, fault: judgeHit(possible, found), found, nearest: possible[0] };
    })
    .filter(({ fault }) => fault)
    .slice(0, 3);
}
