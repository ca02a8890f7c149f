import "@babylonjs/core/Lights/Shadows/shadowGeneratorSceneComponent.js";
import { ShaderStore } from "@babylonjs/core/Engines/shaderStore.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { ShadowGenerator } from "@babylonjs/core/Lights/Shadows/shadowGenerator.js";
import { SpotLight } from "@babylonjs/core/Lights/spotLight.js";
import { EnvironmentHelper } from "@babylonjs/core/Helpers/environmentHelper.js";
import "@babylonjs/core/Loading/Plugins/babylonFileLoader.js";
import { AppendSceneAsync } from "@babylonjs/core/Loading/sceneLoader.js";
import { Material } from "@babylonjs/core/Materials/material.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import "@babylonjs/core/Meshes/groundMesh.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { SceneSerializer } from "@babylonjs/core/Misc/sceneSerializer.js";
import { Scene } from "@babylonjs/core/scene.js";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import {
  EnableRayTracing,
  RayTracedAmbientOcclusion,
  RayTracedShadowGenerator,
  RegisterRayTracingLoader,
} from "../../src/pure.js";
import { addMorph, addSkeleton, createScene, translations } from "../support/scenes.js";
import { renderPicture } from "../support/webgpuEngine.js";
import { addEnvironment } from "./lightingRig.js";
import { createAreaLight, MATERIALS } from "./shadowMaterials.js";
import { brightnessAt, createStage, drawNow, keep, LIT, matte, SHADOWED, useEngine } from "./shadowRig.js";

const shared = useEngine();

/** Draws a frame, and gives the brightness at each point. */
async function look(stage, points = [SHADOWED, LIT], draw = renderPicture) {
  const picture = await draw(stage.scene);
  return points.map((point) => brightnessAt(picture, stage.camera, point));
}

async function isDark(stage, points, draw) {
  return (await look(stage, points, draw)).map((value) => value < 0.02);
}

function catchErrors() {
  const spy = vi.spyOn(Logger, "Error").mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.calls.map(([message]) => message).join("\n");
}

