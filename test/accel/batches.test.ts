import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { RayFlags } from "../../src/index.js";
import { addMorph, createNullEngine, createScene } from "../support/scenes.js";
import { createWebGpuEngine } from "../support/webgpuEngine.js";

const down = (x = 0.1) => Float32Array.of(x, 0, 0.2, 0, 0, -1, 0, 1000);
const distanceAt = async (rt, x?, options?) => (await rt.traceRaysAsync(down(x), options)).t(0);
const near = (values) => values.map((value) => expect.closeTo(value, 3));

/** Large enough for its tree to be built in a worker. */
function createFloor(scene, y, subdivisions = 70) {
  const floor = CreateGround("floor", { width: 4, height: 4, subdivisions, updatable: true }, scene);
  floor.position.y = y;
  return floor;
}

let gpuEngine;
beforeAll(async () => (gpuEngine = await createWebGpuEngine()));
afterAll(() => gpuEngine.isDisposed || gpuEngine.dispose());
afterEach(() => {
  vi.restoreAllMocks();
  for (const scene of [...gpuEngine.scenes]) scene.dispose();
  expect(gpuEngine.gpuErrors.splice(0)).toEqual([]);
});

describe.each(["cpu", "gpu"])("a batch on the %s", (backend) => {
  function start() {
    const scene = createScene(backend === "gpu" ? gpuEngine : createNullEngine());
    onTestFinished(() => scene.dispose());
    return { scene, rt: scene.enableRayTracing() };
  }

  it("answers for the scene at its call, though nothing is built yet", async () => {
    const { scene, rt } = start();
    const floor = createFloor(scene, -100);
    const target = addMorph(floor, (value, i) => value + (i % 3 === 1 ? 7 : 0));
    const positions = floor.getVerticesData("position");
    let box;
    const edits = [
      () => {},
      () => (floor.position.y = -90),
      () => (floor.position.y = -80),
      () => (target.influence = 1),
      () => {
        target.influence = 0;
        for (let i = 1; i < positions.length; i += 3) positions[i] = 20;
        floor.updateVerticesData("position", positions);
      },
      () => ((box = CreateBox("box", {}, scene)).position.y = -10),
      () => box.setEnabled(false),
      () => floor.dispose(),
      () => box.setEnabled(true),
    ];
    const batches = edits.map((edit) => (edit(), distanceAt(rt)));
    expect(await Promise.all(batches)).toEqual(near([100, 90, 80, 73, 60, 9.5, 60, -1, 9.5]));
    expect(await distanceAt(rt)).toBeCloseTo(9.5);
    expect(rt.getStatistics()).toMatchObject({ backend, blasCount: 1 });
  });

  it("keeps its rays when their array is reused", async () => {
    const { scene, rt } = start();
    CreateBox("box", {}, scene).position.y = -3;
    await rt.whenReadyAsync({ batches: true });
    const rays = new Float32Array(8 * 70_000);
    rays.set(down(), 8 * 777);
    const batch = rt.traceRaysAsync(rays);
    rays.set(down(0.4), 8 * 777);
    expect(rt.toPickingInfo(await batch, 777).pickedPoint.asArray()).toEqual(near([0.1, -2.5, 0.2]));
  });

  it("gives large batches that follow each other their own rays and hits", async () => {
    const { scene, rt } = start();
    CreateBox("box", {}, scene).position.y = -3;
    await rt.whenReadyAsync({ batches: true });
    const rays = new Float32Array(8 * 270_000);
    const batches = [];
    for (const [i, count] of [270_000, 269_000, 270_000, 265_000, 265_000].entries()) {
      rays.fill(0).set(down(0.1 * i), 8 * (count - 1));
      batches.push(await rt.traceRaysAsync(rays.subarray(0, 8 * count)));
      expect(batches[i].count).toBe(count);
    }
    batches.forEach((hits, i) => {
      const { pickedPoint, ray } = rt.toPickingInfo(hits, hits.count - 1);
      expect([...pickedPoint.asArray(), ray.origin.x]).toEqual(near([0.1 * i, -2.5, 0.2, 0.1 * i]));
      expect(hits.t(0)).toBe(-1);
    });
  });

  it("puts a hit from far away on its surface", async () => {
    const { scene, rt } = start();
    CreateBox("box", { size: 0.9 }, scene);
    const hits = await rt.traceRaysAsync(Float32Array.of(0.1, 3e4, 0.2, 0, 0, -1, 0, 1e9));
    expect(rt.toPickingInfo(hits, 0).pickedPoint.y).toBeCloseTo(0.45, 6);
    scene.meshes[0].position.y = 1;
    scene.meshes[0].computeWorldMatrix();
    expect(rt.toPickingInfo(hits, 0).pickedPoint.y).toBeCloseTo(0.45, 2);
  });

  it("honours its options, and refuses others by name", async () => {
    const { scene, rt } = start();
    rt.setMeshOptions(createFloor(scene, -1), { mask: 2 });
    createFloor(scene, -2, 1);
    const controller = new AbortController();
    const aborted = distanceAt(rt, 0.1, { signal: controller.signal });
    const kept = distanceAt(rt, 0.1, { mask: ~2, alphaTest: false });
    controller.abort(new Error("too late"));
    await expect(aborted).rejects.toThrow("too late");
    expect(await kept).toBeCloseTo(2);
    await expect(distanceAt(rt, 0.1, { signal: controller.signal })).rejects.toThrow("too late");
    const refused = {
      predicate: () => true,
      minDistance: 1,
      includeHidden: true,
      alphaTest: 1,
      mask: 0.5,
      masks: 1,
    };
    for (const [name, value] of Object.entries(refused)) {
      await expect(distanceAt(rt, 0.1, { [name]: value })).rejects.toThrow(new RegExp(`^${name}:`));
    }
  });
});

