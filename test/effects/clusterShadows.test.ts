import { ClusteredLightContainer } from "@babylonjs/core/Lights/Clustered/clusteredLightContainer.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import "@babylonjs/core/Loading/Plugins/babylonFileLoader.js";
import { AppendSceneAsync } from "@babylonjs/core/Loading/sceneLoader.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { SceneSerializer } from "@babylonjs/core/Misc/sceneSerializer.js";
import { Scene } from "@babylonjs/core/scene.js";
import { expect, it } from "vitest";
import {
  GetRayTracedEffects,
  RayTracedLighting,
  RayTracedShadowGenerator,
  RegisterRayTracingLoader,
} from "../../src/pure.js";
import { castShares, scatterLamps } from "./lampRig.js";
import { addBox, drawLinear, lambert, meanColor, relativeError, shrink } from "./lightingRig.js";
import { metal, useStage, within } from "./lightingStage.js";
import { matte, pixelRay } from "./shadowRig.js";

const { shared, stage } = useStage();
const SIZE = 24;
const [LEFT, RIGHT] = [
  [0.1, 0.2, 0.3, 0.8],
  [0.7, 0.2, 0.9, 0.8],
];

/** A floor from above, with a wall along x = 0. */
function divided(createMaterial = (scene) => lambert(scene, 0.8, { usePhysicalLightFalloff: false })) {
  const scene = stage({ width: SIZE, height: SIZE, eye: [0, 12, -0.01], target: [0, 0, 0] });
  // Babylon finds a fragment's tile by the size of the engine's picture.
  shared.engine.setSize(SIZE, SIZE);
  const material = createMaterial(scene);
  const floor = addBox(scene, material, [0, -0.5, 0], [30, 1, 30]);
  const wall = addBox(scene, material, [0, 2, 0], [1, 4, 30]);
  return { scene, floor, wall };
}

async function draw(scene, frames = 1) {
  await scene.whenReadyAsync();
  return drawLinear(scene, frames);
}

/** The picture with no shadows, times the shares that casts on the CPU find. */
function shade(image, { scene, rayTracing }, lamps, falloff) {
  const data = image.data.slice();
  for (let i = 0; i < SIZE * SIZE; i++) {
    const ray = pixelRay(scene.activeCamera, i % SIZE, Math.floor(i / SIZE), image);
    castShares(rayTracing, ray, lamps, falloff).shares.forEach((share, k) => (data[4 * i + k] *= share));
  }
  return { ...image, data };
}

const errorOf = (image, expected) => relativeError(shrink(image, 3), shrink(expected, 3));

/** A red lamp on the left of the wall, and a green one on the right. */
function addPair(scene) {
  return [Color3.Red(), Color3.Green()].map((diffuse, i) =>
    Object.assign(new PointLight("lamp", new Vector3(4 * i - 2, 2, 0), scene), { diffuse }),
  );
}

/** The share of the red light that reaches the right, and of the green that reaches the left. */
function leaksOf(image, stock) {
  return [RIGHT, LEFT].map((part, k) => meanColor(image, part)[k] / meanColor(stock, part)[k]);
}

const near = (...values) => values.map((value) => expect.closeTo(value, 1));

