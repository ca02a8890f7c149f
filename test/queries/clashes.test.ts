import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateCylinder } from "@babylonjs/core/Meshes/Builders/cylinderBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateLathe } from "@babylonjs/core/Meshes/Builders/latheBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { EnableRayTracedPicking, FindClashes, FindClashesAsync } from "../../src/index.js";
import { ClashTest } from "../../src/queries/clashes/clashTest.js";
import { seededRandom } from "../support/random.js";
import { addMorph, createNullEngine, createScene, translations } from "../support/scenes.js";
import { startScene, V } from "./randomScenes.js";
import { add, dot, norm, sub } from "./reference.js";

const cross = (a, b) => V(a).cross(V(b)).asArray();
const unit = (a) => add([0, 0, 0], a, 1 / norm(a));
const at = (mesh, ...position) => Object.assign(mesh, { position: V(position) });
const box = (scene, name, [width, height, depth], ...position) =>
  at(CreateBox(name, { width, height, depth }, scene), ...position);
const names = (clashes) => clashes.map(({ a, b }) => a.mesh.name + b.mesh.name).sort();
const depths = (rt, options?) => FindClashes(rt, options).map(({ depth }) => +depth.toFixed(4));

/** A ring around the y axis, with a square section. */
function ring(scene, inner, outer, height, tessellation) {
  const shape = [[inner, -1], [outer, -1], [outer, 1], [inner, 1], [inner, -1]].map(([x, y]) => V([x, (y * height) / 2, 0])); // prettier-ignore
  return CreateLathe("ring", { shape, tessellation }, scene);
}

/** A unit cube under a matrix. */
function parallelepiped({ m }) {
  const [center, ...edges] = [12, 0, 4, 8].map((i) => [m[i], m[i + 1], m[i + 2]]);
  const normals = edges.map((_, i) => unit(cross(edges[(i + 1) % 3], edges[(i + 2) % 3])));
  const reach = (axis) => edges.reduce((sum, edge) => sum + Math.abs(dot(edge, axis)) / 2, 0);
  const planes = normals.flatMap((n) =>
    [1, -1].map((sign) => [...add([0, 0, 0], n, sign), reach(n) - sign * dot(n, center)]),
  );
  return {
    center,
    edges,
    normals,
    reach,
    planes,
    depthAt: (p) => Math.min(...planes.map((plane) => dot(plane, p) + plane[3])),
  };
}

/** The least motion that parts two of them, by separating axes. */
function wayOut(a, b) {
  const axes = [...a.normals, ...b.normals, ...a.edges.flatMap((u) => b.edges.map((v) => unit(cross(u, v))))];
  return Math.min(...axes.map((axis) => a.reach(axis) + b.reach(axis) - Math.abs(dot(axis, sub(a.center, b.center)))));
}

/** The greatest sum of the two depths at a shared point. It is linear between planes, so it is where three meet. */
function deepestShared(a, b) {
  const ridges = ({ planes }) =>
    planes.flatMap((p, i) => [p, ...planes.slice(i + 1).map((q) => p.map((x, k) => x - q[k]))]);
  const planes = [...ridges(a), ...ridges(b)];
  let best = 0;
  planes.forEach((p, i) => {
    planes.slice(i + 1).forEach((q, j, rest) => {
      const line = cross(p, q);
      const start = add([0, 0, 0], cross(add(add([0, 0, 0], p, -q[3]), q, p[3]), line), -1 / dot(line, line));
      for (const r of rest.slice(j + 1)) {
        const point = add(start, line, -(dot(r, start) + r[3]) / dot(r, line));
        const inA = a.depthAt(point);
        if (inA > -1e-9 && b.depthAt(point) > -1e-9) best = Math.max(best, inA + b.depthAt(point));
      }
    });
  });
  return best;
}

