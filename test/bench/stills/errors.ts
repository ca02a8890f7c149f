// The noise of a tracer's pictures. A picture is an image with its mean `sampleCount`, and each pixel's `counts` if they differ.
import { meanColor } from "../../effects/lightingRig.js";

const toneMap = (x) => x / (1 + x);
export const meanOf = (image) => meanColor(image).reduce((a, b) => a + b) / 3;

/** Each gives the squared error of a value, from its reference and the mean of the whole reference. */
export const MEASURES = {
  relative: (a, b, mean) => (a - b) ** 2 / (b * b + 0.01 * mean * mean),
  "tone-mapped": (a, b) => (toneMap(a) - toneMap(b)) ** 2,
};

function meanSquare(measure, { data }, reference, mean) {
  let sum = 0;
  for (let i = 0; i < data.length; i++) if (i % 4 < 3) sum += measure(data[i], reference.data[i], mean);
  return sum / (0.75 * data.length);
}

/** The mean of the samples that `whole` has and `first` has not. */
function laterSamples(first, whole) {
  const data = whole.data.map((value, i) => {
    const [some, all] = [first, whole].map(({ counts, sampleCount }) => counts?.[i >> 2] ?? sampleCount);
    return Math.max(0, (all * value - some * first.data[i]) / (all - some));
  });
  return { ...whole, data };
}

/**
 * Gives a picture's RMSE by each measure, for pictures of no more samples than `last`. `whole` goes on from `last`, and
 * the reference is what it added, so it shares no sample with them. The reference's own part of the squared error is
 * taken off, in the ratio of their samples.
 */
export function judgeBy(last, whole) {
  const reference = laterSamples(last, whole);
  const referenceCount = whole.sampleCount - last.sampleCount;
  const mean = meanOf(reference);
  return (image) => {
    const part = referenceCount / (referenceCount + image.sampleCount);
    const errorBy = (measure) => Math.sqrt(part * meanSquare(measure, image, reference, mean));
    return Object.fromEntries(Object.entries(MEASURES).map(([name, measure]) => [name, errorBy(measure)]));
  };
}

/** The `y` where `x` has that value, on the power law through two points. */
function between(a, b, x, value, y) {
  return a[y] * (b[y] / a[y]) ** (Math.log(value / a[x]) / Math.log(b[x] / a[x]));
}

/** A curve is a list of points, each with its `samples` and its error by each measure. It must reach `samples`. */
export function errorAt(curve, measure, samples) {
  const next = Math.max(1, curve.filter((point) => point.samples < samples).length);
  return between(curve[next - 1], curve[next], "samples", samples, measure);
}

/** Those from which the error stays below `error`: a firefly can raise it. Past the curve's ends it halves at four times as many. */
export function samplesToReach(curve, measure, error) {
  const above = curve.findLastIndex((point) => point[measure] > error);
  const [a, b] = [curve[above], curve[above + 1]];
  return a && b ? between(a, b, measure, error, "samples") : (a ?? b).samples * ((a ?? b)[measure] / error) ** 2;
}
