// Effects change the light that arrives, and nothing of what a material makes of it.
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { describe, expect, it } from "vitest";
import { PathTracer, RayTracedGlobalIllumination, RayTracedReflections } from "../../src/pure.js";
import { hasModel, loadModel } from "../support/models.js";
import { addBox, addEnvironment, addRoom, drawLinear, lambert, meanColor, traceTo } from "../effects/lightingRig.js";
import { addGround, addWhiteSky, metal, useStage, within } from "../effects/lightingStage.js";
import { MATERIALS } from "../effects/shadowMaterials.js";
import { matte } from "../effects/shadowRig.js";

const { stage } = useStage();
const PROBES = { probeSpacing: 1.5, rayBudget: 20_000 };
const grey = (value) => [value, value, value];
const topView = () => stage({ eye: [0, 3, -0.01], fov: 0.2 });
const addSun = (scene, intensity) => Object.assign(new DirectionalLight("sun", Vector3.Down(), scene), { intensity });
const texel = (scene, ...bytes) => RawTexture.CreateRGBATexture(Uint8Array.from(bytes), 1, 1, scene);
const white = (scene) => addEnvironment(scene, () => grey(1));
const pbr = (scene, values) => Object.assign(new PBRMaterial("pbr", scene), { metallic: 0 }, values);

async function look(scene, frames = 3, part = undefined) {
  await scene.whenReadyAsync();
  return meanColor(await drawLinear(scene, frames), part);
}

describe("an open floor", () => {
  const halfSky = (scene) => Object.assign(addWhiteSky(scene), { intensity: 0.5 });
  const label = { disableLighting: true, emissiveColor: new Color3(0.3, 0.3, 0.3) };
  it.each([
    ["an unlit label", 0.3 ** 2.2, (scene) => (addWhiteSky(scene), Object.assign(matte(scene), label))],
    ["environmentIntensity", 0.1, (scene) => (white(scene), lambert(scene, 0.5, { environmentIntensity: 0.2 }))],
    ["directIntensity", 0.15, (scene) => (addWhiteSky(scene), lambert(scene, 0.5, { directIntensity: 0.3 }))],
    ["gamma space under a sun", 0.5 ** 2.2, (scene) => (addSun(scene, 0.5), matte(scene))],
    ["gamma space under a sky", 0.5 ** 2.2, (scene) => (halfSky(scene), matte(scene))],
    ["gamma space under both", 0.8 ** 2.2, (scene) => (addSun(scene, 0.3), halfSky(scene), matte(scene))],
    ["gamma space under two suns", 0.7 ** 2.2, (scene) => (addSun(scene, 0.3), addSun(scene, 0.4), matte(scene))],
    ["gamma space's clamp", 1, (scene) => (addSun(scene, 3), white(scene), matte(scene))],
    [
      "a sky that leaves it out",
      0.25,
      (scene) => (halfSky(scene), addWhiteSky(scene).excludedMeshes.push(scene.meshes[0]), lambert(scene, 0.5)),
    ],
  ])("has Babylon's brightness under GI and path traced: %s", async (_, expected, dress) => {
    const scene = topView();
    const ground = addGround(scene, null, 3);
    ground.material = dress(scene);
    expect(await look(scene), "stock").toEqual(within(grey(expected), 0.02));
    const illumination = new RayTracedGlobalIllumination(scene, PROBES);
    expect(await look(scene), "GI").toEqual(within(grey(expected), 0.03));
    illumination.dispose();
    expect(meanColor(await traceTo(new PathTracer(scene), 8)), "traced").toEqual(within(grey(expected), 0.03));
  });

  it.each([
    [
      "velvet",
      ({ sheen, albedoColor }) => {
        albedoColor.set(0.01, 0, 0);
        Object.assign(sheen, { isEnabled: true, color: new Color3(1, 0, 0), roughness: 0.8 });
      },
    ],
    [
      "clear glass",
      ({ subSurface, brdf }) => {
        Object.assign(subSurface, { isRefractionEnabled: true, tintColor: Color3.Black(), maximumThickness: 1 });
        brdf.useLegacySpecularEnergyConservation = false;
      },
    ],
  ])("of %s keeps its look under GI", async (_, dress) => {
    const scene = stage({ fov: 0.1 });
    white(scene);
    dress(addGround(scene, pbr(scene, { roughness: 0.3 }), 3).material);
    const stock = await look(scene);
    expect(stock[1]).toBeLessThan(0.1);
    new RayTracedGlobalIllumination(scene, PROBES);
    expect(await look(scene)).toEqual(within(stock, 0.03));
  });
});

// A room whose walls all glow alike is a white sky made of meshes.
it.each([
  [
    "intensity and occlusion map",
    (scene) => lambert(scene, 0.5, { environmentIntensity: 0.4, ambientTexture: texel(scene, 99, 99, 99, 255) }),
  ],
  [
    "sheen and a tinted coat",
    (scene) => {
      const material = pbr(scene, { albedoColor: new Color3(0.1, 0.2, 0.3), roughness: 0.5 });
      Object.assign(material.sheen, { isEnabled: true, color: new Color3(1, 0, 0), roughness: 0.8 });
      Object.assign(material.clearCoat, { isEnabled: true, isTintEnabled: true, tintColor: new Color3(1, 0.7, 0.5) });
      return material;
    },
  ],
  [
    "OpenPBR",
    (scene) =>
      Object.assign(MATERIALS.openPbr(scene), { baseMetalness: 0.5, coatWeight: 1, coatColor: new Color3(1, 0.5, 1) }),
  ],
])("takes bounced light as it takes the sky's: %s", async (_, create) => {
  const scene = stage({ eye: [0, 2.5, -1], target: [0, 1, 0], fov: 0.1 });
  addGround(scene, create(scene), 0.5).position.y = 1;
  white(scene);
  const underSky = await look(scene);
  addRoom(scene, lambert(scene, 1, { unlit: true }), 3, 0.1);
  new RayTracedGlobalIllumination(scene, { ...PROBES, quality: "perPixel" });
  expect(await look(scene, 12)).toEqual(within(underSky, 0.05));
  new RayTracedReflections(scene);
  expect(await look(scene, 6)).toEqual(within(underSky, 0.05));
});

