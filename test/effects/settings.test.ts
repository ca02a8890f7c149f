import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import "@babylonjs/core/Loading/Plugins/babylonFileLoader.js";
import { AppendSceneAsync, LoadAssetContainerAsync } from "@babylonjs/core/Loading/sceneLoader.js";
import "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { InspectableType } from "@babylonjs/core/Misc/iInspectable.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { SceneSerializer } from "@babylonjs/core/Misc/sceneSerializer.js";
import { Scene } from "@babylonjs/core/scene.js";
import { afterAll, afterEach, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import {
  EnableRayTracing,
  GetRayTracedEffects,
  PathTracer,
  RayTracedAmbientOcclusion,
  RayTracedGlobalIllumination,
  RayTracedReflections,
  RayTracedShadowGenerator,
  RegisterRayTracing,
  RegisterRayTracingLoader,
} from "../../src/pure.js";
import { createWebGpuEngine } from "../support/webgpuEngine.js";

/** As the first release wrote it. Never edit this: add a file for a later version beside it. */
const VERSION_1 = {
  version: 1,
  effects: [
    {
      type: "RayTracedShadowGenerator",
      settings: { isEnabled: true, darkness: 0.25, radius: 0.03, samples: 4, rayBudget: 1000 },
      shadows: { light: ["sun", 1], castsByDefault: false, exceptions: [["box", 1]] },
    },
    {
      type: "RayTracedShadowGenerator",
      settings: { isEnabled: true, darkness: 0, radius: null, samples: 1, rayBudget: 1500 },
      shadows: { light: ["sun", 0], castsByDefault: true, exceptions: [["box", 2]] },
    },
    {
      type: "RayTracedAmbientOcclusion",
      settings: { isEnabled: false, strength: 0.5, radius: 3, samples: 2, rayBudget: 2000 },
    },
    {
      type: "RayTracedGlobalIllumination",
      settings: {
        isEnabled: true,
        quality: "perPixel",
        intensity: 2,
        probeSpacing: 0.5,
        bounds: { min: { x: -1, y: -2, z: -3 }, max: { x: 4, y: 5, z: 6 } },
        rayBudget: 3000,
      },
    },
    { type: "RayTracedReflections", settings: { isEnabled: true, intensity: 0.75, rayBudget: 4000 } },
    { type: "PathTracer", settings: { isEnabled: true, maxBounces: 3, maxSamples: 99, rayBudget: 5000 } },
  ],
  meshes: [{ mesh: ["box", 0], options: { mask: 2, excluded: true, stockPicking: false } }],
};

let engine;
beforeAll(async () => (engine = await createWebGpuEngine({ width: 16, height: 16 })));
afterAll(() => engine.dispose());
afterEach(() => vi.restoreAllMocks());

function createScene(on = engine) {
  const scene = new Scene(on);
  onTestFinished(() => scene.dispose());
  return scene;
}

/** Nodes that share their ids, and whose order in the scene is not the file's. Boxes are told apart by their x. */
function createStage() {
  const scene = createScene();
  new FreeCamera("camera", new Vector3(0, 0, -9), scene);
  const suns = [1, 2].map((x) => new DirectionalLight("sun", new Vector3(x, -1, 0), scene));
  CreateBox("box", {}, scene).doNotSerialize = true;
  const boxes = [CreateBox("box", {}, scene), CreateBox("box", {}, scene)];
  boxes.push(boxes[0].createInstance("box"));
  boxes.forEach((box, x) => (box.position.x = x));
  return { scene, suns, boxes };
}

const save = (scene) => JSON.parse(JSON.stringify(SceneSerializer.Serialize(scene)));
const urlOf = (file) => `data:${JSON.stringify(file)}`;
const fileWith = (rayTracing) => urlOf({ ...save(createStage().scene), rayTracing });
const asBabylon = { pluginExtension: ".babylon" };
const namesIn = (scene) => GetRayTracedEffects(scene).map((effect) => effect.getClassName());
const spyOnWarnings = () => vi.spyOn(Logger, "Warn").mockImplementation(() => {});

it("says how to restore a file's effects until the loader is registered", async () => {
  const warn = spyOnWarnings();
  RegisterRayTracing();
  await AppendSceneAsync(fileWith(VERSION_1), createScene(), asBabylon);
  expect(warn.mock.calls).toEqual([[expect.stringContaining("RegisterRayTracingLoader()")]]);
});

it("saves every setting of every effect", () => {
  const { scene, suns, boxes } = createStage();
  const shadows = new RayTracedShadowGenerator(suns[1], { darkness: 0.25, radius: 0.03, samples: 4, rayBudget: 1000 });
  shadows.addShadowCaster(boxes[2]).rayTracing.setMeshOptions(boxes[0], { mask: 2, excluded: true });
  new RayTracedShadowGenerator(suns[0], { rayBudget: 1500 }).removeShadowCaster(boxes[1]);
  new RayTracedAmbientOcclusion(scene, { strength: 0.5, radius: 3, samples: 2, rayBudget: 2000 }).isEnabled = false;
  const bounds = { min: new Vector3(-1, -2, -3), max: new Vector3(4, 5, 6) };
  const lighting = { intensity: 2, probeSpacing: 0.5, bounds, rayBudget: 3000 };
  new RayTracedGlobalIllumination(scene, { quality: "perPixel", ...lighting });
  new RayTracedReflections(scene, { intensity: 0.75, rayBudget: 4000 });
  new PathTracer(scene, { maxBounces: 3, maxSamples: 99, rayBudget: 5000 });
  expect(save(scene).rayTracing).toMatchObject(VERSION_1);
});

it("opens version 1, with each effect on its own light and meshes", async () => {
  RegisterRayTracingLoader();
  const { scene } = createStage();
  const file = fileWith(VERSION_1);
  const [oldLights, oldMeshes] = [scene.lights.length, scene.meshes.length];
  await AppendSceneAsync(file, scene, asBabylon);
  const boxes = scene.meshes.slice(oldMeshes).sort((a, b) => a.position.x - b.position.x);
  const castersOf = (light) => boxes.map((box) => RayTracedShadowGenerator.Of(light).isShadowCaster(box));
  expect(scene.lights.slice(oldLights).map(castersOf)).toEqual([
    [true, false, true],
    [false, false, true],
  ]);
  expect(boxes.map((box) => EnableRayTracing(scene).getMeshOptions(box).mask)).toEqual([2, 0xff, 0xff]);
  expect(GetRayTracedEffects(scene)).toMatchObject(VERSION_1.effects.map(({ settings }) => settings));
});

it("stores each option that an effect has", () => {
  const { scene, suns } = createStage();
  new RayTracedShadowGenerator(suns[0]);
  for (const Effect of [RayTracedAmbientOcclusion, RayTracedGlobalIllumination, RayTracedReflections, PathTracer]) {
    new Effect(scene);
  }
  const settable = (prototype) =>
    Object.entries(Object.getOwnPropertyDescriptors(prototype)).flatMap(([name, { set }]) => (set ? [name] : []));
  const options = GetRayTracedEffects(scene).map((effect) =>
    ["isEnabled", "rayBudget", ...settable(Object.getPrototypeOf(effect))].sort(),
  );
  expect(save(scene).rayTracing.effects.map(({ settings }) => Object.keys(settings).sort())).toEqual(options);
});

it("keeps a budget with no limit, and a list of casters that is empty", async () => {
  RegisterRayTracingLoader();
  const { scene, suns, boxes } = createStage();
  new RayTracedShadowGenerator(suns[0], { rayBudget: Infinity }).addShadowCaster(boxes[0]).removeShadowCaster(boxes[0]);
  const copy = createScene();
  await AppendSceneAsync(urlOf(save(scene)), copy, asBabylon);
  const shadows = RayTracedShadowGenerator.Of(copy.lights[0]);
  expect([shadows.rayBudget, copy.meshes.some((mesh) => shadows.isShadowCaster(mesh))]).toEqual([
    Number.MAX_VALUE,
    false,
  ]);
});

it("writes nothing of running effects but their settings, and nothing of those that are left out", async () => {
  const { scene, suns, boxes } = createStage();
  for (const box of boxes.slice(0, 2)) Object.assign(box, { receiveShadows: true, material: scene.defaultMaterial });
  await scene.whenReadyAsync();
  scene.render();
  const plain = save(scene);
  EnableRayTracing(scene, { backend: "cpu" });
  const shadows = new RayTracedShadowGenerator(suns[0]);
  await shadows.whenReadyAsync();
  scene.render();
  expect({ ...save(scene), rayTracing: undefined }).toEqual(plain);
  suns[0].doNotSerialize = true;
  new RayTracedAmbientOcclusion(scene).doNotSerialize = true;
  new RayTracedReflections(scene).dispose();
  expect(save(scene).rayTracing).toBeUndefined();
});

it("runs a container's effects only while it is in the scene", async () => {
  RegisterRayTracingLoader();
  const scene = createScene();
  const container = await LoadAssetContainerAsync(fileWith(VERSION_1), scene, asBabylon);
  expect(namesIn(scene)).toEqual([]);
  container.addAllToScene();
  expect(save(scene).rayTracing).toMatchObject(VERSION_1);
  container.removeAllFromScene();
  expect(namesIn(scene)).toEqual([]);
});

it("skips the effects of a file on an engine that cannot run them", async () => {
  RegisterRayTracingLoader();
  const warn = spyOnWarnings();
  const scene = createScene(new NullEngine());
  await AppendSceneAsync(fileWith(VERSION_1), scene, asBabylon);
  const rt = EnableRayTracing(scene);
  await rt.whenReadyAsync();
  expect([namesIn(scene), rt.getMeshOptions(scene.meshes[0]).mask]).toEqual([[], 2]);
  expect(warn.mock.calls.flat()).toEqual(VERSION_1.effects.map(({ type }) => expect.stringMatching(`${type}.*WebGPU`)));
});

it("keeps the options of meshes in a scene with no effect", async () => {
  RegisterRayTracingLoader();
  const { scene, boxes } = createStage();
  const rt = EnableRayTracing(scene);
  rt.setMeshOptions(boxes[2], { mask: 4 });
  const copy = createScene();
  await AppendSceneAsync(urlOf(save(scene)), copy, asBabylon);
  const loaded = EnableRayTracing(copy, { backend: "cpu" });
  const masks = copy.meshes.map((mesh) => [mesh.position.x, loaded.getMeshOptions(mesh).mask]);
  expect([loaded.backend, Object.fromEntries(masks)]).toEqual(["cpu", { 0: 0xff, 1: 0xff, 2: 4 }]);
  rt.dispose();
  expect(save(scene).rayTracing).toBeUndefined();
});

it("loads the rest of a file whose effects are damaged, unknown or too new", async () => {
  RegisterRayTracingLoader();
  const warn = spyOnWarnings();
  vi.spyOn(Logger, "Error").mockImplementation(() => {});
  const [shadows, , occlusion] = VERSION_1.effects;
  const effects = [{ ...shadows, settings: { samples: -1 } }, { type: "Fog", settings: {} }, occlusion];
  const scene = createScene();
  await AppendSceneAsync(fileWith({ ...VERSION_1, effects }), scene, asBabylon);
  await AppendSceneAsync(fileWith({ ...VERSION_1, version: 2 }), scene, asBabylon);
  expect([scene.meshes.length, namesIn(scene)]).toEqual([6, ["RayTracedAmbientOcclusion"]]);
  expect(warn.mock.calls.flat()).toEqual(
    [/Generator.*samples/, /Fog.*not an effect/, /version.*2.*up to 1/].map((pattern) =>
      expect.stringMatching(pattern),
    ),
  );
});

it("restores the meshes' options even if each effect is skipped", async () => {
  RegisterRayTracingLoader();
  spyOnWarnings();
  const scene = createScene();
  new RayTracedAmbientOcclusion(scene);
  await AppendSceneAsync(fileWith({ ...VERSION_1, effects: [VERSION_1.effects[2]] }), scene, asBabylon);
  expect(EnableRayTracing(scene).getMeshOptions(scene.meshes[0]).mask).toBe(2);
});

it("gives the Inspector live properties beside the user's own, and takes them back", () => {
  const { scene, suns } = createStage();
  const own = { label: "Mine", propertyName: "intensity", type: InspectableType.Slider };
  suns[0].inspectableCustomProperties = [own];
  const [first, second] = suns.map((sun) => new RayTracedShadowGenerator(sun));
  const lighting = new RayTracedGlobalIllumination(scene);
  const row = (host, label) => host.inspectableCustomProperties.find((property) => property.label === label);

  const radius = row(suns[0], "Radius");
  const isAutomatic = row(suns[0], "Automatic radius");
  expect([radius.type, isAutomatic.type]).toEqual([InspectableType.Slider, InspectableType.Checkbox]);
  suns[0][radius.propertyName] = 0.5;
  expect([first.radius, second.radius, suns[0][isAutomatic.propertyName]]).toEqual([0.5, null, false]);
  suns[0][isAutomatic.propertyName] = true;
  expect(first.radius).toBe(null);

  const quality = row(scene, "Quality");
  expect(quality.type).toBe(InspectableType.Options);
  scene[quality.propertyName] = quality.options[1].value;
  expect(lighting.quality).toBe("perPixel");

  first.rayTracing.dispose();
  expect([suns[0].inspectableCustomProperties, scene.inspectableCustomProperties]).toEqual([[own], undefined]);
});
