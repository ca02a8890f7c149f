import { monitorEventLoopDelay } from "node:perf_hooks";
import { PathTracer } from "../../../src/pure.js";
import { describePasses, drawFrames, laptopTime } from "../frames/measure.js";
import { withEngine } from "../harness/engine.js";
import { elapsed } from "../harness/timing.js";
import { stillScene } from "../stills/scenes.js";

const EXPORT_SAMPLES = 4;
const TIMED_SCENE = "toy-car";

async function timeMovingFrames(report, scene, frames) {
  const step = () => (scene.activeCamera.rotation.y += 0.001);
  for (const denoise of [false, true]) {
    await report.row(`${TIMED_SCENE}: a moving frame, ${denoise ? "denoised" : "raw"}, in laptop time`, async () => {
      const tracer = new PathTracer(scene, { denoise });
      await scene.whenReadyAsync();
      await drawFrames(scene, frames, step);
      const time = await laptopTime(scene, frames, step);
      tracer.dispose();
      return { value: time.total, unit: "ms", note: describePasses(time) };
    });
  }
}

async function timeExport(report, scene, [width, height]) {
  const tracer = new PathTracer(scene);
  await scene.whenReadyAsync();
  await tracer.renderImageAsync({ width: 16, height: 16, samples: 1 });
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  const value = await elapsed(() => tracer.renderImageAsync({ width, height, samples: EXPORT_SAMPLES }));
  // The last block is counted only once a timer has run.
  await new Promise((resolve) => setTimeout(resolve, 2));
  delays.disable();
  const title = `${TIMED_SCENE}: renderImageAsync at ${width}x${height} and ${EXPORT_SAMPLES} samples`;
  await report.row(title, () => ({ value, unit: "ms" }));
  await report.row(`${title}, longest block of the main thread`, () => ({ value: delays.max / 1e6, unit: "ms" }));
}

/** What the path tracer costs a page, in motion and while it exports. */
export function gpuPathFrames(report, { gpuImage, small }) {
  return withEngine(async (engine) => {
    report.table(`GPU: the path tracer at ${gpuImage.join("x")} with adapting off, and its largest export`);
    const scene = await stillScene(engine, TIMED_SCENE, gpuImage);
    await timeMovingFrames(report, scene, small ? 1 : 12);
    await timeExport(report, scene, small ? [128, 72] : [7680, 4320]);
  });
}