describe("materials", () => {
  it.each(Object.keys(MATERIALS))("%s is shadowed, opaque or blended", async (name) => {
    const stage = createStage(shared.engine);
    const material = (stage.ground.material = await MATERIALS[name](stage.scene, stage.sun));
    const before = await look(stage);
    const generator = new RayTracedShadowGenerator(stage.sun);
    expect(before[0]).toBeGreaterThan(0.2);
    expect(await look(stage)).toEqual([0, before[1]]);
    material.alpha = 0.999;
    expect(await look(stage)).toEqual([0, expect.closeTo(before[1], 1)]);
    material.alpha = 1;
    generator.dispose();
    expect(await look(stage)).toEqual(before);
  });

  it.each(["standard", "pbr", "openPbr"])("%s keeps other light, which occlusion alone dims", async (name) => {
    const stage = createStage(shared.engine);
    const { scene, sun, ground, box } = stage;
    ground.material = await MATERIALS[name](scene, sun);
    const sky = new HemisphericLight("sky", Vector3.Up(), scene);
    sky.intensity = sun.intensity = 0.4;
    box.position.set(0, 0.8, 0);
    const points = [[0.8, 0, 0], LIT];
    sun.intensity = 0;
    const [skyOnly] = await look(stage, points);
    sun.intensity = 0.4;
    const generator = new RayTracedShadowGenerator(sun);
    expect((await look(stage, points))[0]).toBeCloseTo(skyOnly, 2);
    const occlusion = new RayTracedAmbientOcclusion(scene, { radius: 2, samples: 4 });
    expect((await look(stage, points))[0]).toBeLessThan(skyOnly - 0.01);
    generator.darkness = 1;
    sky.intensity = 0;
    const withOcclusion = await look(stage, points);
    occlusion.strength = 0;
    expect(await look(stage, points)).toEqual(withOcclusion);
  });

  it.each(["pbr", "openPbr"])("%s has its environment's light occluded", async (name) => {
    const stage = createStage(shared.engine);
    stage.sun.dispose();
    addEnvironment(stage.scene, () => [0.5, 0.5, 0.5]);
    stage.ground.material = await MATERIALS[name](stage.scene);
    stage.box.position.set(0, 0.8, 0);
    const points = [
      [0.7, 0, 0],
      [3, 0, -2],
    ];
    const before = await look(stage, points);
    new RayTracedAmbientOcclusion(stage.scene, { radius: 2, samples: 4 });
    const [near, far] = await look(stage, points);
    expect(near).toBeLessThan(before[0] - 0.02);
    expect(far).toBe(before[1]);
  });

  it("follows a frozen material, frozen meshes, and a material made later", async () => {
    const stage = createStage(shared.engine);
    await look(stage);
    stage.ground.material.freeze();
    await new Promise((done) => stage.scene.freezeActiveMeshes(false, done));
    const generator = new RayTracedShadowGenerator(stage.sun);
    expect(await isDark(stage)).toEqual([true, false]);
    generator.isEnabled = false;
    expect(await isDark(stage, undefined, drawNow)).toEqual([false, false]);
    generator.isEnabled = true;
    stage.scene.unfreezeActiveMeshes();
    stage.ground.material = matte(stage.scene);
    expect(await isDark(stage)).toEqual([true, false]);
  });

  it("darkens the default environment's ground, whose skybox casts nothing", async () => {
    const stage = createStage(shared.engine);
    const { scene } = stage;
    stage.ground.dispose();
    const groundTexture = RawTexture.CreateRGBATexture(Uint8Array.of(255, 255, 255, 255), 1, 1, scene);
    const sky = addEnvironment(scene, () => [0.5, 0.5, 0.5]);
    const options = { groundTexture, skyboxTexture: sky, environmentTexture: sky, groundColor: Color3.White() };
    new EnvironmentHelper({ ...options, sizeAuto: false, skyboxSize: 40 }, scene);
    const before = await look(stage);
    new RayTracedShadowGenerator(stage.sun);
    new RayTracedAmbientOcclusion(scene);
    const [shadowed, lit] = await look(stage);
    expect(shadowed).toBeLessThan(0.9 * before[0]);
    expect(lit).toBe(before[1]);
  });

  it("shadows what is seen through a receiver's cut-outs", async () => {
    const stage = createStage(shared.engine);
    const sheet = CreateGround("sheet", { width: 12, height: 12 }, stage.scene);
    Object.assign(sheet, { material: matte(stage.scene), receiveShadows: true }).position.y = 1.2;
    sheet.material.diffuseTexture = RawTexture.CreateRGBATexture(new Uint8Array(4), 1, 1, stage.scene);
    sheet.material.diffuseTexture.hasAlpha = true;
    new RayTracedShadowGenerator(stage.sun);
    expect(await isDark(stage)).toEqual([true, false]);
  });

  it("says so when a shader lacks an injection point", async () => {
    const errors = catchErrors();
    const stage = createStage(shared.engine);
    await look(stage);
    const includes = ShaderStore.IncludesShadersStoreWGSL;
    const { lightFragment } = includes;
    onTestFinished(() => void (includes.lightFragment = lightFragment));
    includes.lightFragment = lightFragment.replace("aggShadow+=shadow;", "");
    // A define of its own keeps this shader apart from those of other tests.
    stage.ground.material.useEmissiveAsIllumination = true;
    new RayTracedShadowGenerator(stage.sun);
    await look(stage);
    expect(errors()).toMatch(/missing from the material "matte".*aggShadow/);
  });
});

