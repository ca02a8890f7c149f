import { Buffer } from "@babylonjs/core/Buffers/buffer.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { treeStatistics } from "../support/treeStatistics.js";
import { EnableRayTracedPicking } from "../../src/pure.js";
import { createScene, packRays, rayAt, translations } from "../support/scenes.js";

let scene;
beforeEach(() => (scene = createScene()));
afterEach(() => scene.getEngine().dispose());

describe("enabling and disposing", () => {
  it("gives one object, and refuses a back end that is not there", () => {
    expect(() => scene.enableRayTracing({ backend: "gpu" })).toThrow(/needs a WebGPUEngine/);
    expect(() => scene.enableRayTracing({ backend: "GPU" })).toThrow(/^backend:/);
    const rt = scene.enableRayTracing();
    expect([rt.backend, scene.enableRayTracing()]).toEqual(["cpu", rt]);
  });

  it("leaves Babylon and the scene as they were", async () => {
    const box = CreateBox("box", {}, scene);
    const classes = [Matrix, Vector3, TransformNode, AbstractMesh, Mesh, Buffer, scene.constructor];
    const state = () => ({
      prototypes: classes.map(({ prototype }) => Object.getOwnPropertyDescriptors(prototype)),
      keys: [scene, box].map((object) => Reflect.ownKeys(object)),
      components: scene._components.length,
      flag: typeof box.getWorldMatrix()._isIdentity3x2Dirty,
      observed: [scene.onMeshRemovedObservable, scene.getEngine().onContextLostObservable].map((o) => o.hasObservers()),
    });
    scene.render();
    const before = state();
    for (let round = 0; round < 3; round++) {
      const rt = scene.enableRayTracing();
      box.position = new Vector3(round, 0, 0);
      expect(scene.pickWithRay(rayAt(round, 0)).hit).toBe(true);
      await rt.whenReadyAsync({ batches: true });
      rt.dispose();
      expect(state()).toEqual(before);
      expect(() => rt.castRay(rayAt(0, 0))).toThrow(/disposed/);
    }
  });

  it("keeps scenes on one engine apart", () => {
    const other = createScene(scene.getEngine());
    const [rt, otherRt] = [scene.enableRayTracing(), other.enableRayTracing()];
    const box = CreateBox("box", {}, scene);
    CreateBox("other", {}, other);
    expect([rt, otherRt].map((one) => one.castRay(rayAt(0, 0)).pickedMesh.name)).toEqual(["box", "other"]);
    other.dispose();
    box.position.x = 3;
    expect([otherRt.isDisposed, rt.castRay(rayAt(3, 0)).hit]).toEqual([true, true]);
  });

  it("frees a mesh's tree with the mesh, while old hits still name it", async () => {
    const rt = scene.enableRayTracing();
    const box = CreateBox("box", {}, scene);
    const rays = packRays([rayAt(0.1, 0.2)]);
    const hits = await rt.traceRaysAsync(rays);
    box.dispose();
    expect(rt.core.trees.byShape.size).toBe(0);
    CreateBox("next", {}, scene);
    await rt.traceRaysAsync(rays.fill(1));
    expect(rt.toPickingInfo(hits, 0)).toMatchObject({ pickedMesh: box, distance: 4.5 });
  });
});

