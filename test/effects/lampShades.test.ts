// Lamps as people model them: behind coloured glass, in a translucent shade and in a glowing bulb.
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { expect, it } from "vitest";
import { PathTracer, RayTracedShadowGenerator } from "../../src/pure.js";
import { addBox, drawLinear, lambert, meanColor, traceTo } from "./lightingRig.js";
import { useStage } from "./lightingStage.js";

const { stage } = useStage();

/** The camera sees a spot of the floor. `arriving()` gives the share of each colour of the light that reaches it. */
async function createStage(createLight, alpha = 1) {
  const scene = stage({ width: 4, eye: [0, 0.5, -0.01], target: [0, 0, 0], fov: 0.05 });
  addBox(scene, lambert(scene, 0.5, { alpha }), [0, -0.1, 0], [4, 0.2, 4]);
  const light = createLight(scene);
  const draw = async () => (await scene.whenReadyAsync(), await drawLinear(scene), meanColor(await drawLinear(scene)));
  const open = await draw();
  new RayTracedShadowGenerator(light);
  return { scene, arriving: async () => (await draw()).map((value, k) => value / open[k]) };
}

const closeTo = (values) => values.map((value) => expect.closeTo(value, 1.7));
const sun = (scene) => new DirectionalLight("sun", Vector3.Down(), scene);
const lamp = (scene) => new PointLight("lamp", new Vector3(0, 3, 0), scene);
const addSheet = (scene, material) =>
  Object.assign(CreateGround("sheet", {}, scene), { material, position: new Vector3(0, 2, 0) });
/** What a face of glass does not reflect. */
const CLEAR = 0.92;

it.each([1, 0.999])("tints a shadow by glass and by a shade, on a floor of alpha %d", async (alpha) => {
  const { scene, arriving } = await createStage(sun, alpha);
  expect(await arriving()).toEqual(closeTo([1, 1, 1]));
  const material = lambert(scene, [1, 0.5, 0.1]);
  const { subSurface } = material;
  Object.assign(subSurface, { isRefractionEnabled: true, useAlbedoToTintRefraction: true, maximumThickness: 0 });
  const sheet = addSheet(scene, material);
  expect(await arriving()).toEqual(closeTo([CLEAR, 0.5 * CLEAR, 0.1 * CLEAR]));

  // Beer and Lambert, through a solid that is twice as thick as the depth of its colour.
  sheet.setEnabled(false);
  const solid = addBox(scene, material, [0, 2, 0], [1, 0.2, 1]);
  material.albedoColor = Color3.White();
  Object.assign(subSurface, { maximumThickness: 0.2, tintColorAtDistance: 0.1, tintColor: new Color3(0.3, 0.9, 0.6) });
  expect(await arriving()).toEqual(closeTo([0.3, 0.9, 0.6].map((value) => (value * CLEAR) ** 2)));

  solid.dispose();
  sheet.setEnabled(true);
  Object.assign(subSurface, { isRefractionEnabled: false, isTranslucencyEnabled: true, maximumThickness: 0 });
  Object.assign(subSurface, { translucencyIntensity: 0.5, translucencyColor: new Color3(1, 0.8, 0.4) });
  expect(await arriving()).toEqual(closeTo([0.5, 0.4, 0.2]));
});

it("lets a lamp out of its glowing bulb, while other glowing things cast shadows", async () => {
  const { scene, arriving } = await createStage(lamp);
  const material = lambert(scene, 0.5, { emissiveColor: new Color3(1, 0, 0) });
  const ball = Object.assign(CreateSphere("bulb", { diameter: 1.5, segments: 8 }, scene), { material });
  ball.position.set(0.02, 3, 0.01);
  expect(await arriving()).toEqual(closeTo([1, 1, 1]));
  ball.position.y = 1.6;
  expect(await arriving()).toEqual([0, 0, 0]);
  ball.position.y = 3;
  const sign = addSheet(scene, material);
  sign.rotation.x = Math.PI;
  expect(await arriving()).toEqual([0, 0, 0]);
  sign.dispose();
  // One texture for a whole lamp is black on its housing.
  for (const level of [255, 0]) {
    material.emissiveTexture = RawTexture.CreateRGBATexture(Uint8Array.of(level, level, level, 255), 1, 1, scene);
    expect(await arriving()).toEqual(closeTo(Array(3).fill(level / 255)));
  }
});

it("path traces a lamp through its bulb and a sheet of coloured glass", async () => {
  const scene = stage({ width: 4, eye: [0, 0.5, -0.01], target: [0, 0, 0], fov: 0.05 });
  addBox(scene, lambert(scene, 0.5), [0, -0.1, 0], [4, 0.2, 4]);
  lamp(scene).intensity = 1000;
  const bulb = CreateSphere("bulb", { diameter: 0.2, segments: 8 }, scene);
  bulb.material = lambert(scene, 0.5, { emissiveColor: Color3.White() });
  bulb.position.y = 3;
  const { subSurface } = addSheet(scene, lambert(scene, [1, 0.5, 0.1])).material;
  Object.assign(subSurface, { isRefractionEnabled: true, useAlbedoToTintRefraction: true, maximumThickness: 0 });
  const open = (1000 * 0.5) / (9 * Math.PI);
  const traced = meanColor(await traceTo(new PathTracer(scene, { maxBounces: 1 }), 64));
  // This glass has no specular weight, so it reflects nothing.
  expect(traced.map((value) => value / open)).toEqual(closeTo([1, 0.5, 0.1]));
});
