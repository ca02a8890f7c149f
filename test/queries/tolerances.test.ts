// Tolerances follow the triangle and the hit point: never the size of the mesh, nor the length of the ray.
import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import {
  DeepestContact,
  MeshesOverlap,
  OverlapsBox,
  OverlapsCapsule,
  OverlapsMesh,
  OverlapsSphere,
  SweepCapsule,
  SweepSphere,
} from "../../src/index.js";
import { seededRandom } from "../support/random.js";
import { createMesh, createScene } from "../support/scenes.js";
import { add, clipToBox, dot, hullDistance, norm, sub, worldTriangles } from "./reference.js";

const V = (x, y, z) => new Vector3(x, y, z);
const vector = (point) => Vector3.FromArray(point);
const place = (mesh, x, y, z) => Object.assign(mesh, { position: V(x, y, z) });
let scene, rt;
beforeEach(() => void (rt = (scene = createScene()).enableRayTracing()));
afterEach(() => scene.getEngine().dispose());
const ground = (size, subdivisions = 1) => CreateGround("ground", { width: size, height: size, subdivisions }, scene);

describe("rays", () => {
  it.each([1e3, 1e6, 1e7, 1e9])("a roof hides a sun %d away, also from a millimetre below it", (distance) => {
    ground(2e5);
    const roof = place(ground(4), 0, 1, 0);
    const sun = V(0.3, 1, 0.2).scale(distance);
    const bothWays = (point) => [rt.isOccluded(point, sun), rt.isOccluded(sun, point)];
    expect([V(0, 0, 0), V(0, 0.999, 0)].flatMap(bothWays)).toEqual([true, true, true, true]);
    expect([V(0, 1, 0), V(9, 0, 0)].flatMap(bothWays)).toEqual([false, false, false, false]);
    rt.setMeshOptions(roof, { stockPicking: true });
    expect([V(0, 0, 0), V(0, 1, 0)].map((point) => rt.isOccluded(point, sun))).toEqual([true, false]);
  });

  it.each([
    [0, 0],
    [5e4, 0],
    [0, 1e6],
  ])("a pick beside a post at %d in a 200 km mesh at %d misses", async (x, offset) => {
    const post = place(CreateBox("post", { size: 0.125, height: 2 }, scene), x, 1, 0);
    place(Mesh.MergeMeshes([ground(2e5), post]), offset, 0, 0);
    const hits = () =>
      [0.005, 0.0005, 0, -0.005].map(
        (gap) => scene.pickWithRay(new Ray(V(offset + x + 0.0625 + gap, 1, -5), V(0, 0, 1))).hit,
      );
    expect(hits()).toEqual([false, false, true, true]);
    await rt.whenReadyAsync();
    expect(hits()).toEqual([false, false, true, true]);
  });

  it.each([0, 100, 5000])("hit points at %d need no offset, as they are or as f32", (x) => {
    const random = seededRandom(x);
    place(CreateBox("box", { size: 9 }, scene), x + 0.1, 0.3, x).rotation.set(0.3, 0.5, 0.7);
    for (let i = 0; i < 200; i++) {
      const direction = V(random() - 0.5, random() - 0.5, random() - 0.5).normalize();
      const eye = V(x, 0, x).subtract(direction.scale(10 ** (1 + 6 * random())));
      const { pickedPoint } = rt.castRay(new Ray(eye, direction));
      const stored = vector(Float32Array.from(pickedPoint.asArray()));
      const behind = pickedPoint.add(direction.scale(2e-3));
      expect([pickedPoint, stored, behind].map((point) => rt.isOccluded(point, eye))).toEqual([false, false, true]);
    }
  });
});

