// Random edits under every effect, with the device lost halfway. RAYTRACING_SOAK_FRAMES makes it as long as you like.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { ClusteredLightContainer } from "@babylonjs/core/Lights/Clustered/clusteredLightContainer.js";
import { Effect } from "@babylonjs/core/Materials/effect.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { expect, it, onTestFinished, vi } from "vitest";
import {
  PathTracer,
  RayTracedAmbientOcclusion,
  RayTracedEnvironmentShadows,
  RayTracedGlobalIllumination,
  RayTracedReflections,
  RayTracedShadowGenerator,
} from "../../src/index.js";
import { pixelAt } from "../support/pictures.js";
import { seededRandom } from "../support/random.js";
import { RandomScene } from "../support/randomScene.js";
import { aimedRays, checkAgainstBruteForce } from "../support/sceneChecks.js";
import { drawnInstances } from "../support/scenes.js";
import { createWebGpuEngine, renderPicture } from "../support/webgpuEngine.js";
import { scatterLamps } from "./lampRig.js";
import { addBox, addEnvironment, lambert } from "./lightingRig.js";
import { metal } from "./lightingStage.js";
import { brightnessAt, createStage, keep, LIT, matte, SHADOWED } from "./shadowRig.js";

const FRAMES = Number(process.env.RAYTRACING_SOAK_FRAMES ?? 48);
const IS_LONG = FRAMES >= 1000;
const CHECK_EVERY = IS_LONG ? 100 : 6;
const MAX_NODES = 20;

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

/** Returns a function that lists a device's live buffers with their bytes, and its live textures with their texels. */
function trackGpuMemory() {
  const live = new Set();
  const kinds = {
    createBuffer: ["bufferBytes", (buffer) => buffer.size],
    createTexture: ["texels", (texture) => texture.width * texture.height * texture.depthOrArrayLayers],
  };
  for (const [method, [kind, sizeOf]] of Object.entries(kinds)) {
    const create = GPUDevice.prototype[method];
    onTestFinished(() => void (GPUDevice.prototype[method] = create));
    GPUDevice.prototype[method] = function (descriptor) {
      const resource = create.call(this, descriptor);
      const { label = "", usage } = descriptor;
      // Babylon never frees the copies of uniform buffers that its busiest frame needed.
      if (kind === "bufferBytes" && /^Babylon/.test(label) && usage & GPUBufferUsage.UNIFORM) return resource;
      const entry = { device: this, kind, label, size: sizeOf(resource) };
      live.add(entry);
      const { destroy } = resource;
      resource.destroy = () => {
        live.delete(entry);
        destroy.call(resource);
      };
      return resource;
    };
  }
  return (device) => [...live].filter((entry) => entry.device === device);
}

/** The sum of the sizes for each key. */
function sumBy(resources, keyOf) {
  const sums = {};
  for (const resource of resources) sums[keyOf(resource)] = (sums[keyOf(resource)] ?? 0) + resource.size;
  return sums;
}

/** Names what has grown, for the message of a failure. */
function describeGrowth(...lists) {
  const [before, after] = lists.map((list) => sumBy(list, ({ label }) => label.replace(/\d+/g, "")));
  const grown = Object.keys(after).filter((label) => after[label] > (before[label] ?? 0));
  return grown.map((label) => `${label}: ${before[label] ?? 0} to ${after[label]}`).join("; ");
}

/** Disposes the oldest nodes, and what Babylon leaves behind with them. */
function prune(editor, count, kept) {
  const { scene } = editor;
  const nodes = editor.nodes.filter((node) => !node.isDisposed());
  for (const node of nodes.slice(0, Math.max(0, nodes.length - count))) node.dispose();
  const used = new Set(scene.meshes.flatMap((mesh) => [mesh.material, mesh.skeleton, mesh.morphTargetManager]));
  for (const part of [...scene.materials, ...scene.skeletons, ...scene.morphTargetManagers]) {
    if (!used.has(part) && !kept.includes(part)) part.dispose();
  }
}

/** Returns a function that gives the colour at a point of the scene, from 0 to 1. */
async function lookAt({ scene, camera }, frames) {
  const picture = await renderPicture(scene, { frames });
  return (point) => {
    const { x, y } = Vector3.TransformCoordinates(Vector3.FromArray(point), camera.getTransformationMatrix());
    return [...pixelAt(picture, ((1 + x) / 2) * picture.width, ((1 - y) / 2) * picture.height)].map((v) => v / 255);
  };
}

const addSky = (scene) => addEnvironment(scene, () => [0, 0.3, 0]);

