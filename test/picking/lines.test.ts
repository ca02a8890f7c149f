import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Material } from "@babylonjs/core/Materials/material.js";
import { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGreasedLine } from "@babylonjs/core/Meshes/Builders/greasedLineBuilder.js";
import { CreateLines, CreateLineSystem } from "@babylonjs/core/Meshes/Builders/linesBuilder.js";
import { GreasedLineMesh } from "@babylonjs/core/Meshes/GreasedLine/greasedLineMesh.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.js";
import { PointsCloudSystem } from "@babylonjs/core/Particles/pointsCloudSystem.js";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { EnableRayTracedPicking } from "../../src/pure.js";
import { createLines, segmentsOf } from "../support/lines.js";
import { hasModel, loadModel } from "../support/models.js";
import { seededRandom } from "../support/random.js";
import { addMorph, addSkeleton, createNullEngine, createScene, rayAt, translations } from "../support/scenes.js";

const V = (x, y, z) => new Vector3(x, y, z);
const {
  PointListDrawMode: POINTS,
  LineListDrawMode: LIST,
  LineLoopDrawMode: LOOP,
  LineStripDrawMode: STRIP,
} = Material;

let scene, random;
beforeEach(() => {
  scene = createScene(createNullEngine());
  random = seededRandom(7);
});
afterEach(() => scene.getEngine().dispose());

const spread = (size) => V(random() - 0.5, random() - 0.5, random() - 0.5).scale(size);
const cloud = (count, size = 4) => Float32Array.from({ length: 3 * count }, () => (random() - 0.5) * size);
const pickAt = (x, y) => scene.pickWithRay(rayAt(x, y));

/** Short steps, which stay in a cube. */
function wander(count, step = 0.2) {
  const positions = cloud(count, step);
  for (let i = 3; i < positions.length; i++) positions[i] += 0.995 * positions[i - 3];
  return positions;
}

function randomRays(count, size = 4) {
  return Array.from({ length: count }, (_, i) => {
    const origin = spread(i % 4 ? 4 * size : size / 2);
    return new Ray(origin, spread(size).subtract(origin).normalize());
  });
}

/** Babylon's own test of every segment or point of a mesh that has no transform. */
function bruteForce(segments, ray, threshold) {
  let best = { hit: false, distance: 0, faceId: -1 };
  for (const { a, b, faceId } of segments) {
    const distance = ray.intersectionSegment(a, b, threshold);
    if (distance >= 0 && (!best.hit || distance < best.distance - 1e-9)) best = { hit: true, distance, faceId };
  }
  return best;
}

function expectBruteForce(mesh, rays, threshold = 0.1) {
  const segments = segmentsOf(mesh);
  let hits = 0;
  for (const ray of rays) {
    const { hit, distance, faceId } = bruteForce(segments, ray, threshold);
    const info = scene.pickWithRay(ray);
    expect([info.hit, info.distance]).toEqual([hit, expect.closeTo(distance, 6)]);
    if (!hit) continue;
    hits++;
    // Two segments tie where they meet.
    const named = segments.filter((segment) => segment.faceId === info.faceId);
    if (info.faceId !== faceId) expect(bruteForce(named, ray, threshold).distance).toBeCloseTo(distance, 6);
  }
  expect(hits).toBeGreaterThan(0);
}

