// What must reach a picture that is refined or at rest, and what must not.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { HighlightLayer } from "@babylonjs/core/Layers/highlightLayer.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Viewport } from "@babylonjs/core/Maths/math.viewport.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { CreateScreenshotUsingRenderTarget } from "@babylonjs/core/Misc/screenshotTools.js";
import { expect, it, onTestFinished, vi } from "vitest";
import { RayTracedAmbientOcclusion, RayTracedShadowGenerator } from "../../src/pure.js";
import { Governor } from "../../src/render/frame/governor.js";
import { EffectRunner } from "../../src/render/frame/runner.js";
import { lambert } from "../effects/props.js";
import { brightnessAt, createStage, drawNow, matte, SHADOWED, useEngine } from "../effects/shadowRig.js";
import { renderPicture } from "../support/webgpuEngine.js";

const shared = useEngine();

function mockGetter(owner, name, value) {
  const spy = vi.spyOn(owner, name, "get").mockReturnValue(value);
  onTestFinished(() => spy.mockRestore());
}

function slowStage(width, height = width) {
  mockGetter(Governor.prototype, "share", 1 / 64);
  mockGetter(Governor.prototype, "restShare", 1 / 2);
  shared.engine.setSize(width, height);
  return createStage(shared.engine);
}

async function drawToRest({ scene, list }) {
  await renderPicture(scene);
  const isResting = () => [...list.runner.views.byCamera.values()].every(({ phase }) => phase === "resting");
  for (let frames = 0; !isResting(); frames += 4) {
    if (frames > 400) throw new Error("It never rests");
    await drawNow(scene, 4);
  }
  return drawNow(scene);
}

async function takeScreenshot(camera, width) {
  const engine = camera.getEngine();
  const data = new Uint8Array(4 * width * width);
  let rows = null;
  const keep = (_width, _height, pixels) => (rows = pixels);
  CreateScreenshotUsingRenderTarget(engine, camera, width, ...Array(10), keep);
  while (!rows) {
    engine.beginFrame();
    engine.endFrame();
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
  for (let y = 0; y < width; y++)
    data.set(rows.subarray(4 * width * y, 4 * width * (y + 1)), 4 * width * (width - 1 - y));
  expect(engine.gpuErrors).toEqual([]);
  return { width, height: width, data };
}

const largestDifference = (a, b) => Math.max(...a.data.map((value, i) => Math.abs(value - b.data[i])));

it("gives a screenshot every effect, clean in motion too", async () => {
  mockGetter(EffectRunner.prototype, "stillSamples", 24);
  const { scene, camera, sun, box } = slowStage(40);
  sun.dispose();
  new HemisphericLight("sky", Vector3.Up(), scene);
  box.position.y = 0.5;
  box.scaling.set(3, 3, 3);
  const occlusion = new RayTracedAmbientOcclusion(scene, { radius: 4 });
  await renderPicture(scene);
  const early = await takeScreenshot(camera, 40);
  const atRest = await drawToRest(occlusion);
  expect(brightnessAt(atRest, camera, [0.8, 0, 0])).toBeLessThan(0.85);
  expect(largestDifference(await takeScreenshot(camera, 40), atRest)).toBe(0);
  expect(largestDifference(early, atRest)).toBeLessThan(32);
});

it("refines each camera's picture as if it were alone", async () => {
  mockGetter(EffectRunner.prototype, "stillSamples", 6);
  const pictures = [];
  for (const eye of [new Vector3(0, 7, -5), new Vector3(30, 11, 1)]) {
    const { scene, camera, sun } = slowStage(96, 48);
    const other = new FreeCamera("other", eye, scene);
    other.setTarget(Vector3.Zero());
    camera.viewport = new Viewport(0, 0, 0.5, 1);
    other.viewport = new Viewport(0.5, 0, 0.5, 1);
    scene.activeCameras = [camera, other];
    const { data } = await drawToRest(new RayTracedShadowGenerator(sun, { radius: 0.3 }));
    pictures.push({ data: data.filter((_, i) => (i >> 2) % 96 < 48) });
    scene.dispose();
  }
  expect(largestDifference(...pictures)).toBe(0);
});

it.each([0, 1])("follows a render target whose refresh rate is %d", async (refreshRate) => {
  const { scene, camera, sun, box } = slowStage(40);
  const stencil = Object.assign(new RenderTargetTexture("stencil", 4, scene), { refreshRate, hasAlpha: true });
  stencil.clearColor = new Color4(1, 1, 1, 1);
  scene.customRenderTargets.push(stencil);
  box.material = Object.assign(matte(scene), { diffuseTexture: stencil });
  new RayTracedShadowGenerator(sun);
  expect(brightnessAt(await renderPicture(scene, { frames: 24 }), camera, SHADOWED)).toBe(0);
  stencil.clearColor.a = 0;
  if (refreshRate === 0) stencil.resetRefreshCounter();
  expect(brightnessAt(await drawNow(scene, 4), camera, SHADOWED)).toBeGreaterThan(0.5);
});

it("rests beside a skybox, a billboard and a highlight", async () => {
  const { scene, camera, sun, box } = slowStage(40);
  box.receiveShadows = true;
  const [sky, label, far] = [0, 1, 2].map(() => box.clone());
  sky.infiniteDistance = far.ignoreCameraMaxZ = true;
  label.billboardMode = Mesh.BILLBOARDMODE_ALL;
  const highlight = new HighlightLayer("selection", scene);
  highlight.addMesh(box, Color3.Red());
  highlight.addExcludedMesh(label);
  expect(brightnessAt(await drawToRest(new RayTracedShadowGenerator(sun)), camera, SHADOWED)).toBe(0);
});

it("never gives a light another's shadow while coloured glass rearranges the layers", async () => {
  const { scene, camera, sun, box } = createStage(shared.engine);
  const other = new DirectionalLight("other", new Vector3(-1, -1, 0), scene);
  for (const light of [sun, other]) new RayTracedShadowGenerator(Object.assign(light, { intensity: 0.5 }));
  const green = ({ data, ...size }) => ({ ...size, data: data.subarray(1) });
  const read = (picture) => [SHADOWED, [-3, 0, 0]].map((point) => brightnessAt(green(picture), camera, point));
  const before = read(await renderPicture(scene));
  // With a render loop, old shaders draw until there is time for new ones.
  mockGetter(shared.engine, "activeRenderLoops", [() => {}]);
  const glass = Object.assign(box.clone(), { material: lambert(scene, [1, 0, 0]) });
  glass.position.z = 40;
  Object.assign(glass.material.subSurface, { isRefractionEnabled: true, useAlbedoToTintRefraction: true });
  for (let frame = 0; frame < 4; frame++) expect(read(await drawNow(scene))).toEqual(before);
});