/** A green sky and green lamps, over a roofed tile. Returns their shadows. */
function addSkyAndLamps(scene) {
  addSky(scene);
  addBox(scene, lambert(scene, 0.8), [-2, 0, -1.5], [1.6, 0.02, 1.6]);
  addBox(scene, lambert(scene, 0), [-2, 0.8, -0.9], [1.6, 0.02, 1.6]);
  const lamps = scatterLamps(scene, 6, [-2.2, 2, -1.6], [-1.8, 2.2, -1.2], { intensity: 1.5, range: 3.5 });
  for (const lamp of lamps) lamp.diffuse = lamp.specular = Color3.Green().scale(0.4);
  const cluster = new ClusteredLightContainer("lamps", lamps, scene);
  return [new RayTracedEnvironmentShadows(scene), new RayTracedShadowGenerator(cluster)];
}

async function expectShadowsOnTile(stage, shadows) {
  const greenOnTile = async () => (await lookAt(stage, 8))([-2, 0, -1.5])[1];
  for (const effect of shadows) {
    const before = await greenOnTile();
    effect.darkness = 1;
    expect.soft(await greenOnTile(), effect.getClassName()).toBeGreaterThan(before + 0.05);
  }
}

/** An effect that has failed is still enabled, so each must show in the picture of things that it has never seen. */
async function expectEffectsToShow(stage, [, occlusion, illumination, reflections]) {
  const { scene, sun, ground } = stage;
  const lamp = Object.assign(matte(scene), { diffuseColor: Color3.Black(), emissiveColor: Color3.Blue() });
  addBox(scene, lamp, [0, 1.5, 2.5], [6, 3, 0.2]);
  addBox(scene, metal(scene, 0), [1.7, 0, 1.5], [1.4, 0.02, 1.4]);
  sun.intensity = 0;
  scene.ambientColor = ground.material.ambientColor = Color3.Red();
  Object.assign(occlusion, { radius: 3, samples: 8 });
  Object.assign(illumination, { probeSpacing: 3, rayBudget: 20_000 });
  const look = async (frames) => {
    const colorAt = await lookAt(stage, frames);
    return { floor: colorAt([0, 0, 1.9]), mirror: colorAt([1.7, 0, 1.5]) };
  };
  const all = await look(6);
  occlusion.strength = reflections.intensity = 0;
  const without = await look(2);
  expect.soft(all.floor[2], "the lamp's light on the floor").toBeGreaterThan(0.1);
  expect.soft(all.floor[0], "occlusion beside the lamp").toBeLessThan(0.85 * without.floor[0]);
  expect.soft(all.mirror[2], "the lamp in the mirror").toBeGreaterThan(without.mirror[2] + 0.2);
}