describe("lines", () => {
  it("are picked as in stock, with transforms, instances and thresholds, before and after their trees", async () => {
    for (let i = 0; i < 6; i++) {
      const lines = Array.from({ length: 4 ** (i % 5) }, () => spread(4)).map((at) => [at, at.add(spread(1))]);
      const mesh = CreateLineSystem(`lines${i}`, { lines }, scene);
      mesh.intersectionThreshold = 0.03 * (i + 1);
      for (const node of [mesh, mesh.createInstance(`instance${i}`)]) {
        Object.assign(node, { position: spread(2), rotation: spread(6), scaling: spread(1).add(V(1, -1, 1)) });
        node.computeWorldMatrix(true);
      }
    }
    CreateBox("box", {}, scene);
    const rays = randomRays(200).map((ray) => Object.assign(ray, { epsilon: 0 }));
    const describeHit = (near) => (info) => [
      info.pickedMesh?.name,
      info.faceId,
      info.subMeshId,
      ...[info.distance, ...(info.pickedPoint?.asArray() ?? [])].map(near),
    ];
    const pickAll = (near = (x) => x) =>
      rays.map((ray) => [scene.pickWithRay(ray), ...scene.multiPickWithRay(ray)].map(describeHit(near)));
    const stock = pickAll((x) => expect.closeTo(x, 3));
    expect(stock.filter(([[name]]) => name && name !== "box").length).toBeGreaterThan(50);
    const picking = EnableRayTracedPicking(scene);
    expect(pickAll()).toEqual(stock);
    await picking.whenReadyAsync();
    expect(pickAll()).toEqual(stock);
  });

  it.each([
    ["points", POINTS],
    ["a list", LIST],
    ["a loop", LOOP],
    ["a strip", STRIP],
  ])("agree with brute force as %s, with indices or none", async (_, mode) => {
    const rt = scene.enableRayTracing();
    for (const indices of [null, Array.from({ length: 600 }, (_, i) => 699 - i)]) {
      const mesh = createLines(scene, mode, wander(700), indices);
      expectBruteForce(mesh, randomRays(20, 2));
      await rt.whenReadyAsync();
      expectBruteForce(mesh, randomRays(60, 2));
      mesh.dispose();
    }
  });

  it.each([POINTS, STRIP])("take few steps in a tree of many cells, and follow edits (mode %i)", async (mode) => {
    const positions = mode === POINTS ? cloud(40_000) : wander(40_000, 0.15);
    const mesh = Object.assign(createLines(scene, mode, positions), { intersectionThreshold: 0.02 });
    const rt = scene.enableRayTracing();
    const progress = [];
    await rt.whenReadyAsync({ onProgress: (done, total) => progress.push(done / total) });
    expect(progress.at(-1)).toBe(1);
    expectBruteForce(mesh, randomRays(12, 2), 0.02);
    expect(rt.picker.lastSteps).toBeLessThan(2000);
    // A shift is refitted, and a shuffle is built again.
    for (const moved of [positions.map((x) => x + 0.25), positions.toReversed()]) {
      mesh.updateVerticesData("position", moved);
      expectBruteForce(mesh, randomRays(8, 2), 0.02);
      await rt.whenReadyAsync();
      expectBruteForce(mesh, randomRays(8, 2), 0.02);
      expect(rt.picker.lastSteps).toBeLessThan(2000);
    }
    const { cpuBytes } = rt.getStatistics();
    mesh.dispose();
    expect(cpuBytes - rt.getStatistics().cpuBytes).toBeGreaterThan(4 * 40_000);
  });

  it("get a tree with no call, as picks go on", async () => {
    createLines(scene, POINTS, cloud(5000));
    const { picker } = EnableRayTracedPicking(scene);
    await expect.poll(() => (pickAt(0, 0), picker.lastSteps), { interval: 5, timeout: 20_000 }).toBeLessThan(500);
  });

  it("skip bad vertices and restarts, and keep points that are all in one place", async () => {
    const rt = scene.enableRayTracing();
    const row = Array.from({ length: 100 }, (_, i) => [i, i === 10 ? NaN : i === 20 ? Infinity : 0, 0]).flat();
    const indices = Uint32Array.from({ length: 100 }, (_, i) => (i === 30 ? 0xffffffff : i));
    createLines(scene, STRIP, row, indices);
    createLines(scene, POINTS, new Float32Array(3 * 40_000).fill(3));
    for (let round = 0; round < 2; round++, await rt.whenReadyAsync()) {
      expect([8.5, 9.5, 10.5, 11.5, 20.5, 29.5, 30.5, 31.5].map((x) => pickAt(x, 0).faceId)).toEqual([
        8, -1, -1, 11, -1, -1, -1, 31,
      ]);
      expect(pickAt(3, 3).faceId).toBe(0);
    }
  });

  it("share a mesh with triangles, and only those are cast against", () => {
    const mesh = createLines(scene, LIST, [0, 0, 1, 1, 0, 1, 0, 1, 1, -1, 0.5, 0, 1, 0.5, 0], [0, 1, 2, 0, 0, 0, 3, 4]);
    const subMaterials = [new StandardMaterial("faces", scene), mesh.material];
    mesh.material = Object.assign(new MultiMaterial("both", scene), { subMaterials });
    mesh.subMeshes = [];
    new SubMesh(0, 0, 5, 0, 3, mesh);
    new SubMesh(1, 0, 5, 6, 2, mesh);
    const rt = scene.enableRayTracing();
    expect(pickAt(0.2, 0.5)).toMatchObject({ subMeshId: 1, faceId: 3, subMeshFaceId: 0, distance: 5 });
    expect(pickAt(0.2, 0.2)).toMatchObject({ subMeshId: 0, distance: 6 });
    expect(rt.castRay(rayAt(0.2, 0.5)).distance).toBe(6);
  });

  it("follow thin instances, thresholds, bones, morphs and clip planes", async () => {
    const rt = scene.enableRayTracing();
    const points = Array.from({ length: 101 }, (_, i) => V(0, i / 50 - 1, 0));
    const mesh = CreateLines("lines", { points }, scene);
    await rt.whenReadyAsync();
    const limb = addSkeleton(mesh);
    limb.position = V(2, 0, 0);
    expect([pickAt(0, 0.91).hit, pickAt(2, 0.91).faceId]).toEqual([false, 95]);
    addMorph(mesh, (value, i) => value + +(i % 3 === 0)).influence = 1;
    expect([pickAt(2, 0.91).hit, pickAt(3, 0.91).faceId]).toEqual([false, 95]);
    mesh.skeleton = mesh.morphTargetManager = null;

    mesh.thinInstanceSetBuffer("matrix", translations([5, 0, 0], [7, 0, 0]));
    mesh.thinInstanceEnablePicking = true;
    expect(pickAt(7.05, 0.01)).toMatchObject({ thinInstanceIndex: 1, faceId: 50 });
    expect(pickAt(7.5, 0).hit).toBe(false);
    mesh.intersectionThreshold = 0.6;
    expect(pickAt(7.5, 0).thinInstanceIndex).toBe(1);
    scene.clipPlane = new Plane(1, 0, 0, -6);
    rt.pickOptions = { clipPlanes: true };
    expect([pickAt(7, 0).hit, pickAt(5, 0).hit]).toEqual([false, true]);
  });

  it("answer mesh.intersects and Ray.intersectsMesh, and end with the ray", () => {
    const mesh = createLines(scene, POINTS, [0, 0, 0, 1, 0, 0]);
    mesh.position.y = 2;
    mesh.computeWorldMatrix(true);
    scene.enableRayTracing();
    expect(rayAt(1, 2).intersectsMesh(mesh)).toMatchObject({ faceId: 1, pickedPoint: V(1, 2, 0) });
    expect(mesh.intersects(rayAt(0.5, 0)).hit).toBe(false);
    expect([4.9, 5.1].map((length) => scene.pickWithRay(rayAt(1, 2, length)).hit)).toEqual([false, true]);
  });

  it.skipIf(!hasModel("features/MeshPrimitiveModes.glb"))("of a glTF are picked in every mode", async () => {
    await loadModel(scene, "features/MeshPrimitiveModes.glb");
    scene.enableRayTracing();
    const meshes = scene.meshes.filter((mesh) => [POINTS, LIST, LOOP, STRIP].includes(mesh.material?.fillMode));
    expect(meshes).toHaveLength(4);
    for (const mesh of meshes) {
      for (const { a, b, faceId } of segmentsOf(mesh)) {
        const { x, y } = Vector3.TransformCoordinates(Vector3.Center(a, b), mesh.computeWorldMatrix(true));
        const info = pickAt(x, y);
        expect([info.pickedMesh?.name, info.faceId]).toEqual([mesh.name, faceId]);
      }
    }
  });
});

