import { Buffer, VertexBuffer } from "@babylonjs/core/Buffers/buffer.js";
import { StorageBuffer } from "@babylonjs/core/Buffers/storageBuffer.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreatePlane } from "@babylonjs/core/Meshes/Builders/planeBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { deserializeStructure } from "../../src/bvh/serialization.js";
import { treeStatistics } from "../support/treeStatistics.js";
import { CapacityError } from "../../src/index.js";
import { markedGeometries } from "../../src/scene/geometryData.js";
import { withPageBytes } from "../support/gpu.js";
import { pixelAt } from "../support/pictures.js";
import { seededRandom } from "../support/random.js";
import { RandomScene, refreshForStock } from "../support/randomScene.js";
import { aimedRays, checkAgainstBruteForce } from "../support/sceneChecks.js";
import { addMorph, addSkeleton, createMesh, createScene, drawnInstances, packRays, rayAt } from "../support/scenes.js";
import { createWebGpuEngine, renderPicture } from "../support/webgpuEngine.js";

let engine;
beforeAll(async () => (engine = await createWebGpuEngine()));
afterAll(() => engine.dispose());
afterEach(() => {
  vi.restoreAllMocks();
  for (const scene of [...engine.scenes]) scene.dispose();
  expect(engine.gpuErrors.splice(0)).toEqual([]);
});

const row = (scene, count) =>
  Array.from({ length: count }, (_, i) =>
    Object.assign(CreateBox(`${i}`, {}, scene), { position: new Vector3(2 * i, 0, 0) }),
  );

async function namesAt(rt, xs) {
  const hits = await rt.traceRaysAsync(packRays(xs.map((x) => rayAt(x, 0.1, 100))));
  return xs.map((_, i) => hits.hitGroup(i)?.mesh.name ?? null);
}