describe("FindClashes", () => {
  it("agrees with brute force on sheared and mirrored boxes", () => {
    const { scene, rt } = startScene();
    const random = seededRandom(1);
    const vector = (size) => V([0, 0, 0].map(() => size * (random() - 0.5)));
    const turn = (i) =>
      Matrix.Compose(
        vector(0.9).addInPlaceFromFloats(i % 3 ? 1 : -1, 1, 1),
        Quaternion.FromEulerVector(vector(6)),
        vector(2.6),
      );
    const matrices = Array.from({ length: 16 }, (_, i) => turn(i).multiply(turn(1).setTranslation(vector(1))));
    CreateBox("", {}, scene).thinInstanceSetBuffer("matrix", Float32Array.from(matrices.flatMap(({ m }) => [...m])));
    const solids = matrices.map(parallelepiped);
    const [all, deep] = [FindClashes(rt), FindClashes(rt, { tolerance: 0.3 })];
    const find = (clashes, i, j) =>
      clashes.filter(({ a, b }) => a.thinInstanceIndex === i && b.thinInstanceIndex === j);
    for (const [i, a] of solids.entries()) {
      for (const [j, b] of [...solids.entries()].slice(i + 1)) {
        const most = wayOut(a, b);
        expect(find(all, i, j).length).toBe(+(most > 0));
        if (most <= 0) continue;
        const [{ depth, point }] = find(all, i, j);
        expect(depth).toBeGreaterThan(0.99 * deepestShared(a, b));
        expect(depth).toBeLessThan(most + 1e-5);
        expect(Math.min(a.depthAt(point.asArray()), b.depthAt(point.asArray()))).toBeGreaterThan(-1e-5);
        expect(find(deep, i, j).length).toBe(+(depth > 0.3));
      }
    }
    expect(Math.min(deep.length, all.length - deep.length)).toBeGreaterThan(8);
    expect(all.map(({ depth }) => depth)).toEqual(all.map(({ depth }) => depth).sort((x, y) => y - x));
  });

  it.each([
    ["as they are", {}],
    ["turned", { rotation: V([1, 2, 3]), position: V([30, -7, 12]) }],
    ["mirrored, at map coordinates", { rotation: V([0, 2, 0]), scaling: V([-1, 1, 1]), position: V([5e5, 0, 4e6]) }],
  ])("tells aligned boxes that touch from those that overlap, %s", (_, placement) => {
    const { scene, rt } = startScene(createNullEngine({ useHighPrecisionMatrix: placement.scaling !== undefined }));
    onTestFinished(() => createNullEngine().dispose());
    const parent = Object.assign(new TransformNode("", scene), placement);
    const [a, b] = [box(scene, "a", [1, 1, 1], 0, 0, 0), box(scene, "b", [1, 1, 1], 0, 0, 0)];
    a.parent = b.parent = parent;
    for (const [position, tolerance, expected] of [
      [[1, 0, 0], 0, []],
      [[0.3, 1, 0.2], 0, []],
      [[1, 1, 0], 0, []],
      [[1, 1, 1], 0, []],
      [[0.999, 0, 0], 0, [0.001]],
      [[0.9, 0, 0], 0.099, [0.1]],
      [[0.9, 0, 0], 0.1, []],
      [[0.25, 0, 0], 0.1, [0.75]],
      [[0.5, 0.7, 0], 0.1, [0.3]],
      [[0.001, 0.001, 0.001], 0.1, [0.999]],
      [[0, 0, 0], 0.1, [1]],
    ]) {
      b.position = V(position);
      expect([position, depths(rt, { tolerance })]).toEqual([position, expected]);
    }
    // Half of the small box, and the way from its middle to the large one's surface.
    Object.assign(at(b, 0.2, 0, 0), { scaling: V([0.2, 0.2, 0.2]) });
    expect(FindClashes(rt)).toMatchObject([{ kind: "hard", depth: expect.closeTo(0.4, 4) }]);
  });

  it("passes a pin in a hole of its own size, and a part in another's hollow", () => {
    const { scene, rt } = startScene();
    ring(scene, 1, 2, 1, 24);
    const pin = CreateCylinder("pin", { diameter: 2, height: 3, tessellation: 24 }, scene);
    expect(depths(rt)).toEqual([]);
    // Each corner is now in the middle of a side of the other.
    const sagitta = 1 - Math.cos(Math.PI / 24);
    pin.rotation.y = Math.PI / 24;
    expect([depths(rt, { tolerance: 0.9 * sagitta }), depths(rt, { tolerance: 1.1 * sagitta })]).toEqual([
      [+sagitta.toFixed(4)],
      [],
    ]);
    Object.assign(pin, { rotation: V([0, 0, 0]), scaling: V([1.05, 1, 1.05]) });
    expect(depths(rt, { tolerance: 0.02 })[0]).toBeCloseTo(0.05, 2);
    pin.scaling.setAll(0.2);
    expect(depths(rt)).toEqual([]);
    pin.position.x = 1.5;
    expect(depths(rt).length).toBe(1);
  });

  it("passes a part that lies loose in an open shell, but not one in a solid with a small hole", () => {
    const { scene, rt } = startScene();
    const bowl = CreateSphere("", { diameter: 4, segments: 8, slice: 0.68 }, scene);
    const ball = CreateSphere("", { diameter: 1, segments: 4 }, scene);
    for (let turn = 0; turn < 12; turn++) {
      bowl.rotation.set(turn, 2 * turn, 0);
      expect(depths(rt)).toEqual([]);
    }
    bowl.dispose();
    const shell = CreateSphere("", { diameter: 4, segments: 8, slice: 0.95 }, scene);
    expect(FindClashes(rt)).toMatchObject([{ a: { mesh: ball }, b: { mesh: shell }, kind: "hard" }]);
  });

  it("measures balls as their formula does, also posed, double-sided and inside out", () => {
    for (const sideOrientation of [0, 1, 2]) {
      const { scene, rt } = startScene();
      CreateSphere("", { diameter: 2, segments: 12, sideOrientation }, scene);
      const target = addMorph(
        at(CreateSphere("", { diameter: 1, segments: 12 }, scene), 1.6, 0, 0),
        (value) => 2 * value,
      );
      expect(depths(rt)).toEqual([]);
      target.influence = 1;
      const [{ depth, point }] = FindClashes(rt, { tolerance: 0.01 });
      expect(Math.abs(depth - 0.39)).toBeLessThan(0.015);
      expect(Vector3.Distance(point, V([0.8, 0, 0]))).toBeLessThan(0.3);
    }
  });

  it("finds sheets that cross, enter a solid or are doubled, but not those that lie on something", () => {
    const { scene, rt } = startScene();
    const solid = box(scene, "box", [1, 1, 1], 0, 0, 0);
    const sheet = at(CreateGround("sheet", { width: 0.4, height: 0.4, subdivisions: 3 }, scene), 0, 0.5, 0);
    expect(depths(rt)).toEqual([]);
    expect(depths(rt, { tolerance: at(sheet, 0, 0.3, 0) && 0.1 })).toEqual([0.2]);
    expect(depths(rt, { tolerance: at(sheet, 0.65, 0, 0) && 0.01 })).toEqual([0.05]);
    solid.dispose();
    const other = at(sheet.createInstance("other"), 0.7, 0, 0.1);
    expect(depths(rt)).toEqual([]);
    other.rotation.z = Math.PI / 2;
    expect(depths(rt, { tolerance: 0.01 }).length).toBe(1);
    expect(depths(rt, { tolerance: at(other, 0.7, 0.2, 0) && 0 })).toEqual([]);
    other.dispose();
    sheet.clone("copy").makeGeometryUnique().flipFaces();
    expect(FindClashes(rt, { tolerance: 0.1 })).toMatchObject([{ kind: "duplicate", depth: 0 }]);
  });

  it("takes two sets, a clearance, filters and clip planes", () => {
    const { scene, rt } = startScene();
    const [a, b, c, d] = [0, 0.75, 1.5, 2.75].map((x, i) => box(scene, "abcd"[i], [1, 1, 1], x, 0, 0));
    const find = (options) => names(FindClashes(rt, options));
    expect([find(), find({ meshes: [a, b, d] }), find({ meshes: [] })]).toEqual([["ab", "bc"], ["ab"], []]);
    expect([find({ meshes: [c], against: [a, b] }), find({ against: [b] })]).toEqual([["cb"], ["ab", "cb"]]);
    expect(find({ meshes: [a, b, c], against: [a, b] })).toEqual(["ab", "cb"]);
    expect(find({ predicate: (mesh) => mesh !== a })).toEqual(["bc"]);
    expect(depths(rt, { clearance: 0.5 })).toEqual([0.25, 0.25, -0.25]);
    expect(FindClashes(rt, { clearance: 0.3, tolerance: 0.3 }).map(({ kind }) => kind)).toEqual(
      Array(3).fill("clearance"),
    );
    expect(FindClashes(rt, { clearance: 0.3 })[2].point.x).toBeCloseTo(2.125, 9);
    scene.clipPlane = new Plane(1, 0, 0, -0.9);
    expect(find({ clipPlanes: true, clearance: 0.3 })).toEqual(["ab"]);
    a.isVisible = false;
    expect([find(), find({ includeHidden: true }), find({ meshes: [a, b] })]).toEqual([["bc"], ["ab", "bc"], ["ab"]]);
    for (const [name, value] of Object.entries({
      tolerance: -1,
      clearance: NaN,
      meshes: a,
      against: [null],
      signal: {},
      minDistance: 1,
    })) {
      expect(() => FindClashes(rt, { [name]: value })).toThrow(new RegExp(`^${name}`));
    }
    expect(() => FindClashes(scene)).toThrow(/^rt:/);
    expect(find()).toEqual(["bc"]);
  });

  it("tests only neighbours", () => {
    const scene = createScene();
    onTestFinished(() => scene.getEngine().dispose());
    const places = Array.from({ length: 1000 }, (_, i) => [i === 500 ? 499.5 : i, 0, 0]);
    CreateBox("", {}, scene).thinInstanceSetBuffer("matrix", translations(...places));
    const tests = vi.spyOn(ClashTest.prototype, "run");
    onTestFinished(() => tests.mockRestore());
    expect(FindClashes(EnableRayTracedPicking(scene))).toMatchObject([
      { a: { thinInstanceIndex: 499 }, b: { thinInstanceIndex: 500 } },
    ]);
    expect(tests.mock.calls.length).toBeLessThan(1000);
  });
});