describe("a PointsCloudSystem", () => {
  it("names the particle, and follows it", async () => {
    const system = new PointsCloudSystem("cloud", 2, scene);
    system.addPoints(100, (particle, i) => particle.position.set(i, 0, 0));
    await system.buildMeshAsync();
    await scene.enableRayTracing().whenReadyAsync();
    expect([pickAt(42, 0.05).faceId, pickAt(42.5, 0).hit]).toEqual([42, false]);
    system.particles[42].position.y = 3;
    system.setParticles();
    expect([pickAt(42, 0).hit, pickAt(42, 3).faceId]).toEqual([false, 42]);
  });
});

describe("a GreasedLine", () => {
  const points = Array.from({ length: 60 }, (_, i) => V(i, 0, 0));
  const create = (options = {}) =>
    CreateGreasedLine("greased", { points, updatable: true, ...options }, { width: 4 }, scene);

  it("is hit by the rays that hit it in stock", async () => {
    const mesh = create({ points: Array.from(wander(200, 0.5)) });
    const rays = randomRays(150, 3);
    const stock = rays.map((ray) => Math.min(...mesh.findAllIntersections(ray).map(({ distance }) => distance)));
    const rt = scene.enableRayTracing();
    await rt.whenReadyAsync();
    const ours = rays.map((ray) => scene.pickWithRay(ray));
    expect(ours.map(({ hit }) => hit)).toEqual(stock.map(Number.isFinite));
    expect(ours.filter(({ hit }) => hit).length).toBeGreaterThan(20);
    // Stock also tests each point, and may find one of those a little nearer.
    for (const [i, { hit, distance }] of ours.entries()) if (hit) expect(distance).toBeGreaterThan(stock[i] - 1e-5);
    expect(rt.getStatistics().unsupported).toEqual([]);
    expect(rays.some((ray) => rt.castRay(ray).hit)).toBe(false);
  });

  it("names the segment, in the world, and follows its widths, offsets and points", async () => {
    const rt = scene.enableRayTracing();
    const mesh = create();
    mesh.setPreTransformMatrix(Matrix.Translation(0, 1, 1));
    await rt.whenReadyAsync();
    expect(pickAt(7.5, 1)).toMatchObject({ pickedMesh: mesh, faceId: 7, distance: 6, pickedPoint: V(7.5, 1, 1) });
    expect([pickAt(7.5, 1.19).hit, pickAt(7.5, 1.21).hit]).toEqual([true, false]);
    mesh.widths = mesh.widths.map(() => 3);
    expect([pickAt(7.5, 1.59).hit, pickAt(7.5, 1.61).hit]).toEqual([true, false]);
    mesh.greasedLineMaterial.width = 8;
    expect(pickAt(7.5, 2.1).hit).toBe(true);
    mesh.offsets = points.flatMap(() => [0, 10, 0, 0, 10, 0]);
    expect([pickAt(7.5, 1).hit, pickAt(7.5, 11).hit]).toEqual([false, true]);
    mesh.setPoints([points.flatMap(({ x }) => [x + 100, 0, 0])]);
    expect([pickAt(7.5, 11).hit, pickAt(107.5, 11).faceId]).toEqual([false, 7]);
  });

  it("keeps the intersects of a subclass, and gets its own back", () => {
    const { intersects } = GreasedLineMesh.prototype;
    class Unpickable extends GreasedLineMesh {
      findAllIntersections() {
        return [];
      }
      intersects(...args) {
        return Object.assign(super.intersects(...args), { hit: false });
      }
    }
    new Unpickable("own", scene, { points });
    const rt = scene.enableRayTracing();
    expect(pickAt(7.5, 0).hit).toBe(false);
    rt.dispose();
    expect(GreasedLineMesh.prototype.intersects).toBe(intersects);
  });
});
