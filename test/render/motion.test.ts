import "@babylonjs/core/Cameras/universalCamera.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { Viewport } from "@babylonjs/core/Maths/math.viewport.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.js";
import { afterEach, expect, it, vi } from "vitest";
import { EnableRayTracing, RayTracedAmbientOcclusion } from "../../src/pure.js";
import { EffectList } from "../../src/render/frame/effectList.js";
import { drawNow, emptyStage, keep, matte, useEngine } from "../effects/shadowRig.js";
import { addSkeleton } from "../support/scenes.js";
import { ALL_MOVED, expectEverythingMoved, expectMoved } from "./motionChecks.js";
import { createCast, moveEverything, watchMotion } from "./motionRig.js";

const shared = useEngine({ useHighPrecisionMatrix: true });
afterEach(() => expect(shared.engine.gpuErrors.splice(0)).toEqual([]));

it.each([{ backend: "gpu" }, { scale: 1e-3 }, { scale: 1e4 }, { center: [300, 100, -200] }])(
  "follows transforms, instances, bones, morphs and edits with %j",
  async (options) => expectEverythingMoved(await moveEverything(shared.engine, options)),
);

it("follows a mesh out of its cluster, and no other", async () => {
  const { scene, lone, ground } = createCast(shared.engine, { backend: "gpu" });
  const step = await watchMotion(scene);
  const { merger } = EnableRayTracing(scene).batches.gpu;
  expect([...merger.clusters][0].hitGroups.map((group) => group.mesh.name)).toEqual(["ground", "lone", "edited"]);
  lone.position.x += 0.2;
  expectMoved(await step(), ["lone 0"]);
  ground.rotation.y += 0.1;
  expectMoved(await step(), ["ground 0"]);
});

it("gives no motion to what is new, or was hidden, and none for what cannot be seen", async () => {
  const { scene, box, lone, thin, place } = createCast(shared.engine);
  thin.thinInstanceCount = 2;
  const collider = place(CreateBox("collider", { size: 2 }, scene), 0, 0, 1);
  collider.visibility = 0;
  const step = await watchMotion(scene);
  lone.dispose();
  place(CreateBox("newcomer", {}, scene), 1.8, 1.6);
  box.isVisible = false;
  expect(await step()).toBeNull();
  box.isVisible = true;
  box.position.x += 0.3;
  collider.position.x += 0.3;
  thin.thinInstanceCount = 3;
  thin.position.x += 0.2;
  expectMoved(await step(), ["thin 0", "thin 1"]);
  thin.thinInstanceSetMatrixAt(2, Matrix.Translation(1.4, 0.2, 0));
  scene.getMeshByName("newcomer").position.z += 0.2;
  expectMoved(await step(), ["newcomer 0", "thin 2"]);
});

it("follows the parts and instances of a skinned mesh", async () => {
  const { scene, skinned, limb, lone, place } = createCast(shared.engine);
  const half = 3 * Math.floor(skinned.getTotalIndices() / 6);
  const materials = [skinned.material, Object.assign(skinned.material.clone("other"), { backFaceCulling: false })];
  skinned.material = Object.assign(new MultiMaterial("parts", scene), { subMaterials: materials });
  skinned.subMeshes = [];
  SubMesh.CreateFromIndices(0, half, skinned.getTotalIndices() - half, skinned);
  SubMesh.CreateFromIndices(1, 0, half, skinned);
  lone.dispose();
  place(skinned.createInstance("twin"), 1.6, 1.6).rotation.x = 2;
  const step = await watchMotion(scene);
  limb.position = limb.position.addInPlaceFromFloats(0.2, 0, 0);
  expectMoved(await step(), ["skinned 0", "twin 0"]);
});

it("measures from when each camera last drew", async () => {
  const { scene, camera, moveAll } = createCast(shared.engine);
  const other = camera.clone("other");
  other.viewport = new Viewport(0, 0, 0.75, 1);
  other.position.y += 1;
  scene.activeCameras = [camera, other];
  const step = await watchMotion(scene);
  moveAll(1);
  await step();
  scene.activeCameras = [camera];
  moveAll(2);
  expectMoved(await step(), ALL_MOVED);
  scene.activeCameras = [camera, other];
  moveAll(3);
  for (const result of await step()) expectMoved(result, ALL_MOVED);
});

it("keeps its precision ten million units from the origin, while the anchor moves", async () => {
  const { scene, camera, moveAll } = createCast(shared.engine, { center: [1e7, 0, -3e6], useFloatingOrigin: true });
  camera.position.x += 1023;
  const step = await watchMotion(scene);
  const { anchor } = EnableRayTracing(scene).batches.current;
  moveAll(1);
  camera.position.x -= 1023;
  await step();
  camera.position.x -= 2;
  moveAll(2);
  const result = await step();
  expect(EnableRayTracing(scene).batches.current.anchor).not.toEqual(anchor);
  expect(Object.keys(result.moving).length).toBeGreaterThan(3);
  expectMoved(result, Object.keys(result.moving).sort());
});

it("brings the occlusion on a moving and on a skinned receiver nearer to what it is at rest", async () => {
  const { scene, sun } = emptyStage(shared.engine, { eye: [0, 7, -1] });
  EnableRayTracing(scene).targetFrameRate = 0;
  sun.dispose();
  new HemisphericLight("sky", Vector3.Up(), scene);
  const block = CreateBox("block", { size: 1.5 }, scene);
  block.position.y = 1;
  const ground = CreateGround("ground", { width: 30, height: 30 }, scene);
  ground.position.y = 0.25;
  const deck = Object.assign(Mesh.MergeMeshes([ground, block]), { material: matte(scene), receiveShadows: true });
  const limb = addSkeleton(deck);
  await new RayTracedAmbientOcclusion(scene, { radius: 3 }).whenReadyAsync();
  await scene.whenReadyAsync();
  const converged = keep("receiver-converged", await drawNow(scene, 24));

  /** Of the picture in which the node arrives where it was at rest. */
  async function errorOf(node, name) {
    let time = -10;
    const observer = scene.onBeforeRenderObservable.add(() => (node.position = new Vector3(0.1 * ++time, 0, 0)));
    const { data } = keep(`receiver-${node.name}-${name}`, await drawNow(scene, -time));
    observer.remove();
    return Math.sqrt(data.reduce((sum, value, at) => sum + (value - converged.data[at]) ** 2, 0) / data.length);
  }
  const followed = [await errorOf(deck, "followed"), await errorOf(limb, "followed")];
  vi.spyOn(EffectList.of(EnableRayTracing(scene)).runner.motion, "imageOf").mockReturnValue(null);
  const unfollowed = await errorOf(deck, "unfollowed");
  for (const error of followed) expect(error).toBeLessThan(0.85 * unfollowed);
});
