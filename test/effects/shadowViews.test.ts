import { Camera } from "@babylonjs/core/Cameras/camera.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import "@babylonjs/core/Engines/AbstractEngine/abstractEngine.alpha.js";
import { WebGPUCacheBindGroups } from "@babylonjs/core/Engines/WebGPU/webgpuCacheBindGroups.js";
import { FrameGraph } from "@babylonjs/core/FrameGraph/frameGraph.js";
import { FrameGraphObjectRendererTask } from "@babylonjs/core/FrameGraph/Tasks/Rendering/objectRendererTask.js";
import { FrameGraphClearTextureTask } from "@babylonjs/core/FrameGraph/Tasks/Texture/clearTextureTask.js";
import { FrameGraphCopyToBackbufferColorTask } from "@babylonjs/core/FrameGraph/Tasks/Texture/copyToBackbufferColorTask.js";
import { MirrorTexture } from "@babylonjs/core/Materials/Textures/mirrorTexture.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Viewport } from "@babylonjs/core/Maths/math.viewport.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreatePlane } from "@babylonjs/core/Meshes/Builders/planeBuilder.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { PassPostProcess } from "@babylonjs/core/PostProcesses/passPostProcess.js";
import "@babylonjs/core/Rendering/depthPeelingSceneComponent.js";
import "@babylonjs/core/Rendering/prePassRendererSceneComponent.js";
import "@babylonjs/core/ShadersWGSL/oitFinal.fragment.js";
import "@babylonjs/core/ShadersWGSL/oitFinalSimpleBlend.fragment.js";
import { expect, it, onTestFinished, vi } from "vitest";
import { FrameGraphRayTracingTask, RayTracedShadowGenerator } from "../../src/pure.js";
import { createWebGpuEngine, renderPicture } from "../support/webgpuEngine.js";
import {
  brightnessAt,
  createStage,
  drawNow,
  emptyStage,
  keep,
  LIT,
  matte,
  SHADOWED,
  SIZE,
  useEngine,
} from "./shadowRig.js";

const shared = useEngine();

/** The shadow is off centre both ways, so that a flip of either axis shows. */
function expectShadow(picture, camera, shadowed = SHADOWED) {
  expect(brightnessAt(picture, camera, shadowed)).toBe(0);
  for (const point of [LIT, [-1, 0, -1], [1, 0, 2]]) {
    expect(brightnessAt(picture, camera, point)).toBeCloseTo(Math.SQRT1_2, 1);
  }
}

function offCenterStage(options) {
  const stage = createStage(shared.engine, { eye: [0, 9, -4], target: [0, 0, 1], ...options });
  return { ...stage, generator: new RayTracedShadowGenerator(stage.sun) };
}

function setForTest(owner, key, value) {
  const old = owner[key];
  owner[key] = value;
  onTestFinished(() => void (owner[key] = old));
}

it.each([
  ["a right-handed scene", () => {}, { rightHanded: true }],
  [
    "an orthographic camera",
    ({ camera }) =>
      Object.assign(camera, {
        mode: Camera.ORTHOGRAPHIC_CAMERA,
        orthoLeft: -3,
        orthoRight: 5,
        orthoTop: 4,
        orthoBottom: -4,
      }),
  ],
  // Tilted, Babylon's far plane cuts the picture unless the near one is far.
  ["a tilted projection plane", ({ camera }) => Object.assign(camera, { projectionPlaneTilt: 0.4, minZ: 3 })],
  [
    "the same, right-handed",
    ({ camera }) => Object.assign(camera, { projectionPlaneTilt: 0.4, minZ: 3 }),
    { rightHanded: true },
  ],
  ["reverse depth", () => setForTest(shared.engine, "useReverseDepthBuffer", true)],
  ["a post-process of another size", ({ camera }) => new PassPostProcess("pass", 1.5, camera)],
  [
    "a pre-pass",
    ({ scene, camera }) => {
      const renderer = scene.enablePrePassRenderer();
      renderer.addEffectConfiguration({ name: "test", enabled: true, texturesRequired: [6] });
      new PassPostProcess("pass", 1, camera)._prePassEffectConfiguration = renderer.getEffectConfiguration("test");
    },
  ],
  ["the engine's non-compatibility mode", () => setForTest(shared.engine, "compatibilityMode", false)],
  ["a small ray budget", ({ generator }) => (generator.rayBudget = (SIZE * SIZE) / 4)],
  [
    "a level of detail below its master",
    ({ scene, ground, box }) => {
      box.scaling.x = 1.8;
      const coarse = CreateGround("coarse", { width: 12, height: 12 }, scene);
      coarse.position.y = -4 / SIZE;
      ground.addLODLevel(
        1,
        Object.assign(coarse.bakeCurrentTransformIntoVertices(), { material: ground.material, receiveShadows: true }),
      );
    },
  ],
])("works with %s", async (name, prepare, options) => {
  const stage = offCenterStage(options);
  prepare(stage);
  expectShadow(keep(name, await renderPicture(stage.scene, { frames: 2 })), stage.camera);
});

