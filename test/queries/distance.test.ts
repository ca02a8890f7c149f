import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { CreateTorusKnot } from "@babylonjs/core/Meshes/Builders/torusKnotBuilder.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { DistanceBetweenMeshes, MeshesOverlap } from "../../src/index.js";
import { Slabs } from "../../src/queries/distance/slabs.js";
import { triangleGap } from "../../src/queries/triangleTriangle.js";
import { seededRandom } from "../support/random.js";
import { translations } from "../support/scenes.js";
import { addClipPlanes, forScenes, pointOf, SLACK, startScene, V } from "./randomScenes.js";
import { hullDistance, nearestDistance, norm, sub, worldTriangles } from "./reference.js";

const fan = ({ corners: [first, ...rest] }) =>
  rest.slice(1).map((c, i) => Float64Array.from([first, rest[i], c].flat()));

/** The test of two triangles, which has a reference of its own, ranks all pairs. */
function leastDistance(as, bs) {
  let [least, best] = [Infinity, null];
  for (const a of as) {
    for (const b of bs) {
      if (
        (a.mesh === b.mesh && a.thinIndex === b.thinIndex) ||
        !((a.box ??= boxOf(a)) && gapOf(a.box, (b.box ??= boxOf(b))) < least)
      )
        continue;
      const gap = Math.min(...fan(a).flatMap((p) => fan(b).map((q) => triangleGap(p, q))));
      if (gap < least) [least, best] = [gap, [a.corners, b.corners]];
    }
  }
  return best ? hullDistance(...best) : Infinity;
}

const boxOf = ({ corners }) =>
  [Math.min, Math.max].map((pick) => [0, 1, 2].map((k) => pick(...corners.map((p) => p[k]))));
const gapOf = ([a, b], [c, d]) =>
  Math.max(a[0] - d[0], a[1] - d[1], a[2] - d[2], c[0] - b[0], c[1] - b[1], c[2] - b[2]);

