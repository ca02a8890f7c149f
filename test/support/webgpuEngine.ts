// Babylon's WebGPUEngine on Dawn, with the few browser parts that it needs.
import { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import "@babylonjs/core/Engines/WebGPU/Extensions/index.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { ToHalfFloat } from "@babylonjs/core/Misc/textureTools.js";
import "./fixedShare.js";
import { gpu } from "./gpu.js";
import { decodePicture } from "./pictures.js";

Logger.LogLevels = Logger.WarningLogLevel | Logger.ErrorLogLevel;

globalThis.navigator ??= { userAgent: "Node" };
navigator.gpu = gpu;

GPUSupportedFeatures.prototype.forEach = function (visit) {
  for (const feature of this) visit(feature);
};

globalThis.createImageBitmap = async (blob) => ({
  ...decodePicture(new Uint8Array(await blob.arrayBuffer())),
  close() {},
});

function copyExternalImageToTexture({ source: { width, height, data }, flipY }, destination, size) {
  const texels = new Uint8Array(data.length);
  const row = width * 4;
  for (let y = 0; y < height; y++)
    texels.set(data.subarray(y * row, (y + 1) * row), (flipY ? height - 1 - y : y) * row);
  const isHalf = destination.texture.format === "rgba16float";
  const converted = isHalf ? Uint16Array.from(texels, (value) => ToHalfFloat(value / 255)) : texels;
  this.writeTexture(destination, converted, { bytesPerRow: row * converted.BYTES_PER_ELEMENT }, size);
}
Object.defineProperty(GPUQueue.prototype, "copyExternalImageToTexture", { value: copyExternalImageToTexture });

function createCanvas(width, height) {
  let texture, configuration;
  const context = {
    configure({ device, format, usage }) {
      configuration = { device, format, usage };
      texture = device.createTexture({ size: [canvas.width, canvas.height], format, usage });
    },
    getCurrentTexture() {
      if (texture.width !== canvas.width || texture.height !== canvas.height) context.configure(configuration);
      return texture;
    },
  };
  const canvas = {
    width,
    height,
    style: {},
    addEventListener() {},
    removeEventListener() {},
    setAttribute() {},
    getContext: () => context,
    getBoundingClientRect: () => ({ left: 0, top: 0, width: canvas.width, height: canvas.height }),
  };
  return canvas;
}

/**
 * An engine with default limits, no features and no antialiasing, unless `options` (the engine's own) ask for more.
 * `engine.gpuErrors` collects the messages of validation errors.
 */
export async function createWebGpuEngine({ width = 64, height = 64, ...options } = {}) {
  const canvas = createCanvas(width, height);
  const engine = new WebGPUEngine(canvas, { antialias: false, swapChainFormat: "rgba8unorm", ...options });
  await engine.initAsync();
  engine.gpuErrors = [];
  engine._device.addEventListener("uncapturederror", ({ error }) => engine.gpuErrors.push(error.message));
  return engine;
}

/** Waits until the scene is ready, draws `frames` frames and returns the last as a picture. Throws on a GPU error. */
export async function renderPicture(scene, { frames = 1 } = {}) {
  const engine = scene.getEngine();
  await scene.whenReadyAsync();
  for (let frame = 0; frame < frames; frame++) {
    engine.beginFrame();
    scene.render();
    engine.endFrame();
    await engine._device.queue.onSubmittedWorkDone();
  }
  const picture = await readCanvas(engine);
  if (engine.gpuErrors.length > 0) throw new Error(engine.gpuErrors.splice(0).join("\n"));
  return picture;
}

/** What the canvas shows now. */
export async function readCanvas(engine) {
  const device = engine._device;
  const texture = engine.getRenderingCanvas().getContext().getCurrentTexture();
  const { width, height } = texture;
  const bytesPerRow = Math.ceil(width / 64) * 256;
  const usage = GPUBufferUsage.COPY_DST | GPUBufferUsage.MAP_READ;
  const buffer = device.createBuffer({ size: bytesPerRow * height, usage });
  const encoder = device.createCommandEncoder();
  encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow }, [width, height]);
  device.queue.submit([encoder.finish()]);
  await buffer.mapAsync(GPUMapMode.READ);
  const padded = new Uint8Array(buffer.getMappedRange());
  const data = new Uint8Array(width * height * 4);
  for (let y = 0; y < height; y++)
    data.set(padded.subarray(y * bytesPerRow, y * bytesPerRow + width * 4), y * width * 4);
  buffer.destroy();
  return { width, height, data };
}