describe("lights", () => {
  it.each([
    ["point", (scene) => new PointLight("lamp", new Vector3(-3, 4, 0), scene)],
    ["spot", (scene) => new SpotLight("lamp", new Vector3(-3, 4, 0), new Vector3(1, -1, 0), 2, 1, scene)],
    ["area", (scene) => createAreaLight(scene, new Vector3(-3, 4, 0))],
  ])("a %s light casts, and nothing behind it does", async (name, create) => {
    const stage = createStage(shared.engine);
    stage.sun.dispose();
    stage.box.clone("behind").position.set(-5, 6, 1.2);
    new RayTracedShadowGenerator(create(stage.scene));
    keep(name, await renderPicture(stage.scene));
    expect(await isDark(stage, [SHADOWED, [1, 0, -2.4]])).toEqual([true, false]);
  });

  it("gives nine lights a shadow each, on the meshes that they include", async () => {
    const stage = createStage(shared.engine);
    stage.sun.dispose();
    stage.ground.dispose();
    const points = Array.from({ length: 9 }, (_, i) => [(i % 3) * 1.5 - 1.5, 0, Math.floor(i / 3) * 1.5 - 1.5]);
    stage.box.scaling.set(10, 0.1, 10);
    stage.box.position.y = 9;
    points.forEach((point, i) => {
      const tile = CreateGround("tile", { width: 1.4, height: 1.4 }, stage.scene);
      Object.assign(tile, { material: stage.box.material, receiveShadows: true, position: Vector3.FromArray(point) });
      const lamp = new PointLight("lamp", new Vector3(point[0], 12, point[2]), stage.scene);
      lamp.includedOnlyMeshes = [tile];
      new RayTracedShadowGenerator(lamp, { darkness: i / 10, radius: i % 2 });
    });
    expect(await look(stage, points)).toEqual(points.map((_, i) => expect.closeTo(i / 10, 2)));
  });

  it("composes with another light's shadow map", async () => {
    const stage = createStage(shared.engine);
    const other = stage.sun.clone("other");
    other.direction.x *= -1;
    other.position = new Vector3(5, 8, 0);
    new ShadowGenerator(128, other).addShadowCaster(stage.box);
    stage.sun.intensity = 0.3;
    other.intensity = 0.6;
    new RayTracedShadowGenerator(stage.sun);
    const expected = [0.6, 0.3, 0.9].map((sum) => expect.closeTo(sum * Math.SQRT1_2, 2));
    expect(await look(stage, [SHADOWED, [-3, 0, 0], LIT])).toEqual(expected);
  });

  it("obeys receiveShadows, shadowEnabled and shadowsEnabled in the next frame", async () => {
    const stage = createStage(shared.engine);
    stage.ground.material.freeze();
    new RayTracedShadowGenerator(stage.sun);
    await look(stage);
    for (const [owner, key] of [
      [stage.ground, "receiveShadows"],
      [stage.sun, "shadowEnabled"],
      [stage.scene, "shadowsEnabled"],
    ]) {
      for (const value of [false, true]) {
        owner[key] = value;
        expect(await isDark(stage, [SHADOWED], drawNow), key).toEqual([value]);
      }
    }
  });
});

