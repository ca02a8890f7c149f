import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateTorus } from "@babylonjs/core/Meshes/Builders/torusBuilder.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import {
  DeepestContact,
  FindEnclosingMeshes,
  IsInsideMesh,
  MeshesOverlap,
  OverlapsBox,
  OverlapsCapsule,
  OverlapsMesh,
  OverlapsSphere,
  SweepCapsule,
  SweepSphere,
  TraverseScene,
} from "../../src/index.js";
import { seededRandom } from "../support/random.js";
import { RandomScene } from "../support/randomScene.js";
import { createMesh, createScene, rayAt, translations } from "../support/scenes.js";
import { dot, sub, worldTriangles } from "./reference.js";

const V = (x, y, z) => new Vector3(x, y, z);
const near = (...values) => values.map((value) => expect.closeTo(value, 6));
let scene, rt;
beforeEach(() => void (rt = (scene = createScene()).enableRayTracing()));
afterEach(() => scene.getEngine().dispose());

const box = (x = 0, options = {}) => Object.assign(CreateBox("box", options, scene), { position: V(x, 0, 0) });

describe("what queries see", () => {
  it("follows masks, predicates, visibility and exclusion", () => {
    const [mesh, probe] = [box(), box(0.7)];
    probe.isVisible = false;
    const answers = (options?) => [
      rt.closestPoint(V(0, 3, 0), options).hit,
      OverlapsSphere(rt, V(0, 1, 0), 0.5, options),
      OverlapsCapsule(rt, V(0, 3, 0), V(0, -3, 0), 0, options),
      OverlapsBox(rt, V(0, 0.5, 0), V(0, 1, 0), options),
      SweepSphere(rt, V(0, 3, 0), 0.1, V(0, -9, 0), options).hit,
      OverlapsMesh(rt, probe, options),
      FindEnclosingMeshes(rt, V(0, 0, 0), options).length > 0,
      TraverseScene(rt, { bounds: () => true, triangle: () => true }, options),
    ];
    const expectAll = (value, options?) => expect(answers(options)).toEqual(Array(8).fill(value));
    mesh.isPickable = false;
    rt.setMeshOptions(mesh, { mask: 2 });
    expectAll(true, { mask: 6 });
    expectAll(false, { mask: 1 });
    expectAll(false, { predicate: (other) => other !== mesh });
    rt.setMeshOptions(mesh, { stockPicking: true });
    expectAll(true);
    rt.setMeshOptions(mesh, { excluded: true });
    expectAll(false);
    rt.setMeshOptions(mesh, { excluded: false, stockPicking: false });
    mesh.scaling.set(0, 1, 0);
    expectAll(false);
    mesh.scaling.setAll(1);
    expectAll(true);
    mesh.dispose();
    expectAll(false);
  });

  it.each([false, true])("asks the predicate about thin instances (stockPicking: %s)", (stockPicking) => {
    const mesh = box();
    mesh.thinInstanceSetBuffer("matrix", translations([2, 0, 0], [4, 0, 0]));
    rt.setMeshOptions(mesh, { stockPicking });
    const info = rt.closestPoint(V(0, 0, 0), { predicate: (_, index) => index !== 0 });
    expect([info.thinInstanceIndex, info.distance, ...info.getNormal(true).asArray()]).toEqual(near(1, 3.5, -1, 0, 0));
  });

  it("leaves out the joins of strips, bad indices and vertices that are not finite", () => {
    const corners = [0, 0, 0, 0, 1, 0, 1, 0, 0, 9, 0, 0, 9, 1, 0, 10, 0, 0];
    const strip = createMesh(scene, corners, [0, 1, 2, 2, 3, 3, 4, 5]);
    strip.material = Object.assign(new StandardMaterial("", scene), { fillMode: 7 });
    createMesh(scene, [5, 0, 0, NaN, 0, 0, 5, 1, 0], [0, 1, 2, 0, 2, 77]);
    expect(rt.closestPoint(V(5, 0, 0)).distance).toBe(4);
  });

  it("lets callbacks run queries and picks, and survives one that throws", () => {
    for (let i = 0; i < 20; i++) box(2 * i);
    let count = 0;
    const onTriangle = ({ a }) => {
      count += +(rt.closestPoint(a).distance < 1e-9 && OverlapsSphere(rt, a, 0.1) && rt.castRay(rayAt(0, 0)).hit);
    };
    OverlapsSphere(rt, V(0, 0, 0), 99, { onTriangle });
    expect(count).toBe(240);
    expect(() => OverlapsSphere(rt, V(0, 0, 0), 9, { onTriangle: () => expect.fail("mine") })).toThrow("mine");
    scene.meshes[0].position.y = 5;
    expect(rt.closestPoint(V(0, 7, 0)).distance).toBe(1.5);
  });

  it("names what is wrong with bad input", () => {
    const [zero, mesh] = [V(0, 0, 0), box()];
    expect(() => rt.closestPoint(V(NaN, 0, 0))).toThrow(/^point:/);
    expect(() => rt.closestPoint(zero, { maxDistance: -1 })).toThrow(/^maxDistance:/);
    expect(() => rt.closestPoint(zero, { mask: 0.5 })).toThrow(/^mask:/);
    expect(() => OverlapsSphere(scene, zero, 1)).toThrow(/^rt:/);
    expect(() => OverlapsSphere(rt, zero, NaN)).toThrow(/^radius:/);
    expect(() => OverlapsBox(rt, V(1, 0, 0), zero)).toThrow(/^min:/);
    expect(() => OverlapsBox(rt, zero, zero, { transform: Matrix.Zero() })).toThrow(/^transform:/);
    expect(() => SweepSphere(rt, zero, 1)).toThrow(/^motion:/);
    expect(() => MeshesOverlap(rt, mesh, undefined)).toThrow(/^other:/);
    expect(() => TraverseScene(rt, {})).toThrow(/^callbacks:/);
    expect(() => TraverseScene(rt, { bounds: () => NaN, triangle() {} })).toThrow(/^bounds:/);
    mesh.position.x = 3;
    expect(rt.closestPoint(zero).distance).toBe(2.5);
    rt.dispose();
    expect(() => rt.closestPoint(zero)).toThrow(/disposed/);
  });
});

