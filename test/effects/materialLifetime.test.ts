// Materials and meshes that are copied, or come and go, while effects run.
import { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { expect, it, onTestFinished, vi } from "vitest";
import { EffectList } from "../../src/effects/frame/effectList.js";
import { BindRayTracedShadows, RayTracedShadowGenerator } from "../../src/pure.js";
import { renderPicture } from "../support/webgpuEngine.js";
import { MATERIALS } from "./shadowMaterials.js";
import { brightnessAt, createStage, drawNow, LIT, matte, SHADOWED, useEngine } from "./shadowRig.js";

const shared = useEngine();

async function hasShadow({ scene, camera }, draw = renderPicture) {
  const picture = await draw(scene);
  expect(brightnessAt(picture, camera, LIT)).toBeGreaterThan(0.3);
  return brightnessAt(picture, camera, SHADOWED) < 0.02;
}

async function startPlugin(sun) {
  const generator = new RayTracedShadowGenerator(sun);
  await generator.whenReadyAsync();
  return EffectList.of(generator.rayTracing).runner.plugin;
}

/** A scene announces new materials some time after they were added. */
const announced = (scene, last) =>
  new Promise((done) => scene.onNewMaterialAddedObservable.add((material) => material === last && done()));

it.each(["shader", "node"])("shadows the clones of a %s material", async (name) => {
  const stage = createStage(shared.engine);
  new RayTracedShadowGenerator(stage.sun);
  stage.ground.material = (await MATERIALS[name](stage.scene, stage.sun)).clone("first").clone("second");
  expect(await hasShadow(stage)).toBe(true);
});

it.each(["standard", "shader"])("leaves a frozen %s material whose mesh was out of the scene", async (name) => {
  const stage = createStage(shared.engine);
  const { scene, sun, ground } = stage;
  const generator = new RayTracedShadowGenerator(sun);
  ground.material = MATERIALS[name](scene, sun);
  ground.material.freeze();
  expect(await hasShadow(stage)).toBe(true);
  scene.removeMesh(ground);
  generator.dispose();
  await renderPicture(scene);
  scene.addMesh(ground);
  expect(await hasShadow(stage)).toBe(false);
});

it("comes and goes on an instance whose source is not in the scene", async () => {
  const stage = createStage(shared.engine);
  stage.ground.createInstance("copy");
  stage.scene.removeMesh(stage.ground);
  expect(await hasShadow(stage)).toBe(false);
  const generator = new RayTracedShadowGenerator(stage.sun);
  expect(await hasShadow(stage)).toBe(true);
  generator.isEnabled = false;
  expect(await hasShadow(stage)).toBe(false);
  generator.isEnabled = true;
  expect(await hasShadow(stage)).toBe(true);
  generator.dispose();
  expect(await hasShadow(stage)).toBe(false);
});

it("follows a frozen shader material's lights, and binds a new one without looking at the meshes", async () => {
  const stage = createStage(shared.engine);
  const { scene, sun, ground } = stage;
  new RayTracedShadowGenerator(sun);
  ground.material = MATERIALS.shader(scene, sun);
  ground.material.freeze();
  expect(await hasShadow(stage)).toBe(true);
  BindRayTracedShadows(ground.material, []);
  expect(await hasShadow(stage, drawNow)).toBe(false);
  const getMaterial = vi.spyOn(ground.subMeshes[0], "getMaterial");
  MATERIALS.shader(scene, sun);
  expect(getMaterial).not.toHaveBeenCalled();
});

/** As WebGL2 does with parallel compilation. Each scene's fog makes its shaders new to the engine. */
function compileSlowly(scene, fogMode) {
  const { engine } = shared;
  const prepare = engine._preparePipelineContextAsync.bind(engine);
  const pending = [];
  const spy = vi.spyOn(engine, "_preparePipelineContextAsync").mockImplementation((...values) => {
    pending.push(new Promise((done) => setTimeout(done, 100)).then(() => prepare(...values)));
    return pending.at(-1);
  });
  onTestFinished(() => spy.mockRestore());
  Object.assign(scene, { fogMode, fogDensity: 0, fogStart: 100 });
  return () => Promise.all(pending);
}

it("is ready only once the materials' shaders are, but waits for no texture", async () => {
  const stage = createStage(shared.engine);
  compileSlowly(stage.scene, 1);
  stage.box.material = Object.assign(matte(stage.scene), { diffuseTexture: new BaseTexture(stage.scene) });
  await new RayTracedShadowGenerator(stage.sun).whenReadyAsync();
  expect(await hasShadow(stage, drawNow)).toBe(true);
});

it("draws a frozen mesh again once its new shader has compiled", async () => {
  const stage = createStage(shared.engine);
  const generator = new RayTracedShadowGenerator(stage.sun);
  stage.ground.material.useEmissiveAsIllumination = true;
  const whenCompiled = compileSlowly(stage.scene, 2);
  await renderPicture(stage.scene);
  await new Promise((done) => stage.scene.freezeActiveMeshes(false, done));
  expect(await hasShadow(stage, drawNow)).toBe(true);
  generator.dispose();
  await drawNow(stage.scene);
  await whenCompiled();
  expect(await hasShadow(stage, drawNow)).toBe(false);
});

it("keeps no material that was disposed as soon as it was made", async () => {
  const { scene, sun } = createStage(shared.engine);
  const plugin = await startPlugin(sun);
  const material = matte(scene);
  material.dispose();
  await announced(scene, material);
  expect(plugin.hooked.has(material)).toBe(false);
});

it("goes through the meshes once for all of a container's materials", async () => {
  const { scene, sun } = createStage(shared.engine);
  const container = new AssetContainer(scene);
  container.materials.push(...Array.from({ length: 20 }, () => matte(scene)));
  await announced(scene, container.materials.at(-1));
  container.removeAllFromScene();
  const plugin = await startPlugin(sun);
  const invalidate = vi.spyOn(plugin, "invalidate");
  container.addAllToScene();
  await announced(scene, container.materials.at(-1));
  expect(container.materials.every((material) => plugin.hooked.has(material))).toBe(true);
  expect(invalidate).toHaveBeenCalledOnce();
});
