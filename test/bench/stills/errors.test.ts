import { expect, it } from "vitest";
import { seededRandom } from "../../support/random.js";
import { errorAt, judgeBy, samplesToReach } from "./errors.js";

it("finds the known noise of uniform samples from a reference that is itself noisy", () => {
  const [width, height] = [100, 50];
  const random = seededRandom(1);
  const sums = new Float32Array(4 * width * height);
  const pictures = [0];
  for (let sampleCount = 1; sampleCount <= 64; sampleCount++) {
    sums.forEach((_, i) => (sums[i] += 0.5 + random()));
    pictures.push({ width, height, sampleCount, data: sums.map((sum) => sum / sampleCount) });
  }
  const errorsOf = judgeBy(pictures[16], pictures[64]);
  for (const count of [4, 16]) {
    const deviation = Math.sqrt(1 / 12 / count);
    expect(errorsOf(pictures[count]).relative / (deviation / Math.sqrt(1.01))).toBeCloseTo(1, 1);
    expect(errorsOf(pictures[count])["tone-mapped"] / (deviation / 4)).toBeCloseTo(1, 1);
  }
});

it("follows a curve between its points, over a firefly and past its ends", () => {
  const curve = [8, 2, 4, 1].map((error, i) => ({ samples: 4 ** i, error }));
  const samples = [16, 2, 0.5].map((error) => samplesToReach(curve, "error", error));
  expect(samples).toEqual([0.25, 32, 256].map((count) => expect.closeTo(count)));
  expect(errorAt(curve, "error", 2)).toBeCloseTo(4);
});
