// The top level that opens meshes into their subtrees, against brute force on a twin scene.
import { Ray } from "@babylonjs/core/Culling/ray.js";
import { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateCylinder } from "@babylonjs/core/Meshes/Builders/cylinderBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { Role } from "../../src/accel/braid/roles.js";
import { EnableRayTracedPicking, OverlapsSphere } from "../../src/index.js";
import { seededRandom } from "../support/random.js";
import { RandomScene } from "../support/randomScene.js";
import { aimedRays, checkAgainstBruteForce } from "../support/sceneChecks.js";
import { createMesh, createNullEngine, createScene, drawnInstances, rayAt } from "../support/scenes.js";
import { distanceWithin, nearestDistance, worldTriangles } from "./reference.js";

const SEEDS = Number(process.env.SCENE_SEEDS ?? 6);
const SLACK = 1e-4;

const braidOf = (rt) => rt.picker.pickTree.braider?.braid;
const roleOf = (rt, mesh) => braidOf(rt)?.members.roles[rt.model.entryOf(mesh).slot];
const countOpen = (rt) => braidOf(rt)?.members.opened.filter(Boolean).length ?? 0;

function newScene(options?) {
  const engine = createNullEngine(options);
  onTestFinished(() => engine.dispose());
  return createScene(engine);
}

/** Meshes that all fill the same space, some under one matrix, and long poles that lie askew. */
function addOverlapping(s) {
  const material = new StandardMaterial("shared", s.scene);
  for (let i = 0; i < 6; i++) {
    const triangle = (_, k) => {
      const centre = s.vector(2);
      return [0, 1, 2].flatMap(() => centre.add(s.vector(k % 20 ? 0.3 : 2)).asArray());
    };
    const positions = Float32Array.from(Array.from({ length: 60 }, triangle).flat());
    const mesh = s.place(createMesh(s.scene, positions, [...Array(180).keys()]));
    if (i % 2) for (const vector of [mesh.position, mesh.rotation]) vector.setAll(0);
    if (i % 2) mesh.scaling.setAll(1);
    if (i % 3 === 0) mesh.material = material;
  }
  const pole = s.place(CreateCylinder("", { height: 8, diameter: 0.1, tessellation: 6, updatable: true }, s.scene));
  for (let i = 0; i < 4; i++) s.place(pole.createInstance(""));
}

/** What Babylon changes with no signal. */
const silentEdits = [
  (s, subMesh) => (subMesh.indexCount = Math.max(3, subMesh.indexCount - 3 * s.integer(30))),
  (s, subMesh, mesh) => (subMesh.indexCount = mesh.getTotalIndices() - subMesh.indexStart),
  (s, subMesh) => subMesh.indexCount > 6 && (subMesh.indexStart++, (subMesh.indexCount -= 3)),
  (s, subMesh, { material }) => material && (material.fillMode = 7 - material.fillMode),
];

function editSilently(s) {
  const mesh = s.choose(s.scene.meshes.filter((one) => !one.isAnInstance && one.getTotalIndices() === 180));
  if (mesh?.subMeshes.length === 1) s.choose(silentEdits)(s, mesh.subMeshes[0], mesh);
}

describe("overlapping meshes under random edits", () => {
  it.each(Array.from({ length: SEEDS }, (_, seed) => seed))("agree with brute force: seed %i", async (seed) => {
    const [scene, twin] = [newScene(), newScene()];
    const editors = [scene, twin].map((one) => new RandomScene(one, 900 + seed));
    editors.forEach(addOverlapping);
    const random = seededRandom(seed);
    const rt = scene.enableRayTracing();
    let [hitCount, openCount] = [0, 0];
    for (let round = 0; round < 12; round++) {
      if (round % 3 === 0) await rt.whenReadyAsync();
      const edit = editors.map((editor) => (editor.edit(), round % 2 ? editor.edit() : editSilently(editor)))[0];
      const [instances, triangles] = [drawnInstances(twin), worldTriangles(twin)];
      const rays = aimedRays(instances, 16, random, 4);
      // A batch reads every mesh again, which would hide a stale answer.
      const casts = new Map(rays.map((ray) => [ray, rt.castRay(ray)]));
      for (const { origin } of rays.slice(0, 3)) {
        const point = [origin.asArray()];
        expect(Math.abs(rt.closestPoint(origin).distance - nearestDistance(triangles, point))).toBeLessThan(SLACK);
        const distances = triangles.map(({ corners }) => distanceWithin(point, corners, 1.1));
        let count = 0;
        OverlapsSphere(rt, origin, 1, { onTriangle: () => void count++ });
        expect(count).toBeGreaterThanOrEqual(distances.filter((distance) => distance < 1 - SLACK).length);
        expect(count).toBeLessThanOrEqual(distances.filter((distance) => distance < 1 + SLACK).length);
      }
      openCount += countOpen(rt);
      const recorded = Object.assign(Object.create(rt), { castRay: (ray) => casts.get(ray) });
      const result = await checkAgainstBruteForce(recorded, instances, rays);
      expect(result.faults, `round ${round}: ${edit}`).toEqual([]);
      hitCount += result.hitCount;
    }
    expect(Math.min(hitCount, openCount)).toBeGreaterThan(40);
  });
});