describe("touching counts", () => {
  const HEIGHTS = [0, 0.1, 0.3, -0.7, 1, 7.7, 123.456, 1000.1, -9876.543, 54321.123];
  const FLOORS = {
    moved: (y) => place(ground(10), 0, y, 0),
    baked: (y) => place(ground(10), 0, y, 0).bakeCurrentTransformIntoVertices(),
    "under a parent": (y) =>
      Object.assign(place(ground(10), 0, 0.2, 0), { parent: place(new TransformNode(""), 0, y - 0.2, 0) }),
    "of a box": (y) => place(CreateBox("", { size: 7.3 }, scene), 0, y - 3.65, 0),
  };

  it.each(Object.keys(FLOORS))("on a floor that is %s, at any height", (name) => {
    const crate = Object.assign(CreateBox("crate", { size: 0.7 }, scene), { isVisible: false });
    for (const height of HEIGHTS) {
      const floor = FLOORS[name](height);
      const answers = (gap) => {
        const y = height + gap;
        const center = V(0.3, y + 0.35, 0.9);
        crate.position = center;
        return [
          OverlapsSphere(rt, center, 0.35),
          OverlapsCapsule(rt, center, V(0, y + 2, 0), 0.35),
          OverlapsBox(rt, V(0.1, y, 0.2), V(1, y + 1.3, 1)),
          rt.closestPoint(center, { maxDistance: 0.35 }).hit,
          DeepestContact(rt, center, center, 0.35).hit,
          SweepSphere(rt, center, 0.35, V(0, -1, 0)).fraction === 0,
          SweepSphere(rt, center.add(V(0, 1, 0)), 0.35, V(0, -1, 0)).hit,
          MeshesOverlap(rt, crate, floor),
          MeshesOverlap(rt, floor, crate),
          OverlapsMesh(rt, crate),
          !rt.isOccluded(V(0, height - gap, 0), V(1, height + 9, 0)),
        ];
      };
      expect(answers(0), `${height}`).toEqual(Array(11).fill(true));
      expect(answers(Math.max(2e-4, Math.abs(height) * 3e-7)), `${height}`).toEqual(Array(11).fill(false));
      expect(SweepSphere(rt, V(0.3, height + 0.35, 0.9), 0.35, V(-3, 0, -2)).hit).toBe(false);
      floor.dispose();
    }
  });
});

describe("a capsule that slides", () => {
  it.each([0, 20, 1000, 20000])("passes the seams of a ramp baked at x = %d", (x) => {
    const ramp = place(ground(20, 40), x, 0, 0);
    ramp.rotation.set(0.2, 0.3, 0.4);
    ramp.bakeCurrentTransformIntoVertices();
    const random = seededRandom(x);
    const sweep = (foot, motion) => SweepCapsule(rt, foot, foot.add(V(0, 1, 0)), 0.3, motion);
    let caught = 0;
    for (let i = 0; i < 200; i++) {
      const foot = V(x + 6 * random() - 3, 5, 6 * random() - 3);
      const { fraction, contactNormal: normal } = sweep(foot, V(0, -10, 0));
      foot.y -= 10 * fraction;
      const wish = V(4 * random() - 2, 0, 4 * random() - 2);
      const steps = i % 2 ? 1 : 8;
      const motion = wish.subtract(normal.scale(normal.dot(wish))).scale(1 / steps);
      expect(sweep(foot, motion.subtract(normal.scale(0.1 * motion.length()))).fraction).toBe(0);
      for (let step = 0; step < steps; step++, foot.addInPlace(motion)) caught += +sweep(foot, motion).hit;
    }
    expect(caught).toBe(0);
  });

  it("passes seams when it has sunk in, also between tiles, and still meets a low step", () => {
    for (let i = 0; i < 9; i++) place(CreateBox("tile", {}, scene), i, -0.5, 0);
    const slide = (y) => SweepCapsule(rt, V(0, y, 0.1), V(0, y + 1, 0.1), 0.3, V(8, 0, 0.2));
    expect([0.3, 0.299, 0.1].map((y) => slide(y).hit)).toEqual([false, false, false]);
    const step = place(CreateBox("step", { height: 1e-3 }, scene), 5, 5e-4, 0);
    expect([0.3, 0.299, 0.1].map((y) => slide(y).pickedMesh)).toEqual([step, step, step]);
  });

  it.each([0, 20, 3000])("with no skin, neither sticks nor sinks in a tilted room baked at x = %d", (x) => {
    const sides = [0, 1, 2, 3, 4, 5].map((i) => {
      const side = ground(4, 8).bakeTransformIntoVertices(Matrix.Translation(0, i & 1 ? 2 : -2, 0));
      side.rotation.set(i >> 1 === 1 ? Math.PI / 2 : 0, 0, i >> 1 === 2 ? Math.PI / 2 : 0);
      return side;
    });
    const room = place(Mesh.MergeMeshes(sides), x, 0, 0);
    room.rotation.set(0.2, 0.3, 0.1);
    room.bakeCurrentTransformIntoVertices();
    const random = seededRandom(x);
    const center = V(x, 0, 0);
    let [least, stuck, wish] = [Infinity, 0, null];
    for (let frame = 0; frame < 1500; frame++) {
      if (frame % 50 === 0) wish = V(random() - 0.5, -0.3 * random(), random() - 0.5).scale(0.3);
      let motion = wish;
      for (let normals = []; normals.length < 3;) {
        const { fraction, contactNormal: normal } = SweepSphere(rt, center, 0.3, motion);
        center.addInPlace(motion.scale(fraction));
        if (!normal) break;
        if (normals.some((other) => other.dot(normal) > 0.9)) stuck++;
        const crease = normals[0]?.cross(normal).normalize();
        motion = crease ? crease.scale(crease.dot(motion)) : motion.subtract(normal.scale(normal.dot(motion)));
        motion.scaleInPlace(1 - fraction);
        normals.push(normal);
      }
      least = Math.min(least, rt.closestPoint(center).distance);
    }
    expect([stuck, least]).toEqual([0, expect.closeTo(0.3, x > 1000 ? 2 : 4)]);
  });

  it("meets the edge of a sheet that it was not on, and does not creep through a floor", () => {
    ground(2e5);
    place(ground(1), 3, 0.4, 0);
    expect(SweepSphere(rt, V(0, 0.5, 0), 0.5, V(9, 0, 0)).distance).toBeCloseTo(2.5 - Math.sqrt(0.24), 6);
    expect(SweepSphere(rt, V(0, 0.5, 0), 0.5, V(0, -1e-9, 0)).fraction).toBe(0);
    expect(SweepSphere(rt, V(0, 0.5, 9), 0.5, V(1e5, -0.09, 0)).fraction).toBe(0);
  });
});

