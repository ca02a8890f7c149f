// The path tracer's film and denoiser, on samples whose mean is known.
import { describe, expect, it, vi } from "vitest";
import { simulateClock } from "../render/simulatedClock.js";
import { meanColor, relativeError } from "./lightingRig.js";
import { albedoAt, paintWall } from "./paintedPaths.js";
import { useEngine } from "./shadowRig.js";

const shared = useEngine({ width: 8, height: 8 });
const largestDifference = (a, b) => a.data.reduce((most, value, i) => Math.max(most, Math.abs(value - b.data[i])), 0);
const alphaOf = ({ data }) => ({ data: data.map((_, i) => data[i | 3]) });

describe("the film", () => {
  it("gives the means of the guides, and the residual only in the radiance", async () => {
    const { accumulator, traceTo, truth, shown } = await paintWall(shared.engine, { residual: 0.25 });
    traceTo(256);
    const [radiance, albedo, normal] = await Promise.all(
      ["radiance", "albedo", "normal"].map((layer) => accumulator.readAsync(layer)),
    );
    expect(relativeError(albedo, truth(albedoAt))).toBeLessThan(0.005);
    expect(meanColor(normal)).toEqual([0, 0.6, -0.8].map((value) => expect.closeTo(value, 3)));
    const mean = meanColor(truth());
    expect(meanColor(radiance)).toEqual(mean.map((value) => expect.closeTo(value + 0.25, 2)));
    const lessResidual = { data: radiance.data.map((value) => value - 0.25) };
    expect(relativeError(await shown(false), lessResidual)).toBeLessThan(0.001);
  });

  it("has the same samples and denoised picture whatever its turns and pages", async () => {
    const size = { width: 45, height: 27 };
    const whole = await paintWall(shared.engine, size);
    whole.traceTo(3);
    const { _device: device } = shared.engine;
    const value = { maxBufferSize: device.limits.maxBufferSize, maxStorageBufferBindingSize: 2 ** 15 };
    const limits = vi.spyOn(device, "limits", "get").mockReturnValue(value);
    const paged = await paintWall(shared.engine, size).finally(() => limits.mockRestore());
    expect(paged.accumulator.film.pages.length).toBe(3);
    for (let frame = 0; paged.trace(90 + 37 * (frame % 5), 3); frame++) paged.accumulator.display(frame % 9 < 7);
    for (const isDenoised of [true, false])
      expect(largestDifference(await paged.shown(isDenoised), await whole.shown(isDenoised))).toBe(0);
  });
});

