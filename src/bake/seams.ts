// Where a smooth surface runs from one chart into another, each side is filtered from texels of its own. Nudging those
// until both sides agree along the edge hides the seam.
import { FromHalfFloat, ToHalfFloat } from "@babylonjs/core/Misc/halfFloat.js";
import { inRanges, type Steps } from "../device/cpu/steps.js";

/** Two points of an atlas that stand for the same point of the scene. Rows count on through the pages. */
const PAIR_SIZE = 4;
/** Sides that differ by more than this factor have a wall or a shadow's edge between them. */
const MAX_CONTRAST = 2;
const PASSES = 4;
/** Of the difference that a visit takes away. Less than all keeps neighbouring pairs from overshooting each other. */
const RELAXATION = 0.6;
const TAPS = 8;

/** For each pair, the four texels that each side is filtered from. The second side's weights are negative. */
export interface Seams {
  /** Those that any tap reads. */
  readonly texels: number[];
  /** Four times an index into `texels`. */
  readonly taps: Int32Array;
  readonly weights: Float32Array;
}

export function* listTaps(pairs: readonly number[], width: number, rows: number): Steps<Seams> {
  const count = pairs.length / PAIR_SIZE;
  // One more than each texel's index in `texels`.
  const places = new Int32Array(width * rows);
  const texels: number[] = [];
  const taps = new Int32Array(TAPS * count);
  const weights = new Float32Array(TAPS * count);
  yield* inRanges(
    count,
    (first, end) => {
      for (let tap = TAPS * first; tap < TAPS * end; tap++) {
        const x = pairs[2 * (tap >> 2)] - 0.5, y = pairs[2 * (tap >> 2) + 1] - 0.5; // prettier-ignore
        const column = Math.floor(x) + (tap & 1), row = Math.floor(y) + ((tap >> 1) & 1); // prettier-ignore
        const texel = Math.min(Math.max(row, 0), rows - 1) * width + Math.min(Math.max(column, 0), width - 1);
        taps[tap] = 4 * ((places[texel] ||= texels.push(texel)) - 1);
        weights[tap] = (1 - Math.abs(x - column)) * (1 - Math.abs(y - row)) * (tap & 4 ? -1 : 1);
      }
    },
    2 ** 13,
  );
  return { texels, taps, weights };
}

export function* stitchSeams(light: Uint16Array, { texels, taps, weights }: Seams): Steps {
  const count = taps.length / TAPS;
  const values = new Float32Array(4 * texels.length);
  yield* inRanges(values.length, (first, end) => {
    for (let i = first; i < end; i++) values[i] = FromHalfFloat(light[4 * texels[i >> 2] + (i & 3)]);
  });
  for (let pass = 0; pass < PASSES; pass++) {
    yield* inRanges(
      count,
      (first, end) => {
        for (let pair = first; pair < end; pair++) nudge(values, taps, weights, TAPS * pair);
      },
      2 ** 13,
    );
  }
  yield* inRanges(values.length, (first, end) => {
    for (let i = first; i < end; i++)
      light[4 * texels[i >> 2] + (i & 3)] = ToHalfFloat(Math.min(values[i], i % 4 < 3 ? 65504 : 1));
  });
}

/** One step of Kaczmarz's method for each channel. Each texel changes in proportion to its value, so dark ones stay dark. */
function nudge(values: Float32Array, taps: Int32Array, weights: Float32Array, first: number): void {
  for (let channel = 0; channel < 4; channel++) {
    let difference = 0, sum = 0, norm = 0; // prettier-ignore
    for (let tap = first; tap < first + TAPS; tap++) {
      const term = weights[tap] * values[taps[tap] + channel];
      difference += term;
      sum += Math.abs(term);
      norm += weights[tap] * term;
    }
    if (!(Math.abs(difference) < (sum * (MAX_CONTRAST - 1)) / (MAX_CONTRAST + 1))) continue;
    const step = (RELAXATION * difference) / norm;
    for (let tap = first; tap < first + TAPS; tap++)
      values[taps[tap] + channel] *= Math.max(1 - step * weights[tap], 0.5);
  }
}
