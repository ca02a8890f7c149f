import { expect, it, vi } from "vitest";
import { EnableRayTracing, RayTracedShadowGenerator } from "../../src/pure.js";
import { brightnessAt, createStage, LIT, SHADOWED, useEngine } from "../effects/shadowRig.js";
import { readCanvas, renderPicture } from "../support/webgpuEngine.js";
import { expectNoMeshLost, watchSwaps } from "./swapScenario.js";

const shared = useEngine();

it("makes nothing on the device for a scene that is disposed just as an effect's code arrives", async () => {
  const { scene, sun } = createStage(shared.engine);
  const generator = new RayTracedShadowGenerator(sun);
  const { loadTechnique } = generator.kind;
  let spies;
  generator.kind = { ...generator.kind };
  generator.kind.loadTechnique = async (runner) => {
    const technique = await loadTechnique(runner);
    scene.dispose();
    spies = ["createBuffer", "createShaderModule"].map((name) => vi.spyOn(shared.engine._device, name));
    return technique;
  };
  await generator.whenReadyAsync();
  expect(spies.map((spy) => spy.mock.calls.length)).toEqual([0, 0]);
  expect(shared.engine.gpuErrors).toEqual([]);
});

it("draws every mesh in every frame as effects come and go, and compiles their pipelines in the background", async () => {
  const { engine } = shared;
  const warmed = vi.spyOn(engine._cacheRenderPipeline, "preWarmPipeline");
  expectNoMeshLost(expect, await watchSwaps(engine, () => readCanvas(engine)));
  expect(warmed.mock.calls.length).toBeGreaterThanOrEqual(8);
  expect(Object.hasOwn(engine._cacheRenderPipeline, "getRenderPipeline")).toBe(false);
  expect(engine.gpuErrors).toEqual([]);
});

it("follows meshes that come and go between the steps of loading", async () => {
  const { scene, sun, camera, box } = createStage(shared.engine);
  // Every step then seems to use up its slice.
  const now = performance.now.bind(performance);
  let skipped = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + (skipped += 5));
  let caster = box;
  let swaps = 0;
  let isLoading = true;
  const ready = new RayTracedShadowGenerator(sun, { radius: 0 }).whenReadyAsync().finally(() => (isLoading = false));
  while (isLoading && swaps < 200) {
    await new Promise((resolve) => setImmediate(resolve));
    if (!EnableRayTracing(scene).model.sources.size) continue;
    const next = caster.clone().makeGeometryUnique();
    caster.dispose();
    [caster, swaps] = [next, swaps + 1];
  }
  await ready;
  clock.mockRestore();
  const picture = await renderPicture(scene);
  expect(swaps).toBeGreaterThan(5);
  expect([brightnessAt(picture, camera, SHADOWED), brightnessAt(picture, camera, LIT) > 0.5]).toEqual([0, true]);
});
