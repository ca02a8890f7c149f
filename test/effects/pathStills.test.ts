// renderImageAsync, and Babylon's own screenshots of a path-traced scene.
import "@babylonjs/core/Animations/animatable.js";
import { Animation } from "@babylonjs/core/Animations/animation.js";
import { Layer } from "@babylonjs/core/Layers/layer.js";
import { BackgroundMaterial } from "@babylonjs/core/Materials/Background/backgroundMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { CreateScreenshotUsingRenderTarget } from "@babylonjs/core/Misc/screenshotTools.js";
import { ImageProcessingPostProcess } from "@babylonjs/core/PostProcesses/imageProcessingPostProcess.js";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { EnableRayTracing, PathTracer } from "../../src/pure.js";
import { StepPacer } from "../../src/effects/pathTracer/still/stepPacer.js";
import { decodePicture, pixelAt } from "../support/pictures.js";
import { createWebGpuEngine, renderPicture } from "../support/webgpuEngine.js";
import { addBox, drawFrame, lambert, linearScene, relativeError, traceTo } from "./lightingRig.js";
import { addGround, addWhiteSky, useStage } from "./lightingStage.js";
import { addCard, BLUE, frameSquares, onCanvas, RED, UNSEEN, useFrameGraph } from "./pathStage.js";

const { shared, stage } = useStage();
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const largestDifference = (a, b) => a.data.reduce((most, value, i) => Math.max(most, Math.abs(value - b.data[i])), 0);

async function pngOf({ png }) {
  expect(shared.engine.gpuErrors.splice(0)).toEqual([]);
  return decodePicture(new Uint8Array(await png.arrayBuffer()));
}

/** A box on a floor under a white sky, which is noisy. */
function litStage(options) {
  const scene = stage(options);
  const box = addBox(scene, addGround(scene, lambert(scene, 0.5)).material, [0.3, 0.5, 0], [1, 1, 1]);
  addWhiteSky(scene);
  return { scene, box };
}

/** As the engine's own loop does. */
function runLoop(scene) {
  const { engine } = shared;
  const timer = setInterval(() => {
    engine.beginFrame();
    if (!engine.skipFrameRender) scene.render();
    engine.endFrame();
  }, 16);
  onTestFinished(() => clearInterval(timer));
  return () => clearInterval(timer);
}

