// `rt.targetFrameRate` on a real engine. The clock is simulated.
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import "@babylonjs/core/Loading/Plugins/babylonFileLoader.js";
import { AppendSceneAsync } from "@babylonjs/core/Loading/sceneLoader.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { SceneSerializer } from "@babylonjs/core/Misc/sceneSerializer.js";
import { Scene } from "@babylonjs/core/scene.js";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { EnableRayTracing, RayTracedAmbientOcclusion, RegisterRayTracing } from "../../src/pure.js";
import { Governor } from "../../src/render/frame/governor.js";
import { frameRateDefaults } from "../../src/runtime/frameRate.js";
import { drawFrame } from "../effects/lightingRig.js";
import { useStage } from "../effects/lightingStage.js";
import { simulateClock } from "./simulatedClock.js";

const { shared, stage } = useStage();
afterEach(() => vi.restoreAllMocks());

describe("the setting", () => {
  const create = () => new Scene(new NullEngine());
  const load = (scene, file) =>
    AppendSceneAsync(`data:${JSON.stringify(file)}`, scene, { pluginExtension: ".babylon" });

  it("is an option and a property, refuses bad values, and ends with ray tracing", () => {
    const scene = create();
    expect(() => EnableRayTracing(scene, { targetFrameRate: -1 })).toThrow(/targetFrameRate/);
    const rt = EnableRayTracing(scene, { targetFrameRate: 30 });
    for (const bad of [NaN, Infinity, -60, 1 / 60, "60", null, undefined]) {
      expect(() => (rt.targetFrameRate = bad)).toThrow(/targetFrameRate.* 0 to turn adapting off/);
    }
    expect(rt.targetFrameRate).toBe(30);
    rt.dispose();
    expect(EnableRayTracing(scene).targetFrameRate).toBe(frameRateDefaults.target);
  });

  it("is saved unless it is the default, and loaded unless the app has chosen one", async () => {
    RegisterRayTracing();
    const rt = EnableRayTracing(create());
    expect(SceneSerializer.Serialize(rt.scene).rayTracing).toBeUndefined();
    rt.targetFrameRate = 90;
    const file = SceneSerializer.Serialize(rt.scene);
    expect(file.rayTracing).toEqual({ version: 1, effects: [], meshes: [], targetFrameRate: 90 });
    const [fresh, chosen, spoilt] = [create(), create(), create()];
    EnableRayTracing(chosen, { targetFrameRate: 30 });
    const warn = vi.spyOn(Logger, "Warn").mockImplementation(() => {});
    await Promise.all([load(fresh, file), load(chosen, file)]);
    await load(spoilt, { rayTracing: { ...file.rayTracing, targetFrameRate: "fast" } });
    const rates = [fresh, chosen, spoilt].map((scene) => EnableRayTracing(scene).targetFrameRate);
    expect(rates).toEqual([90, 30, frameRateDefaults.target]);
    expect(warn.mock.calls).toEqual([[expect.stringContaining("targetFrameRate")]]);
  });

  it("leaves a scene drawing on an engine that has no fences", async () => {
    vi.spyOn(Logger, "Error").mockImplementation(() => {});
    const scene = create();
    new FreeCamera("camera", Vector3.Zero(), scene);
    EnableRayTracing(scene, { targetFrameRate: 60 });
    await expect(new RayTracedAmbientOcclusion(scene).whenReadyAsync()).rejects.toThrow(/WebGL2/);
    expect(() => drawFrame(scene)).not.toThrow();
  });
});

it("gives an engine's scenes one share, for the highest of their targets, and fixed ones with adapting off", async () => {
  const { engine } = shared;
  const observers = () => engine.onEndFrameObservable.observers.filter((one) => !one._willBeUnregistered).length;
  const before = observers();
  const [slow, quick, off] = [20, 100, 0].map((targetFrameRate) => {
    return new Governor(Object.assign(EnableRayTracing(stage()), { targetFrameRate }));
  });
  const frame = simulateClock(engine);
  const draw = () => {
    engine.beginFrame();
    for (const governor of [slow, quick, off]) {
      governor.rt.scene.render();
      governor.noteWork();
    }
    engine.endFrame();
  };
  const settle = async () => {
    for (let i = 0; i < 80; i++) await frame(draw, () => 1 + 200 * slow.share);
    return 1 + 200 * slow.share;
  };
  expect(await settle()).toSatisfy((time) => time > 6 && time <= 10);
  expect([quick.share, off.share, off.restShare]).toEqual([slow.share, 1 / 4, 1]);
  engine.maxFPS = 40;
  onTestFinished(() => void (engine.maxFPS = undefined));
  expect(await settle()).toSatisfy((time) => time > 15 && time <= 25);
  engine.maxFPS = undefined;
  quick.rt.targetFrameRate = 0;
  expect(await settle()).toSatisfy((time) => time > 30 && time <= 50);
  for (const governor of [slow, quick, off]) governor.dispose();
  expect(observers()).toBe(before);
});

it("keeps the share of moving pictures while cheaper frames refine a still one", async () => {
  const governor = new Governor(Object.assign(EnableRayTracing(stage()), { targetFrameRate: 60 }));
  onTestFinished(() => governor.dispose());
  const { scene } = governor.rt;
  const frame = simulateClock(shared.engine);
  let isMoving = true;
  scene.onAfterRenderObservable.add(() => governor.noteWork(isMoving));
  const cost = () => (isMoving ? 8 + 100 * governor.share : 2 + 10 * governor.restShare);
  const shares = [];
  for (isMoving of [true, false, true]) {
    for (let i = 0; i < 50; i++) await frame(() => drawFrame(scene), cost);
    shares.push(isMoving ? governor.share : governor.restShare);
  }
  expect(shares).toEqual([1 / 16, 1, 1 / 16]);
});
