// The path tracer's glass against the laws of optics, and its other layers and fog against Babylon's picture.
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { BackgroundMaterial } from "@babylonjs/core/Materials/Background/backgroundMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { describe, expect, it } from "vitest";
import { PathTracer, RayTracedReflections } from "../../src/pure.js";
import { fresnel, layered, solid } from "../render/layers.js";
import { addBox, addEnvironment, drawLinear, lambert, meanColor, traceTo } from "./lightingRig.js";
import { addGround, addWhiteSky, metal, useStage, within } from "./lightingStage.js";

const { stage } = useStage();

/** A narrow view of the origin, at an angle to y. Every scene has the same layers, so that they share one kernel. */
function lookAt(angle, { x = 0, distance = 6, ...options } = {}) {
  const eye = [x - distance * Math.sin(angle), distance * Math.cos(angle), 1e-4];
  const scene = stage({ width: 4, height: 4, fov: 1e-4, eye, target: [x, 0, 0], ...options });
  const glass = { maximumThickness: 1, isDispersionEnabled: true, dispersion: 1 };
  addBox(scene, layered(scene, { roughness: 0.5, glass, translucency: {} }), [0, 0, 900], [0.01, 0.01, 0.01]);
  // Only rays see these materials, so their own shaders need not compile.
  const tracer = new PathTracer(scene, { denoise: false, maxBounces: 64 });
  scene.whenReadyAsync = () => tracer.whenReadyAsync();
  return { scene, tracer };
}

function glowing(scene, color = [1, 1, 1]) {
  return lambert(scene, 0, { emissiveColor: Color3.FromArray(color), backFaceCulling: false });
}

function addLamp(scene, y, size = 400) {
  const lamp = addGround(scene, glowing(scene), size);
  lamp.position.y = y;
  return lamp;
}

/** Where along x a lamp below is first seen, by halving: half of the light that all of it gives then arrives. */
async function findEdge(tracer, lamp, [from, to], channel = 1, samples = 8) {
  const lightFrom = async (x) => ((lamp.position.x = x + 200), meanColor(await traceTo(tracer, samples))[channel]);
  const all = await lightFrom(from);
  for (let step = 0; step < 9; step++) {
    if ((await lightFrom((from + to) / 2)) > all / 2) from = (from + to) / 2;
    else to = (from + to) / 2;
  }
  return (from + to) / 2;
}

