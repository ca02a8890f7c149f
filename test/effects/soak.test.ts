// Random edits under every effect, with the device lost halfway. RAYTRACING_SOAK_FRAMES makes it as long as you like.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { Effect } from "@babylonjs/core/Materials/effect.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { expect, it, onTestFinished, vi } from "vitest";
import {
  PathTracer,
  RayTracedAmbientOcclusion,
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
import { addBox } from "./lightingRig.js";
import { metal } from "./lightingStage.js";
import { brightnessAt, createStage, keep, LIT, matte, SHADOWED } from "./shadowRig.js";

const FRAMES = Number(process.env.RAYTRACING_SOAK_FRAMES ?? 48);
const IS_LONG = FRAMES >= 1000;
const CHECK_EVERY = IS_LONG ? 100 : 6;
const MAX_NODES = 20;

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

/** Counts the bytes of live buffers, and the texels of live textures, on each device. */
function trackGpuMemory() {
  const totals = new WeakMap();
  const sizes = { createBuffer: (b) => b.size, createTexture: (t) => t.width * t.height * t.depthOrArrayLayers };
  for (const [method, sizeOf] of Object.entries(sizes)) {
    const create = GPUDevice.prototype[method];
    onTestFinished(() => void (GPUDevice.prototype[method] = create));
    GPUDevice.prototype[method] = function (descriptor) {
      const resource = create.call(this, descriptor);
      const total = totals.get(this) ?? totals.set(this, { createBuffer: 0, createTexture: 0, pool: 0 }).get(this);
      let size = sizeOf(resource);
      // Babylon never frees the copies of uniform buffers that its busiest frame needed.
      const isPooled =
        method === "createBuffer" && /^Babylon/.test(descriptor.label) && descriptor.usage & GPUBufferUsage.UNIFORM;
      const kind = isPooled ? "pool" : method;
      total[kind] += size;
      const { destroy } = resource;
      resource.destroy = () => {
        total[kind] -= size;
        size = 0;
        destroy.call(resource);
      };
      return resource;
    };
  }
  return (device) => ({
    bufferBytes: totals.get(device).createBuffer,
    texels: totals.get(device).createTexture,
  });
}

/** Disposes the oldest nodes, and what Babylon leaves behind with them. */
function prune(editor, count, kept) {
  const { scene } = editor;
  const nodes = editor.nodes.filter((node) => !node.isDisposed());
  for (const node of nodes.slice(0, Math.max(0, nodes.length - count))) node.dispose();
  const used = new Set(scene.meshes.flatMap((mesh) => [mesh.material, mesh.skeleton, mesh.morphTargetManager]));
  for (const part of [...scene.materials, ...scene.skeletons, ...scene.morphTargetManagers]) {
    if (!used.has(part) && part !== kept) part.dispose();
  }
}

/** An effect that has failed is still enabled, so each must show in the picture of things that it has never seen. */
async function expectEffectsToShow({ scene, camera, sun, ground }, [, occlusion, illumination, reflections]) {
  const lamp = Object.assign(matte(scene), { diffuseColor: Color3.Black(), emissiveColor: Color3.Blue() });
  addBox(scene, lamp, [0, 1.5, 2.5], [6, 3, 0.2]);
  addBox(scene, metal(scene, 0), [1.7, 0, 1.5], [1.4, 0.02, 1.4]);
  sun.intensity = 0;
  scene.ambientColor = ground.material.ambientColor = Color3.Red();
  Object.assign(occlusion, { radius: 3, samples: 8 });
  Object.assign(illumination, { probeSpacing: 3, rayBudget: 20_000 });
  const look = async (frames) => {
    const picture = await renderPicture(scene, { frames });
    const colorAt = (point) => {
      const { x, y } = Vector3.TransformCoordinates(Vector3.FromArray(point), camera.getTransformationMatrix());
      return [...pixelAt(picture, ((1 + x) / 2) * picture.width, ((1 - y) / 2) * picture.height)].map((v) => v / 255);
    };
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
  { timeout: 600_000 },
  async () => {
    const gpuMemory = trackGpuMemory();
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
    ];
    // It draws over the other effects, so it is on for a quarter of the frames, those around the device's loss among them.
    const pathTracer = IS_LONG ? new PathTracer(scene) : null;
    let tracedFrames = 0;
    scene.defaultMaterial = ground.material;
    let editor;
    const random = seededRandom(7);
    let hitCount = 0;

    /** One seed makes the same edits, so a repeat needs no memory that the run before did not. */
    const run = async (frames, seed) => {
      editor = new RandomScene(scene, seed);
      for (let frame = 1; frame <= frames; frame++) {
        const edit = editor.edit();
        prune(editor, MAX_NODES, ground.material);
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
        if (IS_LONG && frame % 500 === 0) console.log(`frame ${engine.frameId} at ${Math.round(process.uptime())} s`);
      }
    };
    /** Back to the bare stage, where the picture and the memory can be compared. */
    const settle = async () => {
      prune(editor, 0, ground.material);
      if (pathTracer) pathTracer.isEnabled = false;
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
      const usage = {
        ...gpuMemory(engine._device),
        heapBytes: rt.device.memoryUsage.usedHeapBytes,
        heapUsed,
        arrayBuffers: arrayBuffers - pooled,
      };
      if (IS_LONG) console.log(JSON.stringify(usage));
      return usage;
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
    await renderPicture(scene);
    prune(editor, 0, ground.material);
    await run(FRAMES / 4, 7);
    const oldMeshes = editor.nodes.map((node) => new WeakRef(node));
    const before = await settle();
    await run(FRAMES / 4, 7);
    const after = await settle();
    const survivors = oldMeshes.flatMap((mesh) => mesh.deref()?.name ?? []);
    await expectEffectsToShow(stage, effects);

    expect(hitCount).toBeGreaterThan((10 * FRAMES) / CHECK_EVERY);
    if (pathTracer) expect(tracedFrames).toBeGreaterThan(FRAMES / 10);
    expect(rt.backend).toBe("gpu");
    expect(effects.map((effect) => effect.isEnabled)).toEqual([true, true, true, true]);
    expect([...engine.gpuErrors, ...logged.mock.calls]).toEqual([]);
    for (const [name, amount] of Object.entries(after)) expect(amount, name).toBeLessThan(1.1 * before[name]);
    for (const name of ["bufferBytes", "texels", "heapBytes"])
      expect.soft(after[name], name).toBeLessThanOrEqual(before[name]);
    expect.soft(survivors, "disposed meshes that are still referred to").toEqual([]);
  },
);
