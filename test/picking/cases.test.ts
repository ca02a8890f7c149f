import { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { PickingCustomization, PickWithRay, Ray } from "@babylonjs/core/Culling/ray.js";
import { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateLines } from "@babylonjs/core/Meshes/Builders/linesBuilder.js";
import { CreatePlane } from "@babylonjs/core/Meshes/Builders/planeBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { RayFlags } from "../../src/index.js";
import { addSkeleton, createMesh, createScene, packRays, rayAt, translations } from "../support/scenes.js";

let scene, rt;
beforeEach(() => (rt = (scene = createScene()).enableRayTracing()));
afterEach(() => scene.getEngine().dispose());

const at = (node, x, y, z) => Object.assign(node, { position: new Vector3(x, y, z) });
const box = (name, x = 0, y = 0, z = 0, size = 1) => at(CreateBox(name, { size }, scene), x, y, z);
const material = (fields) => Object.assign(new StandardMaterial("", scene), fields);
const close = (...values) => values.map((value) => expect.closeTo(value, 5));

/** What a pick, a cast and a batch find, which must be the same. */
async function found(ray) {
  const infos = [
    scene.pickWithRay(ray),
    rt.castRay(ray),
    rt.toPickingInfo(await rt.traceRaysAsync(packRays([ray])), 0),
  ];
  const [first, ...others] = infos.map(({ hit, pickedMesh, faceId, subMeshId, distance, bu, bv }) =>
    hit ? { name: pickedMesh.name, faceId, subMeshId, numbers: [distance, bu, bv] } : null,
  );
  for (const other of others) expect(other).toEqual(first && { ...first, numbers: close(...first.numbers) });
  return first;
}

describe("reported cases", () => {
  it("weights: bu and bv belong to the first two corners", async () => {
    createMesh(scene, [0, 0, 0, 1, 0, 0, 0, 1, 0], [0, 1, 2]);
    expect((await found(rayAt(0.2, 0.3))).numbers).toEqual(close(5, 0.5, 0.2));
  });

  it("caller's data: unchanged, and hits carry its face ids", async () => {
    const indices = Uint16Array.from({ length: 300 }, (_, i) => (Math.floor(i / 3) * 37 * 3 + (i % 3)) % 300);
    const positions = Array.from({ length: 100 }, (_, i) => [i, 0, 0, i + 1, 0, 0, i, 1, 0]).flat();
    const copy = indices.slice();
    createMesh(scene, positions, indices);
    await rt.whenReadyAsync();
    expect((await found(rayAt(37.2, 0.2))).faceId).toBe(1);
    expect(indices).toEqual(copy);
  });

  it("submeshes: gaps and missing materials are not hit, and overlaps go to the first", async () => {
    const positions = [0, 1, 2, 3, 4].flatMap((i) => [i, 0, 0, i + 1, 0, 0, i, 1, 0]);
    const mesh = createMesh(scene, positions, [...Array(15).keys()]);
    mesh.material = Object.assign(new MultiMaterial("", scene), { subMaterials: [material({}), null] });
    mesh.subMeshes = [];
    for (const [index, start, count] of [
      [0, 0, 3],
      [0, 6, 6],
      [0, 6, 3],
      [1, 12, 3],
    ])
      new SubMesh(index, 0, 15, start, count, mesh);
    const hits = [];
    for (let i = 0; i < 5; i++)
      hits.push(i === 2 ? scene.pickWithRay(rayAt(2.2, 0.2)) : await found(rayAt(i + 0.2, 0.2)));
    expect(hits.map((hit) => hit?.faceId)).toEqual([0, undefined, 2, 3, undefined]);
    expect(scene.pickWithRay(rayAt(2.2, 0.2)).subMeshId).toBe(1);
    mesh.subMeshes[0].indexCount = 6;
    expect((await found(rayAt(1.2, 0.2))).faceId).toBe(1);
  });

  it.each([false, true])("mirrors and handedness: the outside is the front (right-handed: %s)", async (rightHanded) => {
    scene.useRightHandedSystem = rightHanded;
    const source = box("source");
    at(source.createInstance("mirrored"), 3, 0, 0).scaling.x = -1;
    const rays = [rayAt(0.1, 0.2), rayAt(3.1, 0.2)];
    const hits = await rt.traceRaysAsync(packRays(rays));
    expect([hits.frontFace(0), hits.frontFace(1)]).toEqual([true, true]);
    for (const ray of rays) {
      expect(rt.castRay(ray, { flags: RayFlags.CullBackFacingTriangles }).distance).toBeCloseTo(4.5);
      expect(rt.castRay(ray, { flags: RayFlags.CullFrontFacingTriangles }).distance).toBeCloseTo(5.5);
    }
  });

  it("submeshes whose materials face opposite ways keep their own fronts", async () => {
    const mesh = createMesh(scene, [0, 0, 0, 1, 0, 0, 0, 1, 0, 2, 0, 0, 3, 0, 0, 2, 1, 0], [0, 1, 2, 3, 4, 5]);
    const subMaterials = [0, 1].map((sideOrientation) => material({ sideOrientation }));
    mesh.material = Object.assign(new MultiMaterial("", scene), { subMaterials });
    mesh.subMeshes = [];
    for (const i of [0, 1]) new SubMesh(i, 0, 6, 3 * i, 3, mesh);
    const hits = await rt.traceRaysAsync(packRays([rayAt(0.2, 0.3), rayAt(2.2, 0.3)]));
    expect([hits.frontFace(0), hits.frontFace(1)]).toEqual([false, true]);
    expect((await found(rayAt(2.2, 0.3))).numbers).toEqual(close(5, 0.5, 0.2));
  });

  it("pose: a limb is hit where the bone took it, with its normal turned", async () => {
    const mesh = box("arm", 0, 3, 0);
    mesh.bakeCurrentTransformIntoVertices();
    const limb = addSkeleton(mesh);
    expect((await found(rayAt(0.1, 3.2))).name).toBe("arm");
    limb.position = new Vector3(10, 0, 0);
    limb.rotation = new Vector3(0, 0.5, 0);
    expect(await found(rayAt(0.1, 3.2))).toBeNull();
    expect((await found(rayAt(9.9, 3.2))).name).toBe("arm");
    const info = scene.pickWithRay(rayAt(9.9, 3.2));
    for (const isSmooth of [true, false]) {
      expect(info.getNormal(true, isSmooth).asArray()).toEqual(close(-Math.sin(0.5), 0, -Math.cos(0.5)));
    }
  });

  it("scale: a plane wins over a tiny model behind it", async () => {
    const parent = new TransformNode("parent", scene);
    parent.scaling.setAll(0.01);
    box("model", 0, 0, 200, 100).parent = parent;
    CreatePlane("plane", {}, scene);
    expect((await found(rayAt(0.1, 0.2))).name).toBe("plane");
  });

  it("early exit: the nearest hit from inside two overlapping boxes", async () => {
    box("large", 0, 0, -5, 8);
    box("small", 0, 0, -4, 4);
    expect((await found(rayAt(0.1, 0.2))).name).toBe("small");
  });

  it("equal keys: 3,000 instances at one place", () => {
    const source = box("first");
    for (let i = 0; i < 3000; i++) source.createInstance("later");
    for (let i = 0; i < 20; i++) expect(scene.pickWithRay(rayAt(0.1, 0.2)).pickedMesh).toBe(source);
  });

  it("depth: meshes spaced in powers of two can all be hit", async () => {
    const boxes = Array.from({ length: 100 }, (_, i) => box(`${i}`, 2 ** i, 0, 0, 2 ** (i - 2)));
    await rt.whenReadyAsync();
    const rays = boxes.map((_, i) => new Ray(new Vector3(2 ** i, 0, -(2 ** i)), new Vector3(-0, -0, 1)));
    expect(rays.map((ray) => scene.pickWithRay(ray).pickedMesh?.name)).toEqual(boxes.map(({ name }) => name));
  });

  it("cut-outs: the quad behind a transparent texel is hit, if asked", () => {
    const texture = RawTexture.CreateRGBATexture(
      new Uint8Array([9, 9, 9, 0, 9, 9, 9, 255]),
      2,
      1,
      scene,
      false,
      false,
      1,
    );
    CreatePlane("leaf", {}, scene).material = material({ diffuseTexture: Object.assign(texture, { hasAlpha: true }) });
    at(CreatePlane("wall", {}, scene), 0, 0, 0.001);
    const names = (options) => [-0.25, 0.25].map((x) => rt.castRay(rayAt(x, 0.1), options).pickedMesh.name);
    expect(names()).toEqual(["leaf", "leaf"]);
    expect(names({ alphaTest: true })).toEqual(["wall", "leaf"]);
    expect(names({ flags: RayFlags.CullNonOpaque })).toEqual(["wall", "wall"]);
    Object.assign(texture, { uOffset: 0.5, wrapU: 1 });
    expect(names({ alphaTest: true })).toEqual(["leaf", "wall"]);
    rt.pickOptions.alphaTest = true;
    expect(scene.pickWithRay(rayAt(0.25, 0.1)).pickedMesh.name).toBe("wall");
  });
});

describe("edges and ends", () => {
  it.each(["scanned", "built"])("edges and corners hit, f32 rounding or not (%s)", async (how) => {
    box("box", 100.35, 0, 0, 0.7);
    if (how === "built") await rt.whenReadyAsync();
    for (const [x, y] of [
      [100, 0],
      [100.7, 0.35],
      [100, -0.35],
      [100.35, 0],
    ]) {
      expect(scene.pickWithRay(rayAt(x, y)).distance).toBeCloseTo(4.65);
    }
    expect(scene.pickWithRay(rayAt(99.999, 0)).hit).toBe(false);
  });

  it("both ends count, and length is in multiples of the direction", () => {
    at(CreatePlane("plane", {}, scene), 0, 0, 5);
    const pick = (z, length) => scene.pickWithRay(new Ray(new Vector3(0.1, 0.2, z), new Vector3(0, 0, 2), length));
    expect([pick(-5, 5).distance, pick(-5, 4.99).hit, pick(5, 0).hit]).toEqual([10, false, true]);
  });

  it("ties go to the first mesh and the first face, as in stock", async () => {
    const [first] = [0, 1].map((i) => CreateGround(`${i}`, { width: 4, height: 4, subdivisions: 4 }, scene));
    const rays = [-2, -1, 0, 0.5, 2].flatMap((x) =>
      [-1, 0.5, 2].map((z) => new Ray(new Vector3(x, 1, z), Vector3.Down(), 9, 0)),
    );
    const faces = () =>
      rays.map((ray) => scene.pickWithRay(ray)).map((info) => info.pickedMesh === first && info.faceId);
    const scanned = faces();
    await rt.whenReadyAsync();
    const built = faces();
    rt.dispose();
    expect([scanned, built]).toEqual([faces(), faces()]);
  });

  it("isOccluded leaves out the surfaces at its ends, but not one close to them", () => {
    const [left, right] = [-3, 3].map((x) => at(CreateSphere("ball", { segments: 8 }, scene), x + 0.123, 0.37, 0));
    const across = (to) => rt.castRay(Ray.CreateNewFromTo(new Vector3(0, 0.3, 0.1), to.position)).pickedPoint;
    const [from, to] = [across(left), across(right)];
    const rounded = (point) => Vector3.FromArray(Float32Array.from(point.asArray()));
    expect([rt.isOccluded(from, to), rt.isOccluded(rounded(to), rounded(from)), rt.isOccluded(to, to)]).toEqual([
      false,
      false,
      false,
    ]);
    expect(rt.isOccluded(from, right.position)).toBe(true);
    at(CreatePlane("sheet", {}, scene), to.x - 0.001, 0.3, 0).rotation.y = Math.PI / 2;
    expect(rt.isOccluded(from, to)).toBe(true);
  });

  it("invalid rays, and matrices that leave no area, miss", () => {
    box("line").scaling.set(1, 0, 0);
    box("lost", NaN);
    box("fine", 3);
    const rays = [
      rayAt(0, 0),
      rayAt(NaN, 0),
      rayAt(3, 0, -1),
      new Ray(new Vector3(3, 0, 0), Vector3.Zero()),
      rayAt(3, 0),
    ];
    expect(rays.map((ray) => scene.pickWithRay(ray).hit)).toEqual([false, false, false, false, true]);
  });
});

describe("where stock is wrong", () => {
  it("thin hosts are no phantoms, and their instances have true normals", () => {
    const host = CreatePlane("host", {}, scene);
    const matrix = Matrix.Scaling(4, 1, 1).multiply(Matrix.Translation(5, 0, 0));
    host.bakeTransformIntoVertices(Matrix.RotationY(Math.PI / 4));
    host.thinInstanceSetBuffer("matrix", Float32Array.from([...matrix.m, ...translations([-5, 0, 0])]));
    expect([0, 5].map((x) => scene.pickWithRay(rayAt(x, 0.1)).hit)).toEqual([false, false]);
    expect(PickWithRay(scene, rayAt(0, 0.1)).hit).toBe(false);
    expect(rayAt(-5, 0.1).intersectsMesh(host).thinInstanceIndex).toBe(1);
    const normal = new Vector3(-1, 0, -4).normalize();
    expect(rt.castRay(rayAt(5, 0.1)).getNormal(true).asArray()).toEqual(close(...normal.asArray()));
    host.thinInstanceAddSelf();
    expect(scene.pickWithRay(rayAt(0, 0.1))).toMatchObject({ hit: true, thinInstanceIndex: -1 });
  });

  it("levels of detail are no phantoms", async () => {
    const level = box("level");
    const master = box("master", 3);
    expect((await found(rayAt(0.1, 0.2))).name).toBe("level");
    master.addLODLevel(1, level);
    expect(await found(rayAt(0.1, 0.2))).toBeNull();
    expect((await found(rayAt(3.1, 0.2))).name).toBe("master");
  });

  it.each([
    ["strip", 7, [0, 1, 2, 3], [0, 1, 2, 3]],
    ["unindexed strip", 7, [0, 1, 2, 3], null],
    ["restarted strip", 7, [0, 1, 2, 3], new Uint32Array([0, 1, 2, 0xffffffff, 2, 1, 3])],
    ["fan", 8, [0, 1, 3, 2], [0, 1, 2, 3]],
    ["unindexed list", 0, [0, 1, 2, 2, 1, 3], null],
  ])("a %s has texture coordinates and one front", async (_, fillMode, corners, indices) => {
    const mesh = createMesh(
      scene,
      corners.flatMap((i) => [i & 1, i >> 1, 0]),
      indices,
    );
    mesh.setVerticesData(
      "uv",
      corners.flatMap((i) => [i & 1, i >> 1]),
    );
    mesh.material = material({ fillMode });
    for (const [x, y] of [
      [0.1, 0.3],
      [0.9, 0.6],
    ]) {
      await found(rayAt(x, y));
      expect(scene.pickWithRay(rayAt(x, y)).getTextureCoordinates().asArray()).toEqual(close(x, y));
      expect(rt.castRay(rayAt(x, y), { flags: RayFlags.CullBackFacingTriangles }).hit).toBe(true);
    }
  });
});

describe("stock code", () => {
  it("picks lines, merged by distance, and follows their threshold", async () => {
    const lines = CreateLines("lines", { points: [new Vector3(-1, 0, 0), new Vector3(1, 0, 0)] }, scene);
    box("behind", 0, 0, 3, 3);
    box("before", 1, 0, -2);
    await rt.whenReadyAsync();
    const name = (x, y) => scene.pickWithRay(rayAt(x, y)).pickedMesh.name;
    expect([name(0, 0.05), name(0, 0.4), name(0.8, 0)]).toEqual(["lines", "behind", "before"]);
    lines.intersectionThreshold = 0.5;
    expect(name(0, 0.4)).toBe("lines");
    expect(scene.multiPickWithRay(rayAt(0.8, 0)).map((info) => info.pickedMesh.name)).toEqual([
      "lines",
      "behind",
      "before",
    ]);
    expect(rt.castRay(rayAt(0, 0)).pickedMesh.name).toBe("behind");
  });

  it("asks a mesh with its own intersects, wherever the ray goes, and reports it", () => {
    const mesh = box("custom");
    expect(scene.pickWithRay(rayAt(9, 9)).hit).toBe(false);
    mesh.intersects = () => Object.assign(new PickingInfo(), { hit: true, distance: 2, pickedMesh: mesh });
    expect(scene.pickWithRay(rayAt(9, 9)).distance).toBe(2);
    expect(rt.getStatistics().unsupported).toMatchObject([{ name: "custom" }]);
  });

  it("leaves an app's own per-mesh picker in charge", () => {
    box("box");
    PickingCustomization.internalPickerForMesh = () => null;
    const { hit } = scene.pickWithRay(rayAt(0, 0));
    PickingCustomization.internalPickerForMesh = undefined;
    expect(hit).toBe(false);
  });
});

describe("options", () => {
  it("masks and exclusion apply to every route", async () => {
    const [near, far] = [box("near"), box("far", 0, 0, 3)];
    rt.setMeshOptions(near, { mask: 1 });
    rt.setMeshOptions(far, { mask: 0x82 });
    expect(rt.castRay(rayAt(0, 0), { mask: 0x80 }).pickedMesh).toBe(far);
    expect((await rt.traceRaysAsync(packRays([rayAt(0.1, 0.2)]), { mask: 2 })).hitGroup(0).mesh).toBe(far);
    rt.setMeshOptions(near, { excluded: true });
    expect((await found(rayAt(0.1, 0.2))).name).toBe("far");
    expect(rt.getMeshOptions(near)).toEqual({ mask: 1, excluded: true, stockPicking: false });
  });

  it("settings that give no signal reach batches", async () => {
    const mesh = box("box");
    mesh.material = material({});
    const trace = async (flags) => (await rt.traceRaysAsync(packRays([rayAt(0.1, 0.2)]), { flags })).t(0);
    expect(await trace(RayFlags.CullBackFacingTriangles)).toBe(4.5);
    mesh.material.sideOrientation = 0;
    expect(await trace(RayFlags.CullBackFacingTriangles)).toBe(5.5);
    mesh.material.transparencyMode = 1;
    expect(await trace(RayFlags.CullNonOpaque)).toBe(-1);
    mesh.material.fillMode = 3;
    expect(await trace(0)).toBe(-1);
    mesh.material = null;
    expect(await trace(0)).toBe(4.5);
    mesh.subMeshes = [];
    expect(await trace(0)).toBe(-1);
  });

  it("clip planes open a box, if asked", () => {
    box("box").material = material({ clipPlane2: new Plane(1, 0, 0, -0.25) });
    scene.clipPlane = new Plane(0, 0, -1, 0);
    expect(rt.castRay(rayAt(0, 0)).distance).toBe(4.5);
    expect(rt.castRay(rayAt(0, 0), { clipPlanes: true }).distance).toBe(5.5);
    expect(rt.castRay(rayAt(0.4, 0), { clipPlanes: true }).hit).toBe(false);
  });

  it("a predicate may pick, throw or dispose", () => {
    const [near, far] = [box("near"), box("far", 0, 0, 3), box("aside", 5)];
    const nested = (mesh) => scene.pickWithRay(rayAt(5, 0)).pickedMesh.name === "aside" && mesh === far;
    expect(scene.pickWithRay(rayAt(0.1, 0.2), nested).pickedMesh).toBe(far);
    expect(() => scene.pickWithRay(rayAt(0, 0), (mesh) => mesh.nothing.here)).toThrow(TypeError);
    near.position = new Vector3(0, 0, 1);
    expect(scene.pickWithRay(rayAt(0, 0)).distance).toBe(5.5);
    expect(scene.pickWithRay(rayAt(0, 0), (mesh) => (near.dispose(), mesh !== near)).pickedMesh).toBe(far);
  });

  it("castRayToRef reuses the result and its point", () => {
    box("box").isPickable = false;
    const result = new PickingInfo();
    const { pickedPoint } = rt.castRayToRef(rayAt(0.1, 0), result);
    expect({ ...rt.castRayToRef(rayAt(9, 0), result), ray: null }).toEqual({ ...new PickingInfo() });
    expect(rt.castRayToRef(rayAt(0.2, 0), result).pickedPoint).toBe(pickedPoint);
    expect(pickedPoint.asArray()).toEqual([0.2, 0, -0.5]);
  });

  it("bad arguments are refused by name", async () => {
    expect(() => rt.castRay(null)).toThrow(/^ray:/);
    expect(() => rt.castRay(rayAt(0, 0), { flags: 3 })).toThrow(/^flags:/);
    expect(() => rt.setMeshOptions(box("box"), { mask: 256 })).toThrow(/^mask:/);
    await expect(rt.traceRaysAsync(new Float32Array(7))).rejects.toThrow(/^rays:/);
    expect(rt.castRay(rayAt(0, 0)).hit).toBe(true);
  });
});