describe("sweeps that start in contact", () => {
  it.each([0, 0.4])("slide over the seams of a floor tilted by %d, leave it, and cannot enter it", (tilt) => {
    const floor = CreateGround("floor", { width: 20, height: 20, subdivisions: 40 }, scene);
    floor.rotation.set(tilt, tilt, 0);
    const [along, , across] = [0, 4, 8].map((at) => Vector3.FromArray(floor.computeWorldMatrix(true).m, at));
    const up = across.cross(along).normalize();
    const random = seededRandom(1);
    for (let i = 0; i < 30; i++) {
      const flat = () => along.scale(8 * random() - 4).add(across.scale(8 * random() - 4));
      const from = flat().add(up.scale(2));
      const reach = i % 2 ? V(0, 1, 0) : V(0, 0, 0);
      const sweep = (start, motion) => SweepCapsule(rt, start, start.add(reach), 0.3, motion);
      const rest = from.add(up.scale(-5 * sweep(from, up.scale(-5)).fraction));
      expect(rest.dot(up)).toBeCloseTo(0.3, 9);
      expect([sweep(rest, flat()).hit, sweep(rest, up).hit, sweep(rest, V(0, 0, 0)).hit]).toEqual([
        false,
        false,
        false,
      ]);
      const blocked = sweep(rest, flat().subtract(up));
      expect([blocked.fraction, blocked.depth, ...blocked.contactNormal.asArray()]).toEqual(
        near(0, 0, ...up.asArray()),
      );
    }
  });

  it("report how deep they are, and the way out", () => {
    CreateGround("floor", { width: 9, height: 9 }, scene);
    const describe = ({ fraction, depth, contactNormal }) => [fraction, depth, ...contactNormal.asArray()];
    expect(describe(SweepSphere(rt, V(1, 0.2, 2), 0.5, V(0, -1, 0)))).toEqual(near(0, 0.3, 0, 1, 0));
    expect(SweepSphere(rt, V(1, 0.2, 2), 0.5, V(0, 1, 0)).hit).toBe(false);
    const [foot, head] = [V(1, -0.25, 2), V(1, 1, 2)];
    expect(describe(DeepestContact(rt, foot, head, 0.5))).toEqual(near(0, 0.75, 0, 1, 0));
    expect(describe(SweepCapsule(rt, foot, head, 0.5, V(0, -1, 0)))).toEqual(near(0, 0.75, 0, 1, 0));
    expect(SweepCapsule(rt, foot, head, 0.5, V(0, 1, 0)).hit).toBe(false);
  });

  it.each([1, -1])("push a centre that is on the surface out of the front (scale %i)", (scale) => {
    box().scaling.x = scale;
    const center = V(0.1, 0.5, 0.2);
    expect(DeepestContact(rt, center, center, 0.1).contactNormal.asArray()).toEqual(near(0, 1, 0));
  });

  it("stop a point at a wall, and find a way out of a triangle with no area", () => {
    createMesh(scene, [5, 0, 0, 7, 0, 0, 6, 0, 0], [0, 1, 2]);
    box();
    const { distance, contactNormal } = SweepSphere(rt, V(0.1, 3, 0.2), 0, V(0, -1e6, 0));
    expect([distance, ...contactNormal.asArray()]).toEqual(near(2.5, 0, 1, 0));
    const { depth, contactNormal: out } = DeepestContact(rt, V(6, 0, 0), V(6, 0, 0), 0.5);
    expect([depth, out.x, out.length()]).toEqual(near(0.5, 0, 1));
  });
});