describe("path-traced glass", () => {
  it.each([0, 0.6, 1.1])("passes a slab by Fresnel and Beer-Lambert, at %f radians", async (angle) => {
    const { scene, tracer } = lookAt(angle);
    const color = [0.9, 0.5, 0.25];
    addBox(scene, solid(scene, 1.5, color), [0, -0.25, 0], [40, 0.5, 40]);
    addLamp(scene, -1);
    const reflectance = fresnel(angle, 1.5);
    const inside = color.map((left) => left ** (0.5 / Math.cos(Math.asin(Math.sin(angle) / 1.5))));
    const expected = inside.map((left) => ((1 - reflectance) ** 2 * left) / (1 - (reflectance * left) ** 2));
    const ratios = meanColor(await traceTo(tracer, 1024)).map((light, k) => light / expected[k]);
    expect(ratios).toEqual(within([1, 1, 1], 0.01));
  });

  it("shifts a ray in a slab by Snell's law, also through nested and overlapping solids", async () => {
    const angle = 0.9;
    const { scene, tracer } = lookAt(angle);
    const run = (ior) => Math.tan(Math.asin(Math.sin(angle) / ior));
    addBox(scene, solid(scene, 1.5), [0, -1.5, 0], [40, 3, 40]);
    const lamp = addLamp(scene, -3.001);
    expect([await findEdge(tracer, lamp, [1, 3])]).toEqual(within([3 * run(1.5)], 0.01));
    const inner = addBox(scene, solid(scene, 1.1), [0, -1.5, 0], [30, 1, 30]);
    expect([await findEdge(tracer, lamp, [1, 3])]).toEqual(within([2 * run(1.5) + run(1.1)], 0.01));
    // It now reaches below the first, whose lower face is then no surface at all.
    inner.position.y = -3;
    lamp.position.y = -3.501;
    expect([await findEdge(tracer, lamp, [1, 3])]).toEqual(within([2.5 * run(1.5) + run(1.1)], 0.01));
  });

  it("bends and dims a ray through a ball", async () => {
    const height = 0.5;
    const { scene, tracer } = lookAt(0, { x: height });
    CreateSphere("ball", { diameter: 2, segments: 64 }, scene).material = solid(scene, 1.5, [0.8, 0.8, 0.8]);
    const lamp = addLamp(scene, -3);
    const [outside, inside] = [Math.asin(height), Math.asin(height / 1.5)];
    const turn = 2 * (outside - inside);
    // The ray leaves as near to the centre as it came.
    const edge = height / Math.cos(turn) - 3 * Math.tan(turn);
    expect([await findEdge(tracer, lamp, [-1.5, 0.5])]).toEqual([expect.closeTo(edge, 2)]);
    Object.assign(lamp.scaling, { x: 2e-4, z: 2e-4 });
    lamp.position.x = edge;
    const expected = (1 - fresnel(outside, 1.5)) ** 2 * 0.8 ** (2 * Math.cos(inside));
    expect(meanColor(await traceTo(tracer, 1024))).toEqual(within([expected, expected, expected], 0.01));
  });

  it("spreads red from blue by its Abbe number, and keeps white light white", async () => {
    const angle = 1.1;
    const { scene, tracer } = lookAt(angle);
    const { material } = addBox(scene, solid(scene, 2), [0, -5, 0], [80, 10, 80]);
    Object.assign(material.subSurface, { isDispersionEnabled: true, dispersion: 3 });
    const lamp = addLamp(scene, -10.001);
    const reflectance = fresnel(angle, 2);
    const white = Array(3).fill((1 - reflectance) / (1 + reflectance));
    expect(meanColor(await traceTo(tracer, 1024))).toEqual(within(white, 0.03));
    const [red, blue] = [await findEdge(tracer, lamp, [4, 6], 0, 64), await findEdge(tracer, lamp, [4, 6], 2, 64)];
    const run = (ior) => 10 * Math.tan(Math.asin(Math.sin(angle) / ior));
    expect([red - blue]).toEqual(within([run(2 - 3 / 40) - run(2 + 3 / 40)], 0.1));
  });

  it("is invisible in a white furnace: solid, rough, thin or translucent", async () => {
    const { scene, tracer } = lookAt(0.5, { fov: 0.3 });
    const ball = CreateSphere("ball", { diameter: 2, segments: 12 }, scene);
    addBox(scene, glowing(scene), [0, 0, 0], [30, 30, 30]);
    const twoSided = { backFaceCulling: false };
    for (const material of [
      solid(scene),
      solid(scene, 1.5, [1, 1, 1], { roughness: 0.5 }),
      layered(scene, { glass: {}, ...twoSided }),
      layered(scene, { glass: {}, roughness: 0.4, ...twoSided }),
      layered(scene, { translucency: { translucencyIntensity: 0.5 }, roughness: 1 }),
    ]) {
      ball.material = material;
      expect.soft(meanColor(await traceTo(tracer, 1024))).toEqual(within([1, 1, 1], 0.015));
    }
  });

  it("lets a light, the sky and an emitter through a pane once, with its colour", async () => {
    const { scene, tracer } = lookAt(0.7, { distance: 0.5 });
    addGround(scene, lambert(scene, 0.5), 0.01);
    const color = [1, 0.5, 0.2];
    const pane = addBox(
      scene,
      layered(scene, { albedoColor: Color3.FromArray(color), glass: {} }),
      [0, 1, 0],
      [800, 0.1, 800],
    );
    let passed = 0;
    for (let i = 0.5; i < 200; i++) passed += (1 - fresnel(Math.asin(Math.sqrt(i / 200)), 1.5)) ** 2 / 200;
    const through = (share) => color.map((value) => 0.5 * share * value ** 2);
    tracer.maxBounces = 1;
    const sun = new DirectionalLight("sun", Vector3.Down(), scene);
    expect(meanColor(await traceTo(tracer, 4))).toEqual(within(through(0.96 ** 2 / Math.PI), 0.01));
    pane.material = solid(
      scene,
      1.5,
      color.map((value) => value ** 20),
    );
    expect(meanColor(await traceTo(tracer, 4))[1]).toBeCloseTo(through(0.96 ** 2 / Math.PI)[1], 3);
    pane.material = layered(scene, { albedoColor: Color3.FromArray(color), glass: {} });
    sun.dispose();
    const lamp = addLamp(scene, 2, 200);
    expect(meanColor(await traceTo(tracer, 512))).toEqual(within(through(passed), 0.015));
    lamp.dispose();
    addEnvironment(scene, () => [1, 1, 1]);
    expect(meanColor(await traceTo(tracer, 512))).toEqual(within(through(passed), 0.015));
  });

  it.each([1, -1])("takes a flat mesh for a sheet of its material's thickness (side %i)", async (side) => {
    const { scene, tracer } = lookAt(1);
    addGround(scene, solid(scene, 1.5, [1, 0.5, 0.2], { backFaceCulling: false })).scaling.y = side;
    addLamp(scene, -9);
    const expected = [1, 0.5, 0.2].map((left) => left * (1 - fresnel(1, 1.5)));
    expect(meanColor(await traceTo(tracer, 256))).toEqual(within(expected, 0.01));
  });

  it("takes an open dome for a sheet too", async () => {
    const { scene, tracer } = lookAt(0, { x: 0.5 });
    const dome = CreateSphere("dome", { diameter: 2, segments: 32, slice: 0.3 }, scene);
    dome.material = solid(scene, 1.5, [1, 0.5, 0.2]);
    addLamp(scene, -9, 0.1).position.x = 0.5;
    const expected = [1, 0.5, 0.2].map((left) => left * (1 - fresnel(Math.asin(0.5), 1.5)));
    expect(meanColor(await traceTo(tracer, 256))).toEqual(within(expected, 0.01));
  });

  it("takes a faded solid for a sheet", async () => {
    const { scene, tracer } = lookAt(0);
    addBox(scene, solid(scene, 1.5, [1, 0.5, 0.5], { alpha: 0.5 }), [0, 0, 0], [4, 1, 4]);
    addLamp(scene, -9);
    // Its back is culled, as Babylon culls it.
    expect(meanColor(await traceTo(tracer, 1024))).toEqual(within([0.98, 0.74, 0.74], 0.02));
  });

  it("glows where a light is behind a translucent sheet", async () => {
    const { scene, tracer } = lookAt(0.3);
    const translucency = { translucencyIntensity: 0.6, tintColor: new Color3(1, 0.5, 0) };
    addGround(scene, layered(scene, { metallicF0Factor: 0, translucency }));
    new DirectionalLight("sun", Vector3.Up(), scene).intensity = Math.PI;
    expect(meanColor(await traceTo(tracer, 4))).toEqual(within([0.6, 0.3, 0], 0.01));
  });

  it("shows the backdrop through a pane, in the glass's colour", async () => {
    const { scene, tracer } = lookAt(0);
    scene.clearColor = new Color4(0.5, 0.5, 1, 1);
    addGround(scene, layered(scene, { albedoColor: new Color3(1, 0.5, 0.2), glass: {} }));
    const { data } = await traceTo(tracer, 1024);
    expect(data[3]).toBeCloseTo(1 - 0.96 * 0.2, 2);
    expect(meanColor(await drawLinear(scene))).toEqual(within([0.48, 0.24, 0.192], 0.01));
  });

  it("shows a background ground through solid glass, and not the environment beneath it", async () => {
    const { scene, tracer } = lookAt(0, { x: 0.6 });
    addEnvironment(scene, () => [0, 1, 0]);
    CreateSphere("ball", { diameter: 2, segments: 16 }, scene).material = solid(scene);
    const ground = addGround(scene, new BackgroundMaterial("ground", scene));
    ground.position.y = -2;
    const passed = (1 - fresnel(Math.asin(0.6), 1.5)) ** 2;
    expect((await traceTo(tracer, 256)).data[3]).toBeCloseTo(1 - passed, 1);
    ground.dispose();
    const image = await traceTo(tracer, 256);
    expect([...meanColor(image), image.data[3]]).toEqual(within([0, 1, 0, 1], 0.02));
  });

  it("gives guides of what is behind it", async () => {
    const { scene, tracer } = lookAt(0);
    addBox(scene, solid(scene), [0, 1, 0], [4, 0.5, 4]);
    addGround(scene, lambert(scene, [0.8, 0.2, 0.4])).rotation.z = 0.3;
    await traceTo(tracer, 256);
    const { albedo, normal } = await tracer.readGuidesAsync();
    expect([...albedo.slice(0, 3)]).toEqual(
      within(
        [0.8, 0.2, 0.4].map((value) => (value * 0.96) / 1.04),
        0.03,
      ),
    );
    expect(Vector3.FromArray(normal).normalize().asArray()).toEqual(within([-Math.sin(0.3), Math.cos(0.3), 0], 0.05));
  });
});

