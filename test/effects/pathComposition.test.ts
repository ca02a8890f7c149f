// The traced picture among what Babylon still draws.
import { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.js";
import { Color4 } from "@babylonjs/core/Maths/math.color.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { SSAO2RenderingPipeline } from "@babylonjs/core/PostProcesses/RenderPipeline/Pipelines/ssao2RenderingPipeline.js";
import "@babylonjs/core/Rendering/prePassRendererSceneComponent.js";
import { UtilityLayerRenderer } from "@babylonjs/core/Rendering/utilityLayerRenderer.js";
import { expect, it } from "vitest";
import { EnableRayTracing, PathTracer } from "../../src/pure.js";
import { pixelAt } from "../support/pictures.js";
import { renderPicture } from "../support/webgpuEngine.js";
import { drawLinear, meanColor, traceTo } from "./lightingRig.js";
import { useStage } from "./lightingStage.js";
import { addCard, BLUE, frameSquares, GREEN, onCanvas, RED, squareAt, UNSEEN, useFrameGraph } from "./pathStage.js";

const { stage } = useStage();
const near = (color, by = 0.02) => color.map((value) => expect.closeTo(value, -Math.log10(2 * by)));

it.each([0, 1])("draws what rays do not see where Babylon would, with walls in group %i", async (group) => {
  const kinds = Object.keys(UNSEEN);
  const scene = stage({ width: 4 * kinds.length, height: 16 });
  frameSquares(scene, kinds.length, 4);
  scene.clearColor = new Color4(0, 0, 0.5, 1);
  scene.setRenderingAutoClearDepthStencil(1, false);
  // From the bottom: before a wall, behind it, in the open, and behind a pane.
  const wall = Object.assign(addCard(scene, RED, [0, 0.5, 0], [20, 2]), { renderingGroupId: group });
  addCard(scene, RED, [0, 3, 0], [20, 1], { alpha: 0.5 });
  kinds.forEach((kind, x) => [-1, 1, 0, 1].forEach((z, y) => UNSEEN[kind](scene, [x, y, z])));
  const tracer = new PathTracer(scene, { denoise: false });
  wall.material.disableColorWrite = true;
  await traceTo(tracer, 64);
  const picture = await drawLinear(scene, 2);
  kinds.forEach((kind, x) => {
    const at = (y) => meanColor(picture, squareAt(x, y, kinds.length, 4));
    const adds = +["particle", "glow"].includes(kind);
    expect(at(0), `${kind} before a wall`).toEqual(near([adds, 1, 0]));
    expect(at(1), `${kind} behind a wall`).toEqual(near(RED));
    expect(at(2), `${kind} in the open`).toEqual(near([0, 1, adds / 2]));
    if (kind === "masked") expect(at(3), "a surface behind a pane").toEqual(near([0.5, 0.5, 0], 0.1));
    else expect(at(3)[1], `${kind} behind a pane`).toBeGreaterThan(0.45);
  });
});

it.each([{ mask: 0 }, { excluded: true }])("draws an instance with %o beside its traced source", async (options) => {
  const scene = stage({ width: 8, height: 4 });
  frameSquares(scene, 2, 1);
  const instance = addCard(scene, RED, [0, 0, 0]).createInstance("unseen");
  instance.position.x = 1;
  EnableRayTracing(scene).setMeshOptions(instance, options);
  const traced = await traceTo(new PathTracer(scene, { denoise: false }), 1);
  expect(meanColor(traced, squareAt(1, 0, 2, 1))).toEqual([0, 0, 0]);
  expect(meanColor(await drawLinear(scene))).toEqual(near(RED));
});

it("keeps later rendering groups and utility layers on top, and traces a mesh that has levels of detail", async () => {
  const scene = onCanvas(stage(), 12, 4);
  frameSquares(scene, 3, 1);
  const wall = addCard(scene, RED, [0, 0, 0], [20, 2]);
  wall.addLODLevel(1, addCard(scene, BLUE, [0, 0, 0], [20, 2]));
  UNSEEN.masked(scene, [0, 0, 1]).renderingGroupId = 1;
  const layer = new UtilityLayerRenderer(scene, false);
  addCard(layer.utilityLayerScene, GREEN, [1, 0, 1]);
  await layer.utilityLayerScene.whenReadyAsync();
  new PathTracer(scene);
  const picture = await renderPicture(scene, { frames: 2 });
  const colors = [2, 6, 10].map((x) => pixelAt(picture, x, 2).slice(0, 3));
  expect(colors).toEqual([GREEN, GREEN, RED].map((color) => color.map((value) => 255 * value)));
});

it("leaves a pre-pass the depth and normals of what it traces", async () => {
  const scene = onCanvas(stage({ eye: [0, 0, -4] }), 8, 8);
  addCard(scene, RED, [0, 0, 0], [20, 20]);
  new SSAO2RenderingPipeline("ssao", scene, 1, [scene.activeCamera]).samples = 2;
  const [stock] = pixelAt(await renderPicture(scene, { frames: 2 }), 4, 4);
  new PathTracer(scene);
  expect(stock).toBeGreaterThan(200);
  expect(pixelAt(await renderPicture(scene, { frames: 2 }), 4, 4)[0]).toBeCloseTo(stock, -0.7);
});

it("gives a frozen material its colour back when it stops", async () => {
  const scene = stage();
  frameSquares(scene, 1, 1);
  const { material } = addCard(scene, RED, [0, 0, 0], [2, 2]);
  const tracer = new PathTracer(scene);
  for (const stop of [() => (tracer.isEnabled = false), () => tracer.dispose()]) {
    material.unfreeze();
    tracer.isEnabled = true;
    await traceTo(tracer, 1);
    material.freeze();
    await drawLinear(scene, 2);
    stop();
    expect(meanColor(await drawLinear(scene)), `${stop}`).toEqual(RED);
  }
});

it("skips the loader's picture for glass to refract, unless glass that is not traced shows it", async () => {
  const scene = stage();
  frameSquares(scene, 1, 1);
  const target = new RenderTargetTexture("opaqueSceneTexture", 4, scene);
  scene._transmissionHelper = { getOpaqueTarget: () => target };
  const glass = addCard(scene, RED, [0, 0, 0]);
  Object.assign(glass.material.subSurface, { isRefractionEnabled: true, refractionTexture: target });
  // The tracer would compile a kernel for glass.
  glass.material.subSurface.refractionIntensity = 0;
  let draws = 0;
  target.onAfterRenderObservable.add(() => draws++);
  const countDraws = async () => (await scene.whenReadyAsync(), (draws = 0), await drawLinear(scene), draws);
  const tracer = new PathTracer(scene);
  expect(await countDraws()).toBe(0);
  tracer.isEnabled = false;
  expect(await countDraws()).toBe(1);
  tracer.isEnabled = true;
  tracer.rayTracing.setMeshOptions(glass, { mask: 0 });
  expect(await countDraws()).toBe(1);
});

it.each([false, true])("blurs an edge by a thin lens's circle (right-handed: %s)", async (rightHanded) => {
  const scene = stage({ width: 32, height: 4, eye: [0, 0, -4], fov: 2 * Math.atan(1 / 32), rightHanded });
  scene.clearColor = new Color4(0, 0, 1, 1);
  const card = addCard(scene, RED, [5, 0, 0], [10, 10], { backFaceCulling: false });
  const tracer = new PathTracer(scene, { apertureRadius: 0.5, denoise: false });
  // A pixel is 1/16 wide at the card.
  const reds = async () => {
    await traceTo(tracer, 256);
    const picture = await drawLinear(scene);
    const columns = Array.from({ length: 32 }, (_, x) => meanColor(picture, [x / 32, 0, (x + 1) / 32, 1]));
    for (const [red, , blue] of columns) expect(red + blue).toBeCloseTo(1, 2);
    return (rightHanded ? columns.reverse() : columns).map(([red]) => red);
  };
  expect(await reds()).toEqual(near(Array.from({ length: 32 }, (_, x) => +(x >= 16))));
  for (const focusDistance of [2, 16]) {
    tracer.focusDistance = focusDistance;
    const radius = 0.5 * Math.abs(1 - 4 / focusDistance);
    const shareOfDisc = (x) => {
      const t = Math.max(-1, Math.min(1, (x - 15.5) / 16 / radius));
      return 0.5 + (Math.asin(t) + t * Math.sqrt(1 - t * t)) / Math.PI;
    };
    expect(await reds()).toEqual(
      near(
        Array.from({ length: 32 }, (_, x) => shareOfDisc(x)),
        0.03,
      ),
    );
  }
  card.dispose();
  expect(() => (tracer.focusDistance = 0)).toThrow(/focusDistance/);
  expect(() => (tracer.apertureRadius = -1)).toThrow(/apertureRadius/);
});

it("runs under a frame graph", async () => {
  const scene = onCanvas(stage(), 12, 4);
  frameSquares(scene, 3, 1);
  addCard(scene, RED, [0, 0, 0], [20, 2], { disableColorWrite: true });
  UNSEEN.lines(scene, [0, 0, -1]);
  UNSEEN.lines(scene, [1, 0, 1]);
  const tracer = new PathTracer(scene, { rayBudget: 8 * 48 });
  await useFrameGraph(scene);
  const picture = await renderPicture(scene, { frames: 3 });
  expect([2, 6].map((x) => pixelAt(picture, x, 2))).toEqual([
    [0, 255, 0, 255],
    [255, 0, 0, 255],
  ]);
  expect(tracer.sampleCount).toBe(3);
});
