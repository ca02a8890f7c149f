import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreatePlane } from "@babylonjs/core/Meshes/Builders/planeBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { describe, expect, it } from "vitest";
import { RayFlags } from "../../src/index.js";
import { createMesh, rayAt, translations } from "../support/scenes.js";
import { forScenes, pointOf, SLACK, startScene, V } from "./randomScenes.js";
import { add, dot, keyOfInfo, norm, sub } from "./reference.js";

const cross = (a, b) => V(a).cross(V(b)).asArray();
const distances = (hits) => hits.map(({ distance }) => +distance.toFixed(4));

/** By Cramer's rule: the distance, and the least weight. */
function intersect(origin, direction, [a, b, c]) {
  const [u, v, w] = [sub(b, a), sub(c, a), sub(origin, a)];
  const area = -dot(cross(u, v), direction);
  const weights = [-dot(cross(w, v), direction) / area, -dot(cross(u, w), direction) / area];
  return { t: dot(cross(u, v), w) / area, inset: Math.min(...weights, 1 - weights[0] - weights[1]), area };
}

describe("castRayAll", () => {
  it("agrees with brute force", async () => {
    let count = 0;
    const check = ({ rt, s, triangles }) => {
      for (let i = 0; i < 12; i++) {
        const direction = s.vector(1).normalize().asArray();
        const [a, b, c] = s.choose(triangles).corners;
        const target = add(add(a, sub(b, a), 0.3), sub(c, a), 0.4);
        const [origin, length] = [add(target, direction, -4), 3 + 6 * s.random()];
        const ray = new Ray(V(origin), V(direction), length);
        const hits = rt.castRayAll(ray);
        const found = new Map(hits.map((hit) => [keyOfInfo(hit), hit]));
        expect(found.size).toBe(hits.length);
        for (const { key, corners } of triangles) {
          const { t, inset, area } = intersect(origin, direction, corners);
          const margin = Math.min(inset, t, length - t);
          if (Math.abs(area) > 1e-3 && Math.abs(margin) > 1e-3 && found.has(key) !== margin > 0) expect.fail(key);
        }
        hits.forEach((hit, k) => {
          expect(hit.distance).toBeGreaterThanOrEqual(hits[k - 1]?.distance ?? 0);
          expect(norm(sub(pointOf(triangles, hit), add(origin, direction, hit.distance)))).toBeLessThan(SLACK);
          expect(hit.ray).toBe(ray);
        });
        const nearest = rt.castRay(ray);
        expect(hits.slice(0, 1).map(keyOfInfo)).toEqual(nearest.hit ? [keyOfInfo(nearest)] : []);
        count += hits.length;
      }
    };
    await forScenes(21, 2, check, 4);
    expect(count).toBeGreaterThan(200);
  });

  it.each([1, 2])("crosses each vertex and edge of a ball once for each of its %i sides", async (sides) => {
    const { scene, rt } = startScene();
    const ball = CreateSphere("", { segments: 3, sideOrientation: sides > 1 ? Mesh.DOUBLESIDE : 0 }, scene);
    for (const isTurned of [false, true]) {
      if (isTurned) {
        Object.assign(ball.convertToFlatShadedMesh(), { rotation: V([1, 2, 3]), scaling: V([3, -2, 1]) });
        ball.position.set(100, 20, 3);
        await rt.whenReadyAsync();
      }
      const [positions, indices] = [ball.getVerticesData("position"), ball.getIndices()];
      const corner = (i) =>
        Vector3.TransformCoordinates(Vector3.FromArray(positions, 3 * indices[i]), ball.computeWorldMatrix(true));
      for (let i = 0; i < indices.length / sides; i++) {
        for (const target of [corner(i), Vector3.Center(corner(i), corner(i % 3 === 2 ? i - 2 : i + 1))]) {
          const origin = i % 2 ? ball.position : ball.position.add(V([0.1, 0.2, 0.05]));
          const hits = rt.castRayAll(new Ray(origin, target.subtract(origin)));
          if (hits.length !== sides) expect.fail(`${hits.length} hits towards ${target}`);
        }
      }
    }
  });

  it("reports each of the surfaces that lie on each other, and a grazed edge once", () => {
    const { scene, rt } = startScene();
    const planes = [CreatePlane("a", {}, scene), CreatePlane("b", { sideOrientation: Mesh.DOUBLESIDE }, scene)];
    const names = (x, y) =>
      rt
        .castRayAll(rayAt(x, y))
        .map((hit) => hit.pickedMesh.name)
        .join("");
    expect([names(0.1, 0.2), names(0, 0), names(0.5, 0.5), names(0.5, 0), names(0.6, 0)]).toEqual([
      "abb",
      "abb",
      "abb",
      "abb",
      "",
    ]);
    for (const plane of planes) plane.dispose();

    // Two boxes of one mesh, face to face.
    const boxes = [0, 1].map((z) => Object.assign(CreateBox("", {}, scene), { position: V([0, 0, z]) }));
    const merged = Mesh.MergeMeshes(boxes);
    expect(distances(rt.castRayAll(rayAt(0, 0)))).toEqual([4.5, 5.5, 5.5, 6.5]);
    expect(rt.castRayAll(new Ray(V([-0.5, 0.1, -1.5]), V([1, 0, 1]))).length).toBe(1);
    merged.dispose();

    // A corner of two triangles on the edge of a third.
    const tee = createMesh(scene, [0, -1, 0, 0, 1, 0, -1, 0, 0, 0, 0, 0, 1, 0, 0], [0, 1, 2, 0, 4, 3, 3, 4, 1]);
    expect(rt.castRayAll(rayAt(0, 0)).length).toBe(1);
    tee.dispose();

    CreateGround("", { width: 8, height: 8, subdivisions: 8 }, scene);
    for (const slope of [1, 0.01])
      expect(rt.castRayAll(new Ray(V([-2, 3 * slope, -3]), V([1, -slope, 1]))).length).toBe(1);
  });

  it.each([false, true])("takes the options of a cast (stockPicking: %s)", (stockPicking) => {
    const { scene, rt } = startScene();
    const box = CreateBox("", {}, scene);
    box.thinInstanceSetBuffer("matrix", translations([0, 0, 2], [0, 0, 0]));
    rt.setMeshOptions(box, { stockPicking, mask: 1 });
    scene.clipPlane = new Plane(0, 0, 1, -2);
    const nested = (_, index) => rt.castRayAll(rayAt(0, 0.1)).length === 4 && index !== 1;
    for (const [options, expected] of [
      [undefined, [4.5, 5.5, 6.5, 7.5]],
      [{ predicate: nested }, [6.5, 7.5]],
      [{ minDistance: 5 }, [5.5, 6.5, 7.5]],
      [{ clipPlanes: true }, [4.5, 5.5, 6.5]],
      [{ flags: RayFlags.CullBackFacingTriangles }, [4.5, 6.5]],
      [{ flags: RayFlags.AcceptFirstHitAndEndSearch }, [expect.any(Number)]],
      [{ mask: 2 }, []],
    ]) {
      expect(distances(rt.castRayAll(rayAt(0.1, 0.2), options))).toEqual(expected);
    }
    expect(distances(rt.castRayAll(rayAt(0.1, 0.2, 6)))).toEqual([4.5, 5.5]);
    box.isVisible = false;
    expect([{}, { includeHidden: true }].map((options) => rt.castRayAll(rayAt(0, 0.1), options).length)).toEqual([
      0, 4,
    ]);
    expect(() => rt.castRayAll(V([0, 0, 0]))).toThrow(/^ray:/);
    expect(() => rt.castRayAll(rayAt(0, 0), { limit: 1 })).toThrow(/^limit:/);
    expect(rt.castRayAll(new Ray(V([0, 0, 0]), V([0, 0, 0])))).toEqual([]);
    rt.dispose();
    expect(() => rt.castRayAll(rayAt(0, 0))).toThrow(/disposed/);
  });
});
