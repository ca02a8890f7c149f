import { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.js";
import { describe, expect, it } from "vitest";
import {
  DeepestContact,
  FindEnclosingMeshes,
  IsInsideMesh,
  MeshesOverlap,
  OverlapsBox,
  OverlapsCapsule,
  OverlapsMesh,
  OverlapsSphere,
  SweepSphere,
  TraverseScene,
} from "../../src/index.js";
import { createMesh } from "../support/scenes.js";
import { addClipPlanes, expectListed, forScenes, pointOf, SLACK, startScene, V } from "./randomScenes.js";
import { add, clipToBox, distanceWithin, keyOfTriangle, nearestDistance, norm, sub } from "./reference.js";

const clipPlanes = true;

/** `aim` gives points near corners that the planes have made. */
function forClippedScenes(seed, check) {
  const clip = (round) => {
    const { s } = round;
    const triangles = addClipPlanes(round);
    const cut = triangles.filter(({ corners, whole }) => corners.some((corner) => !whole.includes(corner)));
    const aim = (spread) => add(s.choose(s.choose(cut).corners), s.vector(spread).asArray());
    if (cut.length > 0) check({ ...round, triangles, cut, aim });
  };
  return forScenes(seed, 2, clip, 6);
}

describe("clipped queries agree with brute force", () => {
  it("closest points, contacts and sweeps", async () => {
    let count = 0;
    await forClippedScenes(11, ({ rt, s, triangles, aim }) => {
      const expectOnFace = (info) => {
        const point = info.pickedPoint.asArray();
        expect(norm(sub(pointOf(triangles, info), point))).toBeLessThan(SLACK);
        expect(nearestDistance(triangles, [point], SLACK)).toBeLessThan(SLACK);
        count++;
      };
      for (let i = 0; i < 5; i++) {
        const point = aim(i ? 0.5 : 6);
        const distance = nearestDistance(triangles, [point]);
        const nearest = rt.closestPoint(V(point), { clipPlanes });
        expect(Math.abs(nearest.distance - distance)).toBeLessThan(SLACK);
        expectOnFace(nearest);
        const contact = DeepestContact(rt, V(point), V(point), distance + 0.1, { clipPlanes });
        expect(Math.abs(contact.depth - 0.1)).toBeLessThan(SLACK);
        expectOnFace(contact);

        const [radius, motion] = [distance * s.random(), sub(aim(0.1), point)];
        const sweep = SweepSphere(rt, V(point), radius, V(motion), { clipPlanes });
        const end = add(point, motion, sweep.fraction);
        expect(nearestDistance(triangles, [point, end], radius)).toBeGreaterThan(radius - SLACK);
        if (!sweep.hit) continue;
        expect(Math.abs(norm(sub(sweep.pickedPoint.asArray(), end)) - radius)).toBeLessThan(SLACK);
        expectOnFace(sweep);
      }
    });
    expect(count).toBeGreaterThan(100);
  });

  it("overlaps and traversals", async () => {
    let count = 0;
    await forClippedScenes(12, ({ rt, s, triangles, aim }) => {
      const [start, radius] = [aim(0.3), 0.05 + 0.3 * s.random()];
      const end = add(start, s.vector(0.5).asArray());
      const gapTo = (core) => (corners, slack) => distanceWithin(core, corners, radius + SLACK) - radius - slack;
      const corner = (reach) => add(start, [1, 1, 1], reach);
      const boxGap = (corners, slack) => +!clipToBox(corners, corner(-radius - slack), corner(radius + slack)).length;
      const [min, max] = [V(corner(-radius)), V(corner(radius))];
      for (const [gap, query] of [
        [gapTo([start]), (options) => OverlapsSphere(rt, V(start), radius, options)],
        [gapTo([start, end]), (options) => OverlapsCapsule(rt, V(start), V(end), radius, options)],
        [boxGap, (options) => OverlapsBox(rt, min, max, options)],
      ]) {
        count += expectListed(triangles, gap, (onTriangle) => query({ clipPlanes, onTriangle }));
      }
      const all = (triangle = () => {}) => !TraverseScene(rt, { bounds: () => true, triangle }, { clipPlanes });
      expectListed(triangles, () => 0, all);
    });
    expect(count).toBeGreaterThan(50);
  });

  it("mesh against mesh", async () => {
    let [count, removed] = [0, 0];
    await forClippedScenes(13, ({ rt, s, triangles, cut }) => {
      const { mesh } = s.choose(cut);
      const listPairs = (options) => {
        const pairs = [];
        OverlapsMesh(rt, mesh, { ...options, onTriangles: (...both) => void pairs.push(both.map(keyOfTriangle)) });
        return pairs;
      };
      const found = new Set(listPairs({ clipPlanes }).map(String));
      const left = new Map(triangles.map(({ key, corners }) => [key, corners]));
      const pairs = listPairs({});
      expect(pairs.filter((pair) => found.has(String(pair))).length).toBe(found.size);
      for (const pair of pairs.filter(() => s.random() * pairs.length < 25)) {
        const [a, b] = pair.map((key) => left.get(key));
        const distance = a && b ? distanceWithin(a, b, SLACK) : Infinity;
        if (found.has(String(pair)) ? distance > SLACK : distance < 1e-12) expect.fail(`${pair}: ${distance}`);
        if (found.has(String(pair))) count++;
        else removed++;
      }
    });
    expect(Math.min(count, removed)).toBeGreaterThan(20);
  });
});

describe("clip planes", () => {
  it("follow each submesh's material, and keep a face that lies in the plane", () => {
    const { scene, rt } = startScene();
    const box = CreateBox("box", { size: 2 }, scene);
    box.material = new MultiMaterial("", scene);
    const [top, rest] = (box.material.subMaterials = [0, 1].map(() => new StandardMaterial("", scene)));
    box.subMeshes = [];
    for (let side = 0; side < 6; side++) new SubMesh(+(side !== 4), 0, 24, 6 * side, 6, box);
    const distance = () => rt.closestPoint(V([0, 5, 0]), { clipPlanes }).distance;
    scene.clipPlane = new Plane(0, 3, 0, -3);
    expect(distance()).toBe(4);
    scene.clipPlane.d = 0;
    expect(distance()).toBeCloseTo(Math.hypot(5, 1), 12);
    top.clipPlane = new Plane(-1, 0, 0, 0.5);
    expect(distance()).toBeCloseTo(Math.hypot(4, 0.5), 12);
    top.clipPlane2 = rest.clipPlane2 = new Plane(0, 1, 0, 0.5);
    expect(distance()).toBeCloseTo(Math.hypot(5.5, 1), 12);
    const isInside = (y) => [
      IsInsideMesh(rt, V([0, y, 0]), box, { clipPlanes }),
      FindEnclosingMeshes(rt, V([0, y, 0]), { clipPlanes }).length,
    ];
    expect([isInside(-0.6), isInside(-0.4)]).toEqual([
      [true, 1],
      [false, 0],
    ]);
    expect(MeshesOverlap(rt, box, CreateGround("", { width: 4, height: 4 }, scene), { clipPlanes })).toBe(false);
  });

  it("judge minDistance by all that is left of a triangle", () => {
    const { scene, rt } = startScene();
    createMesh(scene, [0, 0, 0, 10, 0, 0, 0, 10, 0], [0, 1, 2]);
    scene.clipPlane = new Plane(1, 0, 0, -5);
    for (const point of [V([0, 10, 1]), V([5, 0, 1]), V([0, 0, 1]), V([5, 5, 1])]) {
      expect(rt.closestPoint(point, { clipPlanes, minDistance: 1.1 }).hit).toBe(false);
    }
    expect(rt.closestPoint(V([9, 0, 0]), { clipPlanes, minDistance: 1.1 }).distance).toBe(4);
  });

  it("let a sphere slide over the pieces of a floor, and fall where it is cut away", () => {
    const { scene, rt } = startScene();
    CreateGround("", { width: 20, height: 20 }, scene);
    scene.clipPlane = new Plane(1, 0, 0.3, -5);
    scene.clipPlane4 = new Plane(0.1, 0, 1, -6);
    expect(SweepSphere(rt, V([-9, 0.5, -8]), 0.5, V([20, 0, 17]), { clipPlanes }).hit).toBe(false);
    const falls = (x) => !SweepSphere(rt, V([x, 2, 0]), 0.5, V([0, -4, 0]), { clipPlanes }).hit;
    expect([falls(5.4), falls(5.6)]).toEqual([false, true]);
  });

  it("skip the boxes that they remove", async () => {
    const { scene, rt } = startScene();
    const ground = CreateGround("", { subdivisions: 16 }, scene);
    for (let i = 1; i < 400; i++) ground.createInstance("").position.x = i;
    await rt.whenReadyAsync();
    scene.clipPlane = new Plane(1, 0, 0, 0.4);
    let [boxes, meshes] = [0, 0];
    const predicate = () => ++meshes > 0;
    TraverseScene(rt, { bounds: () => ++boxes > 0, triangle() {} }, { clipPlanes });
    expect(boxes).toBeLessThan(300);
    expect(rt.closestPoint(V([400, 0, 0]), { clipPlanes, predicate }).distance).toBeCloseTo(400.4, 9);
    expect(meshes).toBeLessThan(100);
  });
});