it.each([
  ["physical", (scene) => lambert(scene, 0.8), { intensity: 1 }],
  ["gltf", (scene) => lambert(scene, 0.8, { useGLTFLightFalloff: true }), { intensity: 1, range: 5 }],
  // It adds its lights up in gamma space, and the picture is linear.
  ["standard", matte, { intensity: 0.06, range: 6 }, 2.2],
])("agrees with sums over 60 lamps under the %s falloff", async (falloff, createMaterial, options, power = 1) => {
  const { scene, floor } = divided(createMaterial);
  addBox(scene, floor.material, [3, 0.6, 2], [2, 0.1, 2]);
  const lamps = scatterLamps(scene, 60, [-6, 1, -6], [6, 3, 6], options);
  const container = new ClusteredLightContainer("lamps", lamps.slice(0, 30), scene);
  const generator = new RayTracedShadowGenerator(container, { samples: 2 });
  await draw(scene);
  for (const lamp of lamps.slice(30)) container.addLight(lamp);
  for (const { position } of lamps) position.z += 1;
  const toSum = (image) => ({ ...image, data: image.data.map((value) => value ** (1 / power)) });
  const image = toSum(await draw(scene, 32));
  generator.darkness = 1;
  const stock = toSum(await draw(scene));
  const expected = shade(stock, generator, lamps, falloff);
  expect(errorOf(stock, expected)).toBeGreaterThan(0.1);
  expect(errorOf(image, expected)).toBeLessThan(0.05);
});

it("shadows each lamp's colour by its own generator or its container's, in and out of the container", async () => {
  const { scene, wall } = divided();
  const [red, green] = addPair(scene);
  const container = new ClusteredLightContainer("lamps", [red, green], scene);
  const stock = await draw(scene);
  const leaks = async () => leaksOf(await draw(scene, 8), stock);
  const own = new RayTracedShadowGenerator(red, { samples: 8 });
  expect(await leaks()).toEqual(near(0, 1));
  container.removeLight(red);
  expect(await leaks()).toEqual(near(0, 1));
  const all = new RayTracedShadowGenerator(container, { darkness: 0.5, samples: 8 });
  expect(await leaks()).toEqual(near(0, 0.5));
  container.addLight(red);
  expect(await leaks()).toEqual(near(0, 0.5));
  own.removeShadowCaster(wall);
  all.darkness = 0;
  expect(await leaks()).toEqual(near(1, 0));
  own.isEnabled = false;
  green.shadowEnabled = false;
  expect(await leaks()).toEqual(near(0, 1));
  container.shadowEnabled = false;
  expect(relativeError(await draw(scene), stock)).toBeLessThan(1e-3);
});

it("keeps two containers apart, as a lamp goes from one to the other", async () => {
  const { scene } = divided();
  const [red, green] = addPair(scene);
  const [first, second] = [[], [red, green]].map((lamps) => new ClusteredLightContainer("lamps", lamps, scene));
  first.addLight(Object.assign(new PointLight("dark", Vector3.Up(), scene), { intensity: 0 }));
  const stock = await draw(scene);
  for (const container of [first, second]) new RayTracedShadowGenerator(container, { samples: 8 });
  await draw(scene);
  second.removeLight(red);
  first.addLight(red);
  const image = await draw(scene, 12);
  expect(leaksOf(image, stock)).toEqual(near(0, 0));
  expect(meanColor(image, LEFT)[0] / meanColor(stock, LEFT)[0]).toBeCloseTo(1, 1);
});

it("shadows the light that Babylon's tiles add beyond a lamp's range, under the physical falloff", async () => {
  const { scene } = divided((scene) => lambert(scene, 0.8));
  const lamps = addPair(scene).map((lamp) => Object.assign(lamp, { diffuse: Color3.White(), range: 4 }));
  lamps[1].position.x = 1;
  const container = new ClusteredLightContainer("lamps", lamps, scene);
  lamps[1].intensity = 0;
  const part = [0.2, 0.35, 0.3, 0.65];
  const alone = meanColor(await draw(scene), part);
  lamps[1].intensity = 4;
  expect(meanColor(await draw(scene), part)[0]).toBeGreaterThan(1.3 * alone[0]);
  new RayTracedShadowGenerator(container, { samples: 8 });
  expect(meanColor(await draw(scene, 12), part)).toEqual(within(alone, 0.1));
});

