// A tracer is { gpu, restart(), advanceTo(samples), read() }. `advanceTo` waits for the GPU, and gives the samples reached.
import { PathTracer } from "../../../src/pure.js";
import { drawFrame, drawLinear } from "../../effects/lightingRig.js";
import { raiseClocks } from "../harness/clocks.js";
import { elapsed } from "../harness/timing.js";

export const BOUNCES = 16;
const SAMPLES_PER_FRAME = 32;
/** The best counts, since a shader that compiles late can stall one. */
const TIMINGS = 3;
/** The frames that are recorded before waiting for the GPU. */
export const FRAMES_PER_WAIT = 16;

/** The size of the pictures, the least ms to time, and the seconds and least samples that a converged picture gets. */
export function planOf({ small }) {
  if (small) return { size: [64, 36], minMs: 0, seconds: 0, minSamples: 32 };
  return { size: [960, 540], minMs: 60, seconds: 1.5, minSamples: 128 };
}

/** The samples at which errors are measured, and last those of the converged picture, which has at least eight times as many. */
export function countsOf({ seconds, minSamples }, rate) {
  const converged = Math.max(minSamples, Math.round(seconds * rate));
  return [...Array.from({ length: Math.log2(converged / 8) }, (_, i) => 2 << i), converged];
}

/** The plugin's, with its denoiser off. `read` gives its unbiased picture, and `readShown` the one on screen. */
export async function ourTracer(scene, maxBounces = BOUNCES) {
  const gpu = scene.getEngine()._device;
  const { width, height } = scene.activeCamera.outputRenderTarget.getSize();
  const rayBudget = 8 * SAMPLES_PER_FRAME * width * height;
  const effect = new PathTracer(scene, { maxBounces, rayBudget, denoise: false });
  await scene.whenReadyAsync();
  async function advanceTo(samples) {
    effect.maxSamples = samples;
    for (let frame = 1; effect.sampleCount < samples; frame++) {
      drawFrame(scene);
      if (frame % FRAMES_PER_WAIT > 0) continue;
      await gpu.queue.onSubmittedWorkDone();
      if (!effect.progress) throw new Error("no path tracer runs");
    }
    await gpu.queue.onSubmittedWorkDone();
    return effect.sampleCount;
  }
  const readShown = async () => ({ ...(await drawLinear(scene)), sampleCount: effect.sampleCount });
  return { gpu, effect, advanceTo, restart: () => effect.reset(), read: () => effect.readRadianceAsync(), readShown };
}

/** The samples that each pixel gets in a second, by the clock, once all is compiled. */
export async function sampleRate(tracer, { minMs }) {
  tracer.restart();
  let reached = await tracer.advanceTo(1);
  await raiseClocks(tracer.gpu);
  const rates = [];
  for (let step = 2; rates.length < TIMINGS;) {
    const before = reached;
    const ms = await elapsed(async () => (reached = await tracer.advanceTo(before + step)));
    if (ms >= minMs) rates.push((1000 * (reached - before)) / ms);
    step *= 2;
  }
  return Math.max(...rates);
}

/** Starts afresh, and reads the picture as it reaches each count. */
export async function picturesAt(tracer, counts, read = tracer.read) {
  tracer.restart();
  const pictures = [];
  for (const count of counts) {
    if (pictures.at(-1)?.sampleCount >= count) continue;
    await tracer.advanceTo(count);
    pictures.push(await read());
  }
  return pictures;
}
