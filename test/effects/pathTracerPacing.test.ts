// How the path tracer shares a picture out over frames.
import { describe, expect, it } from "vitest";
import { PathTracer } from "../../src/pure.js";
import { simulateClock } from "../render/simulatedClock.js";
import { addBox, drawFrame, drawLinear, lambert, relativeError, traceTo } from "./lightingRig.js";
import { addGround, addWhiteSky, useStage } from "./lightingStage.js";

const { shared, stage } = useStage();

describe("PathTracer under a target frame rate", () => {
  function createTracer(options) {
    const scene = stage({ width: 45, height: 27 });
    addBox(scene, addGround(scene, lambert(scene, 0.5)).material, [0, 0.5, 0], [1, 1, 1]);
    addWhiteSky(scene);
    return new PathTracer(scene, { maxBounces: 2, denoise: false, ...options });
  }

  it("starts low, keeps its samples as the share changes, ends at the same picture, and then rests", async () => {
    const tracer = createTracer({ rayBudget: Infinity });
    const { scene, rayTracing } = tracer;
    const expected = await traceTo(tracer, 16);
    tracer.reset();
    rayTracing.targetFrameRate = 60;
    const frame = simulateClock(shared.engine, /paths$/);
    const draw = () => drawFrame(scene);
    const [paths, counts] = [[], []];
    while (tracer.sampleCount < 16) {
      const perPath = paths.length >= 25 && paths.length < 45 ? 0.05 : 0.01;
      paths.push(await frame(draw, (threads) => 1 + threads * perPath));
      counts.push(tracer.sampleCount);
      // In the middle of a round, some pixels have a sample more.
      if (paths.length === 40)
        expect(relativeError(await tracer.readRadianceAsync(), await drawLinear(scene, 0))).toBeLessThan(0.002);
    }
    expect(paths[0]).toBeLessThanOrEqual(64);
    expect(paths[24]).toBeGreaterThan(1000);
    expect(Math.max(...paths.slice(30, 45)) * 0.05).toBeLessThan(1000 / 60);
    expect(counts).toEqual([...counts].sort((a, b) => a - b));
    expect(relativeError(await tracer.readRadianceAsync(), expected)).toBeLessThan(1e-5);
    expect(await frame(draw, () => 1)).toBe(0);
  });

  it("does not lengthen a frame when its budget is raised, and shows the whole picture in the first", async () => {
    const tracer = createTracer({ rayBudget: 8 * 300 });
    const { scene } = tracer;
    tracer.rayTracing.targetFrameRate = 60;
    await scene.whenReadyAsync();
    const frame = simulateClock(shared.engine, /paths$/);
    const step = () =>
      frame(
        () => drawFrame(scene),
        () => 1,
      );
    await step();
    const { data } = await drawLinear(scene, 0);
    expect(data.filter((value, i) => i % 4 === 0 && value > 0).length).toBeGreaterThan(0.5 * 45 * 27);
    for (let i = 0; i < 20; i++) await step();
    expect(await step()).toBeGreaterThan(200);
    tracer.rayBudget = Infinity;
    expect(await step()).toBeLessThanOrEqual(640);
  });

  it("traces a picture whose sums do not fit in one binding", async () => {
    const tracer = createTracer({ rayBudget: 8 * 500 });
    const expected = await traceTo(tracer, 3);
    tracer.isEnabled = false;
    drawFrame(tracer.scene);
    const { limits } = shared.engine._device;
    const small = { maxBufferSize: limits.maxBufferSize, maxStorageBufferBindingSize: 64 * 45 * 12 };
    tracer.isEnabled = true;
    await tracer.scene.whenReadyAsync();
    Object.defineProperty(shared.engine._device, "limits", { value: small, configurable: true });
    drawFrame(tracer.scene);
    delete shared.engine._device.limits;
    expect(tracer.progress.accumulator.film.pages.length).toBe(3);
    expect(relativeError(await traceTo(tracer, 3), expected)).toBeLessThan(1e-5);
  });
});
