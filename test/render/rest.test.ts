// A small view in motion, a whole one at rest, and then no work at all.
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import {
  EnableRayTracing,
  RayTracedGlobalIllumination,
  RayTracedReflections,
  RayTracedShadowGenerator,
} from "../../src/pure.js";
import { Governor } from "../../src/render/frame/governor.js";
import { PassQueue } from "../../src/render/gbuffer/passQueue.js";
import { addBox, drawLinear, lambert, linearScene, meanColor } from "../effects/lightingRig.js";
import { brightnessAt, createStage, drawNow, LIT, SHADOWED, useEngine } from "../effects/shadowRig.js";
import { renderPicture } from "../support/webgpuEngine.js";

const shared = useEngine();

function stage(options) {
  const scene = linearScene(shared.engine, options);
  EnableRayTracing(scene, { backend: "cpu" });
  return scene;
}

function spyOn(...args) {
  const spy = vi.spyOn(...args);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

/** As on a GPU that affords no more. */
function setShare(share) {
  for (const name of ["share", "restShare"]) spyOn(Governor.prototype, name, "get").mockReturnValue(share);
}

const viewOf = (effect) => effect.list.runner.views.byCamera.get(effect.scene.activeCamera).current;

/** The passes that a frame records besides the picture's. */
async function countPasses(scene) {
  const spies = ["beginComputePass", "beginRenderPass"].map((name) => vi.spyOn(GPUCommandEncoder.prototype, name));
  await drawNow(scene);
  const labels = spies.flatMap(({ mock }) => mock.calls.map(([descriptor]) => descriptor?.label ?? ""));
  for (const spy of spies) spy.mockRestore();
  return labels.filter((label) => !label.includes("MainRenderPass")).length;
}

async function drawToRest(scene) {
  for (let frames = 0; frames < 2000; frames += 8) {
    await drawNow(scene, 7);
    if ((await countPasses(scene)) === 0) return drawNow(scene);
  }
  throw new Error("It never rests");
}

const differences = (a, b) =>
  Array.from(a.data, (value, i) => Math.abs(value - b.data[i])).filter((_, i) => i % 4 === 0);

describe("on a slow GPU", () => {
  it("keeps each surface's shadow to itself in a view of half the size", async () => {
    const { scene, sun, box, camera } = createStage(shared.engine);
    box.receiveShadows = true;
    // The lit top of a second box stands in front of the first one's shadow.
    Object.assign(box.clone("near"), { position: new Vector3(1, 3.5, -2.9), scaling: new Vector3(0.5, 0.5, 0.5) });
    const generator = new RayTracedShadowGenerator(sun);
    const exact = await renderPicture(scene);
    setShare(1 / 16);
    camera.position.x += 1e-5;
    const coarse = await drawNow(scene);
    expect(viewOf(generator).width).toBe(coarse.width / 2);
    const groundLevel = 255 * brightnessAt(exact, camera, LIT);
    // Only the rim of a shadow on the ground may differ: there the exact picture has both light and shadow near.
    const { width, data } = exact;
    const isRim = (pixel) => {
      const around = [-2, -1, 0, 1, 2].flatMap((y) => [-2, -1, 0, 1, 2].map((x) => data[4 * (pixel + y * width + x)]));
      return around.includes(0) && around.some((value) => Math.abs(value - groundLevel) < 2);
    };
    expect(differences(exact, coarse).filter((difference, pixel) => difference > 2 && !isRim(pixel))).toEqual([]);
    expect(brightnessAt(coarse, camera, SHADOWED)).toBe(0);
  });

  it.each([0, 0.1])("comes to rest at a fast one's picture, with a light of radius %d", async (radius) => {
    const pictures = [];
    for (const share of [1, 1 / 16]) {
      setShare(share);
      shared.engine.setSize(40, 40);
      const { scene, sun } = createStage(shared.engine);
      const generator = new RayTracedShadowGenerator(sun, { radius });
      await renderPicture(scene);
      expect(viewOf(generator).width).toBe(share < 1 ? 20 : 40);
      pictures.push(await drawToRest(scene));
      expect(viewOf(generator).width).toBe(40);
    }
    expect(Math.max(...differences(...pictures))).toBeLessThanOrEqual(radius > 0 ? 8 : 1);
  });

  it("never shows a mirror blurred while it refines the picture band by band", async () => {
    setShare(1 / 16);
    const scene = stage({ width: 40, eye: [0, 2, -4], target: [0, 0, 0] });
    addBox(scene, lambert(scene, 1, { metallic: 1, roughness: 0, metallicF0Factor: 1 }), [0, -0.1, 0], [20, 0.2, 20]);
    addBox(scene, lambert(scene, 0), [0, 1, 1], [1, 1, 1]).material.emissiveColor.set(1, 1, 1);
    const reflections = new RayTracedReflections(scene);
    await scene.whenReadyAsync();
    spyOn(reflections.list.runner, "stillSamples", "get").mockReturnValue(1);
    spyOn(reflections.list.runner, "isConverged").mockReturnValue(false);
    do await drawLinear(scene);
    while (!viewOf(reflections).isStill);
    const first = await drawLinear(scene);
    expect(Math.max(...first.data.subarray(first.data.length / 2).filter((_, i) => i % 4 === 0))).toBeGreaterThan(0.9);
    for (let frame = 0; frame < 8; frame++) expect(await drawLinear(scene)).toEqual(first);
  });
});

it.each([1, 1 / 16])("wakes from rest for every kind of change, at a share of %d", async (share) => {
  setShare(share);
  const { scene, sun, box, ground, camera } = createStage(shared.engine);
  const generator = new RayTracedShadowGenerator(sun);
  const lit = brightnessAt(await renderPicture(scene), camera, LIT);
  const changes = [
    [() => (box.position.z += 3), lit],
    [() => (box.position.z -= 3), 0],
    [() => (generator.darkness = 0.5), lit / 2],
    [() => (sun.shadowEnabled = false), lit],
    [() => ((sun.shadowEnabled = true), (generator.darkness = 0), (camera.position.x += 2)), 0],
    [() => (sun.direction.x *= -1), lit],
    [() => ((sun.direction.x *= -1), (ground.receiveShadows = false)), lit],
    [() => (ground.receiveShadows = true), 0],
    [() => generator.removeShadowCaster(box), lit],
  ];
  for (const [change, expected] of changes) {
    await drawToRest(scene);
    change();
    expect(brightnessAt(await renderPicture(scene), camera, SHADOWED), String(change)).toBeCloseTo(expected, 1);
  }
});

it("lets a normal map turn toward and away from bounced light as a surface would", async () => {
  const scene = stage({ width: 8, eye: [0, 3, -0.01], target: [0, 0, 0], fov: 0.02 });
  const material = lambert(scene, 0.5);
  const tile = Object.assign(CreateGround("tile", { width: 0.2, height: 0.2 }, scene), { material });
  addBox(scene, lambert(scene, 0.8), [-3, 2, 0], [0.2, 4, 8]);
  new DirectionalLight("sun", new Vector3(-1, 0, 0), scene).specular.set(0, 0, 0);
  scene.lights[0].excludedMeshes.push(tile);
  const bounds = { min: new Vector3(-1, 0, -1), max: new Vector3(1, 2, 1) };
  new RayTracedGlobalIllumination(scene, { bounds, probeSpacing: 1, rayBudget: 20_000 });
  const brightness = async (frames) => (await scene.whenReadyAsync(), meanColor(await drawLinear(scene, frames))[0]);
  const flat = await brightness(8);
  const [turned, mapped] = [[], []];
  for (const slope of [-0.3, 0.3]) {
    const normal = new Vector3(slope, 1, 0).normalize();
    tile.setVerticesData("normal", Array(4).fill(normal.asArray()).flat());
    turned.push(await brightness(1));
  }
  tile.setVerticesData("normal", Array(4).fill([0, 1, 0]).flat());
  for (const red of [91, 164]) {
    material.bumpTexture = RawTexture.CreateRGBATexture(Uint8Array.of(red, 128, 250, 255), 1, 1, scene);
    mapped.push(await brightness(2));
  }
  expect(Math.max(...turned)).toBeGreaterThan(1.25 * flat);
  // The light is far from linear in the normal here, since all of it comes from one side.
  expect(Math.abs(Math.abs((mapped[0] - mapped[1]) / (turned[0] - turned[1])) - 1)).toBeLessThan(0.3);
});

it("runs every row of every queued pass once, in order, and about a share at a time", () => {
  const queue = new PassQueue();
  const rows = [];
  const passes = [1080, 541, 3].map((height, index) => ({ height, rowCost: 1920 * 8 ** (index % 2) }));
  passes.forEach((pass, index) => {
    const run = (first, count) => rows.push(...Array.from({ length: count }, (_, i) => [index, first + i]));
    queue.add({ ...pass, run });
  });
  let frames = 0;
  for (; !queue.isEmpty; frames++) queue.run(1 / 10);
  expect(rows).toEqual(passes.flatMap(({ height }, index) => Array.from({ length: height }, (_, row) => [index, row])));
  expect(frames).toBe(10);
});