describe("picking alone", () => {
  it("accelerates picks, builds ahead, and goes with its scene", async () => {
    const ball = CreateSphere("ball", { segments: 40 }, scene);
    const stock = scene.pickWithRay(rayAt(0.1, 0.2));
    const picking = EnableRayTracedPicking(scene);
    expect(EnableRayTracedPicking(scene)).toBe(picking);
    const onProgress = vi.fn();
    await picking.whenReadyAsync({ onProgress });
    expect(onProgress).toHaveBeenLastCalledWith(ball.getTotalIndices() / 3, ball.getTotalIndices() / 3);
    // Stock would not see this move before the next frame.
    ball.position.x = 3;
    for (const info of [scene.pickWithRay(rayAt(3.1, 0.2)), picking.castRay(rayAt(3.1, 0.2))]) {
      expect(info).toMatchObject({ faceId: stock.faceId, distance: expect.closeTo(stock.distance, 5) });
    }
    scene.dispose();
    expect(() => picking.castRay(rayAt(0, 0))).toThrow(/disposed/);
  });

  it.each(["picking", "rt"])("shares its state with ray tracing, until %s is disposed", async (first) => {
    const [near, far] = [0, 3].map((z) =>
      Object.assign(CreateBox("box", {}, scene), { position: new Vector3(0, 0, z) }),
    );
    const componentCount = scene._components.length + scene._transientComponents.length;
    const picking = EnableRayTracedPicking(scene);
    picking.setMeshOptions(near, { mask: 1 });
    picking.pickOptions = { mask: 2 };
    await picking.whenReadyAsync();
    const rt = scene.enableRayTracing();
    const hits = await rt.traceRaysAsync(packRays([rayAt(0.1, 0.2)]), rt.pickOptions);
    expect([hits.hitGroup(0).mesh, scene.pickWithRay(rayAt(0.1, 0.2)).pickedMesh]).toEqual([far, far]);
    expect(rt.getStatistics().blasCount).toBe(2);
    ({ picking, rt })[first].dispose();
    expect([picking.isDisposed, rt.isDisposed]).toEqual([true, true]);
    expect(scene._components.length + scene._transientComponents.length).toBe(componentCount);
    expect(scene.enableRayTracing().castRay(rayAt(0.1, 0.2)).pickedMesh).toBe(near);
  });

  it("makes a TLAS that someone holds stale when it refits one of its trees", () => {
    const box = CreateBox("box", { updatable: true }, scene);
    const rt = scene.enableRayTracing();
    const { device, tlas } = rt;
    box.updateMeshPositions((positions) => positions.forEach((value, i) => (positions[i] = 2 * value)), false);
    expect(rt.closestPoint(new Vector3(0, 0, -5)).distance).toBe(4);
    expect(() => device.traceable(tlas)).toThrow(/stale/);
    expect(() => device.traceable(rt.tlas)).not.toThrow();
  });
});

