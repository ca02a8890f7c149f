// Casts see a material's alpha and facing as its shader does.
import { Ray } from "@babylonjs/core/Culling/ray.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Material } from "@babylonjs/core/Materials/material.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { Scene } from "@babylonjs/core/scene.js";
import { expect, it, onTestFinished } from "vitest";
import { EnableRayTracing, RayFlags } from "../../src/pure.js";
import { MATERIALS } from "../effects/shadowMaterials.js";

function createSheet(kind) {
  const engine = new NullEngine();
  onTestFinished(() => engine.dispose());
  const scene = new Scene(engine);
  const mesh = CreateGround("sheet", { width: 2, height: 2 }, scene);
  const material = (mesh.material = MATERIALS[kind](scene));
  return { scene, mesh, material, rt: EnableRayTracing(scene) };
}

/** Its left half is the first texel. */
const halves = (scene, ...bytes) => RawTexture.CreateRGBATexture(Uint8Array.from(bytes), 2, 1, scene, false, false, 1);
const clearOnLeft = (scene) => Object.assign(halves(scene, 255, 255, 255, 0, 255, 255, 255, 255), { hasAlpha: true });
const blackOnLeft = (scene) => halves(scene, 0, 0, 0, 255, 255, 255, 255, 255);
const tested = { transparencyMode: Material.MATERIAL_ALPHATEST };

function fadeLeft({ mesh, material }) {
  const xs = mesh.getVerticesData("position").filter((_, i) => i % 3 === 0);
  mesh.setVerticesData(
    "color",
    [...xs].flatMap((x) => [1, 1, 1, +(x > 0)]),
  );
  mesh.hasVertexAlpha = true;
  Object.assign(material, tested);
}

it.each([
  [
    "standard",
    "a texture with alpha",
    ({ scene, material }) => (material.diffuseTexture = clearOnLeft(scene)),
    [false, true],
  ],
  [
    "standard",
    "such a texture in a mode that ignores it",
    ({ scene, material }) => Object.assign(material, tested, { diffuseTexture: clearOnLeft(scene) }),
    [true, true],
  ],
  [
    "standard",
    "a blended opacity map",
    ({ scene, material }) => (material.opacityTexture = clearOnLeft(scene)),
    [false, true],
  ],
  ["standard", "vertex alpha", fadeLeft, [false, true]],
  ["standard", "alpha 0", ({ material }) => (material.alpha = 0), [false, false]],
  ["standard", "alpha 0.2", ({ material }) => (material.alpha = 0.2), [true, true]],
  ["standard", "visibility 0", ({ mesh }) => (mesh.visibility = 0), [false, false]],
  ["pbr", "vertex alpha", fadeLeft, [false, true]],
  ["pbr", "a tested alpha of 0", ({ material }) => Object.assign(material, tested, { alpha: 0 }), [false, false]],
  [
    "pbr",
    "an opaque alpha of 0",
    ({ material }) => Object.assign(material, { alpha: 0, transparencyMode: 0 }),
    [true, true],
  ],
  [
    "pbr",
    "a grey opacity map",
    ({ scene, material }) => (material.opacityTexture = Object.assign(blackOnLeft(scene), { getAlphaFromRGB: true })),
    [false, true],
  ],
  [
    "openPbr",
    "its opacity map",
    ({ scene, material }) => (material.geometryOpacityTexture = blackOnLeft(scene)),
    [false, true],
  ],
  ["openPbr", "opacity 0", ({ material }) => (material.geometryOpacity = 0), [false, false]],
])("passes through what %s cuts out with %s", (kind, _, edit, expected) => {
  const sheet = createSheet(kind);
  edit(sheet);
  const rays = [-0.7, 0.7].map((x) => new Ray(new Vector3(x, 1, 0.1), Vector3.Down()));
  expect(rays.map((ray) => sheet.rt.castRay(ray, { alphaTest: true }).hit)).toEqual(expected);
  expect(rays.map((ray) => sheet.rt.castRay(ray).hit)).toEqual([true, true]);
});

it("passes through an instance whose colour has no alpha", () => {
  const { mesh, material, rt } = createSheet("pbr");
  Object.assign(material, tested);
  mesh.registerInstancedBuffer("instanceColor", 4);
  mesh.instancedBuffers.instanceColor = new Color4(1, 1, 1, 1);
  const copy = mesh.createInstance("copy");
  copy.position.y = 0.5;
  copy.instancedBuffers.instanceColor = new Color4(1, 1, 1, 0);
  expect(rt.castRay(new Ray(new Vector3(0.1, 1, 0), Vector3.Down()), { alphaTest: true }).pickedMesh).toBe(mesh);
});

it("calls the side that a material draws the front, in casts and in batches", async () => {
  const { material, rt } = createSheet("standard");
  const options = { flags: RayFlags.CullBackFacingTriangles };
  for (const cullBackFaces of [true, false, true]) {
    material.cullBackFaces = cullBackFaces;
    expect(rt.castRay(new Ray(new Vector3(0.1, 1, 0), Vector3.Down()), options).hit).toBe(cullBackFaces);
    const hits = await rt.traceRaysAsync(Float32Array.of(0.1, 1, 0, 0, 0, -1, 0, 9), options);
    expect(rt.toPickingInfo(hits, 0).hit).toBe(cullBackFaces);
  }
});
