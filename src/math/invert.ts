import { Index } from "./constants.js";

/**
 * Inverts the linear part of a matrix whose three rows, or columns, start at `m[at]` and are four apart. The result has
 * the same layout, and is not finite if the matrix is singular.
 */
export function invertLinear(m: ArrayLike<number>, at: number, rows: Float64Array): void {
  at &= Index.Mask;
  const a = m[at];
  const b = m[at + 1];
  const c = m[at + 2];
  const d = m[at + 4];
  const e = m[at + 5];
  const f = m[at + 6];
  const g = m[at + 8];
  const h = m[at + 9];
  const i = m[at + 10];
  const scale = 1 / (a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g));
  rows[0] = (e * i - f * h) * scale;
  rows[1] = (c * h - b * i) * scale;
  rows[2] = (b * f - c * e) * scale;
  rows[4] = (f * g - d * i) * scale;
  rows[5] = (a * i - c * g) * scale;
  rows[6] = (c * d - a * f) * scale;
  rows[8] = (d * h - e * g) * scale;
  rows[9] = (b * g - a * h) * scale;
  rows[10] = (a * e - b * d) * scale;
}
