// Queries see what is drawn as faces, through one set of options.
import { Ray } from "@babylonjs/core/Culling/ray.js";
import { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateDisc } from "@babylonjs/core/Meshes/Builders/discBuilder.js";
import { CreateLineSystem } from "@babylonjs/core/Meshes/Builders/linesBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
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
  RayFlags,
  SweepSphere,
  TraverseScene,
} from "../../src/index.js";
import { seededRandom } from "../support/random.js";
import { createMesh, createScene, rayAt, translations } from "../support/scenes.js";
import { nearestDistance, worldTriangles } from "./reference.js";

const V = (x, y, z) => new Vector3(x, y, z);
const place = (node, x, y, z) => Object.assign(node, { position: V(x, y, z) });
let scene, rt;
beforeEach(() => void (rt = (scene = createScene()).enableRayTracing()));
afterEach(() => scene.getEngine().dispose());
const box = (name, z = 0, options = {}) => place(CreateBox(name, options, scene), 0, 0, z);
const material = (fields) => Object.assign(new StandardMaterial("", scene), fields);

/** Each says whether it finds a unit box at the origin. */
function createQueries() {
  const probe = place(box("probe"), 0.7, 0, 0);
  rt.setMeshOptions(probe, { mask: 0 });
  return {
    castRay: (options) => rt.castRay(rayAt(0.1, 0.2), options).hit,
    isOccluded: (options) => rt.isOccluded(V(0, 0.1, -5), V(0, 0.1, 5), options),
    closestPoint: (options) => rt.closestPoint(V(0, 0, -5), options).hit,
    SweepSphere: (options) => SweepSphere(rt, V(0, 0, -5), 0.1, V(0, 0, 9), options).hit,
    DeepestContact: (options) => DeepestContact(rt, V(0, 1, 0), V(0, 2, 0), 0.6, options).hit,
    OverlapsSphere: (options) => OverlapsSphere(rt, V(0, 1, 0), 0.6, options),
    OverlapsCapsule: (options) => OverlapsCapsule(rt, V(0, 3, 0), V(0, -3, 0), 0, options),
    OverlapsBox: (options) => OverlapsBox(rt, V(0, 0, 0), V(1, 1, 1), options),
    OverlapsMesh: (options) => OverlapsMesh(rt, probe, options),
    FindEnclosingMeshes: (options) => FindEnclosingMeshes(rt, V(0, 0, 0), options).length > 0,
    TraverseScene: (options) => TraverseScene(rt, { bounds: () => true, triangle: () => true }, options),
  };
}

function expectAll(queries, isFound, options?) {
  for (const [name, query] of Object.entries(queries)) expect(query(options), name).toBe(isFound);
}