describe("when the GPU fails", () => {
  async function start(backend, engine = gpuEngine) {
    const scene = createScene(engine);
    const boxes = [0, 2, 4].map((x) => CreateBox(`${x}`, {}, scene));
    boxes.forEach((box, i) => box.position.set(2 * i, -10 - i, 0));
    const rt = scene.enableRayTracing({ backend });
    expect(await distanceAt(rt)).toBeCloseTo(9.5);
    return { scene, rt, boxes, warn: vi.spyOn(Logger, "Warn").mockImplementation(() => {}) };
  }

  function spoilBuffers(label) {
    const device = gpuEngine._device;
    const create = device.createBuffer.bind(device);
    vi.spyOn(device, "createBuffer").mockImplementation((descriptor) =>
      create(label.test(descriptor.label) ? { ...descriptor, size: 2 ** 40 } : descriptor),
    );
  }

  it.each([/rtHeap/, /ray tracing keys/, /rtRigs/, /posed/])(
    "to allocate %s, the CPU answers for the call",
    async (label) => {
      const { scene, rt, boxes, warn } = await start("auto");
      spoilBuffers(label);
      const floor = createFloor(scene, -5, 120);
      floor.position.x = -1.5;
      addMorph(floor, (value) => value);
      const first = [distanceAt(rt), rt.traceRaysAsync(down(2.1))];
      floor.position.y = -3;
      boxes[1].position.y = -20;
      const second = [distanceAt(rt), distanceAt(rt, 2.1)];
      const [onFloor, onBox, ...later] = await Promise.all([...first, ...second]);
      expect([onFloor, onBox.t(0), ...later]).toEqual(near([5, 10.5, 3, 19.5]));
      expect(onBox.hitGroup(0).mesh).toBe(boxes[1]);
      expect(rt.getStatistics()).toMatchObject({ backend: "cpu", gpuBytes: 0 });
      expect(warn.mock.calls).toEqual([[expect.stringMatching(/continues on the CPU.*size/s)]]);
    },
  );

  it('to allocate, "gpu" rejects with the cause, and starts afresh', async () => {
    const { scene, rt } = await start("gpu");
    spoilBuffers(/rtHeap/);
    createFloor(scene, -5, 120);
    await expect(distanceAt(rt)).rejects.toThrow(/GPU has failed.*size/s);
    vi.restoreAllMocks();
    expect(await distanceAt(rt)).toBeCloseTo(5);
  });

  it("to compile a kernel, the CPU answers", async () => {
    const { rt } = await start("auto");
    const device = gpuEngine._device;
    const create = device.createComputePipeline.bind(device);
    vi.spyOn(device, "createComputePipeline").mockImplementation(({ compute, ...rest }) =>
      create({ ...rest, compute: { ...compute, entryPoint: "missing" } }),
    );
    expect(await distanceAt(rt, 2.1, { flags: RayFlags.CullFrontFacingTriangles })).toBeCloseTo(11.5);
    expect(rt.backend).toBe("cpu");
  });

  it("to start, the CPU answers", async () => {
    // The shared engine has its kernels already.
    const engine = await createWebGpuEngine();
    onTestFinished(() => engine.dispose());
    vi.spyOn(engine._device, "createComputePipelineAsync").mockRejectedValue(new Error("no compiler"));
    vi.spyOn(Logger, "Warn").mockImplementation(() => {});
    expect((await start("auto", engine)).rt.backend).toBe("cpu");
    await expect(start("gpu", engine)).rejects.toThrow("no compiler");
  });

  it("to offer 256 threads, as in compatibility mode, the CPU answers", async () => {
    const engine = await createWebGpuEngine({ featureLevel: "compatibility" });
    onTestFinished(() => engine.dispose());
    expect(engine._device.limits.maxComputeInvocationsPerWorkgroup).toBe(128);
    expect((await start("auto", engine)).rt.backend).toBe("cpu");
    await expect(start("gpu", engine)).rejects.toThrow(/256 threads/);
  });

  // Last, since the tests share the engine.
  it("because the engine is disposed, which loses its device, a batch under way says so", async () => {
    const { rt } = await start("auto");
    const batch = distanceAt(rt);
    gpuEngine.dispose();
    await expect(batch).rejects.toThrow(/lost or destroyed/);
  });
});