describe("beside Babylon's picture", () => {
  async function expectAsDrawn(scene, share, name) {
    await scene.whenReadyAsync();
    const drawn = meanColor(await drawLinear(scene));
    const tracer = new PathTracer(scene, { maxBounces: 1, denoise: false });
    expect.soft(meanColor(await traceTo(tracer, 4)), name).toEqual(within(drawn, share));
    tracer.dispose();
  }

  it.each([false, true])(
    "has the highlights of coats, sheen and anisotropy (right-handed: %s)",
    async (rightHanded) => {
      const scene = stage({ fov: 0.02, rightHanded });
      const bumpTexture = RawTexture.CreateRGBATexture(Uint8Array.of(145, 118, 250, 255), 1, 1, scene);
      const dark = { albedoColor: new Color3(0.02, 0.01, 0), roughness: 0.9 };
      const cases = {
        coat: { ...dark, coat: { roughness: 0.35, bumpTexture } },
        sheen: { ...dark, sheen: { roughness: 0.8, color: Color3.Red() } },
        anisotropy: { metallic: 1, roughness: 0.3, anisotropy: { intensity: 0.4, angle: 0.6 } },
      };
      const [ground, ...others] = Object.values(cases).map((values) => addGround(scene, layered(scene, values), 1));
      for (const other of others) other.position.x = 50;
      const materials = [ground, ...others].map(({ material }) => material);
      new DirectionalLight("sun", new Vector3(0.3, -1, -0.7), scene);
      for (const [i, name] of Object.keys(cases).entries()) {
        [ground, ...others].forEach((mesh, k) => (mesh.material = materials[(i + k) % 3]));
        await expectAsDrawn(scene, 0.06, name);
      }
    },
  );

  it("turns a normal map by the vertices' tangents, on a mirrored mesh too", async () => {
    const scene = stage({ fov: 0.05 });
    const bumpTexture = RawTexture.CreateRGBATexture(Uint8Array.of(190, 90, 230, 255), 1, 1, scene);
    const ground = addGround(scene, lambert(scene, 1, { bumpTexture }));
    new DirectionalLight("sun", new Vector3(1, -1, 0.3), scene);
    for (const [sign, scale] of [
      [1, 1],
      [-1, 1],
      [1, -1],
    ]) {
      ground.setVerticesData("tangent", Array(4).fill([0.6, 0, 0.8, sign]).flat());
      ground.scaling.x = scale;
      await expectAsDrawn(scene, 0.01, `${sign} ${scale}`);
    }
  });

  it("has its fog", async () => {
    const scene = stage({ fov: 0.05 });
    const ground = addGround(scene, lambert(scene, [0.8, 0.2, 0.1]));
    new DirectionalLight("sun", Vector3.Down(), scene);
    Object.assign(scene, { fogColor: new Color3(0.2, 0.5, 0.9), fogDensity: 0.15, fogStart: 1, fogEnd: 9 });
    const standard = Object.assign(new StandardMaterial("standard", scene), { specularColor: Color3.Black() });
    standard.diffuseColor.set(0.8, 0.3, 0.1);
    for (const edit of [
      () => (scene.fogMode = 1),
      () => (scene.fogMode = 2),
      () => (scene.fogMode = 3),
      () => (ground.material = standard),
      () => (ground.applyFog = false),
    ]) {
      edit();
      await expectAsDrawn(scene, 0.01, `${edit}`);
    }
  });
});