it("works with order-independent transparency", async () => {
  // Without filterable floats Babylon peels depths as halves, and on NVIDIA cards then draws nothing at all.
  const engine = await createWebGpuEngine({ width: SIZE, height: SIZE, enableAllFeatures: true });
  onTestFinished(() => engine.dispose());
  const { scene, camera, sun, ground } = createStage(engine, { eye: [0, 9, -4], target: [0, 0, 1] });
  new RayTracedShadowGenerator(sun);
  scene.useOrderIndependentTransparency = true;
  ground.material = Object.assign(matte(scene), { alpha: 0.999 });
  expectShadow(await renderPicture(scene, { frames: 2 }), camera);
});

it("works on trees that the CPU built", async () => {
  const { scene, camera, box } = offCenterStage({ backend: "cpu" });
  expectShadow(await renderPicture(scene), camera);
  box.position.x += 1.5;
  expectShadow(await drawNow(scene), camera, [2.5, 0, 0]);
});

it.each([0, 1])("follows the light under snapshot rendering in mode %i", async (mode) => {
  const { scene, camera, sun } = offCenterStage();
  await renderPicture(scene);
  setForTest(shared.engine, "snapshotRenderingMode", mode);
  setForTest(shared.engine, "snapshotRendering", true);
  await drawNow(scene, 3);
  sun.direction.x *= 1.5;
  expect(brightnessAt(await drawNow(scene), camera, [2.2, 0, 0])).toBe(0);
});

it("leaves no bind groups of its old textures in Babylon's cache", async () => {
  const { scene } = offCenterStage();
  const count = ({ values, bindGroups }) =>
    Object.values(values).reduce((sum, node) => sum + count(node), +!!bindGroups);
  await renderPicture(scene);
  const counts = [];
  for (let i = 1; i <= 4; i++) {
    shared.engine.setSize(SIZE - i, SIZE);
    await drawNow(scene, 2);
    counts.push(count(WebGPUCacheBindGroups._Cache));
  }
  expect(counts[0]).toBeGreaterThan(0);
  expect(counts.at(-1)).toBe(counts[0]);
});

it("follows a resize in the same frame", async () => {
  const { scene, camera, generator } = offCenterStage();
  generator.radius = 0.02;
  await renderPicture(scene);
  shared.engine.setSize(SIZE + 27, SIZE - 5);
  expectShadow(await drawNow(scene), camera);
});

it("gives each camera its own shadows", async () => {
  const { scene, camera } = offCenterStage();
  const other = new FreeCamera("other", new Vector3(6, 11, 1), scene);
  other.setTarget(Vector3.Zero());
  shared.engine.setSize(2 * SIZE, SIZE);
  camera.viewport = new Viewport(0, 0, 0.5, 1);
  other.viewport = new Viewport(0.5, 0.1, 0.5, 0.9);
  scene.activeCameras = [camera, other];
  const picture = keep("two cameras", await renderPicture(scene, { frames: 2 }));
  for (const one of scene.activeCameras) expectShadow(picture, one);
});

it("shows in a mirror what the camera cannot see", async () => {
  const { scene, camera, ground, box } = offCenterStage({ eye: [1, 6, 1.5], target: [1, 3, 4] });
  const glass = CreatePlane("glass", { size: 12 }, scene);
  glass.position.set(0, 3, 3);
  const mirror = new MirrorTexture("mirror", 2 * SIZE, scene);
  Object.assign(mirror, { mirrorPlane: new Plane(0, 0, 1, -3), renderList: [ground, box] });
  glass.material = Object.assign(matte(scene), { diffuseColor: Color3.Black(), reflectionTexture: mirror });
  const picture = keep("mirror", await renderPicture(scene));
  expect(brightnessAt(picture, camera, [1, 0, 6])).toBe(0);
  expect(brightnessAt(picture, camera, [1, 0, 8])).toBeCloseTo(Math.SQRT1_2, 1);
});

it("casts nothing from what a clip plane has cut away", async () => {
  const { scene, camera, box } = offCenterStage();
  box.scaling.z = 3;
  scene.clipPlane = new Plane(0, 1, 1, -2);
  const picture = keep("clip plane", await renderPicture(scene));
  expect(brightnessAt(picture, camera, [1, 0, -1.1])).toBe(0);
  expect(brightnessAt(picture, camera, [1, 0, 1.1])).toBeGreaterThan(0.5);
});

