// The governor's law against simulated GPUs, displays and browsers.
import { describe, expect, it } from "vitest";
import { seededRandom } from "../support/random.js";
import { countChanges, meanOf, NOTICES, simulate, staircase } from "./simulatedGpu.js";

const PERIOD = 1000 / 60;
const ON_TIME = 1.03 * PERIOD;
const linear = (share) => share;
const changesIn = (log) => countChanges(log.map(({ share }) => share));
const between = (first, end, inside, outside) => (frame) => (frame >= first && frame < end ? inside : outside);
const shareAt = (log, frame) => log.at(frame).share;

describe.each(Object.keys(NOTICES))("with notices that are %s", (name) => {
  const run = (options) => simulate({ notice: NOTICES[name], ...options });

  it("holds the target on any GPU that can, uses much of the time left, and settles", () => {
    const random = seededRandom(5);
    for (let seed = 0; seed < 40; seed++) {
      const [rest, overhead, rays] = [6 * random(), 4 * random(), 10 * 60 ** random()];
      const shape = seed % 2 ? staircase : linear;
      const gpu = { rest, overhead, rays, shape, hertz: [60, 144, 0][seed % 3], seed };
      const log = run({ ...gpu, frames: 1200 });
      const label = JSON.stringify(gpu);
      expect(meanOf(log.slice(600), "interval"), label).toBeLessThan(ON_TIME);
      // Four times the share, which is the next grid or better, would not fit.
      const share = shareAt(log, -1);
      if (share < 1)
        expect(rest + overhead + rays * shape(Math.min(1, 4 * share)), label).toBeGreaterThan(0.7 * PERIOD);
      expect(changesIn(log).reversals, label).toBeLessThanOrEqual(3);
      expect(changesIn(log.slice(600)).changes, label).toBeLessThanOrEqual(1);
    }
  });

  it("is on time again within a few frames of a tenfold slowdown, and comes back up after it", () => {
    const log = run({ rest: 0.4, overhead: 0.3, rays: 12, slowdown: between(400, 700, 10, 1), frames: 1400 });
    expect(shareAt(log, 399)).toBe(1);
    expect(log.slice(400, 700).filter(({ gpu }) => gpu > 2 * PERIOD).length).toBeLessThanOrEqual(6);
    expect(meanOf(log.slice(500, 700), "interval")).toBeLessThan(ON_TIME);
    // Notices that hide the cost of frames leave room for one trial.
    expect(changesIn(log.slice(400, 700)).reversals).toBeLessThanOrEqual(name === "at vsync" ? 2 : 0);
    expect(shareAt(log, name === "every 100 ms" ? -1 : 900)).toBe(1);
  });

  it("gives effects as long as the rest of a frame that leaves no time", () => {
    for (const gpu of [{ overhead: 0 }, { overhead: 10, isIdle: (frame) => frame < 12 }]) {
      const log = run({ ...gpu, rest: 400, rays: 9000, shape: linear }).slice(300);
      expect(meanOf(log, "gpu")).toSatisfy((time) => time > 1.5 * 400 && time < 2.1 * 400);
      expect(changesIn(log).changes).toBe(0);
    }
  });

  it("takes the GPU's time for free while the script is the slower", () => {
    const log = run({ script: () => 40, rays: 30 }).slice(300);
    expect(meanOf(log, "share")).toBe(1);
    expect(meanOf(log, "interval")).toBeLessThan(41);
  });

  it("does not hunt when frames are noisy or the view wanders", () => {
    for (const gpu of [{ noise: 0.4 }, { slowdown: (frame) => 1 + 0.3 * Math.sin(frame / 40) }]) {
      const log = run({ ...gpu, frames: 12_000 }).slice(2000);
      expect(changesIn(log).reversals).toBeLessThanOrEqual(6);
      expect(meanOf(log, "interval")).toBeLessThan(ON_TIME);
    }
  });
});

it("starts low, and reaches the whole budget within a quarter of a second where that is cheap", () => {
  const log = simulate({ rest: 1, overhead: 1, rays: 2, frames: 15 });
  expect([shareAt(log, 0), shareAt(log, -1)]).toEqual([1 / 64, 1]);
});

it("comes back up at once after a slowdown of the rays alone, though most of a frame is fixed", () => {
  let frame = 0;
  const shape = (share) => staircase(share) * (frame >= 300 && frame < 500 ? 10 : 1);
  const log = simulate({ rest: 8, overhead: 1.2, rays: 5, shape, slowdown: (now) => ((frame = now), 1), frames: 620 });
  expect([shareAt(log, 499) < 1 / 4, shareAt(log, -1)]).toEqual([true, 1]);
});

it.each([30, 120])("aims for a target of %i", (target) => {
  const log = simulate({ target, hertz: 144, rest: 2, overhead: 0, rays: 200, shape: linear }).slice(300);
  expect((meanOf(log, "gpu") * target) / 1000).toSatisfy((load) => load > 0.6 && load < 1);
});

it("is not misled by a slow display, pauses or hitches", () => {
  const gpu = { rays: 20 };
  const share = shareAt(simulate(gpu), -1);
  for (const trouble of [
    { hertz: 30 },
    { pause: (frame) => (frame % 3 === 0 ? 5000 : 0) },
    { hitch: (frame) => (frame % 50 === 49 ? 400 : 0) },
    { script: (frame) => (frame % 50 === 49 ? 400 : 2) },
  ]) {
    const log = simulate({ ...gpu, ...trouble }).slice(300);
    expect(Math.min(...log.map((frame) => staircase(frame.share)))).toBe(staircase(share));
  }
});

it("learns nothing of rays from frames at rest", () => {
  const log = simulate({ rays: 200, isIdle: between(300, 1200, true, false) });
  expect(changesIn(log.slice(250)).changes).toBe(0);
});

it("keeps its share through a change of view while the target is out of reach, and returns to the target", () => {
  const slowdown = (frame) => (frame < 1000 ? 10 + 3 * Math.sin(frame / 40) : 1);
  const log = simulate({ slowdown });
  expect(changesIn(log.slice(300, 1000)).changes).toBe(0);
  expect(meanOf(log.slice(1300), "interval")).toBeLessThan(ON_TIME);
  expect(shareAt(log, -1)).toBeGreaterThanOrEqual(1 / 8);
});

it("does not take a script that waits for the GPU for a slow one", () => {
  const log = simulate({ blocks: true, rest: 0.4, overhead: 0.3, rays: 12, slowdown: between(400, Infinity, 10, 1) });
  expect(meanOf(log.slice(420), "interval")).toBeLessThan(ON_TIME);
});

it("keeps frames short on a software GPU whose speed is erratic", () => {
  for (let seed = 0; seed < 10; seed++) {
    const log = simulate({ rest: 100, overhead: 200, rays: 8000, noise: 0.3, seed });
    expect(meanOf(log, "gpu")).toBeLessThan(450);
    expect(changesIn(log.slice(100)).changes).toBe(0);
  }
});