it.each([
  [
    "PBR",
    (scene) =>
      Object.assign(pbr(scene, { albedoColor: Color3.FromArray(grey(0.02)), roughness: 0.9 }).clearCoat, {
        isEnabled: true,
      })._material,
  ],
  [
    "OpenPBR",
    (scene) =>
      Object.assign(MATERIALS.openPbr(scene), {
        baseColor: Color3.FromArray(grey(0.02)),
        specularRoughness: 0.9,
        coatWeight: 1,
      }),
  ],
])("shows a mirror image in the black lacquer of %s", async (_, create) => {
  const scene = stage({ width: 32, height: 16, fov: 0.3 });
  addGround(scene, create(scene));
  addEnvironment(scene, () => [0, 0, 1]);
  const [left, right] = [
    [0.4, 0, 0.47, 1],
    [0.53, 0, 0.6, 1],
  ];
  const stock = await look(scene, 1, right);
  addBox(scene, lambert(scene, 0, { emissiveColor: new Color3(2, 0, 0) }), [-50, 3, 50.5], [100, 0.1, 100]);
  new RayTracedReflections(scene);
  expect(await look(scene, 2, right)).toEqual(within(stock, 0.03));
  // Fresnel's reflectance at 45 degrees is 5%, and Schlick's 4.2%.
  expect((await look(scene, 1, left))[0]).toEqual(within([2 * 0.046], 0.15)[0]);
});

it("shows a StandardMaterial in a mirror as it is drawn, under lights that each reach their own meshes", async () => {
  const scene = stage({ eye: [0, 1, -1], fov: 0.05 });
  addGround(scene, metal(scene, 0), 1);
  const wall = addBox(scene, matte(scene), [0, 2, 2], [9, 9, 0.1]);
  Object.assign(addWhiteSky(scene), { intensity: 0.3, includedOnlyMeshes: [wall] });
  for (let i = 0; i < 40; i++) {
    const light = Object.assign(new PointLight("lamp", new Vector3(0, 2, -2), scene), { intensity: 0.4 });
    light.includedOnlyMeshes = [i === 39 ? wall : addBox(scene, null, [9, -9, i], [0.1, 0.1, 0.1])];
  }
  new RayTracedReflections(scene);
  expect((await look(scene))[0]).toEqual(within([0.7 ** 2.2], 0.12)[0]);
});

it("traces glass by its maps, not by its factors alone", async () => {
  const scene = topView();
  const glass = pbr(scene, { metallic: 1, roughness: 0, useMetallnessFromMetallicTextureBlue: true });
  Object.assign(glass.subSurface, { isRefractionEnabled: true, useGltfStyleTextures: true });
  addGround(scene, glass);
  const tracer = new PathTracer(scene);
  const coverage = async () => {
    const { data } = await traceTo(tracer, 16);
    return data.reduce((sum, value, i) => sum + (i % 4 === 3 ? value : 0), 0) / (data.length / 4);
  };
  expect(await coverage()).toBe(1);
  glass.metallicTexture = texel(scene, 255, 255, 0, 255);
  expect(await coverage()).toBeLessThan(0.12);
  glass.subSurface.refractionIntensityTexture = texel(scene, 0, 255, 255, 255);
  expect(await coverage()).toBe(1);
});

it.skipIf(!hasModel("ToyCar.glb"))("keeps the toy car's velvet red (needs RAYTRACING_SHOWCASE)", async () => {
  const scene = stage({ width: 24, height: 16, eye: [0.05, 0.04, 0.06], target: [0, 0, 0] });
  const { meshes } = await loadModel(scene, "ToyCar.glb");
  for (const mesh of meshes) mesh.isVisible = !!mesh.material?.sheen?.isEnabled;
  white(scene);
  const [stock] = await look(scene);
  new RayTracedGlobalIllumination(scene, { probeSpacing: 0.03, rayBudget: 20_000 });
  const [red, green] = await look(scene, 4);
  expect(red).toBeGreaterThan(0.7 * stock);
  expect(red).toBeGreaterThan(2 * green);
});

it.skipIf(!hasModel("GlassHurricaneCandleHolder.glb"))(
  "sees through the candle holder (needs RAYTRACING_SHOWCASE)",
  async () => {
    const scene = stage({ eye: [0, 0.29, -1], target: [0, 0.29, 0], fov: 0.01 });
    await loadModel(scene, "GlassHurricaneCandleHolder.glb");
    addBox(scene, lambert(scene, [0, 1, 0], { unlit: true }), [0, 0, 3], [9, 9, 0.1]);
    expect(meanColor(await traceTo(new PathTracer(scene), 8))[1]).toBeGreaterThan(0.5);
  },
);