it("counts meshes that only touch, or lie in one plane", () => {
  const [a, b] = [box(), box(1)];
  expect(MeshesOverlap(rt, a, b)).toBe(true);
  b.position.x = 1.00001;
  expect(MeshesOverlap(rt, a, b)).toBe(false);
  const [floor, rug] = [9, 1].map((width) => CreateGround("", { width, height: width }, scene));
  rug.position.set(3, 0, -2);
  expect([MeshesOverlap(rt, floor, rug), MeshesOverlap(rt, rug, floor), MeshesOverlap(rt, rug, rug)]).toEqual([
    true,
    true,
    false,
  ]);
  rug.position.x = 5.01;
  expect(MeshesOverlap(rt, floor, rug)).toBe(false);
});

describe("points inside meshes", () => {
  /** The solid angle of the triangles, in turns (Van Oosterom and Strackee 1983). */
  function windingNumber(triangles, point) {
    const angle = ({ corners }) => {
      const [a, b, c] = corners.map((corner) => V(...sub(corner, point)).normalize());
      return Math.atan2(dot(a.asArray(), b.cross(c).asArray()), 1 + a.dot(b) + b.dot(c) + c.dot(a));
    };
    return triangles.reduce((sum, triangle) => sum + angle(triangle), 0) / (2 * Math.PI);
  }

  it("agree with the solid angle, on sheared thin instances with triangles of no area", () => {
    const s = new RandomScene(createScene(), 1);
    const torus = CreateTorus("torus", { diameter: 3, thickness: 1.8, tessellation: 8 }, scene);
    torus.setIndices([...torus.getIndices(), 0, 0, 30, 7, 7, 7]);
    torus.thinInstanceSetBuffer("matrix", s.matrices(6));
    s.place(torus);
    const triangles = worldTriangles(scene);
    let count = 0;
    for (let i = 0; i < 200; i++) {
      const point = V(...s.choose(triangles).corners[0]).add(s.vector(0.8));
      const isInside = (index) =>
        Math.abs(
          windingNumber(
            triangles.filter((t) => t.thinIndex === index),
            point.asArray(),
          ),
        ) > 0.5;
      const expected = [0, 1, 2, 3, 4, 5].filter(isInside);
      expect(
        FindEnclosingMeshes(rt, point)
          .map((found) => found.thinInstanceIndex)
          .sort(),
      ).toEqual(expected);
      expect(IsInsideMesh(rt, point, torus)).toBe(expected.length > 0);
      count += expected.length;
    }
    expect(count).toBeGreaterThan(50);
    s.scene.getEngine().dispose();
  });

  it("hold for double-sided, merged, hollow and holed meshes, but not for a sheet", () => {
    const point = V(0.1, 0.05, 0);
    const holed = box();
    holed.setIndices(holed.getIndices().slice(6));
    const twoSided = box(0, { sideOrientation: Mesh.DOUBLESIDE });
    const solids = [holed, twoSided, box(0, { sideOrientation: Mesh.BACKSIDE }), Mesh.MergeMeshes([box(), box(0.3)])];
    expect(solids.map((mesh) => IsInsideMesh(rt, point, mesh))).toEqual([true, true, true, true]);
    const hollow = Mesh.MergeMeshes([box(0, { size: 2 }), box().flipFaces()]);
    const sheet = CreateGround("", { width: 99, height: 99 }, scene);
    sheet.bakeTransformIntoVertices(Matrix.RotationX(0.5));
    const ring = CreateTorus("", { diameter: 3, sideOrientation: Mesh.DOUBLESIDE }, scene);
    expect([hollow, sheet, ring].map((mesh) => IsInsideMesh(rt, point, mesh))).toEqual([false, false, false]);
    expect(IsInsideMesh(rt, V(0.7, 0, 0), hollow)).toBe(true);
  });
});

it("takes a plain { x, y, z } for a point or a motion", () => {
  box();
  const at = (x, y = 0, z = 0) => ({ x, y, z });
  expect(SweepSphere(rt, at(-3), 0.5, at(4)).distance).toBeCloseTo(2);
  expect(DeepestContact(rt, at(-0.75), at(-0.75, 1), 0.5).depth).toBeCloseTo(0.25);
  expect([OverlapsCapsule(rt, at(-3), at(3), 0.1), OverlapsBox(rt, at(0), at(1, 1, 1))]).toEqual([true, true]);
  expect([OverlapsCapsule(rt, at(-3), at(-2), 0.1), OverlapsBox(rt, at(2), at(3, 1, 1))]).toEqual([false, false]);
});
