// A material that cannot take an effect is drawn as stock draws it, and spoils nothing else.
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { CascadedShadowGenerator } from "@babylonjs/core/Lights/Shadows/cascadedShadowGenerator.js";
import "@babylonjs/core/Lights/Shadows/shadowGeneratorSceneComponent.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { expect, it, onTestFinished, vi } from "vitest";
import { RayTracedGlobalIllumination, RayTracedReflections, RayTracedShadowGenerator } from "../../src/pure.js";
import { renderPicture } from "../support/webgpuEngine.js";
import { MATERIALS } from "../effects/shadowMaterials.js";
import { brightnessAt, createStage, drawNow, LIT, matte, SHADOWED, useEngine } from "../effects/shadowRig.js";
import { addPlugin } from "../effects/testPlugin.js";

const shared = useEngine();
const PROBES = { probeSpacing: 4, rayBudget: 8000 };
/** On a tile with a plain material, in the part of the shadow that it covers. */
const ON_TILE = [1.3, 0.01, 0.3];
const ON_GROUND = [0.8, 0, -0.25];

function catchLog() {
  const spies = ["Warn", "Error"].map((level) => vi.spyOn(Logger, level).mockImplementation(() => {}));
  onTestFinished(() => spies.forEach((spy) => spy.mockRestore()));
  return () => spies.flatMap((spy) => spy.mock.calls.map(([message]) => message));
}

function createPbrStage() {
  const stage = createStage(shared.engine, { eye: [1, 4, -2], target: [1, 0, -0.7] });
  const tile = CreateGround("tile", { width: 0.6, height: 0.6 }, stage.scene);
  Object.assign(tile, { material: matte(stage.scene), position: Vector3.FromArray(ON_TILE), receiveShadows: true });
  stage.sun.intensity = 2;
  return { ...stage, material: (stage.ground.material = MATERIALS.pbr(stage.scene)) };
}

/** Whether the ground and the tile are shadowed, in the first frame after the effects say that they are ready. */
async function findShadows({ scene, camera }, effects) {
  await Promise.all(effects.map((effect) => effect.whenReadyAsync()));
  const picture = await drawNow(scene);
  const [lit, ...others] = [LIT, ON_GROUND, ON_TILE].map((point) => brightnessAt(picture, camera, point));
  expect(lit).toBeGreaterThan(0.3);
  return others.map((value) => value < 0.75 * lit);
}

const hasCode = ({ subMeshes }, name) => subMeshes[0].effect.fragmentSourceCode.includes(name);

/** Babylon's table of the BRDF is one more. */
function addTextures(material, count) {
  const slots = [
    ...[
      "albedo",
      "ambient",
      "emissive",
      "metallic",
      "microSurface",
      "reflectance",
      "metallicReflectance",
      "baseWeight",
    ].map((name) => [material, `${name}Texture`]),
    ...["texture", "textureRoughness", "tintTexture"].map((name) => [material.clearCoat, name]),
    ...["texture", "textureRoughness"].map((name) => [material.sheen, name]),
    ...["texture", "thicknessTexture"].map((name) => [material.iridescence, name]),
  ];
  Object.assign(material.clearCoat, { isEnabled: true, isTintEnabled: true, useRoughnessFromMainTexture: false });
  Object.assign(material.sheen, { isEnabled: true, roughness: 0.5, useRoughnessFromMainTexture: false });
  Object.assign(material, { useOnlyMetallicFromMetallicReflectanceTexture: true });
  material.iridescence.isEnabled = true;
  for (const [holder, name] of slots.slice(0, count - 1)) {
    holder[name] = RawTexture.CreateRGBATexture(Uint8Array.of(255, 255, 255, 255), 1, 1, material.getScene());
  }
}

it.each([
  [15, true],
  [16, false],
])("gives a material with %i textures the effects, if their one texture fits", async (count, hasEffects) => {
  const log = catchLog();
  const stage = createPbrStage();
  addTextures(stage.material, count);
  await renderPicture(stage.scene);
  const effects = [new RayTracedShadowGenerator(stage.sun), new RayTracedGlobalIllumination(stage.scene, PROBES)];
  expect(await findShadows(stage, effects)).toEqual([hasEffects, true]);
  expect(hasCode(stage.ground, "rtIllumination")).toBe(hasEffects);
  await renderPicture(stage.scene, { frames: 2 });
  expect(log()).toEqual(hasEffects ? [] : [expect.stringMatching(/"pbr": it would need 1\d textures/)]);
});

