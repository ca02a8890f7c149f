import { determinant, type Numbers } from "./matrices.js";

/** Less of a column than this across the plane of the other two is the rounding of a few f32 products. */
const NOISE = 2 ** -20;
/** Shears are rounded to this, so that moving a flat mesh does not ask for another one. */
const SHEAR_STEP = 2 ** -18;

/** How a matrix lays its mesh in a plane: the column of `axis` is a sum of the next two, weighted by `shear`. */
export interface Flattening {
  axis: number;
  /** Zeros where a scale of zero is along the mesh's own axis. */
  shear: [number, number];
  /** Across the plane, as long as the shorter of the other two columns. As the column of `axis`, it mirrors nothing. */
  normal: number[];
}

const dot = (a: number[], b: number[]): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a: number[], b: number[]): number[] =>
  [1, 2, 0].map((i) => a[i] * b[(i + 1) % 3] - a[(i + 1) % 3] * b[i]);

/** Null if the matrix keeps a volume, or leaves no area either. */
export function findFlattening(m: Numbers): Flattening | null {
  const squares =
    m[0] * m[0] + m[1] * m[1] + m[2] * m[2] + m[4] * m[4] + m[5] * m[5] + m[6] * m[6] + m[8] * m[8] + m[9] * m[9] + m[10] * m[10]; // prettier-ignore
  const volume = determinant(m);
  return volume * volume < NOISE * NOISE * squares * squares * squares ? measure(m, volume) : null;
}

function measure(m: Numbers, volume: number): Flattening | null {
  const columns = [0, 4, 8].map((at) => [m[at], m[at + 1], m[at + 2]]);
  const normals = columns.map((_, i) => cross(columns[(i + 1) % 3], columns[(i + 2) % 3]));
  const areas = normals.map((normal) => Math.sqrt(dot(normal, normal)));
  const axis = areas.indexOf(Math.max(...areas));
  const [area, normal] = [areas[axis], normals[axis]];
  const [own, first, second] = [0, 1, 2].map((i) => Math.hypot(...columns[(axis + i) % 3]));
  const size = Math.min(first, second);
  const isFlat = Math.abs(volume) / area <= NOISE * Math.max(own, NOISE * size);
  if (!isFlat || !(area > 2 ** -12 * first * second)) return null;
  // Cramer's rule.
  const weight = (i: number): number =>
    Math.round(-dot(normals[(axis + i) % 3], normal) / (area * area) / SHEAR_STEP) * SHEAR_STEP + 0;
  return { axis, shear: [weight(1), weight(2)], normal: normal.map((x) => (x * size) / area) };
}
