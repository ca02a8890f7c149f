// Geometry and rays made in code. Triangles are nine numbers each, and a ray is origin, tMin, direction, tMax.
import { seededRandom } from "../../support/random.js";

/** The triangle and the ray of the worked examples: they meet at t 2 with barycentrics (0.5, 0.25), from the front. */
export const A = [0, 0, 0, 0, 1, 0, 1, 0, 0];
export const R = ray([0.25, 0.5, -2]);
/** R from the other side. */
export const BACK_RAY = ray([0.25, 0.5, 2], [0, 0, -1]);
/** A box that R enters at t 2 and leaves at t 3. */
export const UNIT_BOX = [0, 0, 0, 1, 1, 1];

export function ray(origin, direction = [0, 0, 1], tMin = 0, tMax = 100) {
  return [...origin, tMin, ...direction, tMax];
}

export const between = (tMin, tMax) => ray([0.25, 0.5, -2], [0, 0, 1], tMin, tMax);
export const translation = (x, y, z) => [1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, z];
export const scaling = (x, y, z) => [x, 0, 0, 0, 0, y, 0, 0, 0, 0, z, 0];
export const moved = (points, ...offset) => points.map((x, i) => x + offset[i % 3]);
export const range = (count) => Array.from({ length: count }, (_, i) => i);

/** Copies of A at these depths: R meets each at t = 2 + z. */
export const layers = (...depths) => depths.flatMap((z) => moved(A, 0, 0, z));

/** Triangles of about `size` scattered through the cube from -1 to 1. */
export function soup(count, seed, size = 0.4) {
  const random = seededRandom(seed);
  const triangles = new Float32Array(count * 9);
  for (let at = 0; at < triangles.length; at += 9) {
    const centre = [random(), random(), random()];
    for (let i = 0; i < 9; i++) triangles[at + i] = 2 * centre[i % 3] - 1 + size * (random() - 0.5);
  }
  return triangles;
}

/** Rays between two points of the cube of half-width `reach`, and on from there. */
export function randomRays(count, seed, reach = 1.2) {
  const random = seededRandom(seed);
  const point = () => range(3).map(() => reach * (2 * random() - 1));
  return new Float32Array(
    range(count).flatMap(() => {
      const origin = point();
      const direction = point().map((x, axis) => x - origin[axis]);
      return ray(origin, direction, 0, Infinity);
    }),
  );
}

/** Turned, unevenly scaled and sometimes mirrored placements within `reach` of the origin. */
export function randomTransforms(count, seed, reach = 1, size = 0.5) {
  const random = seededRandom(seed);
  return range(count).map(() => {
    const [c, s, d, e] = [7 * random(), 7 * random()].flatMap((angle) => [Math.cos(angle), Math.sin(angle)]);
    const scale = range(3).map(() => size * (0.5 + random()) * (random() < 0.2 ? -1 : 1));
    const rows = [
      [c, -s * d, s * e],
      [s, c * d, -c * e],
      [0, e, d],
    ];
    return rows.flatMap((row) => [...row.map((x, i) => x * scale[i]), reach * (2 * random() - 1)]).map(Math.fround);
  });
}

/** Two triangles for each cell of a square grid whose corners `place` positions. */
export function grid(cells, place = (i, j) => [i, j, 0]) {
  return range(cells * cells).flatMap((cell) => {
    const [i, j] = [cell % cells, Math.floor(cell / cells)];
    return [
      place(i, j),
      place(i, j + 1),
      place(i + 1, j),
      place(i + 1, j),
      place(i, j + 1),
      place(i + 1, j + 1),
    ].flat();
  });
}

/** A closed cube on the integers from -half to half, each point then moved by `warp`. */
export function latticeCube(half, warp = (point) => point) {
  return range(6).flatMap((face) =>
    grid(2 * half, (i, j) => {
      const point = face < 3 ? [i - half, j - half, -half] : [j - half, i - half, half];
      return warp(range(3).map((axis) => point[(axis + face) % 3]));
    }),
  );
}

/** A folded sheet whose triangles start at any corner, come in any order, and now and then face the other way. */
export function crumpled(cells, seed) {
  const random = seededRandom(seed);
  const side = cells + 1;
  const positions = range(side * side).flatMap((i) =>
    [i % side, Math.floor(i / side), cells / 2].map((x) => (2 * (x + 3 * random() - 1.5)) / cells - 1),
  );
  const triangles = range(cells * cells).flatMap((cell) => {
    const a = cell + Math.floor(cell / cells);
    return [
      [a, a + side, a + 1],
      [a + 1, a + side, a + side + 1],
    ];
  });
  const indices = triangles
    .map((corners) => ({ corners: random() < 0.1 ? corners.toReversed() : corners, key: random() }))
    .sort((a, b) => a.key - b.key)
    .flatMap(({ corners }, i) => range(3).map((corner) => corners[(corner + i) % 3]));
  return { positions: new Float32Array(positions), indices: new Uint16Array(indices) };
}