// With eight it has all twelve uniform buffers in use, and shadows must add none.
it.each([6, 8])("shadows a blended material with %i lights, one of them cascaded", async (count) => {
  const log = catchLog();
  const stage = createPbrStage();
  const { scene, material, sun, box } = stage;
  Object.assign(material, { alpha: 0.99, maxSimultaneousLights: count });
  const dim = { intensity: 0.001 };
  new CascadedShadowGenerator(
    16,
    Object.assign(new DirectionalLight("moon", Vector3.Down(), scene), dim),
  ).addShadowCaster(box);
  while (scene.lights.length < count) Object.assign(new HemisphericLight("fill", Vector3.Up(), scene), dim);
  await renderPicture(scene);
  expect(await findShadows(stage, [new RayTracedShadowGenerator(sun)])).toEqual([true, true]);
  expect(log()).toEqual([]);
});

it("gives every effect to a material that has no varying to spare", async () => {
  const log = catchLog();
  const stage = createPbrStage();
  // It has its position and normal already.
  const varyings = Array.from({ length: 13 }, (_, i) => `varying extra${i}: vec4f;`).join("\n");
  addPlugin(stage.material, {
    vertex: { CUSTOM_VERTEX_DEFINITIONS: varyings },
    fragment: { CUSTOM_FRAGMENT_DEFINITIONS: varyings },
  });
  await renderPicture(stage.scene);
  const effects = [new RayTracedShadowGenerator(stage.sun), new RayTracedReflections(stage.scene)];
  expect(await findShadows(stage, effects)).toEqual([true, true]);
  expect(log()).toEqual([]);
});

it.each([
  ["has removed an anchor", { "!aggShadow\\+=shadow;": "aggShadow += shadow;" }, /has no "aggShadow/],
  ["has one of our names", { CUSTOM_FRAGMENT_DEFINITIONS: "var<private> rtPosition: f32;" }, /does not compile/],
])("draws a material as stock does if its plugin %s", async (_, fragment, message) => {
  const log = catchLog();
  const stage = createPbrStage();
  addPlugin(stage.material, { fragment });
  await renderPicture(stage.scene);
  const generator = new RayTracedShadowGenerator(stage.sun);
  await generator.whenReadyAsync();
  // The device reports a shader that does not compile, even if it is never drawn.
  await shared.engine._device.queue.onSubmittedWorkDone();
  shared.engine.gpuErrors.length = 0;
  expect(await findShadows(stage, [generator])).toEqual([false, true]);
  expect(log().filter((line) => line.includes('"pbr"'))).toEqual([expect.stringMatching(message)]);
});

it("takes a material that it cannot read for a plain surface", async () => {
  const stage = createPbrStage();
  stage.box.material = Object.assign(matte(stage.scene), { emissiveColor: null });
  stage.box.layerMask = 0;
  stage.box.material.isReadyForSubMesh = () => true;
  const effects = [new RayTracedShadowGenerator(stage.sun), new RayTracedGlobalIllumination(stage.scene, PROBES)];
  expect(await findShadows(stage, effects)).toEqual([true, true]);
});

it("gives 41 lights a list of casters each", async () => {
  const { scene, camera, sun, box, ground } = createStage(shared.engine);
  const bystander = Object.assign(box.clone("bystander"), { position: new Vector3(-1, 2, -2) });
  for (let i = 0; i < 40; i++) {
    const light = Object.assign(new DirectionalLight("other", Vector3.Down(), scene), { includedOnlyMeshes: [box] });
    new RayTracedShadowGenerator(light, { rayBudget: 64 }).addShadowCaster(bystander);
  }
  new RayTracedShadowGenerator(sun).addShadowCaster(box);
  const picture = await renderPicture(scene);
  expect(ground.lightSources).toEqual([sun]);
  expect(brightnessAt(picture, camera, SHADOWED)).toBe(0);
  expect(brightnessAt(picture, camera, LIT)).toBeGreaterThan(0.5);
});

it("leaves the wrappers that an app puts on a material, before or after", async () => {
  const { scene, camera, sun, ground } = createStage(shared.engine);
  const { material } = ground;
  const calls = [];
  const wrap = (name) => {
    const { bindForSubMesh } = material;
    material.bindForSubMesh = (...all) => (calls.push(name), bindForSubMesh.apply(material, all));
  };
  wrap("before");
  const generator = new RayTracedShadowGenerator(sun);
  await renderPicture(scene);
  wrap("after");
  generator.dispose();
  calls.length = 0;
  expect(brightnessAt(await renderPicture(scene), camera, SHADOWED)).toBeGreaterThan(0.5);
  expect(new Set(calls)).toEqual(new Set(["before", "after"]));
  expect(Object.hasOwn(material, "isReadyForSubMesh")).toBe(false);
  new RayTracedShadowGenerator(sun);
  expect(brightnessAt(await renderPicture(scene), camera, SHADOWED)).toBe(0);
});