describe("DistanceBetweenMeshes", () => {
  it.each([false, true])("agrees with brute force (clipPlanes: %s)", async (clipPlanes) => {
    const counts = [0, 0];
    const check = (round) => {
      const { rt, s } = round;
      const triangles = clipPlanes ? addClipPlanes(round) : round.triangles;
      const meshes = [...new Set(round.triangles.map(({ mesh }) => mesh))];
      for (let i = 0; i < 6; i++) {
        const a = s.choose(meshes);
        const b = s.choose([...meshes.filter((mesh) => i > 0 && MeshesOverlap(rt, a, mesh)), s.choose(meshes)]);
        const [as, bs] = [a, b].map((mesh) => triangles.filter((triangle) => triangle.mesh === mesh));
        const expected = leastDistance(as, bs);
        const found = DistanceBetweenMeshes(rt, a, b, { clipPlanes });
        expect(found.hit).toBe(expected < Infinity);
        if (!found.hit) continue;
        // The reference has thin matrices in f32.
        expect(Math.abs(found.distance - expected)).toBeLessThan(SLACK + 1e-7 * expected);
        const points = [found.a, found.b].map((info, side) => {
          const point = info.pickedPoint.asArray();
          expect(info.pickedMesh).toBe([a, b][side]);
          expect(norm(sub(pointOf(triangles, info), point))).toBeLessThan(SLACK);
          expect(nearestDistance([as, bs][side], [point], SLACK)).toBeLessThan(SLACK);
          return point;
        });
        expect(Math.abs(norm(sub(...points)) - found.distance)).toBeLessThan(1e-6);
        const isWithin = (maxDistance) => DistanceBetweenMeshes(rt, b, a, { clipPlanes, maxDistance }).hit;
        expect([isWithin(found.distance * 1.000001), isWithin(found.distance * 0.999)]).toEqual([
          true,
          found.distance === 0,
        ]);
        counts[+(found.distance > 0)]++;
      }
    };
    await forScenes(31 + clipPlanes, 2, check, 4);
    expect(Math.min(...counts)).toBeGreaterThan(3);
  });

  it("agrees with it on curved meshes under a shear, before and after their vertices move", () => {
    const { scene, rt } = startScene();
    const random = seededRandom(3);
    const vector = (size) => V([0, 0, 0].map(() => size * (random() - 0.5)));
    const knot = CreateTorusKnot("", { radialSegments: 32, tubularSegments: 6, tube: 0.3, updatable: true }, scene);
    const ball = CreateSphere("", { segments: 6 }, scene);
    knot.parent = Object.assign(new TransformNode("", scene), { scaling: V([1, -2, 0.5]) });
    for (let i = 0; i < 10; i++) {
      Object.assign(ball, { position: vector(8), rotation: vector(6) });
      knot.rotation = vector(6);
      if (i % 4 === 3)
        knot.updateVerticesData(
          "position",
          knot.getVerticesData("position").map((value) => value + 0.2 * random()),
        );
      const { distance } = DistanceBetweenMeshes(rt, knot, ball);
      const triangles = worldTriangles(scene);
      expect(distance).toBeCloseTo(
        leastDistance(...[knot, ball].map((mesh) => triangles.filter((t) => t.mesh === mesh))),
        6,
      );
    }
  });

  it("does not visit all pairs of parallel faces or of concentric balls", () => {
    const { scene, rt } = startScene();
    const steps = vi.spyOn(Slabs.prototype, "noteStep");
    onTestFinished(() => steps.mockRestore());
    const measure = (a, b) => {
      DistanceBetweenMeshes(rt, a, b);
      steps.mockClear();
      return [DistanceBetweenMeshes(rt, a, b).distance, steps.mock.calls.length / 2];
    };
    const floor = CreateGround("", { width: 10, height: 10, subdivisions: 40 }, scene);
    const ceiling = Object.assign(floor.createInstance(""), { position: V([0.1, 3, 0.2]), rotation: V([0, 1, 0]) });
    const [gap, flatSteps] = measure(floor, ceiling);
    expect(gap).toBeCloseTo(3, 9);
    expect(flatSteps).toBeLessThan(100);
    const [inner, outer] = [1, 2].map((diameter) => CreateSphere("", { diameter, segments: 24 }, scene));
    outer.rotation.set(1, 2, 3);
    const [distance, roundSteps] = measure(inner, outer);
    expect(distance).toBeCloseTo(0.498, 2);
    expect(roundSteps).toBeLessThan((10 * inner.getTotalIndices()) / 3);
  });

  it("takes hidden meshes and thin instances, and refuses bad arguments", () => {
    const { scene, rt } = startScene();
    const [a, b] = [CreateBox("a", {}, scene), CreateBox("b", {}, scene)];
    a.thinInstanceSetBuffer("matrix", translations([0, 0, 0], [9, 0, 0], [3, 0, 0]));
    b.position.set(9, 3, 0);
    b.setEnabled(false);
    rt.setMeshOptions(b, { stockPicking: true });
    expect(DistanceBetweenMeshes(rt, a, b, { maxDistance: 2 })).toMatchObject({
      hit: true,
      a: { thinInstanceIndex: 1 },
      b: { thinInstanceIndex: -1 },
    });
    expect(DistanceBetweenMeshes(rt, a, a).distance).toBeCloseTo(2, 9);
    for (const other of [b, new Mesh("empty", scene)]) {
      expect(DistanceBetweenMeshes(rt, b, other)).toMatchObject({ hit: false, distance: Infinity, a: { hit: false } });
    }
    expect(() => DistanceBetweenMeshes(rt, a, new TransformNode(""))).toThrow(/^b:/);
    expect(() => DistanceBetweenMeshes(rt, null, b)).toThrow(/^a:/);
    expect(() => DistanceBetweenMeshes(a, b)).toThrow(/^rt:/);
    expect(() => DistanceBetweenMeshes(rt, a, b, { maxDistance: NaN })).toThrow(/^maxDistance:/);
    expect(() => DistanceBetweenMeshes(rt, a, b, { mask: 1 })).toThrow(/^mask:/);
    b.position.y = 1;
    expect(DistanceBetweenMeshes(rt, a, b, { maxDistance: 0 }).distance).toBe(0);
  });
});