describe("FindClashesAsync", () => {
  function startRow() {
    const { scene, rt } = startScene();
    return { rt, meshes: [0, 1, 2, 3].map((i) => box(scene, "abcd"[i], [1, 1, 1], 0.75 * i, 0, 0)) };
  }

  it("gives the scene of the call, without meshes that are disposed meanwhile, and reports progress", async () => {
    const { rt, meshes } = startRow();
    const shares = [];
    const pending = FindClashesAsync(rt, { onProgress: (share) => shares.push(share) });
    meshes[0].position.y = 9;
    meshes[3].dispose();
    expect(names(await pending)).toEqual(["ab", "bc"]);
    expect(shares).toEqual([0, 0.5, 1]);
  });

  it("rejects when it is aborted, is given a bad option, or ray tracing is disposed", async () => {
    const { rt } = startRow();
    const controller = new AbortController();
    const { signal } = controller;
    await expect(FindClashesAsync(rt, { signal, onProgress: () => controller.abort("enough") })).rejects.toBe("enough");
    await expect(FindClashesAsync(rt, { signal })).rejects.toBe("enough");
    await expect(FindClashesAsync(rt, { signal: controller })).rejects.toThrow(/^signal:/);
    expect((await FindClashesAsync(rt)).length).toBe(3);
    await expect(FindClashesAsync(rt, { onProgress: () => rt.dispose() })).rejects.toThrow(/disposed/);
  });
});
