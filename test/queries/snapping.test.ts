import { Camera } from "@babylonjs/core/Cameras/camera.js";
import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Material } from "@babylonjs/core/Materials/material.js";
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Viewport } from "@babylonjs/core/Maths/math.viewport.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { MeshBuilder } from "@babylonjs/core/Meshes/meshBuilder.js";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { SelectInLasso, SelectInRectangle, SnapToEdge, SnapToVertex } from "../../src/pure.js";
import { createLines, segmentsOf } from "../support/lines.js";
import { seededRandom } from "../support/random.js";
import { createScene, drawnInstances, translations } from "../support/scenes.js";

const V = (x, y, z) => new Vector3(x, y, z);
const { PointListDrawMode: POINTS, LineListDrawMode: LIST, LineStripDrawMode: STRIP } = Material;

let scene, rt, random;
beforeEach(() => {
  scene = createScene();
  rt = scene.enableRayTracing();
  random = seededRandom(3);
});
afterEach(() => scene.getEngine().dispose());

const spread = (size) => V(random() - 0.5, random() - 0.5, random() - 0.5).scale(size);
const cloud = (count, size) => Float32Array.from({ length: 3 * count }, () => (random() - 0.5) * size);
const near = (point, digits = 4) => point.asArray().map((x) => expect.closeTo(x, digits));
const gap = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

function project(point, dx = 0, dy = 0) {
  const camera = scene.activeCamera;
  const transform = camera.getViewMatrix().multiply(camera.getProjectionMatrix());
  return Vector3.Project(point, Matrix.IdentityReadOnly, transform, new Viewport(dx, dy, 200, 200));
}

function useOrthographic() {
  const sides = { orthoLeft: -4, orthoRight: 4, orthoBottom: -4, orthoTop: 4 };
  Object.assign(scene.activeCamera, { mode: Camera.ORTHOGRAPHIC_CAMERA, maxZ: 100, ...sides });
}

/** Solids, thin instances, lines and points, and every edge of theirs in the world. */
function fillScene() {
  const lines = [createLines(scene, LIST, cloud(60, 3)), createLines(scene, STRIP, cloud(8, 3))];
  lines.push(createLines(scene, POINTS, cloud(200, 4)));
  const host = MeshBuilder.CreateBox("host", { size: 0.6 }, scene);
  host.thinInstanceSetBuffer("matrix", translations(...Array.from({ length: 6 }, () => spread(3).asArray())));
  const ball = MeshBuilder.CreateIcoSphere("ball", { subdivisions: 3 }, scene);
  ball.createInstance("twin");
  for (const mesh of scene.meshes) {
    Object.assign(mesh, { position: spread(2), rotation: spread(6), scaling: spread(0.5).add(V(1, -1, 1)) });
  }
  const edges = [];
  for (const { geometries, transform: t } of drawnInstances(scene)) {
    for (const p of geometries) {
      const at = (i) => V(...[0, 4, 8].map((r) => t[r] * p[i] + t[r + 1] * p[i + 1] + t[r + 2] * p[i + 2] + t[r + 3]));
      for (let i = 0; i < p.length; i += 3) edges.push([at(i), at(i % 9 === 6 ? i - 6 : i + 3)]);
    }
  }
  for (const mesh of lines) {
    const place = (point) => Vector3.TransformCoordinates(point, mesh.computeWorldMatrix(true));
    for (const { a, b } of segmentsOf(mesh)) edges.push([place(a), place(b)]);
  }
  return edges;
}

/** The point of an edge that is nearest on screen, by bisection in the world. */
function nearestOn([a, b], pixel) {
  const [from, to] = [project(a), project(b)];
  const share = ((pixel.x - from.x) * (to.x - from.x) + (pixel.y - from.y) * (to.y - from.y)) / gap(from, to) ** 2;
  const seen = Vector3.Lerp(from, to, Math.min(1, Math.max(0, share)));
  if (gap(seen, pixel) > 12) return null;
  let [low, high] = [0, 1];
  for (let i = 0; i < 24; i++) {
    const middle = (low + high) / 2;
    if (gap(project(Vector3.Lerp(a, b, middle)), from) < gap(seen, from)) low = middle;
    else high = middle;
  }
  return Vector3.Lerp(a, b, low);
}

/** Whether a face is more than `margin` in front of a point. */
function isHidden(point, margin) {
  const { mode, position } = scene.activeCamera;
  const origin = mode === Camera.ORTHOGRAPHIC_CAMERA ? V(point.x, point.y, position.z) : position;
  const toPoint = point.subtract(origin);
  return rt.castRay(new Ray(origin, toPoint.normalizeToNew(), toPoint.length() - margin)).hit;
}