describe("what is drawn as faces", () => {
  it.each([false, true])(
    "leaves out skyboxes, wires and points, which picks still hit (stockPicking: %s)",
    (stockPicking) => {
      const [queries, mesh] = [createQueries(), box("box")];
      rt.setMeshOptions(mesh, { stockPicking });
      scene.activeCamera.position.setAll(0);
      mesh.material = material({});
      for (const [owner, name] of [
        [mesh, "infiniteDistance"],
        [mesh.material, "wireframe"],
        [mesh.material, "pointsCloud"],
      ]) {
        owner[name] = true;
        expectAll(queries, false, { includeHidden: true });
        expect(scene.pickWithRay(rayAt(0.1, 0.2)).pickedMesh).toBe(mesh);
        expect(IsInsideMesh(rt, V(0, 0, 0), mesh)).toBe(true);
        owner[name] = false;
        expectAll(queries, true);
      }
    },
  );

  it("leaves out a sky whose root follows the camera, as a loaded one does", async () => {
    const [queries, mesh] = [createQueries(), box("sky")];
    const rays = new Float32Array([0.1, 0.2, -5, 0, 0, 0, 1, 100]);
    const expectSeen = async (isSeen) => {
      expect((await rt.traceRaysAsync(rays)).isHit(0)).toBe(isSeen);
      expectAll(queries, isSeen);
    };
    scene.activeCamera.position.setAll(0);
    const [root, group] = [new TransformNode("root", scene), new TransformNode("group", scene)];
    [mesh.parent, group.parent] = [group, root];
    for (const isSky of [false, true, false, true]) {
      root.infiniteDistance = isSky;
      await expectSeen(!isSky);
    }
    group.parent = null;
    await expectSeen(true);
  });

  it("checks the options of a batch as those of a cast", async () => {
    box("box");
    const rays = new Float32Array([0.1, 0.2, -5, 0, 0, 0, 1, 100]);
    for (const options of [null, { flags: null, alphaTest: false, minDistance: 0 }]) {
      expect((await rt.traceRaysAsync(rays, options)).isHit(0)).toBe(true);
    }
    for (const [name, options] of Object.entries({
      maxDistance: { maxDistance: 0 },
      flags: { flags: NaN },
      options: () => false,
    })) {
      await expect(rt.traceRaysAsync(rays, options)).rejects.toThrow(name);
      expect(() => rt.castRay(rayAt(0.1, 0.2), options)).toThrow(name);
    }
  });

  it("tells the submeshes of one mesh apart", () => {
    const mesh = box("box");
    mesh.material = Object.assign(new MultiMaterial("", scene), {
      subMaterials: [material({}), material({ wireframe: true })],
    });
    mesh.subMeshes = [];
    for (const side of [0, 1]) new SubMesh(side, 0, 24, 6 * side, 6, mesh);
    const distances = [scene.pickWithRay(rayAt(0, 0)), rt.castRay(rayAt(0, 0)), rt.closestPoint(V(0, 0, -5))];
    expect(distances.map(({ distance }) => distance)).toEqual([4.5, 5.5, 5.5]);
  });

  it("follows edits among many submeshes, of which a query checks only those that it reaches", () => {
    const corners = Array.from({ length: 100 }, (_, i) => [0, 0, i, 1, 0, i, 0, 1, i]).flat();
    const mesh = createMesh(scene, corners, [...Array(300).keys()]);
    mesh.material = Object.assign(new MultiMaterial("", scene), {
      subMaterials: [material({}), material({ wireframe: true }), null],
    });
    mesh.subMeshes = [];
    for (let i = 0; i < 100; i++) new SubMesh(0, 0, 300, 3 * i, 3, mesh);
    const [from, ray] = [V(0.2, 0.2, 49.9), new Ray(V(0.2, 0.2, 49.9), V(0, 0, 1))];
    const touched = () => {
      const faces = [];
      OverlapsSphere(rt, from, 3, { onTriangle: ({ faceId }) => void faces.push(faceId) });
      return faces.sort().join();
    };
    for (const [query, before, after] of [
      [() => rt.castRay(ray).faceId, 50, 51],
      [() => rt.closestPoint(from).faceId, 50, 49],
      [() => SweepSphere(rt, from, 0.01, V(0, 0, 9)).faceId, 50, 51],
      [touched, "47,48,49,50,51,52", "47,48,49,51,52"],
    ]) {
      for (const edit of [{ materialIndex: 1 }, { materialIndex: 2 }, { indexCount: 0 }]) {
        expect(query()).toBe(before);
        Object.assign(mesh.subMeshes[50], edit);
        expect(query()).toBe(after);
        Object.assign(mesh.subMeshes[50], { materialIndex: 0, indexCount: 3 });
      }
    }
  });

  it("puts a point in the overlap of merged, double-sided boxes inside", () => {
    const part = (x, sideOrientation) => place(box("", 0, { sideOrientation }), x, 0.1 * x, 0);
    const mesh = Mesh.MergeMeshes([part(0, Mesh.DOUBLESIDE), part(0.3, Mesh.DOUBLESIDE), part(3, Mesh.FRONTSIDE)]);
    const xs = [-0.7, -0.4, 0.1, 0.7, 1.5, 3];
    expect(xs.map((x) => IsInsideMesh(rt, V(x, 0.05, 0.1), mesh))).toEqual([false, true, true, true, false, true]);
  });

  it.each([Mesh.FRONTSIDE, Mesh.DOUBLESIDE])(
    "leaves a hollow among merged bricks outside (sides: %i)",
    (sideOrientation) => {
      const cells = Array.from({ length: 125 }, (_, i) => [i % 5, Math.floor(i / 5) % 5, Math.floor(i / 25)]);
      const mesh = Mesh.MergeMeshes(
        cells.filter((_, i) => i !== 62).map((at) => place(box("", 0, { sideOrientation }), ...at)),
      );
      expect(cells.map((at) => IsInsideMesh(rt, V(...at).add(V(0.1, 0.2, -0.1)), mesh))).toEqual(
        cells.map((_, i) => i !== 62),
      );
    },
  );
});

