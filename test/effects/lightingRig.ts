// Scenes drawn in linear light, and measures of their pictures. An image is { width, height, data }: RGBA floats, top row first.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.js";
import { Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Scene } from "@babylonjs/core/scene.js";
import { savePng } from "../support/pictures.js";

export * from "./props.js";

/** A scene whose camera draws into a target of half floats, with no image processing. */
export function linearScene(
  engine,
  { width = 24, height = width, eye, target, fov = 0.8, rightHanded = false, useFloatingOrigin },
) {
  const scene = new Scene(engine, { useFloatingOrigin });
  scene.useRightHandedSystem = rightHanded;
  scene.clearColor = new Color4(0, 0, 0, 1);
  scene.imageProcessingConfiguration.applyByPostProcess = true;
  const camera = new FreeCamera("camera", Vector3.FromArray(eye), scene);
  camera.setTarget(Vector3.FromArray(target));
  camera.fov = fov;
  camera.minZ = Vector3.Distance(camera.position, Vector3.FromArray(target)) / 100;
  const options = { type: Constants.TEXTURETYPE_HALF_FLOAT };
  camera.outputRenderTarget = new RenderTargetTexture("linear", { width, height }, scene, options);
  return scene;
}

export function drawFrame(scene) {
  const engine = scene.getEngine();
  engine.beginFrame();
  scene.render();
  engine.endFrame();
}

/** Draws `frames` frames, calling `before` with the number of each, and returns the last. Throws on a GPU error. */
export async function drawLinear(scene, frames = 1, before = (_frame) => {}) {
  const engine = scene.getEngine();
  for (let frame = 0; frame < frames; frame++) {
    before(frame);
    drawFrame(scene);
    await engine._device.queue.onSubmittedWorkDone();
  }
  const target = scene.activeCamera.outputRenderTarget;
  const { width, height } = target.getSize();
  const rows = await target.readPixels(0, 0, null, true);
  if (engine.gpuErrors.length > 0) throw new Error(engine.gpuErrors.splice(0)[0]);
  const data = new Float32Array(4 * width * height);
  for (let y = 0; y < height; y++)
    data.set(rows.subarray(4 * width * y, 4 * width * (y + 1)), 4 * width * (height - 1 - y));
  return { width, height, data };
}

/** Draws until the path tracer has `samples`, and returns its picture. */
export async function traceTo(tracer, samples) {
  tracer.maxSamples = samples;
  await tracer.scene.whenReadyAsync();
  do {
    drawFrame(tracer.scene);
    await tracer.scene.getEngine()._device.queue.onSubmittedWorkDone();
    const { gpuErrors } = tracer.scene.getEngine();
    if (gpuErrors.length > 0 || !tracer.progress) throw new Error(gpuErrors.splice(0)[0] ?? "no path tracer runs");
  } while (tracer.sampleCount < samples);
  return tracer.readRadianceAsync();
}

/** The means of squares of `side` pixels. */
export function shrink({ width: oldWidth, height: oldHeight, data: old }, side) {
  const [width, height] = [Math.floor(oldWidth / side), Math.floor(oldHeight / side)];
  const data = new Float32Array(4 * width * height);
  for (let y = 0; y < height * side; y++) {
    for (let x = 0; x < width * side; x++) {
      const at = 4 * (Math.floor(y / side) * width + Math.floor(x / side));
      for (let k = 0; k < 4; k++) data[at + k] += old[4 * (y * oldWidth + x) + k] / side ** 2;
    }
  }
  return { width, height, data };
}

/** The mean red, green and blue of a part of an image, given in shares of its sides. */
export function meanColor({ width, height, data }, [left, top, right, bottom] = [0, 0, 1, 1]) {
  const sum = [0, 0, 0];
  let count = 0;
  for (let y = Math.floor(top * height); y < bottom * height; y++) {
    for (let x = Math.floor(left * width); x < right * width; x++, count++) {
      for (let k = 0; k < 3; k++) sum[k] += data[4 * (y * width + x) + k];
    }
  }
  return sum.map((value) => value / count);
}

/** The root mean square of the difference over that of `expected`, on the pixels that `counts`. */
export function relativeError(actual, expected, counts = (_pixel) => true) {
  let [difference, size] = [0, 0];
  for (let i = 0; i < expected.data.length; i++) {
    if (i % 4 === 3 || !counts(i >> 2)) continue;
    difference += (actual.data[i] - expected.data[i]) ** 2;
    size += expected.data[i] ** 2;
  }
  return Math.sqrt(difference / size);
}

/** Saves images side by side, in rows of `columns`, tone-mapped. */
export function saveSheet(path, images, { exposure = 1, columns = images.length } = {}) {
  const [cellWidth, cellHeight] = ["width", "height"].map((side) => Math.max(...images.map((image) => image[side])));
  const [width, height] = [cellWidth * columns, cellHeight * Math.ceil(images.length / columns)];
  const data = new Uint8Array(4 * width * height).fill(255);
  images.forEach((image, index) => {
    const corner = Math.floor(index / columns) * cellHeight * width + (index % columns) * cellWidth;
    image.data.forEach((value, i) => {
      const [x, y, light] = [(i >> 2) % image.width, Math.floor((i >> 2) / image.width), exposure * value];
      if (i % 4 < 3) data[4 * (corner + y * width + x) + (i % 4)] = 255 * (light / (1 + light)) ** (1 / 2.2);
    });
  });
  savePng(path, { width, height, data });
}