describe("snapping", () => {
  it.each(["in perspective", "orthographic"])("agrees with brute force, %s", (kind) => {
    if (kind === "orthographic") useOrthographic();
    const edges = fillScene();
    const vertices = edges.flat();
    const counts = { found: 0, missed: 0, hidden: 0 };
    for (let i = 0; i < 40; i++) {
      const pixel = { x: 30 + 140 * random(), y: 30 + 140 * random() };
      const onEdges = edges.flatMap((edge) => (edge[0].equals(edge[1]) ? [] : (nearestOn(edge, pixel) ?? [])));
      for (const [snap, candidates, extra] of [
        [SnapToVertex, vertices, {}],
        [SnapToEdge, onEdges, { creaseAngle: 0 }],
      ]) {
        const inReach = candidates.map((point) => ({ point, distance: gap(project(point), pixel) }));
        const sorted = inReach.filter(({ distance }) => distance <= 8).sort((a, b) => a.distance - b.distance);
        const any = snap(rt, pixel, { radius: 8, visibleOnly: false, ...extra });
        expect(any?.screenDistance).toEqual(sorted[0] && expect.closeTo(sorted[0].distance, 2));
        if (any) expect(gap(project(any.point), pixel)).toBeCloseTo(any.screenDistance, 3);
        // A pixel is about 0.04 wide, and what is that near to a face may go either way.
        const least = (margin) => sorted.find(({ point }) => !isHidden(point, margin))?.distance ?? Infinity;
        const seen = snap(rt, pixel, { radius: 8, ...extra })?.screenDistance ?? Infinity;
        expect(seen).toBeGreaterThanOrEqual(least(0.07) - 0.01);
        expect(seen).toBeLessThanOrEqual(least(0.02) + 0.01);
        counts[!any ? "missed" : seen > any.screenDistance + 0.01 ? "hidden" : "found"]++;
      }
    }
    expect(Math.min(...Object.values(counts))).toBeGreaterThan(2);
  });

  it("names the vertex and the edge of a thin instance", () => {
    const host = MeshBuilder.CreateBox("host", { size: 2 }, scene);
    host.thinInstanceSetBuffer("matrix", translations([-2, 0, 0], [2, 0, 0]));
    const corner = SnapToVertex(rt, project(V(3, 1, -1), 3, -4));
    expect(corner).toMatchObject({ mesh: host, thinInstanceIndex: 1, point: V(3, 1, -1), vertices: [V(3, 1, -1)] });
    expect(corner.screenDistance).toBeCloseTo(5, 3);
    expect(Vector3.FromArray(host.getVerticesData("position"), 3 * corner.vertexIds[0])).toEqual(V(1, 1, -1));
    const edge = SnapToEdge(rt, project(V(2.5, 1, -1), 0, 2));
    expect(edge.point.asArray()).toEqual(near(V(2.5, 1, -1)));
    expect(edge.vertices.map(({ x }) => x).sort()).toEqual([1, 3]);
    expect(host.getIndices().slice(3 * edge.faceId, 3 * edge.faceId + 3)).toEqual(
      expect.arrayContaining(edge.vertexIds),
    );
  });

  it.each([Mesh.FRONTSIDE, Mesh.DOUBLESIDE])("leaves out edges that do not bend (sides: %i)", (sideOrientation) => {
    const plane = MeshBuilder.CreatePlane("plane", { size: 4, sideOrientation }, scene);
    const [middle, rim] = [project(V(0, 0, 0), 1), project(V(2, 0, 0), 1)];
    expect([SnapToEdge(rt, middle), SnapToEdge(rt, rim).point.x]).toEqual([null, 2]);
    expect(SnapToEdge(rt, middle, { creaseAngle: 0 })).not.toBeNull();
    plane.dispose();
    // Its sides meet at 22.5 degrees.
    MeshBuilder.CreateCylinder("pipe", { diameter: 4, height: 4, tessellation: 16, sideOrientation }, scene);
    expect([0.38, 0.4].map((creaseAngle) => SnapToEdge(rt, middle, { creaseAngle }) !== null)).toEqual([true, false]);
  });

  it("takes the front of what lines up, and lines that lie just under a face", () => {
    useOrthographic();
    MeshBuilder.CreateBox("box", { size: 2 }, scene);
    for (const visibleOnly of [true, false]) {
      expect(SnapToVertex(rt, project(V(1, 1, 0), 2), { visibleOnly }).point).toEqual(V(1, 1, -1));
      expect(SnapToEdge(rt, project(V(1, 1, 0), 2, -2), { visibleOnly }).point.asArray()).toEqual(near(V(1, 1, -1)));
    }
    const lines = createLines(scene, LIST, [-0.5, 0, -0.999, 0.5, 0, -0.999]);
    expect(SnapToEdge(rt, project(V(0, 0, 0)))?.mesh).toBe(lines);
    lines.position.z = 0.2;
    expect(SnapToEdge(rt, project(V(0, 0, 0)))).toBeNull();
  });

  it("does not cast a ray for each of many hidden points", () => {
    const wall = MeshBuilder.CreatePlane("wall", { size: 6 }, scene);
    const points = createLines(scene, POINTS, cloud(40_000, 0.3));
    points.position.z = 2;
    const stray = createLines(scene, POINTS, [0.3, 0, 0]);
    let asked = 0;
    expect(SnapToVertex(rt, { x: 100, y: 100 }, { occluderPredicate: () => ++asked > 0 }).mesh).toBe(stray);
    expect(asked).toBeLessThan(1500);
    expect(SnapToVertex(rt, { x: 100, y: 100 }, { occluderPredicate: (mesh) => mesh !== wall }).mesh).toBe(points);
  });

  it("honours clip planes and filters, and edges that pass behind the camera", () => {
    const lines = createLines(scene, LIST, [1, -1, -50, 1, -1, 50]);
    const pixel = project(V(1, -1, 0));
    expect(SnapToEdge(rt, pixel).point.asArray()).toEqual(near(V(1, -1, 0)));
    scene.clipPlane = new Plane(0, 0, 1, 1);
    expect(SnapToEdge(rt, pixel, { clipPlanes: true }).point.asArray()).toEqual(near(V(1, -1, -1)));
    expect(SnapToEdge(rt, pixel, { predicate: (mesh) => mesh !== lines })).toBeNull();
    rt.setMeshOptions(lines, { stockPicking: true });
    expect(SnapToEdge(rt, pixel).mesh).toBe(lines);
    lines.setEnabled(false);
    expect([SnapToEdge(rt, pixel), SnapToEdge(rt, { x: -50, y: 0 })]).toEqual([null, null]);
  });

  it("refuses bad arguments by name, and goes on working", () => {
    MeshBuilder.CreateBox("box", {}, scene);
    const pixel = project(V(0.5, 0.5, -0.5));
    expect(() => SnapToVertex(scene, pixel)).toThrow(/^rt/);
    expect(() => SnapToVertex(rt, { x: NaN, y: 0 })).toThrow(/^point/);
    for (const [name, value] of Object.entries({
      radius: -1,
      creaseAngle: 30,
      camera: {},
      visibleOnly: 1,
      radios: 1,
    })) {
      expect(() => SnapToEdge(rt, pixel, { [name]: value })).toThrow(new RegExp(`^${name}`));
    }
    expect(() => SnapToVertex(rt, pixel, { creaseAngle: 1 })).toThrow(/^creaseAngle/);
    expect(SnapToVertex(rt, pixel).point).toEqual(V(0.5, 0.5, -0.5));
  });
});

