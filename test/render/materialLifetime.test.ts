// Materials and meshes that are copied, or come and go, while effects run.
import { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { ShaderLanguage } from "@babylonjs/core/Materials/shaderLanguage.js";
import { ShaderMaterial } from "@babylonjs/core/Materials/shaderMaterial.js";
import { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.js";
import { MirrorTexture } from "@babylonjs/core/Materials/Textures/mirrorTexture.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { expect, it, onTestFinished, vi } from "vitest";
import { EffectList } from "../../src/render/frame/effectList.js";
import { BindRayTracedShadows, RayTracedShadowGenerator } from "../../src/pure.js";
import { renderPicture } from "../support/webgpuEngine.js";
import { MATERIALS } from "../effects/shadowMaterials.js";
import { brightnessAt, createStage, drawNow, LIT, matte, SHADOWED, useEngine } from "../effects/shadowRig.js";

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

it("is ready although a material that shows no effect never gets its shader", async () => {
  const stage = createStage(shared.engine);
  // Babylon gives no notice of a shader file that is missing.
  const unanswered = { addEventListener() {}, removeEventListener() {}, open() {}, send() {}, abort() {} };
  globalThis.XMLHttpRequest = function () {
    return unanswered;
  };
  onTestFinished(() => void delete globalThis.XMLHttpRequest);
  const options = { shaderLanguage: ShaderLanguage.WGSL, attributes: ["position"] };
  stage.box.material = new ShaderMaterial("missing", stage.scene, "./missing", options);
  await new RayTracedShadowGenerator(stage.sun).whenReadyAsync();
  expect(await hasShadow(stage, drawNow)).toBe(true);
});

it("is ready in a scene that has a mirror but no camera yet", async () => {
  const stage = createStage(shared.engine);
  const { scene, camera, box } = stage;
  scene.removeCamera(camera);
  box.material = Object.assign(matte(scene), { reflectionTexture: new MirrorTexture("mirror", 8, scene) });
  await new RayTracedShadowGenerator(stage.sun).whenReadyAsync();
  scene.addCamera((scene.activeCamera = camera));
  expect(await hasShadow(stage)).toBe(true);
});

it("leaves a frozen material open to changes until the first frame", async () => {
  const stage = createStage(shared.engine);
  const { scene, camera, ground } = stage;
  ground.material.freeze();
  await new RayTracedShadowGenerator(stage.sun).whenReadyAsync();
  new HemisphericLight("sky", Vector3.Up(), scene);
  expect(brightnessAt(await renderPicture(scene), camera, SHADOWED)).toBeGreaterThan(0.5);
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
