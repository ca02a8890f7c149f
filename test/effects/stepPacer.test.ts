import { expect, it } from "vitest";
import { StepPacer } from "../../src/effects/pathTracer/still/stepPacer.js";

function settle(pacer, milliseconds) {
  for (let step = 0; step < 100; step++) pacer.noteStep(pacer.paths, milliseconds(pacer.paths), true);
  return pacer.paths;
}

it("fits a still's steps to a frame, and keeps them large where long paths set their time", () => {
  const pacer = new StepPacer();
  expect(settle(pacer, (paths) => 1 + paths / 1e4) / 1e4).toBeCloseTo(11);
  expect(settle(pacer, (paths) => 20 + paths / 1e4)).toBeGreaterThan(100_000);
});