describe("a selection", () => {
  it.each([
    [POINTS, 20],
    [POINTS, 40_000],
    [LIST, 600],
  ])("takes the segments and points that are inside (mode %i, %i vertices)", (mode, count) => {
    const mesh = createLines(scene, mode, cloud(count, 5));
    mesh.position.x = 0.5;
    const isInside = (point) => {
      const { x, y } = project(point.add(mesh.position));
      return x > 50 && y > 50 && x + y < 220;
    };
    const expected = segmentsOf(mesh).flatMap(({ a, b, faceId }) => (isInside(a) && isInside(b) ? faceId : []));
    const lasso = [V(50, 50, 0), V(170, 50, 0), V(50, 170, 0)];
    const [{ faceIds }] = SelectInLasso(rt, lasso, { level: "faces", whollyInside: true });
    expect([...faceIds]).toEqual(expected);
    expect(SelectInLasso(rt, lasso)).toMatchObject([{ mesh }]);
    expect(SelectInLasso(rt, lasso, { whollyInside: true })).toEqual([]);
  });

  it("takes a line that crosses it, unless that is hidden", () => {
    const lines = createLines(scene, LIST, [-3, 0, 2, 3, 0, 2]);
    const wall = MeshBuilder.CreatePlane("wall", { size: 2 }, scene);
    const select = (options) =>
      SelectInRectangle(rt, V(95, 95, 0), V(105, 105, 0), options).map(({ mesh }) => mesh.name);
    expect([select({}), select({ visibleOnly: true })]).toEqual([[lines.name, wall.name], [wall.name]]);
    lines.position.z = -4;
    expect(select({ visibleOnly: true })).toEqual([lines.name, wall.name]);
  });
});