describe("a flattened mesh", () => {
  const turned = (node) => Object.assign(node, { rotation: V(0.3, 0.5, 0.7) });
  const flat = (node) => Object.assign(node, { scaling: V(3, 3, 0) });
  const under = (parent, child) => Object.assign(child, { parent });
  const [node, ball] = [() => new TransformNode(""), () => CreateSphere("", { segments: 3 }, scene)];
  const thin = (mesh, matrix) => {
    mesh.thinInstanceSetBuffer("matrix", Float32Array.from([...matrix.m, ...translations([50, 50, 50])]));
    return Object.assign(mesh, { thinInstanceEnablePicking: true });
  };
  const CASES = {
    "that is a disc": () => flat(CreateDisc("", { tessellation: 12 }, scene)),
    "that is a ball": () => flat(ball()),
    "under a turned parent": () => under(turned(node()), flat(ball())),
    "turned under a flat parent": () => under(flat(node()), turned(ball())),
    "turned under a turned, flat parent": () => under(turned(flat(node())), turned(ball())),
    "as a thin instance": () => thin(turned(ball()), Matrix.Scaling(3, 0, 2)),
    "as a host": () => thin(flat(ball()), Matrix.RotationX(1)),
    "left to stock code": () => rt.setMeshOptions(turned(flat(ball())), { stockPicking: true }),
  };

  it.each(Object.keys(CASES))("%s is found where it is drawn", (name) => {
    CASES[name]();
    const triangles = worldTriangles(scene).filter(({ thinIndex }) => thinIndex < 1);
    const normals = triangles
      .map(({ corners }) => corners.map((p) => V(...p)))
      .map(([a, b, c]) => b.subtract(a).cross(c.subtract(a)));
    const normal = normals.reduce((a, b) => (a.length() > b.length() ? a : b)).normalize();
    const random = seededRandom(3);
    const near = () => V(random() - 0.5, random() - 0.5, random() - 0.5);
    const probe = Object.assign(box("probe", 0, { size: 0.01 }), { isVisible: false });
    let hitCount = 0;
    for (let i = 0; i < 60; i++) {
      const point = near().scale(4);
      const target = point.subtract(normal.scale(normal.dot(point)));
      expect(rt.closestPoint(point).distance).toBeCloseTo(nearestDistance(triangles, [point.asArray()]), 5);
      const gap = nearestDistance(triangles, [target.asArray()]);
      if (gap > 1e-5 && gap < 0.02) continue;
      const isOn = gap < 0.02;
      const direction = near()
        .add(normal.scale(i % 2 ? 1 : -1))
        .normalize();
      const ray = new Ray(target.subtract(direction.scale(5)), direction);
      probe.position = target;
      const infos = [scene.pickWithRay(ray), rt.castRay(ray), SweepSphere(rt, ray.origin, 0, direction.scale(9))];
      if (!triangles[0].mesh.hasThinInstances) infos.push(ray.intersectsMesh(triangles[0].mesh));
      expect(infos.map(({ distance }) => distance)).toEqual(Array(infos.length).fill(expect.closeTo(isOn ? 5 : 0, 4)));
      expect([
        rt.isOccluded(ray.origin, target.add(direction)),
        OverlapsSphere(rt, target, 0.01),
        OverlapsMesh(rt, probe),
        MeshesOverlap(rt, triangles[0].mesh, probe),
      ]).toEqual(Array(4).fill(isOn));
      expect(rt.isOccluded(ray.origin, target)).toBe(false);
      if (isOn) expect(Math.abs(infos[0].getNormal(true, false).dot(normal))).toBeCloseTo(1, 3);
      hitCount += +isOn;
    }
    expect(hitCount).toBeGreaterThan(8);
  });
});

describe("lines", () => {
  it("are picked where their vertices have moved to, beyond Babylon's bounds", () => {
    const lines = CreateLineSystem("lines", { lines: [[V(-1, 5, 0), V(1, 5, 0)]], updatable: true }, scene);
    expect(scene.pickWithRay(rayAt(0, 5)).pickedMesh).toBe(lines);
    lines.updateVerticesData("position", [-1, 0, 2, 1, 0, 2]);
    expect(scene.pickWithRay(rayAt(0, 5)).hit).toBe(false);
    expect(scene.pickWithRay(rayAt(0, 0)).pickedPoint.z).toBeCloseTo(2);
  });

  const picked = (x, y) => scene.pickWithRay(rayAt(x, y)).pickedMesh?.name;

  it("are passed through where a clip plane cuts them away", () => {
    CreateLineSystem("lines", { lines: [-2, 0, 2].map((z) => [V(-1, 0, z), V(1, 0, z)]) }, scene);
    box("behind", 5);
    rt.pickOptions = { clipPlanes: true };
    const distances = [-3, -1, 1, 3].map((z) => {
      scene.clipPlane = new Plane(0, 0, -1, z);
      return scene.pickWithRay(rayAt(0, 0.05)).distance;
    });
    expect(distances).toEqual([3, 5, 7, 9.5].map((distance) => expect.closeTo(distance, 2)));
  });

  it.each([
    ["loop", 5, ["lines", "lines"]],
    ["strip", 6, ["lines", "behind"]],
    ["set of points", 3, ["behind", "behind"]],
  ])("of a %s are picked where they are, and not by their box", (_, fillMode, onSides) => {
    const corners = [-3, -3, 0, 3, -3, 0, 3, 3, 0, -3, 3, 0];
    for (const indices of [null, [0, 1, 2, 3]]) {
      const meshes = [box("behind", 9, { size: 8 }), createMesh(scene, corners, indices, { name: "lines" })];
      meshes[1].material = material({ fillMode });
      expect([picked(0, 0), picked(2.99, 2.99), picked(0, -2.99), picked(-2.99, 0)]).toEqual([
        "behind",
        "lines",
        ...onSides,
      ]);
      expect(scene.pickWithRay(rayAt(2.99, 2.99)).pickedPoint.asArray()).toEqual([2.99, 2.99, expect.closeTo(0, 3)]);
      for (const mesh of meshes) mesh.dispose();
    }
  });
});

