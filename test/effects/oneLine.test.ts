import { ShadowGenerator } from "@babylonjs/core/Lights/Shadows/shadowGenerator.js";
import "@babylonjs/core/Lights/Shadows/shadowGeneratorSceneComponent.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { AppendSceneAsync, LoadAssetContainerAsync } from "@babylonjs/core/Loading/sceneLoader.js";
import "@babylonjs/core/Loading/Plugins/babylonFileLoader.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { SceneSerializer } from "@babylonjs/core/Misc/sceneSerializer.js";
import { Scene } from "@babylonjs/core/scene.js";
import { expect, it, onTestFinished, vi } from "vitest";
import {
  GetRayTracedEffects,
  RayTracedGlobalIllumination,
  RayTracedLighting,
  RayTracedShadowGenerator,
  RegisterRayTracingLoader,
} from "../../src/pure.js";
import { renderPicture } from "../support/webgpuEngine.js";
import { addEnvironment } from "./lightingRig.js";
import { brightnessAt, createStage, emptyStage, LIT, SHADOWED, useEngine } from "./shadowRig.js";

const shared = useEngine();
const SHADOWS_ONLY = { globalIllumination: false, reflections: false };
const namesOf = (effects) => effects.map((effect) => effect.light?.name ?? effect.getClassName()).sort();

it("shadows every mesh from every light, now or added later, and leaves no trace", async () => {
  const { scene, sun, ground, camera } = createStage(shared.engine);
  ground.receiveShadows = false;
  const lighting = new RayTracedLighting(scene, SHADOWS_ONLY);
  const isShadowed = async () => {
    const picture = await renderPicture(scene);
    expect(brightnessAt(picture, camera, LIT)).toBeGreaterThan(0.3);
    return brightnessAt(picture, camera, SHADOWED) === 0;
  };
  expect(await isShadowed()).toBe(true);
  sun.dispose();
  new PointLight("lamp", new Vector3(-5, 6, 0), scene);
  expect(await isShadowed()).toBe(true);
  for (const name of ["shadowsOnAllMeshes", "shadows", "isEnabled"]) {
    for (lighting[name] of [false, true]) expect(await isShadowed(), name).toBe(lighting[name]);
  }
  lighting.dispose();
  expect(await isShadowed()).toBe(false);
  expect(GetRayTracedEffects(scene)).toEqual([]);
  expect(ground.receiveShadows).toBe(false);
});

it("makes only what the scene lacks, and gives way to what the app makes", () => {
  const { scene, sun } = createStage(shared.engine);
  new HemisphericLight("sky", Vector3.Up(), scene);
  new ShadowGenerator(16, new PointLight("mapped", Vector3.Zero(), scene));
  const lighting = new RayTracedLighting(scene, { quality: "perPixel", rayBudget: 1e6 });
  const follow = () => (scene.onBeforeRenderObservable.notifyObservers(scene), namesOf(lighting.effects));
  expect(follow()).toEqual(["RayTracedGlobalIllumination", "RayTracedReflections", "sun"]);
  expect(lighting.effects.find(({ quality }) => quality).quality).toBe("perPixel");
  addEnvironment(scene, () => [1, 1, 1]);
  const own = [new RayTracedShadowGenerator(sun), new RayTracedGlobalIllumination(scene)];
  expect(follow()).toEqual(["RayTracedEnvironmentShadows", "RayTracedReflections"]);
  expect(lighting.effects.reduce((sum, { rayBudget }) => sum + rayBudget, 0) / 1e6).toBeCloseTo(1, 1);
  own[1].dispose();
  expect(follow()).toContain("RayTracedGlobalIllumination");
  expect(() => new RayTracedLighting(scene)).toThrow(/already has/);
  expect(() => (lighting.quality = "best")).toThrow(/quality/);
  lighting.dispose();
  expect(GetRayTracedEffects(scene)).toEqual([own[0]]);
});

it("leaves every effect its whole budget for as many lights as a material takes", () => {
  const { scene } = createStage(shared.engine);
  addEnvironment(scene, () => [1, 1, 1]);
  const { effects } = new RayTracedLighting(scene);
  const budgets = effects.map(({ rayBudget }) => rayBudget);
  for (let i = 0; i < 3; i++) new PointLight("lamp", Vector3.Zero(), scene);
  scene.onBeforeRenderObservable.notifyObservers(scene);
  expect(effects.map(({ rayBudget }) => rayBudget)).toEqual(budgets);
});

it("spends nothing on lights that no material has room for", () => {
  const { scene, box } = createStage(shared.engine);
  const lamps = Array.from({ length: 200 }, (_, i) => new PointLight(`lamp ${i}`, Vector3.Zero(), scene));
  for (const lamp of lamps.slice(0, 198)) lamp.excludedMeshes = [box];
  const { effects } = new RayTracedLighting(scene, SHADOWS_ONLY);
  expect(namesOf(effects)).toEqual(["lamp 0", "lamp 1", "lamp 198", "lamp 199", "lamp 2", "sun"]);
});

it("is saved with the scene, with the settings of its effects, and shown in the Inspector", async () => {
  RegisterRayTracingLoader();
  const { scene, sun } = emptyStage(shared.engine);
  new RayTracedLighting(scene, { reflections: false });
  RayTracedShadowGenerator.Of(sun).darkness = 0.25;
  expect(scene["Ray-traced lighting: Reflections"]).toBe(false);
  const loaded = new Scene(shared.engine);
  await AppendSceneAsync(`data:${JSON.stringify(SceneSerializer.Serialize(scene))}`, loaded, {
    pluginExtension: ".babylon",
  });
  const [lighting] = GetRayTracedEffects(loaded);
  expect(lighting).toMatchObject({ reflections: false, shadows: true });
  expect(namesOf(lighting.effects)).toEqual(["RayTracedGlobalIllumination", "sun"]);
  expect(RayTracedShadowGenerator.Of(loaded.lights[0]).darkness).toBe(0.25);
  lighting.dispose();
  expect(GetRayTracedEffects(loaded)).toEqual([]);
});

it("keeps its effects when a file with another lighting is loaded into a container", async () => {
  RegisterRayTracingLoader();
  const warn = vi.spyOn(Logger, "Warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const { scene } = emptyStage(shared.engine);
  const lighting = new RayTracedLighting(scene);
  const { effects } = lighting;
  const file = `data:${JSON.stringify(SceneSerializer.Serialize(scene))}`;
  await LoadAssetContainerAsync(file, scene, { pluginExtension: ".babylon" });
  expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringMatching(/already has a RayTracedLighting/));
  expect(effects.filter(({ isDisposed }) => isDisposed)).toHaveLength(0);
});
