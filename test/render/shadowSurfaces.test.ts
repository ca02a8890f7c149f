// The G-buffer as the bundles of plain meshes draw it, held to the one that Babylon draws.
import { Buffer } from "@babylonjs/core/Buffers/buffer.js";
import { Camera } from "@babylonjs/core/Cameras/camera.js";
import { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { expect, it, onTestFinished, vi } from "vitest";
import { EffectList } from "../../src/render/frame/effectList.js";
import { PlainSurfaces } from "../../src/render/gbuffer/plainSurfaces.js";
import { RayTracedShadowGenerator } from "../../src/pure.js";
import { addMorph, translations } from "../support/scenes.js";
import { renderPicture } from "../support/webgpuEngine.js";
import { createStage, drawNow, matte, SIZE, useEngine } from "../effects/shadowRig.js";

const shared = useEngine();

function unpackNormal(packed) {
  const [x, y] = [packed & 0xfff, packed >> 12].map((bits) => bits / 2047 - 1);
  const z = 1 - Math.abs(x) - Math.abs(y);
  const unfold = (value) => value - (value >= 0 ? 1 : -1) * Math.max(-z, 0);
  return new Vector3(unfold(x), unfold(y), z).normalize();
}

function isAlike([depth, face, normal, rest], other) {
  if (rest === 0 || other[3] === 0) return rest === other[3];
  const isParallel = (a, b) => Vector3.Dot(unpackNormal(a), unpackNormal(b)) > 0.999;
  const heightOf = (bits) => 2 ** ((bits >> 12) / 64 - 32);
  return (
    Math.abs(depth - other[0]) < 1e-3 &&
    isParallel(face, other[1]) &&
    isParallel(normal, other[2]) &&
    (rest & 15) === (other[3] & 15) &&
    Math.abs(heightOf(rest) - heightOf(other[3])) < 2e-3
  );
}

/** Draws a frame, and gives its surfaces and how many draws Babylon made for them. */
async function drawSurfaces({ scene, generator }) {
  const engine = scene.getEngine();
  const { views } = EffectList.of(generator.rayTracing).runner;
  let texture;
  let draws = 0;
  const { drawElementsType } = engine;
  engine.drawElementsType = (...values) => {
    texture = views.current.gBuffer.texture;
    draws += +(views.passKind(engine.currentRenderPassId) === "surface");
    drawElementsType.apply(engine, values);
  };
  await drawNow(scene).finally(() => delete engine.drawElementsType);
  const floats = await texture.readPixels(0, 0, null, true);
  return { draws, texels: Array.from({ length: SIZE ** 2 }, (_, i) => floats.subarray(4 * i, 4 * i + 4)) };
}

/** Returns how many draws were left to Babylon. */
async function expectBabylonsSurfaces(stage) {
  const ours = await drawSurfaces(stage);
  const off = vi.spyOn(PlainSurfaces.prototype, "take").mockReturnValue(false);
  await stage.scene.whenReadyAsync();
  const stock = await drawSurfaces(stage).finally(() => off.mockRestore());
  expect(stock.texels.filter((texel) => texel[3] > 0).length).toBeGreaterThan(SIZE ** 2 / 8);
  // Corners are rounded differently, so a pixel on an edge may fall to the other side.
  expect(ours.texels.filter((texel, i) => !isAlike(texel, stock.texels[i])).length).toBeLessThan(SIZE ** 2 / 1000);
  // The bundles are as they were again, for the next change to find.
  await drawNow(stage.scene);
  return ours.draws;
}

function interleave(mesh) {
  const [positions, normals] = ["position", "normal"].map((kind) => mesh.getVerticesData(kind));
  const rows = Array.from({ length: positions.length / 3 }, (_, i) => [
    0,
    ...normals.slice(3 * i, 3 * i + 3),
    ...positions.slice(3 * i, 3 * i + 3),
  ]);
  const buffer = new Buffer(mesh.getEngine(), Float32Array.from(rows.flat()), false, 7);
  mesh.setVerticesBuffer(buffer.createVertexBuffer("normal", 1, 3));
  mesh.setVerticesBuffer(buffer.createVertexBuffer("position", 4, 3), true, rows.length);
}

/** Bowls, which show both of their sides, with each way of culling, facing and placing one. */
async function createBowls({ far = 0, ...options } = {}) {
  const stage = createStage(shared.engine, { eye: [far, 7, -5], target: [far, 0, 0], ...options });
  const { scene, ground, box } = stage;
  box.dispose();
  ground.position.x = far;
  const edits = [
    () => {},
    (bowl) => bowl.scaling.set(-1, 0.5, 1.2),
    (bowl) => (bowl.material.backFaceCulling = false),
    (bowl) => Object.assign(bowl.material, { backFaceCulling: false, twoSidedLighting: true }),
    (bowl) => (bowl.material.cullBackFaces = false),
    (bowl) => (bowl.material.sideOrientation = 1 - bowl.sideOrientation),
    (bowl) => Object.assign(bowl.createInstance("copy"), { position: new Vector3(far - 3.5, 1, 2) }).scaling.setAll(-1),
    interleave,
    (bowl) => {
      const half = 3 * Math.floor(bowl.getTotalIndices() / 6);
      const subMaterials = [bowl.material, Object.assign(matte(scene), { backFaceCulling: false })];
      bowl.material = Object.assign(new MultiMaterial("both", scene), { subMaterials });
      bowl.releaseSubMeshes();
      for (const i of [0, 1]) SubMesh.CreateFromIndices(i, i * half, half, bowl);
    },
  ];
  const bowls = edits.map((edit, i) => {
    const bowl = CreateSphere("bowl", { diameter: 1.7, segments: 4, arc: 0.6 }, scene);
    Object.assign(bowl, { material: matte(scene), receiveShadows: true });
    bowl.position.set(far + (i % 3) * 1.8 - 1.8, 1, Math.floor(i / 3) * 1.8 - 1.8);
    bowl.rotation.set(0.3, 1.2, 0.2);
    edit(bowl);
    return bowl;
  });
  const generator = new RayTracedShadowGenerator(stage.sun);
  await renderPicture(scene);
  return { ...stage, bowls, generator };
}

it.each([
  ["a left-handed scene", {}],
  ["a right-handed scene", { rightHanded: true }],
  ["a floating origin", { useFloatingOrigin: true, far: 1000 }],
])("draws plain meshes as Babylon does, in %s", async (_, options) => {
  expect(await expectBabylonsSurfaces(await createBowls(options))).toBe(0);
});

it("draws them with an orthographic camera and reverse depth", async () => {
  shared.engine.useReverseDepthBuffer = true;
  onTestFinished(() => void (shared.engine.useReverseDepthBuffer = false));
  const stage = await createBowls();
  const sides = { orthoLeft: -3, orthoRight: 5, orthoTop: 4, orthoBottom: -4 };
  Object.assign(stage.camera, { mode: Camera.ORTHOGRAPHIC_CAMERA, ...sides });
  expect(await expectBabylonsSurfaces(stage)).toBe(0);
});

it.each([true, false])("culls as the engine says when its cullBackFaces is %s", async (value) => {
  shared.engine.cullBackFaces = value;
  onTestFinished(() => void (shared.engine.cullBackFaces = null));
  const stage = await createBowls();
  if (!value) stage.ground.flipFaces();
  expect(await expectBabylonsSurfaces(stage)).toBe(0);
});

it("follows each edit in the next frame", async () => {
  const stage = await createBowls();
  const { bowls, scene } = stage;
  const halved = (mesh) => mesh.getVerticesData("position").map((value) => value / 2);
  for (const edit of [
    () => (bowls[0].position.y += 1),
    () => (bowls[0].scaling.x = -1),
    () => bowls[1].setVerticesData("position", halved(bowls[1])),
    () => bowls[2].setIndices(Uint32Array.from(bowls[2].getIndices().slice(0, 180))),
    () => (bowls[3].material.backFaceCulling = true),
    () => (bowls[4].receiveShadows = false),
    () => bowls[5].dispose(),
    () => bowls.slice(6).forEach((bowl) => (bowl.isVisible = false)),
    () => {
      for (let i = 0; i < 70; i++) {
        const cube = Object.assign(CreateBox("cube", { size: 0.3 }, scene), { material: bowls[0].material });
        Object.assign(cube, { receiveShadows: true }).position.set((i % 10) / 2 - 2.5, 0.3, Math.floor(i / 10) / 2);
      }
    },
  ]) {
    edit();
    expect(await expectBabylonsSurfaces(stage), `${edit}`).toBe(0);
  }
});

it("leaves to Babylon what is not plain", async () => {
  const stage = await createBowls();
  const { bowls, scene } = stage;
  addMorph(bowls[0], (value) => value / 2).influence = 1;
  bowls[1].thinInstanceSetBuffer("matrix", translations([0, 2, 0]));
  bowls[2].material.clipPlane = new Plane(0, 1, 0, -1);
  bowls[3].renderingGroupId = 1;
  bowls[4].onBeforeRenderObservable.add(() => {});
  await scene.whenReadyAsync();
  expect(await expectBabylonsSurfaces(stage)).toBe(5);
});

it.each(["the scene", "a camera"])("keeps the first picture when %s is drawn twice in a frame", async (what) => {
  const { scene, bowls, camera } = await createBowls();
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
