import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateDecal } from "@babylonjs/core/Meshes/Builders/decalBuilder.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { MeshBuilder } from "@babylonjs/core/Meshes/meshBuilder.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.js";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { CreateRayTracedDecal } from "../../src/pure.js";
import { RandomScene } from "../support/randomScene.js";
import { addMorph, addSkeleton, createScene } from "../support/scenes.js";

let scene;
beforeEach(() => (scene = createScene()));
afterEach(() => {
  scene.getEngine().dispose();
  vi.restoreAllMocks();
});

function contentsOf(decal) {
  const data = decal.getVerticesDataKinds().map((kind) => `${kind} ${decal.getVerticesData(kind)}`);
  const contents = [...data, `${decal.getIndices()} ${decal.getWorldMatrix().m}`, decal.parent?.uniqueId];
  decal.dispose();
  return contents;
}

const kinds = {
  "a plain mesh": () => {},
  "an instance": (s, mesh) => s.place(mesh.createInstance("")),
  "a mesh in submeshes": (s, mesh) => mesh.subdivide(7),
  "a mesh that is partly drawn": (s, mesh) => void (mesh.subMeshes = [new SubMesh(0, 0, 9, 30, 60, mesh)]),
  "a flattened mesh": (s, mesh) => void (mesh.scaling.y = 0),
  "a mesh at map coordinates": (s, mesh) => void (mesh.position.x = 3e6),
  "thin instances": (s, mesh) =>
    mesh.thinInstanceSetBuffer("matrix", Float32Array.of(...Matrix.Identity().m, ...s.matrices(2), ...Matrix.Scaling(0, 0, 0).m)), // prettier-ignore
  "a skinned mesh": (s, mesh) => void (addSkeleton(mesh).position = s.vector(0.5)),
  "a morphed mesh": (s, mesh) => void (addMorph(mesh, (value) => 1.2 * value).influence = 0.5),
};

it.each(Object.keys(kinds))("gives stock's decals on %s", async (kind) => {
  const s = new RandomScene(scene, kind.length);
  const ball = s.place(MeshBuilder.CreateSphere("", { segments: 10, diameter: 2 }, scene));
  const mesh = kinds[kind](s, ball) ?? ball;
  const rt = scene.enableRayTracing();
  let filled = 0;
  for (let i = 0; i < 12; i++) {
    if (i === 4) await rt.whenReadyAsync();
    const position = Vector3.TransformCoordinates(s.vector(1).normalize(), mesh.computeWorldMatrix(true));
    const [localMode, captureUVS, cullBackFaces] = [0, 1, 2].map(() => s.random() < 0.3);
    const options = { position, normal: s.vector(1), size: s.scaling(), angle: s.signed(3) };
    Object.assign(options, { localMode, captureUVS, cullBackFaces });
    const expected = contentsOf(CreateDecal("", mesh, options));
    filled += +(expected.length > 2);
    expect(contentsOf((i % 2 ? CreateRayTracedDecal : MeshBuilder.CreateDecal)("", mesh, options))).toEqual(expected);
  }
  expect(filled).toBeGreaterThan(6);
});

it("takes each route through the tree, and leaves no trace", async () => {
  const builders = () => [MeshBuilder.CreateDecal, Mesh.CreateDecal];
  const before = builders();
  const ground = MeshBuilder.CreateGround("", { width: 50, height: 50, subdivisions: 50 }, scene);
  const expected = contentsOf(CreateDecal("", ground, {}));
  const rt = scene.enableRayTracing();
  await vi.dynamicImportSettled();
  const vertices = vi.spyOn(Vector3, "TransformNormalToRef");
  for (const decal of [
    MeshBuilder.CreateDecal("", ground, {}),
    Mesh.CreateDecal("", ground),
    CreateRayTracedDecal("", ground),
  ]) {
    expect(contentsOf(decal)).toEqual(expected);
  }
  expect(vertices.mock.calls.length).toBeLessThan(100);
  expect(Object.hasOwn(ground, "getIndices")).toBe(false);
  rt.dispose();
  expect(builders()).toEqual(before);
  expect(contentsOf(CreateRayTracedDecal("", ground))).toEqual(expected);
  expect(() => CreateRayTracedDecal("", null)).toThrow(/^sourceMesh/);
  expect(() => CreateRayTracedDecal("", ground, 1)).toThrow(/^options/);
});