describe("casters", () => {
  const BESIDE = [1, 0, 2];

  it("are all meshes until some are listed", async () => {
    const stage = createStage(shared.engine);
    const instance = stage.box.createInstance("instance");
    instance.position.z = 2;
    const generator = new RayTracedShadowGenerator(stage.sun);
    const shadows = () => isDark(stage, [SHADOWED, BESIDE], drawNow);
    await generator.rayTracing.whenReadyAsync();
    await look(stage);
    expect(await shadows()).toEqual([true, true]);
    generator.removeShadowCaster(instance);
    expect(await shadows()).toEqual([true, false]);
    generator.addShadowCaster(instance);
    expect(await shadows()).toEqual([false, true]);
    generator.removeShadowCaster(instance);
    expect(await shadows()).toEqual([false, false]);
  });

  it("are none if a loaded file lists none", async () => {
    const { scene, sun, box } = createStage(shared.engine);
    new RayTracedShadowGenerator(sun).addShadowCaster(box).removeShadowCaster(box);
    const text = JSON.stringify(SceneSerializer.Serialize(scene));
    const copy = new Scene(shared.engine);
    EnableRayTracing(copy, { backend: "cpu" });
    RegisterRayTracingLoader();
    await AppendSceneAsync(`data:${text}`, copy, { pluginExtension: ".babylon" });
    const stage = { scene: copy, camera: copy.activeCamera };
    expect(await isDark(stage)).toEqual([false, false]);
    RayTracedShadowGenerator.Of(copy.lights[0]).addShadowCaster(copy.getMeshByName("box"));
    expect(await isDark(stage)).toEqual([true, false]);
  });

  it.each([
    ["moved", (box) => () => (box.position.z = 2)],
    [
      "thin-instanced",
      (box) => (
        box.thinInstanceSetBuffer("matrix", translations([0, 0, 0]), 16, false),
        () => box.thinInstanceSetBuffer("matrix", translations([0, 0, 2]))
      ),
    ],
    [
      "morphed",
      (box) => {
        const target = addMorph(box, (value, i) => value + (i % 3 === 2 ? 2 : 0));
        return () => (target.influence = 1);
      },
    ],
    ["skinned", (box) => (addSkeleton(box), () => (box.skeleton.bones[0].position = new Vector3(0, 0, 2)))],
  ])("that are %s cast in the same frame", async (_, prepare) => {
    const stage = createStage(shared.engine, { backend: "gpu" });
    const move = prepare(stage.box);
    new RayTracedShadowGenerator(stage.sun);
    expect(await isDark(stage, [SHADOWED, BESIDE])).toEqual([true, false]);
    move();
    expect(await isDark(stage, [SHADOWED, BESIDE], drawNow)).toEqual([false, true]);
  });

  it("are cut out by their texture, or dim the light if blended", async () => {
    const stage = createStage(shared.engine);
    stage.box.dispose();
    const sheet = CreateGround("sheet", { width: 1, height: 6 }, stage.scene);
    sheet.position.set(-1, 2, 0);
    const material = (sheet.material = matte(stage.scene));
    material.diffuseTexture = RawTexture.CreateRGBATexture(
      Uint8Array.of(9, 9, 9, 255, 9, 9, 9, 0),
      1,
      2,
      stage.scene,
      false,
      false,
      1,
    );
    material.diffuseTexture.hasAlpha = true;
    // In a mode of transparency, Babylon draws the cut-outs only if it is told to use the texture's alpha.
    Object.assign(material, { transparencyMode: Material.MATERIAL_ALPHATEST, useAlphaFromDiffuseTexture: true });
    new RayTracedShadowGenerator(stage.sun);
    const points = [
      [1, 0, -1.5],
      [1, 0, 1.5],
    ];
    expect(await isDark(stage, points)).toEqual([true, false]);
    Object.assign(material, { diffuseTexture: null, alpha: 0.75, transparencyMode: Material.MATERIAL_ALPHABLEND });
    expect((await look(stage, points))[0]).toBeCloseTo(0.25 * Math.SQRT1_2, 2);
  });
});

describe("bad input", () => {
  it("is refused by name, and leaves nothing behind", () => {
    const { scene, sun } = createStage(shared.engine);
    const sky = new HemisphericLight("sky", Vector3.Up(), scene);
    expect(() => new RayTracedShadowGenerator(sky)).toThrow(/^light: must be a directional/);
    expect(() => new RayTracedShadowGenerator(undefined)).toThrow(/^light:/);
    expect(() => new RayTracedShadowGenerator(sun, { radius: NaN })).toThrow(/^radius:/);
    expect(() => new RayTracedShadowGenerator(sun, { rayBudget: 0 })).toThrow(/^rayBudget:/);
    expect(() => new RayTracedAmbientOcclusion(scene, { strength: 2 })).toThrow(/^strength:/);
    expect(() => new RayTracedAmbientOcclusion(null)).toThrow(/^scene:/);
    const generator = new RayTracedShadowGenerator(sun);
    expect(() => new RayTracedShadowGenerator(sun)).toThrow(/already has/);
    expect(() => generator.addShadowCaster(null)).toThrow(/^mesh:/);
    sun.dispose();
    expect(generator.isDisposed).toBe(true);
  });

  it("on an engine that cannot trace, says so and lets the scene become ready", async () => {
    const errors = catchErrors();
    const scene = createScene();
    const occlusion = new RayTracedAmbientOcclusion(scene);
    await expect(occlusion.whenReadyAsync()).rejects.toThrow(/need/);
    await scene.whenReadyAsync();
    scene.render();
    expect(errors()).toMatch(/effects are off/);
  });
});