describe("the denoiser at rest", () => {
  it("makes 32 samples worth 512, beats the raw picture at every count, and converges", async () => {
    const { accumulator, traceTo, truth, shown } = await paintWall(shared.engine, { glowX: 0.3 });
    const expected = truth();
    const errors = {};
    for (const samples of [1, 4, 32, 512]) {
      traceTo(samples);
      const denoised = await accumulator.readAsync("denoised");
      expect(largestDifference(denoised, await shown())).toBe(0);
      const raw = await accumulator.readAsync("radiance");
      errors[samples] = { denoised: relativeError(denoised, expected), raw: relativeError(raw, expected) };
      expect(errors[samples].denoised).toBeLessThan(0.5 * errors[samples].raw);
    }
    expect(errors[32].denoised).toBeLessThan(errors[512].raw);
  });

  it.each([1, 8, 256])("shows no firefly among %i samples", async (samples) => {
    const { traceTo, truth, shown } = await paintWall(shared.engine, { fireflies: 0.002 / samples });
    traceTo(samples);
    const expected = truth();
    const [raw, denoised] = [await shown(false), await shown()].map((image) => largestDifference(image, expected));
    expect(raw).toBeGreaterThan(10);
    expect(denoised).toBeLessThan(samples === 1 ? 1.5 : 0.5);
  });

  it.each([
    ["not a number", 0x7fc00000],
    ["infinite", 0x7f800000],
  ])("keeps a sample that is %s from spreading", async (_, poison) => {
    const [clean, poisoned] = [await paintWall(shared.engine), await paintWall(shared.engine, { poison })];
    for (const { traceTo } of [clean, poisoned]) traceTo(16);
    expect(largestDifference(await poisoned.shown(), await clean.shown())).toBeLessThan(0.2);
  });

  it.each([1, 4])("smooths glass, whose guides are noisy too, at %i samples", async (samples) => {
    const { traceTo, truth, shown } = await paintWall(shared.engine, { width: 128, height: 96, reflectance: 0.4 });
    traceTo(samples);
    const expected = truth();
    const [raw, denoised] = [await shown(false), await shown()].map((image) => relativeError(image, expected));
    expect(denoised).toBeLessThan(raw / 3);
  });

  it.each([1, 4, 64])(
    "leaves the backdrop clear and a mesh opaque, two pixels from its edge, at %i samples",
    async (samples) => {
      const { traceTo, shown } = await paintWall(shared.engine, { rightEnd: 0.05 });
      traceTo(samples);
      const { data, width } = await shown();
      const columns = (first, end) => ({
        data: data.filter((_, i) => (i >> 2) % width >= first && (i >> 2) % width < end),
      });
      expect(Math.max(...columns(34, width).data)).toBeLessThan(1 / 255);
      expect(Math.min(...alphaOf(columns(0, 31)).data)).toBeGreaterThan(254 / 255);
    },
  );

  it("denoises a catcher's alpha", async () => {
    const { traceTo, truth, shown } = await paintWall(shared.engine, { isCatcher: true });
    traceTo(16);
    const expected = alphaOf(truth());
    const [raw, denoised] = [await shown(false), await shown()].map((image) => relativeError(alphaOf(image), expected));
    expect(denoised).toBeLessThan(raw / 4);
  });

  it("runs ever more rarely, and not at all once it is done", async () => {
    const { accumulator, trace, pixels } = await paintWall(shared.engine, { width: 16, height: 12 });
    const frame = simulateClock(shared.engine, /denoiser/);
    const draw = () => (trace(pixels, 100), accumulator.display(true));
    const isBusy = [];
    for (let i = 0; i < 104; i++) isBusy.push((await frame(draw, () => 1)) > 0);
    expect(isBusy.slice(0, 4)).toEqual([true, true, true, true]);
    expect(isBusy.slice(50, 99).filter(Boolean).length).toBeLessThan(5);
    expect(isBusy.slice(99)).toEqual([true, false, false, false, false]);
  });
});

describe.each([1, 3])("the denoiser in motion, at a stride of %i", (stride) => {
  async function moveFor(frames, options, keepsHistory = true) {
    const rig = await paintWall(shared.engine, { width: 96, height: 72, ...options });
    const step = () => (rig.trace(rig.pixels / stride ** 2), rig.accumulator.display(true));
    for (let frame = 0; frame < frames; frame++) {
      rig.eye.x += 0.07;
      rig.eye.y -= 0.01;
      rig.accumulator.restart(keepsHistory);
      step();
    }
    return { ...rig, step };
  }

  it("gains by its history, and settles with no jump", async () => {
    const [alone, rig] = [await moveFor(12, {}, false), await moveFor(12)];
    const expected = rig.truth();
    let last = await rig.shown();
    const [raw, single, moving] = [await alone.shown(false), await alone.shown(), last].map((image) =>
      relativeError(image, expected),
    );
    expect(single).toBeLessThan(0.5 * raw);
    expect(moving).toBeLessThan(0.85 * single);
    // A frame of the slowest movement.
    rig.accumulator.restart(true);
    rig.step();
    const flicker = relativeError(last, (last = await rig.shown()));
    while (rig.accumulator.sampleCount < 4) {
      rig.step();
      const next = await rig.shown();
      expect(relativeError(next, last)).toBeLessThan(1.25 * flicker);
      last = next;
    }
    expect(relativeError(last, expected)).toBeLessThan(moving);
  });

  it("leaves no ghost of a thing that has gone", async () => {
    const rig = await moveFor(6, { glowX: 0.2 });
    const middle = [0.45, 0.45, 0.55, 0.55];
    expect(meanColor(await rig.shown(), middle)[0]).toBeGreaterThan(3);
    rig.wall.glowX = 100;
    rig.accumulator.restart(true);
    rig.step();
    expect(meanColor(await rig.shown(), middle)[0]).toBeLessThan(meanColor(rig.truth(), middle)[0] + 0.4);
  });
});
