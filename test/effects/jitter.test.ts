// The effects under Babylon's TAA, which moves the picture by part of a pixel in each frame.
import { Camera } from "@babylonjs/core/Cameras/camera.js";
import { FrameGraph } from "@babylonjs/core/FrameGraph/frameGraph.js";
import { FrameGraphTAATask } from "@babylonjs/core/FrameGraph/Tasks/PostProcesses/taaTask.js";
import { FrameGraphObjectRendererTask } from "@babylonjs/core/FrameGraph/Tasks/Rendering/objectRendererTask.js";
import { TAARenderingPipeline } from "@babylonjs/core/PostProcesses/RenderPipeline/Pipelines/taaRenderingPipeline.js";
import "@babylonjs/core/Rendering/prePassRendererSceneComponent.js";
import { expect, it } from "vitest";
import { CameraPose } from "../../src/render/gbuffer/cameraPose.js";
import { PathTracer } from "../../src/pure.js";
import { pixelAt } from "../support/pictures.js";
import { renderPicture } from "../support/webgpuEngine.js";
import { drawFrame, lambert } from "./lightingRig.js";
import { addGround, addWhiteSky, useStage } from "./lightingStage.js";

const { shared, stage } = useStage();
const ORTHOGRAPHIC = { mode: Camera.ORTHOGRAPHIC_CAMERA, orthoLeft: -1, orthoRight: 2, orthoBottom: -1, orthoTop: 1.5 };

function createStage(lens) {
  shared.engine.setSize(8, 8);
  const scene = stage();
  const camera = Object.assign(scene.activeCamera, { outputRenderTarget: null }, lens);
  scene.imageProcessingConfiguration.applyByPostProcess = false;
  addGround(scene, lambert(scene, 0.5));
  addWhiteSky(scene);
  return { scene, camera };
}

/** Whether the pose that the real-time effects keep their history by differs between two frames. */
function posesDiffer(scene, change = () => {}) {
  const [before, after] = [new CameraPose(), new CameraPose()];
  before.read(scene.cameras[0]);
  change();
  drawFrame(scene);
  after.read(scene.cameras[0]);
  return !after.equals(before);
}

it.each([
  ["a perspective projection", {}, {}, (camera) => (camera.fov += 1e-6)],
  ["an orthographic projection", ORTHOGRAPHIC, {}, (camera) => (camera.orthoLeft += 1e-6)],
  ["vertices", {}, { reprojectHistory: true }, (camera) => (camera.fov += 1e-6)],
])("converges while TAA jitters %s, and restarts at the least real change", async (_, lens, settings, zoom) => {
  const { scene, camera } = createStage(lens);
  const taa = Object.assign(new TAARenderingPipeline("taa", scene, [camera]), settings, { factor: 1 });
  const tracer = new PathTracer(scene, { rayBudget: 8 * 8 * 8 });
  await renderPicture(scene, { frames: 3 });
  await renderPicture(scene, { frames: 2 });
  const start = tracer.sampleCount;
  const picture = await renderPicture(scene, { frames: 10 });
  expect(tracer.sampleCount).toBe(start + 10);
  expect((pixelAt(picture, 4, 4)[0] / 255) ** 2.2).toBeCloseTo(0.5, 0.6);
  expect(posesDiffer(scene)).toBe(false);
  const shiftLens = () => {
    const { m } = camera.getProjectionMatrix();
    camera.getProjectionMatrix().setRowFromFloats(2, m[8] + 1e-6, m[9], m[10], m[11]);
  };
  for (const change of [zoom, () => (camera.position.x += 1e-6), () => (camera.rotation.y += 1e-6), shiftLens]) {
    // TAA would overwrite a shift.
    if (change === shiftLens) taa.isEnabled = false;
    await renderPicture(scene, { frames: 3 });
    expect(posesDiffer(scene, () => change(camera))).toBe(true);
    expect(tracer.sampleCount).toBe(1);
  }
});

it("takes a camera for still while a frame graph's TAA jitters it", async () => {
  const { scene, camera } = createStage();
  const graph = new FrameGraph(scene);
  const options = { createMipMaps: false, types: [0], formats: [5], samples: 1 };
  const target = graph.textureManager.createRenderTargetTexture("color", { size: 8, sizeIsPercentage: false, options });
  const draw = Object.assign(new FrameGraphObjectRendererTask("draw", graph, scene), {
    targetTexture: target,
    objectList: { meshes: scene.meshes, particleSystems: [] },
    camera,
  });
  const taa = Object.assign(new FrameGraphTAATask("taa", graph), {
    sourceTexture: draw.outputTexture,
    objectRendererTask: draw,
  });
  for (const task of [draw, taa]) graph.addTask(task);
  scene.frameGraph = graph;
  await graph.buildAsync();
  for (let i = 0; i < 3; i++) drawFrame(scene);
  const shift = camera.getProjectionMatrix().m[9];
  expect(posesDiffer(scene)).toBe(false);
  expect(camera.getProjectionMatrix().m[9]).not.toBe(shift);
  expect(posesDiffer(scene, () => (camera.fov += 1e-6))).toBe(true);
});
