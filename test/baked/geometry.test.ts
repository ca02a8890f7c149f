import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBoxVertexData } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.js";
import { afterEach, beforeEach, expect, it } from "vitest";
import { originalGeometryOf } from "../../src/baked/splitGeometry.js";
import { EnableRayTracing } from "../../src/pure.js";
import { useEngine } from "../effects/shadowRig.js";
import { receiver, split, Stage } from "./stage.js";

const shared = useEngine();
let stage;
beforeEach(() => void (stage = new Stage(shared.engine)));
afterEach(() => expect(shared.engine.gpuErrors).toEqual([]));

const stateOf = (mesh) => ({
  geometry: mesh.geometry.uniqueId,
  data: mesh.getVerticesDataKinds().map((kind) => [kind, ...mesh.getVerticesData(kind)]),
  indices: [...mesh.getIndices()],
  subMeshes: mesh.subMeshes.map((one) => [one._id, one.verticesStart, one.verticesCount, one.indexStart]),
  material: [Object.keys(mesh.material).filter((key) => /ForSubMesh$/.test(key)), mesh.material.serialize()],
});

it("gives back vertices, faces and materials, after a second bake and to later clones too", () => {
  const mesh = stage.plane(0);
  mesh.subMeshes = [];
  new SubMesh(0, 0, 3, 0, 3, mesh);
  new SubMesh(0, 0, 4, 3, 3, mesh);
  const { scene } = stage;
  const counts = () => [scene.geometries.length, shared.engine.getLoadedTexturesCache().length];
  const [before, oldCounts, { geometry }] = [stateOf(mesh), counts(), mesh];
  const first = stage.bake([receiver(mesh, 0, split())]);
  const second = stage.bake([receiver(mesh, 0, split())]);
  first.dispose();
  const clone = mesh.clone();
  expect(mesh.getTotalVertices()).toBe(6);
  expect(originalGeometryOf(mesh)).toBe(geometry);
  second.dispose();
  expect(stateOf(mesh)).toEqual(before);
  expect(clone.geometry).toBe(geometry);
  expect(counts()).toEqual(oldCounts);
});

it("keeps the user's geometry while a mesh needs it, and no longer", () => {
  const mesh = stage.plane(0);
  const [other, { geometry }] = [mesh.clone(), mesh];
  const bake = stage.bake([receiver(mesh, 0, split())]);
  other.dispose();
  expect(geometry.isDisposed()).toBe(false);
  mesh.dispose();
  bake.dispose();
  expect(stage.scene.geometries).toEqual([]);
});

const cornersOf = (mesh, kind = "position") => {
  const [values, size] = [mesh.getVerticesData(kind), mesh.getVertexBuffer(kind)?.getSize()];
  return values && [...mesh.getIndices()].map((i) => [...values.slice(size * i, size * i + size)]);
};
const grown = (mesh) => Float32Array.from(mesh.getVerticesData("position"), (value) => 1.5 * value);

/** Each gets the mesh, and larger positions that were read before the bake. */
const EDITS = {
  "positions that are read and set": (mesh) => mesh.setVerticesData("position", grown(mesh)),
  "positions that are read and updated": (mesh) => mesh.updateVerticesData("position", grown(mesh)),
  "a direct update": (mesh) => mesh.geometry.updateVerticesDataDirectly("position", grown(mesh), 0),
  "flipped faces": (mesh) => mesh.flipFaces(),
  "a removed attribute": (mesh) => mesh.removeVerticesData("uv"),
  "the app's own array, set": (mesh, own) => mesh.setVerticesData("position", own),
  "the app's own array, updated": (mesh, own) => mesh.updateVerticesData("position", own, true),
  "colours for the app's own vertices": (mesh) => mesh.setVerticesData("color", [...Array(16).keys()]),
  "another shape": (mesh) => CreateBoxVertexData({}).applyToGeometry(mesh.geometry),
};

it.each(Object.keys(EDITS))("keeps an edit as a mesh without a bake does: %s", async (name) => {
  const meshes = [stage.plane(0), stage.plane(2)];
  const [mesh, stock] = meshes;
  for (const one of meshes) one.markVerticesDataAsUpdatable("position");
  const own = grown(mesh);
  const bake = stage.bake([receiver(mesh, 0, split())]);
  for (const one of meshes) EDITS[name](one, own.slice());
  const expectSame = async () => {
    await stage.draw();
    for (const kind of ["position", "uv", "color"]) expect(cornersOf(mesh, kind)).toEqual(cornersOf(stock, kind));
  };
  await expectSame();
  // The next bake starts from this one.
  expect(originalGeometryOf(mesh)).toBe(mesh.geometry);
  bake.dispose();
  await expectSame();
  expect(stage.scene.geometries).toHaveLength(2);
});

it("takes thin instances for no edit, and keeps them when there is one", async () => {
  const glowing = stage.pbr({ emissiveColor: Color3.White() });
  const meshes = [stage.plane(-2, glowing), stage.plane(2, glowing)];
  const place = (mesh, x) => mesh.thinInstanceSetBuffer("matrix", Float32Array.from(Matrix.Translation(x, 0, 0).m));
  for (const mesh of meshes) place(mesh, 1);
  const bake = stage.bake(meshes.map((mesh) => receiver(mesh, 0, split())));
  place(meshes[0], -1);
  meshes[1].setVerticesData("position", grown(meshes[1]));
  bake.dispose();
  expect(meshes.map((mesh) => mesh.getTotalVertices())).toEqual([4, 6]);
  await stage.look([-3, [1, 1, 1]], [-1, [0, 0, 0]], [3.6, [1, 1, 1]]);
  expect(stage.misses).toEqual([]);
});

it.each(["stock", "ray-traced"])("leaves %s picks their faces, points and texture coordinates", (kind) => {
  const mesh = stage.plane(0);
  stage.instance(mesh, 2).computeWorldMatrix(true);
  if (kind !== "stock") EnableRayTracing(stage.scene, { backend: "cpu" });
  const picks = () =>
    [0.25, -0.25, 2.25].map((x) => {
      const pick = stage.scene.pickWithRay(new Ray(new Vector3(x, 0.1, -1), Vector3.Forward()));
      return [pick.pickedMesh.uniqueId, pick.faceId, pick.distance, pick.getTextureCoordinates().asArray()];
    });
  const before = picks();
  const bake = stage.bake([receiver(mesh, 0, split())]);
  expect(picks()).toEqual(before);
  bake.dispose();
  expect(picks()).toEqual(before);
});

it("refuses a bake that the device cannot hold, and keeps the one that is there", () => {
  const mesh = stage.plane(0);
  const bake = stage.bake([receiver(mesh, 0, split())]);
  expect(() => stage.bake([], { width: 32768 })).toThrow(/32768 texels/);
  expect(() => (bake.intensity = NaN)).toThrow(/intensity/);
  expect(mesh.getTotalVertices()).toBe(6);
});