describe("a braid", () => {
  /** Sheets of 128 triangles across the rays of `rayAt`, at these depths. */
  async function sheetsAt(depths, scene = newScene()) {
    const sheets = depths.map((z) => {
      const sheet = CreateGround("sheet", { width: 4, height: 4, subdivisions: 8 }, scene);
      sheet.rotation.x = Math.PI / 2;
      sheet.position.z = z;
      return sheet;
    });
    const rt = scene.enableRayTracing();
    await rt.whenReadyAsync();
    expect(countOpen(rt)).toBe(depths.length);
    return { scene, rt, sheets };
  }

  it("gives ties to the first mesh and face, and hits edges and corners", async () => {
    const { scene, sheets } = await sheetsAt([1, 0, 0, 0]);
    const stock = newScene();
    sheets[1].geometry.copy("copy").applyToMesh(Object.assign(createMesh(stock, [], null), { isUnIndexed: false }));
    stock.meshes[0].rotation.x = Math.PI / 2;
    stock.meshes[0].computeWorldMatrix(true);
    for (let x = -2; x <= 2; x += 0.25) {
      const { pickedMesh, faceId } = scene.pickWithRay(rayAt(x, 0));
      expect(pickedMesh === sheets[1]).toBe(true);
      expect(faceId).toBe(stock.pickWithRay(rayAt(x, 0)).faceId);
    }
  });

  it("asks a predicate once for each mesh, and lets it query, throw and dispose", async () => {
    const { rt, sheets } = await sheetsAt([0, 1, 2]);
    const along = new Ray(new Vector3(-1.9, -1.9, -0.1), new Vector3(1, 1, 0.6));
    const predicate = vi.fn((mesh) => rt.castRay(along).hit && rt.closestPoint(along.origin).hit && mesh === sheets[2]);
    for (const query of [() => rt.castRay(along, { predicate }), () => rt.closestPoint(along.origin, { predicate })]) {
      predicate.mockClear();
      expect(query().pickedMesh === sheets[2]).toBe(true);
      expect(predicate.mock.calls.map(([mesh, index]) => [sheets.indexOf(mesh), index]).sort()).toEqual(
        [0, 1, 2].map((i) => [i, -1]),
      );
    }
    expect(() => rt.castRay(along, { predicate: () => expect.fail("thrown") })).toThrow("thrown");
    const disposing = (mesh) => (mesh === sheets[0] && mesh.dispose(), true);
    expect(rt.castRay(along, { predicate: disposing }).pickedMesh === sheets[1]).toBe(true);
  });

  it("sees edits with no signal that put a triangle where the mesh had none", async () => {
    const edits = [
      (mesh) => (mesh.material.fillMode = 7),
      (mesh) => Object.assign(mesh.subMeshes[0], { indexStart: 1, indexCount: 3 }),
      (mesh) => (mesh.material.fillMode = 7),
      (mesh, strip) => (mesh.material.subMaterials[0] = strip),
    ];
    for (const [i, edit] of edits.entries()) {
      const scene = newScene();
      const corners = [-9, 0, 0, -8, 1, 0, -8, -1, 0, 8, 0, 0, 9, 1, 0, 9, -1, 0];
      const mesh = createMesh(scene, corners, [0, 1, 2, 3, 4, 5]);
      const [list, strip] = [0, 7].map((fillMode) => Object.assign(new StandardMaterial("", scene), { fillMode }));
      // The third starts as lines.
      if (i === 2) list.fillMode = 4;
      mesh.material = i < 3 ? list : Object.assign(new MultiMaterial("", scene), { subMaterials: [list] });
      const rt = scene.enableRayTracing();
      await rt.whenReadyAsync();
      expect(rt.castRay(rayAt(0, 0.1)).hit).toBe(false);
      edit(mesh, strip);
      expect(rt.castRay(rayAt(0, 0.1)).hit).toBe(true);
    }
  });

  it("lists each triangle once where the query itself finds a submesh edited", async () => {
    const { rt, sheets } = await sheetsAt([0, 1]);
    sheets[0].subMeshes[0].indexCount = 30;
    let count = 0;
    OverlapsSphere(rt, Vector3.Zero(), 9, { onTriangle: () => void count++ });
    expect(count).toBe(10 + 128);
  });

  it("sees a shifted submesh among more meshes than it polls", async () => {
    const scene = newScene();
    const corners = (y) => [-9, y, 0, -8, y + 1, 0, -8, y - 1, 0, 8, y, 0, 9, y + 1, 0, 9, y - 1, 0];
    const meshes = Array.from({ length: 50 }, (_, i) => createMesh(scene, corners(3 * i), [0, 1, 2, 3, 4, 5]));
    const rt = scene.enableRayTracing();
    await rt.whenReadyAsync();
    expect(new Set(braidOf(rt).members.opened.map((mesh) => mesh.isDivided)).size).toBe(2);
    for (const [i, mesh] of meshes.toReversed().entries()) {
      const ray = rayAt(0, 3 * (49 - i) + 0.1);
      expect(rt.castRay(ray).hit).toBe(false);
      Object.assign(mesh.subMeshes[0], { indexStart: 1, indexCount: 3 });
      expect(rt.castRay(ray).hit).toBe(true);
    }
  });

  it.each([
    ["left over", [0, 1, 2, 3]],
    ["beside a vertex that is not a number", [0, 1, 2, 3, 4, 3]],
    ["beside an index that is out of range", [0, 1, 2, 3, 9, 3]],
  ])("sees a submesh shift to a corner that was %s", async (_, indices) => {
    const scene = newScene();
    const mesh = createMesh(scene, [-9, 0, 0, -8, 1, 0, -8, -1, 0, 8, 0, 0, NaN, 0, 0], indices);
    // These use up the pieces, which leaves the mesh in one leaf.
    for (let i = 0; i < 40; i++) CreateBox("", { size: 99 }, scene).position.y = 200 * (i + 1);
    const rt = scene.enableRayTracing();
    await rt.whenReadyAsync();
    expect([roleOf(rt, mesh), rt.castRay(rayAt(0, 0.1)).hit]).toEqual([Role.Open, false]);
    Object.assign(mesh.subMeshes[0], { indexStart: 1, indexCount: 3 });
    expect(rt.castRay(rayAt(0, 0.1)).hit).toBe(true);
  });

  it("keeps a millimetre far from the origin, beside a mesh that is at it", async () => {
    const scene = newScene({ useHighPrecisionMatrix: true });
    onTestFinished(() => createNullEngine().dispose());
    const boxes = [0, 1e9, 1e9 + 0.002, 1e9 + 0.004].map((x) => {
      const box = CreateBox("box", { size: 0.001 }, scene);
      box.position.x = x;
      return box;
    });
    const rt = scene.enableRayTracing();
    await rt.whenReadyAsync();
    for (const box of boxes) {
      const hits = [-6e-4, -4e-4, 4e-4, 6e-4].map((x) => rt.castRay(rayAt(box.position.x + x, 0)).pickedMesh === box);
      expect([roleOf(rt, box), ...hits]).toEqual([Role.Open, false, true, true, false]);
    }
  });

  it("comes with enough rays, leaves out what moves, and takes it back once it rests", async () => {
    const scene = newScene();
    const [still, mover] = [0, 1].map(() => CreateBox("box", {}, scene));
    const picking = EnableRayTracedPicking(scene);
    const cast = (count, move) => {
      for (let i = 0; i < count; i++) {
        if (move) mover.position.z = -1 - (i % 2);
        const distance = picking.castRay(rayAt(0.1, 0.2), {
          predicate: (mesh) => i % 3 > 0 || mesh === still,
        }).distance;
        if (distance !== 4.5 + (i % 3 ? mover.position.z : 0)) expect.fail(`cast ${i} gave ${distance}`);
      }
    };
    cast(300, true);
    await vi.dynamicImportSettled();
    cast(10_000, true);
    const braid = braidOf(picking);
    expect([roleOf(picking, still), roleOf(picking, mover)]).toEqual([Role.Open, Role.Loose]);
    cast(10_000, true);
    still.isVisible = true;
    still.material = new StandardMaterial("", scene);
    cast(1, true);
    expect([braidOf(picking) === braid, roleOf(picking, still)]).toEqual([true, Role.Open]);
    cast(30_000, false);
    expect(roleOf(picking, mover)).toBe(Role.Open);
  });
});