describe("detail of 1e-3 in meshes up to 1e6 across, from up to 1e7 away", () => {
  /** A ray that passes this near to an edge or an end may get either answer. */
  const DOUBT = 1e-4;
  const cross = (a, b) => vector(a).cross(vector(b)).asArray();
  const scale = (a, factor) => add([0, 0, 0], a, factor);

  /** Small triangles in a heap, under two rails and over two sheets that are as large as the mesh. */
  function createDetail(seed) {
    const random = seededRandom(seed);
    const near = (size) => [0, 0, 0].map(() => (2 * random() - 1) * size);
    const half = 5 * 10 ** (seed % 6);
    const small = Array.from({ length: 24 }, () => near(4e-3)).flatMap((at) =>
      [0, 1, 2].map(() => add(at, near(1.5e-3))),
    );
    const rails = [0, 2e-3].flatMap((z) => [
      [-half, 6e-3, z],
      [half, 6e-3, z],
      [half, 6e-3, z + 1e-3],
    ]);
    const sheets = [-1, 1].flatMap((side) => [
      [side * 5e-4, -7e-3, -half],
      [side * 5e-4, -7e-3, half],
      [side * half, -7e-3, 0],
    ]);
    const mesh = createMesh(scene, [...small, ...rails, ...sheets].flat(), [...Array(84).keys()]);
    if (seed % 2) mesh.rotation = vector(near(3));
    mesh.position = vector(near([0, 1e3, 1e6][Math.floor(seed / 6) % 3]).map(Math.fround));
    const world = mesh.computeWorldMatrix(true);
    const triangles = worldTriangles(scene).map(({ corners }) => corners);
    const aim = () => Vector3.TransformCoordinates(vector(near(6e-3)), world).asArray();
    const heading = () => vector(near(1)).normalize().asArray();
    return { random, triangles, aim, heading };
  }

  /** Where the line through `target` crosses each plane, and how far inside the triangle's rim that is, seen along the line. */
  function crossings(triangles, target, direction) {
    return triangles.map((corners, faceId) => {
      const [a, b, c] = corners.map((corner) => sub(corner, target));
      const normal = cross(sub(b, c), sub(a, c));
      const side = Math.sign(dot(normal, direction));
      const inside = [
        [a, b],
        [b, c],
        [c, a],
      ].map(([from, to]) => {
        const across = cross(direction, sub(to, from));
        return (side * dot(across, from)) / norm(across);
      });
      return { faceId, t: dot(normal, c) / dot(normal, direction), inside: Math.min(...inside) };
    });
  }

  /** To what is near of a triangle: the brute force cannot tell the width of a whole rail. */
  function distanceNear(points, corners) {
    const near = clipToBox(corners, add(points[0], [-2, -2, -2]), add(points[0], [2, 2, 2]));
    return Math.min(...near.slice(2).map((corner, i) => hullDistance(points, [near[0], near[i + 1], corner])));
  }

  const seeds = Array.from({ length: 18 }, (_, seed) => seed);

  it.each(seeds)("picks and lines of sight agree with brute force: seed %i", async (seed) => {
    const { random, triangles, aim, heading } = createDetail(seed);
    const counts = [0, 0, 0, 0];
    for (let i = 0; i < 400; i++) {
      if (i === 20) await rt.whenReadyAsync();
      const [target, direction, length] = [aim(), heading(), 10 ** (9 * random() - 2)];
      const origin = vector(add(target, direction, -length));
      const all = crossings(triangles, target, direction).filter(
        ({ t, inside }) => inside > -DOUBT && t > -length - 1e-3,
      );
      if (all.some(({ t, inside }) => inside < DOUBT || t < 1e-3 - length)) continue;
      const [first] = all.sort((a, b) => a.t - b.t);
      const info = scene.pickWithRay(new Ray(origin, vector(direction)));
      expect(info.faceId).toBe(first?.faceId ?? -1);
      if (first) expect(Math.abs(info.distance - length - first.t)).toBeLessThan(1e-6);
      counts[+info.hit]++;
      if (all.some(({ faceId }) => distanceNear([target], triangles[faceId]) < 3 * DOUBT)) continue;
      const isHidden = first?.t < 0;
      expect([rt.isOccluded(origin, vector(target)), rt.isOccluded(vector(target), origin)]).toEqual([
        isHidden,
        isHidden,
      ]);
      counts[2 + +isHidden]++;
    }
    expect(Math.min(counts[1], counts[2], counts[3])).toBeGreaterThan(20);
  });

  it.each(seeds)("sweeps agree with brute force: seed %i", (seed) => {
    const { random, triangles, aim, heading } = createDetail(seed);
    let hitCount = 0;
    for (let i = 0; i < 16; i++) {
      const [target, direction, length] = [aim(), heading(), 10 ** (9 * random() - 2)];
      const radius = i % 4 ? 1e-3 * random() : 0;
      const axis = scale(heading(), i % 2 ? 1e-3 : 0);
      const coreAt = (t) => [add(target, direction, t), add(add(target, direction, t), axis)].slice(0, 1 + (i % 2));
      const gapAt = (t, among) => Math.min(...among.map((corners) => distanceNear(coreAt(t), corners))) - radius;
      if (gapAt(-length, triangles) < DOUBT) continue;
      const [start, end = start] = coreAt(-length).map(vector);
      const info = SweepCapsule(rt, start, end, radius, vector(scale(direction, length + 0.02)));
      const stop = info.fraction * (length + 0.02) - length;
      // A motion may end within a touch of a triangle.
      if (info.hit)
        expect(Math.abs(gapAt(stop, [triangles[info.faceId]]))).toBeLessThan(info.fraction < 1 ? 1e-5 : DOUBT);
      hitCount += +info.hit;
      // The way there is free. Its last stretch is measured, and no triangle lies across the rest.
      const path = [...coreAt(Math.max(-length, stop - 1)), ...coreAt(stop)];
      for (const corners of triangles) expect(distanceNear(path, corners) - radius).toBeGreaterThan(-1e-5);
      const passed = crossings(triangles, target, direction).filter(({ t, inside }) => inside > 1e-6 && t > -length);
      for (const { t } of passed) expect(t).toBeGreaterThan(stop - 1e-5);
    }
    expect(hitCount).toBeGreaterThan(2);
  });
});