describe("one set of options", () => {
  it("is honoured by every query", () => {
    const [queries, mesh] = [createQueries(), box("box")];
    rt.setMeshOptions(mesh, { mask: 2 });
    expectAll(queries, true, { mask: ~1, predicate: () => true, minDistance: 0, alphaTest: false, flags: 0 });
    expectAll(queries, false, { mask: ~2 });
    expectAll(queries, false, { predicate: (other) => other !== mesh });
    for (const isEnabled of [true, false]) {
      mesh.isVisible = !isEnabled;
      mesh.setEnabled(isEnabled);
      expectAll(queries, false, { predicate: () => true });
      expectAll(queries, true, { includeHidden: true });
    }
    mesh.position.x = 9;
    expect(rt.castRay(rayAt(9, 0), { includeHidden: true }).hit).toBe(true);
    rt.setMeshOptions(mesh, { mask: ~2 });
    expect(rt.getMeshOptions(mesh).mask).toBe(0xfd);
  });

  it.each([false, true])("reaches thin instances and picks (stockPicking: %s)", (stockPicking) => {
    const mesh = Object.assign(box("box"), { thinInstanceEnablePicking: true });
    mesh.thinInstanceSetBuffer("matrix", translations([0, 0, 0], [0, 0, 2]));
    rt.setMeshOptions(mesh, { stockPicking });
    scene.clipPlane = new Plane(0, 0, -1, 2);
    const ray = new Ray(V(0.1, 0.2, -5), V(0, 0, 2));
    for (const [options, distance] of [
      [{ predicate: (_, index) => index !== 0 }, 6.5],
      [{ minDistance: 5 }, 5.5],
      [{ minDistance: 8 }, 0],
      [{ clipPlanes: true }, 7.5],
      [{ flags: RayFlags.CullFrontFacingTriangles }, 5.5],
    ]) {
      rt.pickOptions = options;
      expect([rt.castRay(ray, options).distance, scene.pickWithRay(ray).distance]).toEqual([distance, distance]);
      expect(rt.isOccluded(ray.origin, V(0.1, 0.2, 1), options)).toBe(distance > 0 && distance < 6);
    }
  });

  it("starts sweeps at minDistance, and keeps closest points beyond it", () => {
    const [, far] = [box("near"), box("far", 4)];
    const sweep = (minDistance) => SweepSphere(rt, V(0, 0, -5), 0.25, V(0, 0, 10), { minDistance });
    expect([sweep(4).distance, sweep(7).distance, sweep(7).fraction]).toEqual(
      [4.25, 8.25, 0.825].map((x) => expect.closeTo(x, 9)),
    );
    expect(sweep(11).hit).toBe(false);
    expect(rt.closestPoint(V(0, 0, -5), { minDistance: 6 })).toMatchObject({ pickedMesh: far, distance: 8.5 });
  });

  it("refuses by name what a query cannot honour", () => {
    const queries = createQueries();
    for (const [i, query] of Object.values(queries).entries()) {
      const refused = {
        predicat: () => true,
        predicate: 1,
        includeHidden: "yes",
        clipPlanes: 1,
        mask: 0.5,
        minDistance: i < 4 ? -1 : 1,
      };
      if (i >= 2) Object.assign(refused, { alphaTest: true, flags: RayFlags.CullOpaque });
      for (const [name, value] of Object.entries(refused))
        expect(() => query({ [name]: value })).toThrow(new RegExp(`^${name}:`));
      expect(() => query(() => true)).toThrow(/^options:/);
    }
    const mesh = box("box");
    expect(() => MeshesOverlap(rt, mesh, mesh, { mask: 1 })).toThrow(/^mask:/);
    expect(() => rt.setMeshOptions(new TransformNode(""), { mask: 1 })).toThrow(/^mesh:/);
    expect(() => rt.setMeshOptions(mesh, { exclude: true })).toThrow(/^exclude:/);
    expect(() => (rt.pickOptions = { flags: 3 })).toThrow(/^flags:/);
    expect(() => (rt.pickOptions.mask = NaN)).toThrow(/^mask:/);
    expect(scene.pickWithRay(rayAt(0, 0)).pickedMesh).toBe(mesh);
    expectAll(queries, true);
  });
});
