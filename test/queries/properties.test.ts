import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { describe, expect, it, vi } from "vitest";
import {
  DeepestContact,
  MeshesOverlap,
  OverlapsBox,
  OverlapsCapsule,
  OverlapsMesh,
  OverlapsSphere,
  SweepCapsule,
  SweepSphere,
  TraverseScene,
} from "../../src/index.js";
import { expectListed, forScenes, SLACK, V } from "./randomScenes.js";
import {
  add,
  clipToBox,
  distanceWithin,
  dot,
  hullDistance,
  keyOfInfo,
  keyOfTriangle,
  nearestDistance,
  norm,
  sub,
} from "./reference.js";

vi.setConfig({ testTimeout: 120_000 });

const roundGap = (core, radius) => (corners, slack) => distanceWithin(core, corners, radius + SLACK) - radius - slack;

describe("spatial queries agree with brute force", () => {
  it("closest point", async () => {
    const counts = [0, 0];
    await forScenes(1, 3, ({ rt, triangles, aim }) => {
      for (let i = 0; i < 12; i++) {
        const point = aim(i % 2 ? 0.5 : 6);
        const maxDistance = i % 3 ? Infinity : 0.2;
        const info = rt.closestPoint(V(point), { maxDistance });
        const expected = nearestDistance(triangles, [point]);
        counts[+info.hit]++;
        if (!info.hit) {
          expect(expected).toBeGreaterThan(maxDistance - SLACK);
          continue;
        }
        const [a, b, c] = triangles.find(({ key }) => key === keyOfInfo(info)).corners;
        const position = info.pickedPoint.asArray();
        expect(info.distance).toBeLessThanOrEqual(maxDistance);
        expect(Math.abs(info.distance - expected)).toBeLessThan(SLACK);
        expect(Math.abs(norm(sub(position, point)) - expected)).toBeLessThan(SLACK);
        expect(norm(sub(add(add(c, sub(a, c), info.bu), sub(b, c), info.bv), position))).toBeLessThan(SLACK);
      }
    });
    expect(Math.min(...counts)).toBeGreaterThan(20);
  });

  it("sphere and capsule overlap, and the deepest contact", async () => {
    let count = 0;
    await forScenes(2, 5, ({ rt, s, triangles, aim }) => {
      const [start, radius] = [aim(0.7), 0.01 + 0.6 * s.random()];
      const end = add(start, s.vector(1.5).asArray());
      count += expectListed(triangles, roundGap([start], radius), (onTriangle) =>
        OverlapsSphere(rt, V(start), radius, { onTriangle }),
      );
      count += expectListed(triangles, roundGap([start, end], radius), (onTriangle) =>
        OverlapsCapsule(rt, V(start), V(end), radius, { onTriangle }),
      );
      for (const other of [start, end]) {
        const distance = nearestDistance(triangles, [start, other], 1);
        const { hit, depth } = DeepestContact(rt, V(start), V(other), radius);
        expect(hit).toBe(distance <= radius);
        if (distance > SLACK) expect(Math.abs(depth - Math.max(0, radius - distance))).toBeLessThan(SLACK);
        else expect(depth).toBeGreaterThan(radius - SLACK);
      }
    });
    expect(count).toBeGreaterThan(200);
  });

  it("box overlap", async () => {
    let count = 0;
    await forScenes(3, 4, ({ rt, s, triangles, aim }) => {
      const transform = s
        .matrix()
        .multiply(s.matrix())
        .setTranslation(V(aim(0.5)));
      const [min, max] = [-1, 1].map((sign) => [0, 0, 0].map(() => 0.1 + sign * (0.01 + 0.6 * s.random())));
      const [x, y, z, origin] = [0, 4, 8, 12].map((at) => Vector3.FromArray(transform.m, at));
      const rows = [y.cross(z), z.cross(x), x.cross(y)].map((row) => row.scale(1 / x.dot(y.cross(z))).asArray());
      const toBox = (point) => rows.map((row) => dot(row, sub(point, origin.asArray())));
      const gap = (corners, slack) =>
        +(clipToBox(corners.map(toBox), add(min, [1, 1, 1], -slack), add(max, [1, 1, 1], slack)).length === 0);
      count += expectListed(triangles, gap, (onTriangle) => OverlapsBox(rt, V(min), V(max), { transform, onTriangle }));
    });
    expect(count).toBeGreaterThan(100);
  });

  it("sphere and capsule sweeps", async () => {
    const counts = [0, 0];
    await forScenes(4, 2, ({ rt, s, triangles, aim }) => {
      for (let i = 0; i < 8; i++) {
        const [radius, motion] = [0.02 + 0.3 * s.random(), s.vector(3).asArray()];
        const start = add(aim(1), motion, -0.8);
        const core = i % 2 ? [start] : [start, add(start, s.vector(0.7).asArray())];
        if (nearestDistance(triangles, core, 1) < radius + SLACK) continue;
        const info =
          i % 2
            ? SweepSphere(rt, V(start), radius, V(motion))
            : SweepCapsule(rt, V(core[0]), V(core[1]), radius, V(motion));
        counts[+info.hit]++;
        // The whole way up to there is free, and there it touches.
        const moved = core.map((point) => add(point, motion, info.fraction));
        expect(nearestDistance(triangles, [...core, ...moved], radius)).toBeGreaterThan(radius - SLACK);
        expect(info.hit || info.fraction === 1).toBe(true);
        if (!info.hit) continue;
        const [point, normal] = [info.pickedPoint.asArray(), info.contactNormal.asArray()];
        const { corners } = triangles.find(({ key }) => key === keyOfInfo(info));
        expect(hullDistance([point], corners)).toBeLessThan(SLACK);
        expect(hullDistance([add(point, normal, radius)], moved)).toBeLessThan(SLACK);
        expect(dot(normal, motion)).toBeLessThan(0);
        expect([info.depth, norm(normal), info.distance]).toEqual([
          0,
          expect.closeTo(1, 9),
          expect.closeTo(info.fraction * norm(motion), 9),
        ]);
      }
    });
    expect(Math.min(...counts)).toBeGreaterThan(15);
  });

  it("mesh against mesh", async () => {
    let count = 0;
    await forScenes(5, 1, ({ rt, s, triangles }) => {
      const far = triangles.filter(({ corners }) => corners[0][0] > 1e6);
      for (const { mesh } of [s.choose(triangles), s.choose(far)]) {
        const found = new Set();
        const onTriangles = (a, b) => void found.add(`${keyOfTriangle(a)} ${keyOfTriangle(b)}`);
        expect(OverlapsMesh(rt, mesh, { onTriangles })).toBe(found.size > 0);
        expect(OverlapsMesh(rt, mesh)).toBe(found.size > 0);
        const own = triangles.filter((t) => t.mesh === mesh);
        const touched = new Set();
        for (const a of Array.from({ length: 12 }, () => s.choose(own))) {
          for (const b of triangles) {
            const isListed = found.has(`${a.key} ${b.key}`);
            const distance =
              b.mesh === mesh && b.thinIndex === a.thinIndex ? Infinity : distanceWithin(a.corners, b.corners, SLACK);
            if (isListed ? distance > SLACK : distance < 1e-12) expect.fail(`${a.key} ${b.key} are ${distance} apart`);
            if (isListed) touched.add(b.mesh);
            count += +isListed;
          }
        }
        for (const other of rt.scene.meshes.filter((other) => triangles.some((t) => t.mesh === other))) {
          const isListed = [...found].some((pair) => pair.includes(` ${other.uniqueId}/`));
          expect(MeshesOverlap(rt, mesh, other)).toBe(isListed);
        }
      }
    });
    expect(count).toBeGreaterThan(50);
  });

  it("a traversal with the user's callbacks", async () => {
    await forScenes(6, 2, ({ rt, triangles, aim }) => {
      const point = V(aim(2));
      const everything = (onTriangle) => !TraverseScene(rt, { bounds: () => true, triangle: onTriangle ?? (() => {}) });
      expectListed(triangles, () => 0, everything);

      let [least, visits] = [Infinity, 0];
      TraverseScene(rt, {
        bounds: (min, max) => Vector3.Distance(point, Vector3.Clamp(point, min, max)),
        triangle({ a, b, c }) {
          visits++;
          return (least = Math.min(least, ...[a, b, c].map((corner) => Vector3.Distance(corner, point))));
        },
      });
      const expected = Math.min(
        ...triangles.flatMap(({ corners }) => corners.map((corner) => norm(sub(corner, point.asArray())))),
      );
      expect(Math.abs(least - expected)).toBeLessThan(SLACK);
      expect(visits).toBeLessThan(triangles.length);
    });
  });
});
