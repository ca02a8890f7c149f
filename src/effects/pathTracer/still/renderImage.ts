import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import { submitPending } from "../../../babylon/gpuTextures.js";
import { destroyReleased } from "../../../babylon/webGpuFrame.js";
import { EffectList } from "../../../render/frame/effectList.js";
import type { Layer } from "../accumulator.js";
import type { ImageRequest, RenderedImage } from "../imageRequest.js";
import { PathTechnique } from "../pathTechnique.js";
import type { PathTracer } from "../pathTracer.js";
import { encodePngAsync } from "../../../images/png.js";
import { StillCanvas } from "./stillCanvas.js";
import { pasteTile } from "./tiles.js";
import { allocateAsync, checkRunning, traceStillAsync } from "./traceStill.js";
import { sleepAsync } from "../../../render/sleep.js";
import { untilAborted } from "../../../render/untilAborted.js";

const POLL_MILLISECONDS = 16;
/** Of the progress. The rest is for the PNG. */
const TRACED_PART = 0.99;

/** Waits for the tracer's shaders and the scene's textures. */
async function loadAsync(tracer: PathTracer, signal: AbortSignal): Promise<PathTechnique> {
  await untilAborted(tracer.whenReadyAsync(), signal);
  await untilAborted(tracer.scene.whenReadyAsync(), signal);
  const technique = EffectList.of(tracer.rayTracing).runner?.active.find((one) => one instanceof PathTechnique);
  if (!technique) throw new Error("The path tracer cannot start: the device is lost");
  return technique;
}

/** @param turn Resolves once the images before it are done. */
export async function renderImageAsync(
  tracer: PathTracer,
  request: ImageRequest,
  turn: Promise<unknown>,
): Promise<RenderedImage> {
  const { scene } = tracer;
  const { shot, samples, denoise, signal, onProgress } = request;
  const { width, height } = shot;
  await untilAborted(turn, signal);
  const host = await loadAsync(tracer, signal);
  const check = (): void => checkRunning(host, signal);
  const layers: Layer[] = [
    denoise ? "denoised" : "radiance",
    ...(request.guides ? (["albedo", "normal"] as const) : []),
  ];
  const arrays = layers.map(() => new Float32Array(4 * width * height));
  let canvas: StillCanvas | undefined;
  try {
    onProgress(0);
    const picture = await traceStillAsync(host, {
      ...request,
      onProgress: (fraction) => onProgress(TRACED_PART * fraction),
      async readTileAsync(accumulator, tile) {
        for (const [i, layer] of layers.entries())
          pasteTile(tile, (await accumulator.readAsync(layer)).data, shot, arrays[i]);
      },
      async finishAsync(traced) {
        await allocateAsync(scene, shot, () => (canvas = new StillCanvas(scene, shot, request.transparentBackground)));
        await untilAborted(Promise.all([canvas!.prepareAsync(), host.compositor.prepareAsync()]), signal);
        for (check(); !canvas!.isReady(); check()) await sleepAsync(POLL_MILLISECONDS);
        canvas!.draw(host.compositor, traced);
      },
    });
    picture.dispose();
    const png = await encodePngAsync(shot, canvas!.readAsync(check));
    check();
    onProgress(1);
    const [data, albedo, normal] = arrays;
    return {
      width,
      height,
      data,
      sampleCount: samples,
      png,
      ...(albedo && { guides: { width, height, albedo, normal } }),
    };
  } catch (error) {
    check();
    throw error;
  } finally {
    canvas?.dispose();
    if (!host.isDisposed) {
      submitPending(scene);
      destroyReleased(scene.getEngine() as WebGPUEngine);
    }
  }
}
