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

/** Whether a triangle lies clearly to one side of the plane of points p with dot(p, normal) = offset. */
function isAside(corners, at, normal, offset, slack) {
  const a = corners[at] * normal[0] + corners[at + 1] * normal[1] + corners[at + 2] * normal[2] - offset;
  const b = corners[at + 3] * normal[0] + corners[at + 4] * normal[1] + corners[at + 5] * normal[2] - offset;
  const c = corners[at + 6] * normal[0] + corners[at + 7] * normal[1] + corners[at + 8] * normal[2] - offset;
  const reach = slack + ROUNDING * (Math.abs(corners[at]) + Math.abs(corners[at + 1]) + Math.abs(corners[at + 2]));
  return (a > reach && b > reach && c > reach) || (a < -reach && b < -reach && c < -reach);
}

/** The triangles that straddle two planes through the ray. It only spares the full test on the others. */
function nearRay(corners, origin, direction) {
  const side = normalize(cross(direction, Math.abs(direction[0]) > Math.abs(direction[1]) ? [0, 1, 0] : [1, 0, 0]));
  const up = normalize(cross(direction, side));
  const [sideOffset, upOffset, slack] = [dot(origin, side), dot(origin, up), ROUNDING * length(origin)];
  const found = [];
  for (let at = 0; at < corners.length; at += 9) {
    if (!isAside(corners, at, side, sideOffset, slack) && !isAside(corners, at, up, upOffset, slack))
      found.push(at / 9);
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
  return bruteForce(instances, ray)[0];
}

/** The nearest hit in doubles, or null. */
export function closestHit(instances, ray) {
  return possibleHits(instances, ray).find((hit) => hit.isExact) ?? null;
}

/** `possibleHits` for each ray of a batch: the slow part, to be shared between back ends. */
export function bruteForce(instances, rays) {
  const hits = Array.from({ length: rays.length / 8 }, () => []);
  instances.forEach(({ triangles, geometries = [triangles], transform = IDENTITY }, instanceIndex) => {
    const inverse = invertTransform(transform);
    if (!inverse.every(Number.isFinite)) return;
    const meshes = geometries.map((corners) => Float64Array.from(corners));
    for (let ray = 0, at = 0; ray < hits.length; ray++, at += 8) {
      const origin = transformPoint(inverse, [rays[at], rays[at + 1], rays[at + 2]]);
      const direction = transformPoint(inverse, [rays[at + 4], rays[at + 5], rays[at + 6]], 0);
      meshes.forEach((corners, geometryIndex) => {
        for (const primitiveIndex of nearRay(corners, origin, direction)) {
          const hit = intersect(corners, primitiveIndex, origin, direction, rays[at + 3], rays[at + 7]);
          if (hit) hits[ray].push({ ...hit, instanceIndex, geometryIndex, primitiveIndex });
        }
      });
    }
  });
  return hits.map((each) => each.sort((a, b) => a.t - b.t));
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