describe("renderImageAsync", () => {
  it("gives the screen's samples and guides, with no loop and the tracer off, from the camera as it was", async () => {
    const { scene } = litStage();
    const tracer = new PathTracer(scene, { denoise: false });
    tracer.isEnabled = false;
    const fractions = [];
    const promise = tracer.renderImageAsync({ samples: 8, guides: true, onProgress: (part) => fractions.push(part) });
    scene.activeCamera.position.x += 1;
    const image = await promise;
    scene.activeCamera.position.x -= 1;
    expect(fractions).toEqual([...fractions].sort((a, b) => a - b));
    expect([fractions[0], fractions.length > 3, fractions.at(-1)]).toEqual([0, true, 1]);
    tracer.isEnabled = true;
    expect(image).toMatchObject({ width: 12, height: 8, sampleCount: 8 });
    expect(relativeError(image, await traceTo(tracer, 8))).toBeLessThan(1e-5);
    const guides = await tracer.readGuidesAsync();
    for (const name of ["albedo", "normal"])
      expect(relativeError({ data: image.guides[name] }, { data: guides[name] })).toBeLessThan(1e-5);
    await tracer.renderImageAsync({ width: 5, samples: 1 });
    drawFrame(scene);
    expect(tracer.sampleCount).toBe(8);
  });

  it.each([
    [2600, 2],
    [2, 1400],
  ])("has no seams between its tiles at %i by %i", async (width, height) => {
    const { scene } = litStage({ width, height, fov: height / 2000 });
    const tracer = new PathTracer(scene, { maxBounces: 2 });
    const whole = await traceTo(tracer, 2);
    expect(relativeError(await tracer.renderImageAsync({ denoise: false }), whole)).toBeLessThan(1e-5);
    const denoised = await tracer.renderImageAsync();
    expect(largestDifference(denoised, await tracer.progress.readAsync("denoised"))).toBeLessThan(2e-3);
    const { data } = await pngOf(denoised);
    const toned = denoised.data.map((value, i) => (i % 4 === 3 ? 255 : 255 * Math.min(1, value) ** (1 / 2.2)));
    expect(largestDifference({ data }, { data: toned })).toBeLessThan(2);
  });

  it("keeps a square square at another aspect ratio", async () => {
    const scene = stage({ eye: [0, 0, -4], fov: 2 * Math.atan(1 / 4) });
    addCard(scene, RED, [0, 0, 0]);
    const tracer = new PathTracer(scene, { denoise: false });
    const sides = async (width, height) => {
      const { data } = await tracer.renderImageAsync({ width, height, samples: 4 });
      const sum = (counts) => data.reduce((total, value, i) => total + (i % 4 === 3 && counts(i >> 2) ? value : 0), 0);
      return [sum((at) => Math.floor(at / width) === height / 2), sum((at) => at % width === width / 2)];
    };
    expect(await sides(40, 8)).toEqual([4, 4]);
    expect(await sides(12, 16)).toEqual([8, 8]);
    scene.activeCamera.fovMode = 1;
    expect(await sides(8, 20)).toEqual([4, 4]);
  });

  it.each([false, true])("has what the screen has, or that with no backdrop (post-process: %s)", async (isPost) => {
    const scene = onCanvas(stage(), 28, 8);
    frameSquares(scene, 7, 2);
    Object.assign(scene.imageProcessingConfiguration, { toneMappingEnabled: true, exposure: 0.7 });
    if (isPost) new ImageProcessingPostProcess("tone", 1, scene.activeCamera, undefined, undefined, false, 2);
    const layer = new Layer("behind", null, scene, true, new Color4(0.2, 0.3, 0.4, 1));
    layer.texture = RawTexture.CreateRGBATexture(new Uint8Array(4).fill(255), 1, 1, scene);
    const backdrop = Object.assign(new BackgroundMaterial("backdrop", scene), { primaryColor: Color3.Blue() });
    Object.assign(addCard(scene, BLUE, [6, 1, 3]), { material: backdrop }).material.useRGBColor = false;
    addCard(scene, [0.8, 0.4, 0.1], [2, 0, 0], [5, 1]);
    Object.values(UNSEEN).forEach((add, x) => [0, 1].forEach((y) => add(scene, [x, y, x % 2 ? 1 : -1])));
    // Half of each of these pixels is covered.
    addCard(scene, [0.8, 0.4, 0.1], [5.0625, 0, 0], [0.125, 1]);
    const stock = await renderPicture(scene, { frames: 2 });
    const tracer = new PathTracer(scene, { maxSamples: 16, denoise: false });
    const opaque = await pngOf(await tracer.renderImageAsync());
    const clear = await pngOf(await tracer.renderImageAsync({ transparentBackground: true }));
    const close = (pixel) => pixel.map((byte) => expect.closeTo(byte, -0.7));
    for (let x = 1; x < 28; x += 4) {
      for (const y of [2, 6]) expect(pixelAt(opaque, x, y), `${x}, ${y}`).toEqual(close(pixelAt(stock, x, y)));
    }
    const card = pixelAt(stock, 5, 6);
    expect(pixelAt(clear, 5, 6)).toEqual(close(card));
    expect(pixelAt(clear, 22, 6)).toEqual(close([...card.slice(0, 3), 128]));
    for (const y of [2, 6]) expect(pixelAt(clear, 25, y)).toEqual([0, 0, 0, 0]);
    for (let x = 1; x < 20; x += 4)
      expect(Math.min(...[1, 3].map((k) => pixelAt(clear, x, 2)[k]))).toBeGreaterThan(128);
  });

  it("starts again after an edit, holds animations, and gives up on a scene that never rests", async () => {
    const { scene, box } = litStage();
    const tracer = new PathTracer(scene, { maxSamples: 16, denoise: false });
    let edits = 0;
    const edited = await tracer.renderImageAsync({ onProgress: (part) => part > 0.2 && !edits++ && box.position.x-- });
    expect(relativeError(edited, await traceTo(tracer, 16))).toBeLessThan(1e-5);

    const stopLoop = runLoop(scene);
    const animation = Animation.CreateAndStartAnimation("slide", box, "position.x", 60, 600, -1, 1);
    const frames = [];
    scene.onAfterAnimationsObservable.add(({ animationsEnabled, deltaTime }) =>
      frames.push({ isHeld: !animationsEnabled, deltaTime, at: performance.now() }),
    );
    await tracer.renderImageAsync({ samples: 256 });
    expect(scene.animationsEnabled).toBe(true);
    drawFrame(scene);
    const [held, resumed] = frames.slice(frames.findLastIndex(({ isHeld }) => isHeld));
    expect(resumed.deltaTime, "the step after the pause").toBeLessThan(resumed.at - held.at + 2);
    animation.stop();
    stopLoop();

    const now = performance.now.bind(performance);
    const clock = vi.spyOn(performance, "now").mockImplementation(() => 10 * now());
    const timer = setInterval(() => (box.position.x += 0.01));
    onTestFinished(() => (clock.mockRestore(), clearInterval(timer)));
    await expect(tracer.renderImageAsync({ samples: 1e6 })).rejects.toThrow(/keeps changing/);
  });

  it("queues calls, and rejects bad options, a cancelled image and those of a disposed tracer", async () => {
    const { scene } = litStage();
    const tracer = new PathTracer(scene, { maxSamples: 2 });
    for (const options of [{ width: 8193 }, { height: 0 }, { width: 1.5 }, { samples: NaN }, { onProgress: 1 }])
      await expect(tracer.renderImageAsync(options)).rejects.toThrow(`${Object.keys(options)}: must`);
    await expect(tracer.renderImageAsync({ height: 8192 })).rejects.toThrow(/width: .* not 12288/);
    const [running, waiting, order] = [new AbortController(), new AbortController(), []];
    const render = (name, options) => tracer.renderImageAsync({ onProgress: () => order.push(name), ...options });
    const first = render("first", { samples: 1e6, signal: running.signal });
    const [second, third] = [render("second", { signal: waiting.signal }), render("third")];
    waiting.abort();
    await expect(second).rejects.toMatchObject({ name: "AbortError" });
    while (order.length < 3) await sleep(5);
    running.abort(new Error("enough"));
    await expect(first).rejects.toThrow("enough");
    expect((await third).sampleCount).toBe(2);
    expect(order.join()).toMatch(/^(first,)+(third,?)+$/);
    const last = [render("last", { samples: 1e6, onProgress: (part) => part > 0 && scene.dispose() }), render("never")];
    await Promise.all(last.map((image) => expect(image).rejects.toThrow(/disposed/)));
    await expect(tracer.renderImageAsync()).rejects.toThrow(/disposed/);
    expect(shared.engine.gpuErrors).toEqual([]);
  });

  it("rejects when the device is lost", async () => {
    const engine = await createWebGpuEngine({ width: 4, height: 4 });
    onTestFinished(() => engine.dispose());
    const scene = linearScene(engine, { width: 4, eye: [0, 0, -4], target: [0, 0, 0] });
    EnableRayTracing(scene, { backend: "cpu" });
    addCard(scene, RED, [0, 0, 0]);
    const device = engine._device;
    const restored = new Promise((done) => engine.onContextRestoredObservable.addOnce(done));
    const onProgress = (part) => part > 0 && device.destroy();
    await expect(new PathTracer(scene).renderImageAsync({ samples: 1e6, onProgress })).rejects.toThrow(
      /device was lost/,
    );
    await restored;
  });

  it.each([
    ["a software GPU", { perPath: 0.01, wait: 1 }, [8, 17]],
    ["a laptop", { perPath: 1e-4, wait: 3 }, [8, 17]],
    ["a GPU whose smallest step outlasts a frame", { perPath: 1e-3, wait: 1, least: 20 }, [20, 80]],
    ["a page whose frames are slow and uneven", { perPath: 1e-4, wait: 60, noise: 0.5 }, [15, 60]],
  ])("sizes its steps for %s", (_, { perPath, wait, least = 0, noise = 0 }, [shortest, longest]) => {
    const pacer = new StepPacer();
    let draws = 0;
    const waitOnce = () => wait * (1 + noise * Math.sin((++draws) ** 2));
    const steps = Array.from({ length: 300 }, (_, i) => {
      const work = pacer.paths * perPath;
      pacer.noteWait(waitOnce());
      pacer.noteStep(pacer.paths, waitOnce() + least + work, i < 12);
      return work;
    });
    const mean = steps.slice(100).reduce((sum, work) => sum + work) / 200;
    expect(mean).toBeGreaterThan(shortest);
    expect(mean).toBeLessThan(longest);
    expect(Math.max(...steps)).toBeLessThan(1.5 * longest);
  });
});

