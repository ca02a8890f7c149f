// Materials and meshes that are copied, or come and go, while effects run.
import { AssetContainer } from "@babylonjs/core/assetContainer.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { expect, it, vi } from "vitest";
import { EffectList } from "../../src/effects/frame/effectList.js";
import { RayTracedShadowGenerator } from "../../src/pure.js";
import { renderPicture } from "../support/webgpuEngine.js";
import { MATERIALS } from "./shadowMaterials.js";
import { brightnessAt, createStage, LIT, matte, SHADOWED, useEngine } from "./shadowRig.js";

const shared = useEngine();

async function hasShadow({ scene, camera }) {
  const picture = await renderPicture(scene);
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