describe("building", () => {
  it("shares one BLAS among clones, instances and thin instances", async () => {
    const box = CreateBox("box", {}, scene);
    box.createInstance("instance");
    box.clone("host").thinInstanceSetBuffer("matrix", translations([2, 0, 0], [4, 0, 0]));
    const rt = scene.enableRayTracing();
    const { blases, instances } = await rt.getDescsAsync();
    expect(blases).toMatchObject([{ geometryDescs: [{ triangles: { indexCount: 36, vertexCount: 24 } }] }]);
    expect(instances.map(({ transform, meshes }) => [meshes[0].name, transform[3]])).toEqual([
      ["box", 0],
      ["instance", 0],
      ["host", 2],
      ["host", 4],
    ]);
    expect(rt.getStatistics()).toMatchObject({
      meshCount: 3,
      instanceCount: 4,
      triangleCount: 48,
      uniqueTriangleCount: 12,
      blasCount: 1,
    });
  });

  it("builds nothing for a first pick, and only what rays reach for many", () => {
    for (const x of [0, 5]) CreateSphere("ball", { segments: 40 }, scene).position.x = x;
    const rt = scene.enableRayTracing();
    const { faceId } = scene.pickWithRay(rayAt(0.1, 0.2));
    expect(rt.getStatistics().blasCount).toBe(0);
    for (let i = 0; i < 40; i++) expect(scene.pickWithRay(rayAt(0.1, 0.2)).faceId).toBe(faceId);
    expect(rt.getStatistics().blasCount).toBe(1);
  });

  it("a worker's tree of older vertices does not make batches stale", async () => {
    const ball = CreateSphere("ball", { segments: 60, updatable: true }, scene);
    const rt = scene.enableRayTracing();
    const trace = async () => (await rt.traceRaysAsync(packRays([rayAt(0.01, 0.02)]))).t(0);
    rt.closestPoint(Vector3.Zero());
    const ready = rt.whenReadyAsync();
    ball.updateVerticesData(
      "position",
      ball.getVerticesData("position").map((value) => 2 * value),
    );
    expect(await trace()).toBeCloseTo(4);
    await ready;
    expect(await trace()).toBeCloseTo(4);
  });

  it("a batch ends even if a mesh is replaced faster than workers build", async () => {
    const create = () => CreateSphere("ball", { segments: 50 }, scene);
    const rt = scene.enableRayTracing();
    let ball = create();
    let hits;
    const tracing = rt.traceRaysAsync(packRays([rayAt(0.01, 0.02)])).then((result) => (hits = result));
    let frames = 0;
    for (; !hits && frames < 20; frames++) {
      ball.dispose();
      ball = create();
      await new Promise(setImmediate);
    }
    await tracing;
    expect(frames).toBeLessThan(20);
    expect(hits.t(0)).toBeCloseTo(4.5);
  });

  it("reports progress, and stays right while a worker builds", async () => {
    const [ball, gone] = [0, 1].map(() => CreateSphere("ball", { segments: 130, updatable: true }, scene));
    const rt = scene.enableRayTracing();
    const onProgress = vi.fn();
    const ready = rt.whenReadyAsync({ onProgress });
    gone.dispose();
    ball.updateVerticesData(
      "position",
      ball.getVerticesData("position").map((value) => 2 * value),
    );
    expect(scene.pickWithRay(rayAt(0, 0)).distance).toBeCloseTo(4);
    await ready;
    for (let i = 0; i < 10; i++) expect(scene.pickWithRay(rayAt(0, 0)).distance).toBeCloseTo(4);
    const total = (2 * ball.getTotalIndices()) / 3;
    expect(onProgress).toHaveBeenLastCalledWith(total, total);
    expect(rt.getStatistics().buildTimeMs).toBeGreaterThan(0);
  });

  it("keeps a good TLAS when instances scatter in one step, and refits it when they only stir", () => {
    const host = CreateBox("host", {}, scene);
    const place = (spacing, lift) =>
      translations(...Array.from({ length: 900 }, (_, i) => [spacing * ((7 * i) % 30), lift, spacing * (i % 31)]));
    host.thinInstanceSetBuffer("matrix", place(0, 0));
    const rt = scene.enableRayTracing();
    const build = vi.spyOn(rt.device, "build");
    host.thinInstanceSetBuffer("matrix", place(3, 0));
    const cost = ({ shape, contents }) => treeStatistics(shape, contents.words).sahCost;
    const scattered = cost(rt.tlas);
    host.thinInstanceSetBuffer("matrix", place(3, 0.5));
    const stirred = cost(rt.tlas);
    expect(build.mock.calls.length).toBe(1);
    rt.dispose();
    expect(Math.max(scattered, stirred)).toBeLessThan(1.1 * cost(scene.enableRayTracing().tlas));
  });

  it("refits a small deformation and rebuilds after a large one", async () => {
    const ball = CreateSphere("ball", { segments: 12, updatable: true }, scene);
    const rt = scene.enableRayTracing();
    // A refit edits the tree in place.
    const trees = new Set([rt.tlas.references[0].contents]);
    const deform = (move) => {
      ball.updateVerticesData("position", ball.getVerticesData("position").map(move));
      return trees.add(rt.tlas.references[0].contents).size;
    };
    expect(deform((value) => 1.1 * value)).toBe(1);
    expect(deform((_, i) => Math.sin(i * i))).toBe(2);
  });
});

describe("debug views", () => {
  it("draw boxes that follow the scene and that no ray sees", async () => {
    const box = CreateBox("box", {}, scene);
    const rt = scene.enableRayTracing();
    await rt.showBoxesAsync({ depth: 0 });
    box.position.x = 3;
    scene.render();
    expect(scene.meshes[1].getBoundingInfo().maximum.asArray()).toEqual([3.5, 0.5, 0.5]);
    expect(scene.multiPickWithRay(rayAt(3.5, 0), () => true)).toHaveLength(1);
    rt.dispose();
    expect(scene.meshes).toEqual([box]);
  });

  it("measure more steps on a mesh than beside it", async () => {
    CreateSphere("ball", { diameter: 3 }, scene).position.y = 2;
    const { steps, pixels } = await scene.enableRayTracing().renderHeatMapAsync({ width: 8 });
    expect(steps[2 * 8 + 4]).toBeGreaterThan(steps[6 * 8 + 4] + 3);
    expect(pixels).toHaveLength(256);
  });
});
