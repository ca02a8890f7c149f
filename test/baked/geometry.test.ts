import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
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
