import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { expect, onTestFinished } from "vitest";
import { RandomScene } from "../support/randomScene.js";
import { createMesh, createScene } from "../support/scenes.js";
import {
  add,
  awkwardTriangles,
  clipPolygon,
  dot,
  keyOfInfo,
  keyOfTriangle,
  nearestDistance,
  norm,
  sub,
  worldTriangles,
} from "./reference.js";

/** Babylon poses vertices, and multiplies thin matrices, in f32. */
export const SLACK = 1e-4;
export const V = (point) => Vector3.FromArray(point);

function addSheared(s, offset, isThin) {
  const mesh = createMesh(s.scene, awkwardTriangles(s.random, 36), [...Array(108).keys()]);
  const shear = Matrix.FromValues(
    1,
    s.signed(2),
    0,
    0,
    0,
    0.2 + 2 * s.random(),
    0,
    0,
    s.signed(1),
    0,
    1,
    0,
    0,
    0,
    0,
    1,
  );
  mesh.freezeWorldMatrix(shear.multiply(s.matrix()).addTranslationFromFloats(offset, -offset, offset));
  if (isThin) mesh.thinInstanceSetBuffer("matrix", s.matrices(4));
}

/** Runs `check` on random scenes, edited between rounds. `aim` gives points near their triangles. */
export async function forScenes(seed, rounds, check, sceneCount = 8) {
  for (let i = 0; i < sceneCount; i++) {
    const { scene, rt } = startScene();
    const s = new RandomScene(scene, 100 * seed + i);
    addSheared(s, 0, false);
    addSheared(s, 0, true);
    addSheared(s, 1e7, false);
    addSheared(s, 1e7, false);
    for (let round = 0; round < rounds; round++) {
      // Half of the scenes are edited under a braid.
      if (i % 2 && round % 2 === 0) await rt.whenReadyAsync();
      for (let edits = 0; edits < 3; edits++) s.edit();
      // Before the reference, whose forced updates would hide a stale answer.
      const far = s.vector(9);
      const early = rt.closestPoint(far);
      const triangles = worldTriangles(scene);
      expect(Math.abs(early.distance - nearestDistance(triangles, [far.asArray()]))).toBeLessThan(SLACK);
      const aim = (spread) => add(s.choose(s.choose(triangles).corners), s.vector(spread).asArray());
      check({ rt, s, triangles, aim });
    }
  }
}

/** `gap` is at most zero for the triangles that should be listed. Returns how many were. */
export function expectListed(triangles, gap, query) {
  const found = new Map();
  const isAny = query((t) => {
    expect(found.has(keyOfTriangle(t))).toBe(false);
    found.set(
      keyOfTriangle(t),
      (t.clipped ?? [t.a, t.b, t.c]).map((corner) => corner.asArray()),
    );
  });
  expect([isAny, query(undefined)]).toEqual([found.size > 0, found.size > 0]);
  const count = found.size;
  for (const { key, corners, whole } of triangles) {
    const listed = found.get(key);
    found.delete(key);
    if (listed ? gap(corners, SLACK) > 0 : gap(corners, -SLACK) <= 0)
      expect.fail(`${key} ${listed ? "listed" : "missed"}`);
    if (!listed) continue;
    // What planes leave of a triangle may start at any corner.
    const isAt = (corner) => listed.some((other) => norm(sub(corner, other)) < 10 * SLACK);
    if (whole) expect(corners.every(isAt)).toBe(true);
    else expect(Math.max(...corners.map((corner, i) => norm(sub(corner, listed[i]))))).toBeLessThan(SLACK);
  }
  expect([...found.keys()]).toEqual([]);
  return count;
}

const PLANE_NAMES = ["clipPlane", "clipPlane2", "clipPlane3", "clipPlane4", "clipPlane5", "clipPlane6"];

/**
 * Gives the scene and some materials planes through random triangles. Returns the triangles that are left, each with
 * the polygon that is left of it as `corners`, and its own corners as `whole`.
 */
export function addClipPlanes({ s, triangles, aim }) {
  const { scene } = s;
  const plane = () => {
    const normal = s.vector(2);
    return new Plane(normal.x, normal.y, normal.z, -dot(normal.asArray(), aim(0.3)));
  };
  for (const name of PLANE_NAMES) scene[name] = s.random() < 0.25 ? plane() : null;
  for (const mesh of scene.meshes.filter((mesh) => !mesh.isAnInstance && s.random() < 0.5)) {
    (mesh.material ??= new StandardMaterial("", scene))[s.choose(PLANE_NAMES)] = plane();
  }
  return triangles.flatMap((triangle) => {
    const corners = PLANE_NAMES.flatMap((name) => triangle.mesh.material?.[name] ?? scene[name] ?? []).reduce(
      (polygon, { normal, d }) => clipPolygon(polygon, (p) => -dot(normal.asArray(), p) - d),
      triangle.corners,
    );
    return corners.length > 0 ? { ...triangle, corners, whole: triangle.corners } : [];
  });
}

/** The point that a `PickingInfo`'s face and weights name. */
export function pointOf(triangles, info) {
  const { corners, whole: [a, b, c] = corners } = triangles.find(({ key }) => key === keyOfInfo(info));
  return add(add(c, sub(a, c), info.bu), sub(b, c), info.bv);
}

/** An empty scene that is disposed after the test. */
export function startScene(engine?) {
  const scene = createScene(engine);
  onTestFinished(() => scene.getEngine().dispose());
  return { scene, rt: scene.enableRayTracing() };
}