it("keeps a highlight whose lamp is seen, where most of the diffuse light is blocked", async () => {
  const { scene } = divided((scene) => metal(scene, 0.3));
  const seen = new PointLight("seen", new Vector3(-3.5, 3, 0), scene);
  const hidden = Object.assign(new PointLight("hidden", new Vector3(1, 3, 0), scene), { intensity: 0 });
  const container = new ClusteredLightContainer("lamps", [seen, hidden], scene);
  const highlight = [0.18, 0.45, 0.26, 0.55];
  const alone = await draw(scene);
  hidden.intensity = 10;
  new RayTracedShadowGenerator(container, { samples: 8 });
  const image = await draw(scene, 16);
  expect(meanColor(image, highlight)).toEqual(within(meanColor(alone, highlight), 0.1));
  expect(meanColor(image, LEFT)).toEqual(within(meanColor(alone, LEFT), 0.1));
});

it("shadows a blended surface, beside a sun that has a generator too", async () => {
  const { scene } = divided((scene) => lambert(scene, 0.8, { alpha: 0.999 }));
  const container = new ClusteredLightContainer("lamps", addPair(scene), scene);
  const sun = Object.assign(new DirectionalLight("sun", new Vector3(2, -1, 0), scene), { diffuse: Color3.Blue() });
  const stock = await draw(scene);
  for (const light of [container, sun]) new RayTracedShadowGenerator(light);
  const image = await draw(scene, 2);
  expect(leaksOf(image, stock)).toEqual(near(0, 0));
  expect(meanColor(image, LEFT)[0] / meanColor(stock, LEFT)[0]).toBeCloseTo(1, 1);
  expect([LEFT, RIGHT].map((part) => meanColor(image, part)[2] / meanColor(stock, part)[2])).toEqual(near(1, 0));
});

it("comes with RayTracedLighting, refines a whole picture at rest, and wakes when a lamp moves", async () => {
  const { scene, floor } = divided();
  const [red, green] = addPair(scene);
  const container = new ClusteredLightContainer("lamps", [red, green], scene);
  const stock = await draw(scene);
  floor.receiveShadows = false;
  new RayTracedLighting(scene, { globalIllumination: false, reflections: false });
  const generator = RayTracedShadowGenerator.Of(container);
  container["Ray-traced shadows: Ray budget"] = SIZE ** 2;
  const views = () => generator.list.runner.views.byCamera.get(scene.activeCamera);
  const image = await draw(scene, 16 + 2 + 128);
  expect([generator.rayBudget, views().phase, views().current.isStill]).toEqual([SIZE ** 2, "resting", true]);
  expect(errorOf(image, shade(stock, generator, [red, green], "standard"))).toBeLessThan(0.02);
  red.position.x = 3;
  const moved = await draw(scene, 12);
  expect(meanColor(moved, LEFT)[0] / meanColor(moved, RIGHT)[0]).toBeLessThan(0.1);
  expect(meanColor(moved, RIGHT)[0]).toBeGreaterThan(0.8 * meanColor(stock, LEFT)[0]);
});

it("saves the generators of a container and of a lamp in it", async () => {
  const { scene } = divided();
  scene.activeCamera.outputRenderTarget = null;
  const container = new ClusteredLightContainer("lamps", addPair(scene), scene);
  new RayTracedShadowGenerator(container, { darkness: 0.25 });
  new RayTracedShadowGenerator(container.lights[1], { radius: 0.5 });
  RegisterRayTracingLoader();

  const loaded = new Scene(shared.engine);
  // The container's own material has a texture, which Node cannot load.
  const file = { ...SceneSerializer.Serialize(scene), materials: [] };
  await AppendSceneAsync(`data:${JSON.stringify(file)}`, loaded, {
    pluginExtension: ".babylon",
  });
  const [copy] = loaded.lights;
  expect(GetRayTracedEffects(loaded).length).toBe(2);
  expect(RayTracedShadowGenerator.Of(copy).darkness).toBe(0.25);
  expect(copy.lights.map((lamp) => RayTracedShadowGenerator.Of(lamp)?.radius)).toEqual([undefined, 0.5]);
});