it("leaves no bright fringe where multisampling mixes a lit surface with a shadowed one", async () => {
  const { scene, camera, sun } = emptyStage(shared.engine, { eye: [0, 6, 0], target: [0, 0, 1e-3] });
  const material = matte(scene);
  const create = (size, y) =>
    Object.assign(CreateGround("sheet", { width: size, height: size }, scene), {
      material,
      receiveShadows: true,
      position: new Vector3(0, y, 0),
    });
  // The sun lights the black sheet, but not the white ground around it.
  const black = Object.assign(create(1, 2), {
    material: Object.assign(matte(scene), { diffuseColor: Color3.Black() }),
  });
  black.rotation.y = 0.3;
  create(12, 0);
  Object.assign(create(30, 1), { layerMask: 0 });
  new PassPostProcess("pass", 1, camera).samples = 4;
  new RayTracedShadowGenerator(sun);
  const { data } = keep("multisampling", await renderPicture(scene));
  expect(data.filter((value, i) => i % 4 === 0 && value > 0)).toHaveLength(0);
});

it.each([true, false])("works in a frame graph, with its task: %s", async (hasTask) => {
  const { scene, camera } = offCenterStage();
  const graph = new FrameGraph(scene);
  const texture = (name, format) =>
    graph.textureManager.createRenderTargetTexture(name, {
      size: { width: 100, height: 100 },
      sizeIsPercentage: true,
      options: { formats: [format], types: [0] },
    });
  const clear = Object.assign(new FrameGraphClearTextureTask("clear", graph), {
    targetTexture: texture("color", 5),
    depthTexture: texture("depth", 14),
    clearDepth: true,
  });
  const draw = Object.assign(new FrameGraphObjectRendererTask("draw", graph, scene), {
    targetTexture: clear.outputTexture,
    depthTexture: clear.outputDepthTexture,
    objectList: { meshes: scene.meshes, particleSystems: [] },
    camera,
  });
  const copy = Object.assign(new FrameGraphCopyToBackbufferColorTask("copy", graph), {
    sourceTexture: draw.outputTexture,
  });
  for (const task of [clear, ...(hasTask ? [new FrameGraphRayTracingTask("rays", graph, draw)] : []), draw, copy])
    graph.addTask(task);
  scene.frameGraph = graph;
  await graph.buildAsync();
  expectShadow(keep(`frame graph ${hasTask}`, await renderPicture(scene)), camera);
  const effect = scene.meshes[0].subMeshes[0]._getDrawWrapper(draw.objectRenderer.renderPassId).effect;
  expect(effect.getSamplers().includes("rtSignals")).toBe(hasTask);
});

it("names the engine option when the scene is too large for the device, and comes back when it fits", async () => {
  const spies = ["Error", "Warn"].map((level) => vi.spyOn(Logger, level).mockImplementation(() => {}));
  onTestFinished(() => spies.forEach((spy) => spy.mockRestore()));
  const device = shared.engine._device;
  const limits = Object.create(null);
  for (const name in device.limits) limits[name] = device.limits[name];
  Object.defineProperty(device, "limits", {
    value: { ...limits, maxStorageBufferBindingSize: 2 ** 21 },
    configurable: true,
  });
  onTestFinished(() => void Object.defineProperty(device, "limits", { value: limits }));
  const { scene, camera, generator } = offCenterStage({ backend: "cpu" });
  const large = CreateGround("large", { subdivisions: 350 }, scene);
  large.position.y = -5;
  await expect(generator.whenReadyAsync()).rejects.toThrow(/setMaximumLimits/);
  expect(brightnessAt(await renderPicture(scene), camera, SHADOWED)).toBeGreaterThan(0.5);
  large.dispose();
  await drawNow(scene);
  expectShadow(await renderPicture(scene), camera);
});

it("frees its textures, and leaves materials as they were", async () => {
  const { engine } = shared;
  const { scene, sun, ground } = createStage(engine);
  const before = await renderPicture(scene);
  const { isReadyForSubMesh } = ground.material;
  const textureCount = engine.getLoadedTexturesCache().length;
  const generator = new RayTracedShadowGenerator(sun);
  expect(await renderPicture(scene)).not.toEqual(before);
  generator.rayTracing.dispose();
  expect(generator.isDisposed).toBe(true);
  expect(await drawNow(scene)).toEqual(before);
  expect(ground.material.isReadyForSubMesh).toBe(isReadyForSubMesh);
  expect(engine.getLoadedTexturesCache()).toHaveLength(textureCount);
});

it("comes back after the device is lost", async () => {
  const { engine } = shared;
  const { scene, camera } = offCenterStage();
  await renderPicture(scene);
  const restored = new Promise((done) => engine.onContextRestoredObservable.addOnce(done));
  engine._device.destroy();
  await restored;
  expectShadow(await renderPicture(scene, { frames: 2 }), camera);
});
