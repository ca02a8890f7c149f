// The G-buffer as it is drawn without materials, held to the one that the meshes' own materials draw.
import { Camera } from "@babylonjs/core/Cameras/camera.js";
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { expect, it, onTestFinished } from "vitest";
import { drawNow, SIZE, useEngine } from "../effects/shadowRig.js";
import { addMorph } from "../support/scenes.js";
import { compareSurfaces, createBowls, FACES, LOOKS, SHAPES } from "./surfaceRig.js";

const shared = useEngine();

async function expectBabylonsSurfaces(stage, babylonsDraws = 0, message = "") {
  const { covered, wrong, draws } = await compareSurfaces(stage);
  expect(shared.engine.gpuErrors).toEqual([]);
  expect(covered, message).toBeGreaterThan(1 / 8);
  // Corners are rounded differently, so a pixel on an edge may fall to the other side.
  expect(wrong, message).toBeLessThan(1 / 1000);
  expect(draws, message).toBe(babylonsDraws);
}

async function expectAfterEach(stage, edits) {
  for (const edit of [() => {}, ...edits]) {
    await edit();
    await expectBabylonsSurfaces(stage, 0, `${edit}`);
  }
}

it.each([
  ["a right-handed scene", { rightHanded: true }],
  ["a floating origin", { useFloatingOrigin: true, far: 1000 }],
])("draws meshes as Babylon does, in %s", async (_, options) => {
  const stage = await createBowls(shared.engine, FACES, options);
  await expectAfterEach(stage, [() => (stage.camera.position.x += 0.5)]);
});

it("draws them with an orthographic camera and reverse depth", async () => {
  const stage = await createBowls(shared.engine, FACES);
  shared.engine.useReverseDepthBuffer = true;
  onTestFinished(() => void (shared.engine.useReverseDepthBuffer = false));
  const sides = { orthoLeft: -3, orthoRight: 5, orthoTop: 4, orthoBottom: -4 };
  Object.assign(stage.camera, { mode: Camera.ORTHOGRAPHIC_CAMERA, ...sides });
  await expectBabylonsSurfaces(stage);
});

it("draws them with logarithmic depth, among meshes that Babylon draws", async () => {
  const stage = await createBowls(shared.engine, FACES.slice(0, 2));
  for (const material of stage.scene.materials) material.useLogarithmicDepth = true;
  stage.bowls[0].position.y = 0;
  stage.bowls[0].onBeforeRenderObservable.add(() => {});
  await stage.scene.whenReadyAsync();
  await expectBabylonsSurfaces(stage, 1);
});

it.each([true, false])("culls as the engine says when its cullBackFaces is %s", async (value) => {
  const stage = await createBowls(shared.engine, FACES);
  shared.engine.cullBackFaces = value;
  onTestFinished(() => void (shared.engine.cullBackFaces = null));
  if (!value) stage.ground.flipFaces();
  await expectBabylonsSurfaces(stage);
});

it("follows each edit in the next frame", async () => {
  const stage = await createBowls(shared.engine, FACES);
  const { bowls, scene } = stage;
  const halved = (mesh) => mesh.getVerticesData("position").map((value) => value / 2);
  await expectAfterEach(stage, [
    () => (bowls[0].position.y += 1),
    () => (bowls[0].scaling.x = -1),
    () => bowls[0].freezeWorldMatrix(Matrix.Translation(-3, 1, 0)),
    () => (bowls[6].instances[0].infiniteDistance = true),
    () => bowls[1].setVerticesData("position", halved(bowls[1])),
    () => bowls[2].setIndices(Uint32Array.from(bowls[2].getIndices().slice(0, 180))),
    () => (bowls[3].material.backFaceCulling = true),
    () => (bowls[4].receiveShadows = false),
    () => (bowls[7].visibility = 0.5),
    () => bowls[5].dispose(),
    () => bowls.slice(6).forEach((bowl) => (bowl.isVisible = false)),
    () => {
      for (let i = 0; i < 70; i++) {
        const cube = Object.assign(CreateBox("cube", { size: 0.3 }, scene), { material: bowls[0].material });
        Object.assign(cube, { receiveShadows: true }).position.set((i % 10) / 2 - 2.5, 0.3, Math.floor(i / 10) / 2);
      }
    },
    // By now their bundles are merged.
    () => drawNow(scene, 12),
    () => (scene.meshes.at(-5).isVisible = false),
    () => drawNow(scene, 3).then(() => (scene.meshes.at(-5).isVisible = true)),
    () => drawNow(scene, 12).then(() => scene.meshes.at(-30).dispose()),
  ]);
});

it("draws quantised, unindexed, instanced, skinned and cut-out meshes, and levels of detail", async () => {
  const stage = await createBowls(shared.engine, SHAPES);
  const { bowls } = stage;
  await expectAfterEach(stage, [
    () => {
      const positions = bowls[0].getVertexBuffer("position");
      positions.update(positions.getData().map((value) => value / 2));
    },
    () => bowls[3].instances.slice(5, 20).forEach((instance) => instance.setEnabled(false)),
    () => bowls[4].thinInstanceSetMatrixAt(1, Matrix.Translation(0, 0.5, 0)),
    () => (bowls[4].thinInstanceCount = 2),
    () => (bowls[5].skeleton.bones[0].position = new Vector3(0.4, 0.3, 0)),
    () => (bowls[6].getLODLevels()[0].distanceOrScreenCoverage = 100),
    () => (bowls[8].material.diffuseTexture.wrapU = 0),
  ]);
});

it.each([false, true])("finds normals and roughness as materials do (right-handed: %s)", async (rightHanded) => {
  const stage = await createBowls(shared.engine, LOOKS, { isDetailed: true, rightHanded });
  const materials = stage.bowls.map(({ material }) => material);
  const edits = [
    () => (materials[0].bumpTexture.uOffset = materials[3].roughness = materials[5].clearCoat.roughness = 0.2),
    () => (materials[3].bumpTexture = materials[0].bumpTexture),
    () => (materials[8].alpha = 1),
  ];
  await expectAfterEach(stage, rightHanded ? [] : edits);
});

it("leaves to Babylon what only it can draw", async () => {
  const stage = await createBowls(shared.engine, FACES);
  const { bowls, scene } = stage;
  addMorph(bowls[0], (value) => value / 2).influence = 1;
  bowls[1].material.zOffset = 1;
  bowls[2].material.clipPlane = new Plane(0, 1, 0, -1);
  bowls[3].renderingGroupId = 1;
  bowls[4].onBeforeRenderObservable.add(() => {});
  await scene.whenReadyAsync();
  await expectBabylonsSurfaces(stage, 5);
  bowls[0].position.y += 0.5;
  await expectBabylonsSurfaces(stage, 5);
});

it.each(["the scene", "a camera"])("keeps the first picture when %s is drawn twice in a frame", async (what) => {
  const { scene, bowls, camera } = await createBowls(shared.engine, FACES);
  const leftHalf = ({ data }) => data.filter((_, at) => (at >> 2) % SIZE < SIZE / 2);
  const goRight = () => {
    camera.viewport.x = 0.5;
    camera.position.x = 2;
    scene.autoClear = false;
  };
  camera.viewport.width = 0.5;
  const alone = await drawNow(scene);
  if (what === "a camera") {
    scene.activeCameras = [camera, camera];
    scene.onAfterCameraRenderObservable.addOnce(goRight);
  } else {
    scene.getEngine().onBeginFrameObservable.addOnce(() => (scene.render(), goRight(), (bowls[0].position.y = 2)));
  }
  expect(leftHalf(await drawNow(scene))).toEqual(leftHalf(alone));
});