it("shows glass and sheen in a real-time mirror", async () => {
  const scene = stage({ fov: 0.02, eye: [0, 1, -1] });
  addGround(scene, metal(scene, 0));
  const sky = addWhiteSky(scene);
  const wall = addBox(scene, glowing(scene), [0, 4, 4], [6, 6, 0.1]);
  const pane = addBox(scene, solid(scene, 1.5, [1, 0.5, 0.1]), [0, 2, 2], [3, 3, 0.5]);
  const seen = async () => (await scene.whenReadyAsync(), meanColor(await drawLinear(scene, 3)));
  new RayTracedReflections(scene);
  sky.intensity = 0;
  const length = 0.5 / Math.cos(Math.asin(Math.SQRT1_2 / 1.5));
  const passed = (1 - fresnel(Math.PI / 4, 1.5)) ** 2;
  expect(await seen()).toEqual(
    within(
      [1, 0.5, 0.1].map((left) => passed * left ** length),
      0.03,
    ),
  );
  pane.dispose();
  sky.intensity = 1;
  wall.material = layered(scene, {
    albedoColor: Color3.Black(),
    metallicF0Factor: 0,
    sheen: { color: Color3.Red(), roughness: 1 },
  });
  const [red, green] = await seen();
  expect(red).toBeGreaterThan(0.2);
  expect(green).toBeLessThan(0.01);
});
