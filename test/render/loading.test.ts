import { expect, it, vi } from "vitest";
import { RayTracedShadowGenerator } from "../../src/pure.js";
import { createStage, useEngine } from "../effects/shadowRig.js";
import { readCanvas } from "../support/webgpuEngine.js";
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
