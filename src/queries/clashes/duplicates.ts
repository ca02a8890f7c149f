import { transformTriangle } from "../../bvh/primitives.js";
import type { Steps } from "../../device/cpu/steps.js";
import type { PartWalk } from "./partWalk.js";

const TRIANGLES_PER_STEP = 64;

/** A quick test that nearly all other pairs fail. Both walks must rest at one origin. */
export function mayBeDuplicates(a: PartWalk, b: PartWalk): boolean {
  if (a.shape.triangleCount !== b.shape.triangleCount) return false;
  // The box of each holds the middle of the other's, which neighbours' do not.
  const holdsMiddle = ({ shape: { bounds }, frame: { inverse: n } }: PartWalk, other: PartWalk): boolean => {
    const [m, box] = [other.frame.matrix, other.shape.bounds];
    const along = (i: number): number =>
      ((box[0] + box[3]) * m[i] + (box[1] + box[4]) * m[4 + i] + (box[2] + box[5]) * m[8 + i]) / 2 + m[12 + i];
    return [0, 1, 2].every((i) => {
      const local = along(0) * n[i] + along(1) * n[4 + i] + along(2) * n[8 + i] + n[12 + i];
      const room = (a.rounding + b.rounding) * (Math.abs(n[i]) + Math.abs(n[4 + i]) + Math.abs(n[8 + i]));
      return local >= bounds[i] - room && local <= bounds[3 + i] + room;
    });
  };
  return holdsMiddle(a, b) || holdsMiddle(b, a);
}

/** Whether the corners and the middle of each part's triangles lie on the other part, to within rounding. */
export function* areDuplicates(a: PartWalk, b: PartWalk): Steps<boolean> {
  if (a.shape === b.shape && a.part.matrix.every((value, i) => value === b.part.matrix[i])) return true;
  const p = new Float64Array(9);
  for (const [own, other] of [
    [a, b],
    [b, a],
  ]) {
    for (let slot = 0; slot < own.tree!.primitiveCount; slot++) {
      if (slot % TRIANGLES_PER_STEP === TRIANGLES_PER_STEP - 1) yield;
      own.rest(false);
      if (!own.sees(slot, transformTriangle(own.tree!, slot, own.frame.matrix, p))) continue;
      const middle = [0, 1, 2].map((i) => (p[i] + p[3 + i] + p[6 + i]) / 3);
      for (const point of [middle, [p[0], p[1], p[2]], [p[3], p[4], p[5]], [p[6], p[7], p[8]]]) {
        if (other.findNearest(point).distance > a.rounding + b.rounding) return false;
      }
    }
  }
  return true;
}