describe("Babylon's screenshots", () => {
  function takeScreenshot(camera, width, height) {
    return new Promise((resolve) => {
      const keep = (_width, _height, rows) => {
        const data = rows.map((_, i) => rows[(height - 1 - Math.floor(i / 4 / width)) * 4 * width + (i % (4 * width))]);
        resolve({ width, height, data });
      };
      CreateScreenshotUsingRenderTarget(shared.engine, camera, { width, height }, () => {}, ...Array(9), keep);
    });
  }

  it.each([false, true])("are converged, and leave the screen its samples (frame graph: %s)", async (hasGraph) => {
    const { scene } = litStage();
    const { activeCamera: camera } = onCanvas(scene, 24, 16);
    const tracer = new PathTracer(scene, { maxSamples: 32, maxBounces: 2, rayBudget: 8 * 96 });
    if (hasGraph) await useFrameGraph(scene);
    const large = await pngOf(await tracer.renderImageAsync());
    shared.engine.setSize(12, 8);
    const small = await pngOf(await tracer.renderImageAsync());
    await renderPicture(scene, { frames: 8 });
    const counts = [];
    scene.onAfterRenderObservable.add(() => counts.push(tracer.sampleCount));
    runLoop(scene);
    expect(largestDifference(await takeScreenshot(camera, 24, 16), large)).toBeLessThan(2);
    expect(largestDifference(await takeScreenshot(camera, 12, 8), small)).toBeLessThan(2);
    if (!hasGraph) {
      const both = await Promise.all([takeScreenshot(camera, 24, 16), takeScreenshot(camera, 6, 4)]);
      expect(largestDifference(both[0], large)).toBeLessThan(2);
    }
    await sleep(50);
    expect([shared.engine.getRenderWidth(), shared.engine.skipFrameRender]).toEqual([12, false]);
    expect(counts).toEqual([...counts].sort((a, b) => a - b));
    expect([counts[0] >= 8, counts.at(-1)]).toEqual([true, 32]);
    expect(shared.engine.gpuErrors).toEqual([]);
  });
});
