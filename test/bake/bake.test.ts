import { Animation } from "@babylonjs/core/Animations/animation.js";
import { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { Scene } from "@babylonjs/core/scene.js";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest";
import { BakeLightingAsync, RayTracedEnvironmentShadows } from "../../src/index.js";
import {
  addBox,
  addEnvironment,
  addRoom,
  drawFrame,
  drawLinear,
  lambert,
  linearScene,
  meanColor,
  relativeError,
  saveSheet,
} from "../effects/lightingRig.js";
import { createWebGpuEngine } from "../support/webgpuEngine.js";

const QUICK = { size: 64, samples: 32, probeSpacing: 100 };
const SIDE = 64;
/** Only rays see it. */
const UNSEEN = { layerMask: 0x10000000 };

let engine;
beforeAll(async () => (engine = await createWebGpuEngine()));
afterEach(() => [...engine.scenes].forEach((scene) => scene.dispose()));
afterAll(() => engine.dispose());

/** Looks straight down at `reach` to each side of the origin, with +x to the right. */
function fromAbove(reach = 2, eyeHeight = 20) {
  const scene = linearScene(engine, { width: SIDE, eye: [0, eyeHeight, -1e-4], target: [0, 0, 0] });
  Object.assign(scene.activeCamera, {
    mode: 1,
    orthoLeft: -reach,
    orthoRight: reach,
    orthoBottom: -reach,
    orthoTop: reach,
  });
  const at = (image, x, z) =>
    image.data[4 * (Math.floor((0.5 - z / (2 * reach)) * SIDE) * SIDE + Math.floor((0.5 + x / (2 * reach)) * SIDE))];
  return { scene, at };
}

function addFloor(scene, side, material = lambert(scene, 0.5), subdivisions = 1) {
  return Object.assign(CreateGround("floor", { width: side, height: side, subdivisions }, scene), { material });
}

const addWhiteSky = (scene) => addEnvironment(scene, () => [1, 1, 1]);
const reds = ({ data }) => data.filter((_, i) => i % 4 === 0);

async function draw(scene, name) {
  await scene.whenReadyAsync();
  const image = await drawLinear(scene, 2);
  if (name) saveSheet(`out/screenshots/bake-${name}.png`, [image], { exposure: name.startsWith("sealed") ? 300 : 3 });
  return image;
}

/** The share of a floor point's view that a square takes, which is 1 above it and reaches `half` to each side. */
function formFactor(x, z, half) {
  const side = (a, b) => (a / Math.hypot(1, a)) * Math.atan(b / Math.hypot(1, a));
  const corner = (a, b) => (side(a, b) + side(b, a)) / (2 * Math.PI);
  return [-1, 1].flatMap((i) => [-1, 1].map((j) => corner(half + i * x, half + j * z))).reduce((a, b) => a + b);
}

function expectedFloor(valueAt) {
  const data = new Float32Array(4 * SIDE * SIDE).map((_, i) => {
    const [x, z] = [(i >> 2) % SIDE, Math.floor((i >> 2) / SIDE)].map((pixel) => (4 * (pixel + 0.5)) / SIDE - 2);
    return valueAt(x, z);
  });
  return { width: SIDE, height: SIDE, data };
}

function addCanopy(scene, values = {}) {
  const canopy = Object.assign(addFloor(scene, 2, lambert(scene, 0, values)), UNSEEN);
  canopy.position.y = 1;
  canopy.rotation.x = Math.PI;
  return canopy;
}

describe("baked light", () => {
  it("is an emitter's form factor, and outlives ray tracing", async () => {
    const { scene } = fromAbove();
    addFloor(scene, 4);
    addCanopy(scene, { emissiveColor: new Color3(40, 40, 40) });
    await BakeLightingAsync(scene, QUICK);
    scene.enableRayTracing().dispose();
    const expected = expectedFloor((x, z) => 20 * formFactor(x, z, 1));
    expect(relativeError(await draw(scene), expected)).toBeLessThan(0.03);
  });

  it.each([
    ["the sky", {}],
    ["occlusion alone", { occlusionOnly: true, occlusionRadius: 10 }],
    ["vertices", { toVertices: true, samples: 256 }],
  ])("has the shadow of a canopy, for %s", async (name, options) => {
    const { scene } = fromAbove();
    addWhiteSky(scene);
    addFloor(scene, 4, undefined, options.toVertices ? 16 : 1);
    addCanopy(scene);
    const stock = meanColor(await draw(scene))[0];
    await BakeLightingAsync(scene, { ...QUICK, ...options });
    const expected = expectedFloor((x, z) => (options.occlusionOnly ? stock : 0.5) * (1 - formFactor(x, z, 1)));
    expect(relativeError(await draw(scene, name), expected)).toBeLessThan(0.03);
  });

  it("has every bounce of a glowing room, whose faces look outward, into its corners", async () => {
    const scene = linearScene(engine, { width: SIDE, eye: [0, 0, 0], target: [1, 1, 1], fov: 1.5 });
    const values = { emissiveColor: new Color3(0.2, 0.2, 0.2), backFaceCulling: false, twoSidedLighting: true };
    addBox(scene, lambert(scene, 0.6, values), [0, 0, 0], [2, 2, 2]);
    await BakeLightingAsync(scene, QUICK);
    const image = await draw(scene, "furnace");
    expect(meanColor(image)[0] / 0.5).toBeCloseTo(1, 1.4);
    expect(Math.min(...reds(image))).toBeGreaterThan(0.44);
  });

  it.each([0.02, 0.4])("leaves a sealed room black, with walls of %s on a sunlit floor", async (thickness) => {
    const scene = linearScene(engine, { width: SIDE, eye: [0, 1.5, 0], target: [0, 0, 0.01], fov: 2.2 });
    addWhiteSky(scene);
    new DirectionalLight("sun", new Vector3(0.3, -1, 0.2), scene).intensity = 10;
    const floor = addFloor(scene, 5);
    floor.rotation.y = 0.3;
    addRoom(scene, floor.material, 2, thickness)[2].dispose();
    await BakeLightingAsync(scene, { ...QUICK, directLight: true });
    expect(Math.max(...reds(await draw(scene, `sealed-${thickness}`)))).toBeLessThan(0.002);
  });

  it("is not darkened by the texels inside a solid", async () => {
    const { scene } = fromAbove();
    addWhiteSky(scene);
    // White under a white sky, so that all which is not buried has a radiance of 1.
    const floor = addFloor(scene, 4, lambert(scene, 1));
    addBox(scene, floor.material, [0.1, 0, 0], [1.5, 1, 1]).rotation.y = 0.4;
    await BakeLightingAsync(scene, { ...QUICK, size: 32 });
    expect(Math.min(...reds(await draw(scene, "solid")))).toBeGreaterThan(0.85);
  });

  it("has no dark rim around a low hollow, such as that under a brick", async () => {
    const { scene } = fromAbove();
    addWhiteSky(scene);
    const floor = addFloor(scene, 4, lambert(scene, 1));
    // The walls and the lid are solids, so all that the floor under them sees is fronts.
    for (const slab of addRoom(scene, floor.material, 1, 0.02)) {
      slab.bakeCurrentTransformIntoVertices().scaling.y = 0.03;
      slab.position.y = -0.005;
    }
    await BakeLightingAsync(scene, { ...QUICK, size: 96, samples: 16 });
    const darkest = reds(await draw(scene, "hollow")).sort();
    expect(darkest[8]).toBeGreaterThan(0.7);
  });

  it("is made between frames in which meshes come and go, and counts once beside traced light", async () => {
    const { scene } = fromAbove();
    addWhiteSky(scene);
    const { material } = addFloor(scene, 4);
    addCanopy(scene);
    await new RayTracedEnvironmentShadows(scene).whenReadyAsync();
    let visitor;
    const onProgress = (part) => {
      visitor?.dispose();
      if (part > 0.2 && part < 1) visitor = Object.assign(addBox(scene, material, [part, 0.3, 0], [1, 0.2, 1]), UNSEEN);
      drawFrame(scene);
    };
    await BakeLightingAsync(scene, { ...QUICK, samples: 16, onProgress });
    await scene.whenReadyAsync();
    const expected = expectedFloor((x, z) => 0.5 * (1 - formFactor(x, z, 1)));
    expect(relativeError(await drawLinear(scene, 12), expected)).toBeLessThan(0.04);
  });

  it("draws a coarse ball under a sun as Babylon does, with no seams or facets", async () => {
    const { scene } = fromAbove(1.1);
    new DirectionalLight("sun", new Vector3(1, -0.4, 0.3), scene).intensity = 3;
    CreateSphere("ball", { diameter: 2, segments: 6 }, scene).material = lambert(scene, 0.5);
    const stock = await draw(scene, "ball-stock");
    await BakeLightingAsync(scene, { ...QUICK, size: 128, samples: 16, directLight: true });
    const baked = await draw(scene, "ball");
    expect(relativeError(baked, stock)).toBeLessThan(0.03);
    expect(Math.max(...baked.data.map((value, i) => Math.abs(value - stock.data[i])))).toBeLessThan(0.04);
  });

  it("leaves the lights' direct term live by default", async () => {
    const { scene, at } = fromAbove();
    const sun = new DirectionalLight("sun", new Vector3(0, -1, 0), scene);
    addFloor(scene, 4);
    await BakeLightingAsync(scene, { ...QUICK, samples: 4 });
    sun.intensity = 2 * Math.PI;
    expect(at(await draw(scene), 0, 0)).toBeCloseTo(1, 1);
  });

  it("gives each clone, instance and thin instance its own, and each side of a pane", async () => {
    const { scene, at } = fromAbove(4);
    addWhiteSky(scene);
    const tile = addFloor(scene, 1);
    const pane = addFloor(scene, 1, lambert(scene, 0.5, { backFaceCulling: false, twoSidedLighting: true }));
    const thin = addFloor(scene, 1, tile.material);
    thin.thinInstanceAdd([Matrix.Translation(-2, 0, 0), Matrix.Translation(2, 0, 0)]);
    tile.createInstance("instance").position.set(-2, 0, 3);
    tile.clone("clone").position.set(-2, 0, 1.5);
    tile.position.set(2, 0, 3);
    pane.rotation.x = Math.PI;
    pane.position.set(-2, 0, -2);
    Object.assign(addBox(scene, lambert(scene, 0), [-2, 0.1, 0], [3, 0.1, 9]), UNSEEN);
    await BakeLightingAsync(scene, { ...QUICK, samples: 16 });
    const image = await draw(scene, "copies");
    for (const z of [3, 1.5, 0, -2]) expect(at(image, -2, z)).toBeLessThan(0.02);
    for (const z of [3, 0]) expect(at(image, 2, z)).toBeCloseTo(0.5, 1);
  });

  it("lights what moves from probes, and bakes no shadow of it", async () => {
    const { scene, at } = fromAbove();
    addWhiteSky(scene);
    addFloor(scene, 4);
    addCanopy(scene).position.x = -1;
    const mover = addBox(scene, lambert(scene, 0.5), [1.5, 0.3, 1.5], [0.4, 0.4, 0.4]);
    const slide = new Animation("slide", "position.x", 1, Animation.ANIMATIONTYPE_FLOAT);
    slide.setKeys([0, 1].map((value) => ({ frame: value, value })));
    new AnimationGroup("slides", scene).addTargetedAnimation(slide, mover);
    await BakeLightingAsync(scene, { ...QUICK, probeSpacing: 0.5 });
    mover.position.set(-1, 0.25, 0);
    const image = await draw(scene, "mover");
    expect(at(image, 1.5, 1.5) / (0.5 * (1 - formFactor(2.5, 1.5, 1)))).toBeCloseTo(1, 1);
    expect(at(image, -1, 0)).toBeCloseTo(0.5 * (1 - formFactor(0, 0, 1 / 0.75)), 1.3);
  });
});

describe("a bake", () => {
  function simpleScene() {
    const made = fromAbove();
    addWhiteSky(made.scene);
    return { ...made, floor: addFloor(made.scene, 4), canopy: addCanopy(made.scene) };
  }

  it("reports its progress, and gives the vertices back", async () => {
    const { scene } = simpleScene();
    const ball = CreateSphere("ball", { segments: 4 }, scene);
    ball.material = lambert(scene, 0.5);
    const [positions, geometry, stock] = [[...ball.getVerticesData("position")], ball.geometry, await draw(scene)];
    const seen = [];
    const bake = await BakeLightingAsync(scene, { ...QUICK, samples: 4, onProgress: (part) => seen.push(part) });
    expect(seen).toEqual(seen.toSorted((a, b) => a - b));
    expect([seen[0], seen.at(-1), seen.length > 4]).toEqual([0, 1, true]);
    bake.dispose();
    expect(ball.geometry).toBe(geometry);
    expect([...ball.getVerticesData("position")]).toEqual(positions);
    expect(relativeError(await draw(scene), stock)).toBe(0);
  });

  it.each([0, 0.1, 0.5])("can be cancelled at %s, or stopped by disposing", async (when) => {
    const { scene } = simpleScene();
    const stock = await draw(scene);
    const bakeUntil = (stop, signal) =>
      BakeLightingAsync(scene, { ...QUICK, signal, onProgress: (part) => part >= when && stop() });
    const controller = new AbortController();
    await expect(bakeUntil(() => controller.abort(new Error("enough")), controller.signal)).rejects.toThrow("enough");
    expect(relativeError(await draw(scene), stock)).toBe(0);
    await expect(bakeUntil(() => scene.isDisposed || scene.dispose())).rejects.toThrow(/disposed/);
  });

  it("starts again when a mesh is moved, and leaves out one that keeps moving", async () => {
    const { scene, at, canopy } = simpleScene();
    const restless = Object.assign(addBox(scene, canopy.material, [-1, 0.2, 0], [1, 0.1, 1]), UNSEEN);
    const onProgress = (part) => {
      restless.rotation.y += 0.01;
      if (part > 0.5) canopy.position.x = 1;
    };
    await BakeLightingAsync(scene, { ...QUICK, samples: 16, onProgress });
    const image = await draw(scene);
    for (const x of [-1, 1]) expect(at(image, x, 0)).toBeCloseTo(0.5 * (1 - formFactor(x - 1, 0, 1)), 1.3);
  });

  it("names what is wrong with its arguments", async () => {
    const { scene } = simpleScene();
    const bad = { samples: 0, size: 5000, texelsPerUnit: -1, probeBounds: {}, signal: {}, predicate: 1, texels: 4 };
    for (const [name, value] of Object.entries(bad))
      await expect(BakeLightingAsync(scene, { [name]: value })).rejects.toThrow(new RegExp(`^${name}`));
    await expect(BakeLightingAsync(scene, { probeSpacing: 1e-3 })).rejects.toThrow(/^probeSpacing/);
    await expect(BakeLightingAsync(scene, { predicate: () => false })).rejects.toThrow(/no mesh to bake/);
    await expect(BakeLightingAsync(new Scene(new NullEngine()))).rejects.toThrow(/needs WebGPU/);
  });
});