it(
  `ends ${FRAMES} frames of random edits with right answers, no error and no growth`,
  { timeout: 600_000 + 100 * FRAMES },
  async () => {
    const listResources = trackGpuMemory();
    const logged = vi.spyOn(Logger, "Error");
    // Otherwise Babylon compiles its own shaders again whenever a kind of mesh comes back.
    Effect.PersistentMode = true;
    const size = IS_LONG ? 256 : 24;
    const engine = await createWebGpuEngine({ width: size, height: size });
    onTestFinished(() => engine.dispose());
    const stage = createStage(engine, { backend: "auto" });
    const { scene, camera, sun, ground } = stage;
    const rt = scene.enableRayTracing();
    const effects = [
      new RayTracedShadowGenerator(sun),
      new RayTracedAmbientOcclusion(scene),
      new RayTracedGlobalIllumination(scene, IS_LONG ? { quality: "perPixel" } : { rayBudget: 2000 }),
      new RayTracedReflections(scene),
      ...(IS_LONG ? addSkyAndLamps(scene) : []),
    ];
    // It draws over the other effects, so it is on for a quarter of the frames, those around the device's loss among them.
    const pathTracer = IS_LONG ? new PathTracer(scene) : null;
    let tracedFrames = 0;
    scene.defaultMaterial = ground.material;
    // The lamps' container has a material that no mesh of the scene uses.
    const stageMaterials = [...scene.materials];
    let editor;
    const random = seededRandom(7);
    let hitCount = 0;

    /** One seed makes the same edits, so a repeat needs no memory that the run before did not. */
    const run = async (frames, seed) => {
      editor = new RandomScene(scene, seed);
      for (let frame = 1; frame <= frames; frame++) {
        const edit = editor.edit();
        prune(editor, MAX_NODES, stageMaterials);
        if (pathTracer) pathTracer.isEnabled = (frame + 10) % 100 < 25;
        engine.beginFrame();
        scene.render();
        engine.endFrame();
        await engine._device.queue.onSubmittedWorkDone();
        if (pathTracer?.isEnabled && pathTracer.sampleCount > 0) tracedFrames++;
        if (frame % CHECK_EVERY !== 0 && frame !== frames) continue;
        const instances = drawnInstances(scene);
        const result = await checkAgainstBruteForce(rt, instances, aimedRays(instances, 24, random, 5));
        expect(result.faults, edit).toEqual([]);
        hitCount += result.hitCount;
        if (IS_LONG && frame % 200 === 0) console.log(`frame ${engine.frameId} at ${Math.round(process.uptime())} s`);
      }
    };
    /** Back to the bare stage, where the picture and the memory can be compared. */
    const settle = async () => {
      prune(editor, 0, stageMaterials);
      if (pathTracer) pathTracer.isEnabled = false;
      // Probes keep a grid that nearly fits, whose size depends on the scenes before. A new spacing fits it afresh.
      effects[2].probeSpacing = 2;
      await renderPicture(scene, { frames: 2 });
      effects[2].probeSpacing = null;
      const picture = keep("soak", await renderPicture(scene, { frames: IS_LONG ? 100 : 2 }));
      expect(brightnessAt(picture, camera, SHADOWED)).toBeLessThan(0.6 * brightnessAt(picture, camera, LIT));
      rt.device.trim();
      // Array buffers are freed on another thread, some time after the collection that finds them.
      for (let i = 0; i < 3; i++) {
        await new Promise((done) => setTimeout(done, 20));
        collectGarbage();
      }
      const { heapUsed, arrayBuffers } = process.memoryUsage();
      // Babylon keeps a copy of a uniform buffer for each draw of its busiest frame so far, and never frees them.
      const copies = engine._uniformBuffers.flatMap((uniforms) => uniforms._buffers ?? []);
      const pooled = copies.reduce((sum, [, data]) => sum + (data?.byteLength ?? 0), 0);
      const resources = listResources(engine._device);
      const usage = {
        ...sumBy(resources, ({ kind }) => kind),
        heapBytes: rt.device.memoryUsage.usedHeapBytes,
        heapUsed,
        arrayBuffers: arrayBuffers - pooled,
      };
      if (IS_LONG) console.log(JSON.stringify(usage));
      return [usage, resources];
    };

    await renderPicture(scene);
    await run(FRAMES / 2, 8);
    expect(engine.gpuErrors).toEqual([]);
    // After a partial update Babylon would restore only that part of a thin-instance buffer.
    for (const mesh of scene.meshes) if (mesh.hasThinInstances) mesh.thinInstanceBufferUpdated("matrix");
    const restored = new Promise((done) => engine.onContextRestoredObservable.addOnce(done));
    engine._device.destroy();
    await restored;
    engine._device.addEventListener("uncapturederror", ({ error }) => engine.gpuErrors.push(error.message));
    // Babylon does not restore a raw cube on WebGPU.
    scene.environmentTexture?.dispose();
    if (IS_LONG) addSky(scene);
    await renderPicture(scene);
    prune(editor, 0, stageMaterials);
    await run(FRAMES / 4, 7);
    const oldMeshes = editor.nodes.map((node) => new WeakRef(node));
    const [before, resourcesBefore] = await settle();
    await run(FRAMES / 4, 7);
    const [after, resourcesAfter] = await settle();
    const growth = describeGrowth(resourcesBefore, resourcesAfter);
    if (IS_LONG) console.log(growth || "Nothing has grown");
    const survivors = oldMeshes.flatMap((mesh) => mesh.deref()?.name ?? []);
    await expectEffectsToShow(stage, effects);
    await expectShadowsOnTile(stage, effects.slice(4));

    expect(hitCount).toBeGreaterThan((10 * FRAMES) / CHECK_EVERY);
    if (pathTracer) expect(tracedFrames).toBeGreaterThan(FRAMES / 10);
    expect(rt.backend).toBe("gpu");
    expect(effects.filter((effect) => !effect.isEnabled)).toEqual([]);
    expect([...engine.gpuErrors, ...logged.mock.calls]).toEqual([]);
    for (const [name, amount] of Object.entries(after)) expect(amount, name).toBeLessThan(1.1 * before[name]);
    for (const name of ["bufferBytes", "texels", "heapBytes"])
      expect.soft(after[name], `${name} (${growth})`).toBeLessThanOrEqual(before[name]);
    expect.soft(survivors, "disposed meshes that are still referred to").toEqual([]);
  },
);