describe("the GPU back end", () => {
  it.each([1, 2, 3])("follows random edits: seed %i", async (seed) => {
    const [scene, twin] = [createScene(engine), createScene()];
    const editors = [scene, twin].map((one) => new RandomScene(one, 100 + seed));
    const rt = scene.enableRayTracing();
    const random = seededRandom(seed);
    let hitCount = 0;
    for (let round = 0; round < 25; round++) {
      const edits = [0, 1, 2].map(() => editors.map((editor) => editor.edit())[0]);
      refreshForStock(twin);
      // Has new meshes read from Babylon's GPU buffers, however small they are.
      if (seed > 1) for (const { geometry } of scene.meshes) if (geometry) markedGeometries.add(geometry);
      const instances = drawnInstances(twin);
      const result = await checkAgainstBruteForce(rt, instances, aimedRays(instances, 24, random, 5), { casts: false });
      expect(result.faults, edits.join()).toEqual([]);
      hitCount += result.hitCount;
    }
    expect(hitCount).toBeGreaterThan(100);
    expect(rt.device.backend).toBe("gpu");
    expect(rt.core.trees.byShape.size).toBe(0);
    twin.getEngine().dispose();
  });

  it("keeps nothing on the GPU for an app that only picks", async () => {
    const scene = createScene(engine);
    row(scene, 2);
    const createBuffer = vi.spyOn(engine._device, "createBuffer");
    const rt = scene.enableRayTracing();
    await rt.whenReadyAsync();
    expect(scene.pickWithRay(rayAt(2, 0)).pickedMesh.name).toBe("1");
    expect(rt.getStatistics()).toMatchObject({ backend: "gpu", gpuBytes: 0 });
    expect(createBuffer).not.toHaveBeenCalled();
    expect(() => rt.tlas).toThrow(/batches: true/);
  });

  it("merges static meshes, and lets one leave by a refit", async () => {
    const scene = createScene(engine);
    const boxes = row(scene, 8);
    const rt = scene.enableRayTracing({ backend: "gpu" });
    const meshCounts = async () => (await rt.getDescsAsync()).instances.map(({ meshes }) => meshes.length);
    expect(await meshCounts()).toEqual([8]);
    const { version } = rt;
    boxes[0].computeWorldMatrix(true);
    expect(rt.version).toBe(version);

    const update = vi.spyOn(rt.device, "update");
    boxes[1].position.x = -4;
    boxes[2].dispose();
    expect(await namesAt(rt, [-4, 0, 2, 4, 6])).toEqual(["1", "0", null, null, "3"]);
    expect(await meshCounts()).toEqual([1, 6]);
    expect(update).toHaveBeenCalledTimes(1);

    for (const box of boxes.slice(3, 6)) box.setEnabled(false);
    expect(await namesAt(rt, [-4, 0, 6, 12, 14])).toEqual(["1", "0", null, "6", "7"]);
  });

  it("merges only meshes of one mask and facing", async () => {
    const scene = createScene(engine);
    const boxes = row(scene, 8);
    const rt = scene.enableRayTracing();
    for (const box of boxes.slice(0, 2)) box.scaling.x = -1;
    for (const box of boxes.slice(2, 4)) rt.setMeshOptions(box, { mask: 2 });
    const hits = await rt.traceRaysAsync(packRays([0, 4, 8].map((x) => rayAt(x, 0.1, 100))), { mask: 1 });
    expect([0, 1, 2].map((i) => hits.frontFace(i))).toEqual([true, false, true]);
    expect(hits.isHit(1)).toBe(false);
    const { instances } = await rt.getDescsAsync();
    expect(instances.map(({ meshes }) => meshes.map(({ name }) => name).join("")).sort()).toEqual(["01", "23", "4567"]);
  });

  it("poses in compute, through refits and rebuilds", async () => {
    const scene = createScene(engine);
    const mesh = CreateSphere("ball", { segments: 4 }, scene);
    const [limb, target] = [addSkeleton(mesh), addMorph(mesh, (value) => 2 * value)];
    const rt = scene.enableRayTracing();
    await rt.whenReadyAsync({ picking: false, batches: true });
    for (let frame = 1; frame <= 140; frame++) {
      limb.position = new Vector3(frame / 20, 0, 0);
      target.influence = frame / 140;
      rt.device.flush();
    }
    const instances = drawnInstances(scene);
    const result = await checkAgainstBruteForce(rt, instances, aimedRays(instances, 64, seededRandom(1), 5), {
      casts: false,
    });
    expect(result.faults).toEqual([]);
    expect(result.hitCount).toBeGreaterThan(32);
    expect(rt.hitGroups[0].shape.pose.posed).toHaveLength(0);
  });

  it("poses and refits a crowd in as many commands as one of its members", async () => {
    const scene = createScene(engine);
    const rt = scene.enableRayTracing();
    const limbs = [];
    const join = (mesh) => (mesh.position.y = 2 * limbs.push(addSkeleton(mesh)));
    const spies = [
      vi.spyOn(GPUComputePassEncoder.prototype, "dispatchWorkgroups"),
      vi.spyOn(GPUCommandEncoder.prototype, "copyBufferToBuffer"),
    ];
    onTestFinished(() => spies.forEach((spy) => spy.mockRestore()));
    const countCommands = async () => {
      await rt.whenReadyAsync({ picking: false, batches: true });
      // The first round builds, and grows the working memory.
      for (let round = 0; round < 2; round++) {
        for (const spy of spies) spy.mockClear();
        limbs.forEach((limb, i) => (limb.position = limb.position.add(new Vector3(0.05 * (i + 1), 0, 0))));
        rt.device.flush();
      }
      return spies.map((spy) => spy.mock.calls.length);
    };
    join(CreateSphere("first", { segments: 8 }, scene));
    const alone = await countCommands();
    for (const segments of [2, 3, 5, 40]) join(CreateSphere("ball", { segments }, scene));
    scene.meshes[1].convertToUnIndexedMesh();
    scene.meshes[2].subdivide(3);
    scene.meshes[3].clone("twin").position.x = 5;
    expect(await countCommands()).toEqual(alone);
    scene.meshes[3].dispose();
    await countCommands();
    const instances = drawnInstances(scene);
    const rays = aimedRays(instances, 64, seededRandom(1), 5);
    const result = await checkAgainstBruteForce(rt, instances, rays, { casts: false });
    expect(result.faults).toEqual([]);
    expect(result.hitCount).toBeGreaterThan(32);
  });

  it("keeps a good tree when edited vertices scatter and then rest", async () => {
    const scene = createScene(engine);
    const specks = (seed) => {
      const random = seededRandom(seed);
      const speck = (x, y, z) => [x, y, z, x + 0.01, y, z, x, y + 0.01, z];
      return Array.from({ length: 2000 }, () => speck(random(), random(), random())).flat();
    };
    const mesh = createMesh(scene, specks(1), null);
    const rt = scene.enableRayTracing();
    await rt.whenReadyAsync({ picking: false, batches: true });
    const costs = [];
    for (const seed of [2, 3, 4]) {
      const [{ structure }] = rt.batches.gpu.store.blases.values();
      const { shape, words } = deserializeStructure(await rt.device.serializeAsync(structure));
      costs.push(treeStatistics(shape, words).sahCost);
      mesh.updateVerticesData("position", specks(seed));
      rt.device.flush();
    }
    expect(Math.max(...costs)).toBeLessThan(1.5 * costs[0]);
  });

  it("traces a mesh that only the GPU holds, and reports that picks cannot", async () => {
    const scene = createScene(engine);
    const mesh = createMesh(scene, [0, 0, 0, 1, 0, 0, 0, 1, 0], [0, 1, 2], { name: "computed", updatable: false });
    const storage = new StorageBuffer(engine, 36, 3 | 8);
    storage.update(new Float32Array([0, 0, 0, 1, 0, 0, 0, 1, 0]));
    mesh.geometry.useBoundingInfoFromGeometry = true;
    mesh.geometry._boundingInfo = mesh.getBoundingInfo();
    const buffer = new Buffer(engine, storage.getBuffer(), false, 3);
    mesh.geometry.setVerticesBuffer(new VertexBuffer(engine, buffer, "position", { size: 3 }), 3);
    const rt = scene.enableRayTracing();
    expect(await namesAt(rt, [0.2, 5.2])).toEqual(["computed", null]);
    storage.update(new Float32Array([5, 0, 0, 6, 0, 0, 5, 1, 0]));
    rt.markDirty(mesh);
    expect(await namesAt(rt, [0.2, 5.2])).toEqual([null, "computed"]);
    expect(rt.getStatistics().unsupported).toMatchObject([{ name: "computed", reason: /not on the CPU/ }]);
  });

  it("reads a cut-out texture back for casts", async () => {
    const scene = createScene(engine);
    // Only the top left texel is transparent.
    const data = new Uint8Array([9, 9, 9, 0, ...Array(12).fill(255)]);
    const texture = RawTexture.CreateRGBATexture(data, 2, 2, scene, false, true, 1);
    const leaf = CreatePlane("leaf", { size: 6 }, scene);
    leaf.material = Object.assign(new StandardMaterial("", scene), {
      diffuseTexture: texture,
      emissiveColor: Color3.White(),
    });
    texture.hasAlpha = true;
    const picture = await renderPicture(scene);
    const points = [
      [-1, 1],
      [1, 1],
      [-1, -1],
      [1, -1],
    ];
    const drawn = points.map(([x, y]) => pixelAt(picture, 32 + 10 * x, 32 - 10 * y)[0] > 200);
    expect(drawn).toEqual([false, true, true, true]);
    for (const source of ["array", "GPU"]) {
      if (source === "GPU") texture.getInternalTexture()._bufferView = null;
      const rt = scene.enableRayTracing();
      await rt.whenReadyAsync({ alphaTest: true });
      expect(
        points.map(([x, y]) => rt.castRay(rayAt(x, y), { alphaTest: true }).hit),
        source,
      ).toEqual(drawn);
      rt.dispose();
    }
  });

  it("runs on the CPU when asked to, or when the scene does not fit", async () => {
    const [asked, tooLarge, forced] = [0, 1, 2].map(() => createScene(engine));
    for (const scene of [asked, tooLarge, forced]) row(scene, 1);
    expect(await namesAt(asked.enableRayTracing({ backend: "cpu" }), [0])).toEqual(["0"]);
    expect(asked.enableRayTracing().device.backend).toBe("cpu");

    const [auto, gpuOnly] = [tooLarge.enableRayTracing(), forced.enableRayTracing({ backend: "gpu" })];
    for (const rt of [auto, gpuOnly]) {
      await rt.whenReadyAsync({ batches: true });
      vi.spyOn(rt.device, "build").mockImplementation(() => {
        throw new CapacityError("full");
      });
      CreateBox("late", {}, rt.scene).position.x = 5;
    }
    expect(await namesAt(auto, [0, 5])).toEqual(["0", "late"]);
    expect(auto.getStatistics()).toMatchObject({ backend: "cpu", gpuBytes: 0 });
    await expect(namesAt(gpuOnly, [5])).rejects.toThrow(CapacityError);
    vi.restoreAllMocks();
    expect(await namesAt(gpuOnly, [0, 5])).toEqual(["0", "late"]);
  });

  it("builds in rounds a scene that fits the heap only once it is compacted", async () => {
    const { limits } = engine._device;
    vi.spyOn(engine._device, "limits", "get").mockReturnValue(withPageBytes({ limits }, 2 ** 19).limits);
    const scene = createScene(engine);
    // 40,000 triangles take 3.4 MB as they are built, and the heap has 2.1.
    const balls = Array.from({ length: 25 }, (_, i) => {
      const ball = CreateSphere(`${i}`, { segments: 18 }, scene);
      // Merged meshes and lone ones both take their turns.
      if (i % 5 > 0) ball.createInstance("twin").position.y = 5;
      return Object.assign(ball, { position: new Vector3(2 * i, 0, 0) });
    });
    const rt = scene.enableRayTracing();
    const names = () =>
      namesAt(
        rt,
        balls.map(({ position }) => position.x),
      );
    expect(await names()).toEqual(balls.map(({ name }) => name));
    expect(rt.backend).toBe("gpu");

    for (let i = 0; i < 8; i++) CreateSphere("more", { segments: 18 }, scene).position.y = 9 + i;
    expect(await names()).toEqual(balls.map(({ name }) => name));
    expect(rt.backend).toBe("cpu");
  });

  it("destroys every buffer it made, however often it is enabled", async () => {
    const scene = createScene(engine);
    addSkeleton(row(scene, 4)[0]);
    const live = new Set();
    const device = engine._device;
    const createBuffer = device.createBuffer.bind(device);
    vi.spyOn(device, "createBuffer").mockImplementation((descriptor) => {
      const buffer = createBuffer(descriptor);
      const destroy = buffer.destroy.bind(buffer);
      live.add(Object.assign(buffer, { destroy: () => (live.delete(buffer), destroy()) }));
      return buffer;
    });
    for (let round = 0; round < 2; round++) {
      const rt = scene.enableRayTracing();
      expect(await namesAt(rt, [0, 6])).toEqual(["0", "3"]);
      expect(live.size).toBeGreaterThan(0);
      rt.dispose();
      await new Promise((resolve) => setTimeout(resolve, 10));
      expect([...live].map(({ label }) => label)).toEqual([]);
    }
    const rt = scene.enableRayTracing();
    const pending = namesAt(rt, [0]);
    rt.dispose();
    await expect(pending).rejects.toThrow(/disposed/);
  });

  it("survives the loss of the device", async () => {
    const ownEngine = await createWebGpuEngine();
    const scene = createScene(ownEngine);
    const boxes = row(scene, 3);
    const rt = scene.enableRayTracing();
    expect(await namesAt(rt, [2])).toEqual(["1"]);
    const lostDevice = rt.device;
    const [lost, restored] = [ownEngine.onContextLostObservable, ownEngine.onContextRestoredObservable].map(
      (observable) => new Promise((resolve) => observable.addOnce(resolve)),
    );
    ownEngine._device.destroy();
    await lost;
    expect(rt.backend).toBe("cpu");
    expect(await namesAt(rt, [4])).toEqual(["2"]);
    await restored;
    boxes[0].position.x = 9;
    expect(await namesAt(rt, [0, 2, 9])).toEqual([null, "1", "0"]);
    expect(rt.device.backend).toBe("gpu");
    expect(rt.device).not.toBe(lostDevice);
    expect(scene.pickWithRay(rayAt(9, 0)).pickedMesh).toBe(boxes[0]);
    ownEngine.dispose();
  });
});
