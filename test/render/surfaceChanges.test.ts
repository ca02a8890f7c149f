// Whether a G-buffer knows when it need not be drawn again.
import { Bone } from "@babylonjs/core/Bones/bone.js";
import { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { Material } from "@babylonjs/core/Materials/material.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Matrix } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { expect, it, onTestFinished, vi } from "vitest";
import { RayTracedShadowGenerator } from "../../src/pure.js";
import { GBuffer } from "../../src/render/gbuffer/gBuffer.js";
import { createStage, drawNow, matte, useEngine } from "../effects/shadowRig.js";
import { addMorph, translations } from "../support/scenes.js";
import { renderPicture } from "../support/webgpuEngine.js";

const shared = useEngine();

it("lists the same receivers as unchanged, and notices each edit in the next frame", async () => {
  const { scene, camera, sun, ground } = createStage(shared.engine);
  const [plain, cutOut, thin, skinned, morphed] = [0, 1, 2, 3, 4].map((i) => {
    const box = CreateBox("box", { updatable: true }, scene);
    box.position.set(i - 2, 1, 0);
    return Object.assign(box, { material: matte(scene), receiveShadows: true });
  });
  const texture = RawTexture.CreateRGBATexture(new Uint8Array(16).fill(255), 2, 2, scene, false);
  Object.assign(cutOut.material, { diffuseTexture: Object.assign(texture, { hasAlpha: true }) });
  const copies = [plain.createInstance("copy"), cutOut.createInstance("copy"), skinned.createInstance("mirrored")];
  // Only their own materials can draw these.
  const ownCutOut = cutOut.clone();
  Object.assign(ownCutOut, { renderingGroupId: 1, material: matte(scene) }).makeGeometryUnique();
  ownCutOut.material.diffuseTexture = RawTexture.CreateRGBATexture(new Uint8Array(16).fill(255), 2, 2, scene, false);
  ownCutOut.material.diffuseTexture.hasAlpha = true;
  ownCutOut.markVerticesDataAsUpdatable("uv");
  skinned.numBoneInfluencers = 1;
  copies[2].scaling.x = -1;
  thin.thinInstanceSetBuffer("matrix", translations([0, 0, 0], [0, 0, 2]), 16, false);
  skinned.skeleton = new Skeleton("skeleton", "skeleton", scene);
  const bone = new Bone("bone", skinned.skeleton, null, Matrix.Identity());
  skinned.setVerticesData("matricesIndices", new Float32Array(96));
  skinned.setVerticesData(
    "matricesWeights",
    Float32Array.from({ length: 96 }, (_, i) => +(i % 4 === 0)),
  );
  const target = addMorph(morphed, (value) => value / 2);
  new RayTracedShadowGenerator(sun);
  const list = vi.spyOn(GBuffer.prototype, "list");
  onTestFinished(() => list.mockRestore());
  const isChanged = () => list.mock.results.at(-1).value;
  const rewrite = (mesh, kind) => mesh.updateVerticesData(kind, mesh.getVerticesData(kind).toReversed());

  await renderPicture(scene, { frames: 3 });
  camera.position.x += 0.1;
  sun.direction.z += 0.1;
  await drawNow(scene);
  expect(isChanged()).toBe(false);

  for (const edit of [
    ...[plain, cutOut, ...copies].map((mesh) => () => (mesh.position.y += 0.1)),
    ...[plain, skinned].flatMap((mesh) => [
      () => rewrite(mesh, "normal"),
      () => (mesh.material.backFaceCulling = false),
      () => Object.assign(mesh.material, { cullBackFaces: false, backFaceCulling: true }),
    ]),
    ...[cutOut, ownCutOut].flatMap((mesh) => [
      () => rewrite(mesh, "uv"),
      () => (mesh.material.alphaCutOff = 0.7),
      () => (mesh.material.diffuseTexture.uOffset = 0.3),
      () => mesh.material.diffuseTexture.update(new Uint8Array(16).fill(200)),
    ]),
    () => thin.thinInstanceSetMatrixAt(1, Matrix.Translation(0, 1, 2)),
    () => (thin.thinInstanceCount = 1),
    () => (bone.position = bone.position.addInPlaceFromFloats(0, 1, 0)),
    () => (target.influence = 0.5),
    () => (morphed.material.clipPlane = new Plane(0, 1, 0, -1)),
    () => (morphed.material.clipPlane.d = -1.2),
    () => (copies[0].layerMask = 0x10000000),
    () => (thin.material.transparencyMode = Material.MATERIAL_ALPHABLEND),
    () => (ground.receiveShadows = false),
    () => shared.engine.setSize(48, 48),
  ]) {
    edit();
    await drawNow(scene);
    expect(isChanged(), `${edit}`).toBe(true);
    await drawNow(scene, 3);
    expect(isChanged(), `after ${edit}`).toBe(false);
  }

  plain.onBeforeDrawObservable.add(() => {});
  await renderPicture(scene, { frames: 4 });
  expect(isChanged()).toBe(true);
});
