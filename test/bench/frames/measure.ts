// What whole frames cost. Laptop time is their render passes plus 20 times their compute passes.
import { drawFrame } from "../../effects/lightingRig.js";
import { raiseClocks } from "../harness/clocks.js";
import { timePasses } from "../harness/timestamps.js";
import { median } from "../harness/timing.js";

/** An H100 or H200 draws as fast as a thin laptop, and computes about this many times faster. */
const COMPUTE_WEIGHT = 20;
/** Frames are recorded this many at a time, so that the GPU is never idle long enough to lower its clocks. */
const RUN = 6;

function nameOf({ kind, label }) {
  if (kind === "compute") return label.replace("ray tracing ", "") || "trees";
  return /ray tracing/.test(label) ? "G-buffer" : /MainRenderPass/.test(label) ? "picture" : "other draws";
}

/** Draws frames, each after `step()`. Gives the median ms of their JavaScript. */
export async function drawFrames(scene, count, step) {
  const times = [];
  for (let frame = 0; frame < count; frame++) {
    step();
    const start = performance.now();
    drawFrame(scene);
    times.push(performance.now() - start);
    await scene.getEngine()._device.queue.onSubmittedWorkDone();
  }
  return median(times.slice(count >> 1));
}

/** The median ms of JavaScript in a frame of each staged scene. They take turns, so a busy machine slows all alike. */
export async function scriptTimes(stages, count) {
  const times = stages.map(() => []);
  for (let frame = 0; frame < count; frame++) {
    for (const [i, { scene, step }] of stages.entries()) times[i].push(await drawFrames(scene, 1, step));
  }
  return times.map((all) => median(all.slice(count >> 1)));
}

/** The mean frame in ms of laptop time: in all, and by the name of each kind of pass. */
export async function laptopTime(scene, count, step) {
  const gpu = scene.getEngine()._device;
  const byPass = {};
  for (let done = 0; done < count; done += RUN) {
    await raiseClocks(gpu);
    for (const pass of await timePasses(gpu, () => drawFrames(scene, Math.min(RUN, count - done), step))) {
      const ms = pass.ms * (pass.kind === "compute" ? COMPUTE_WEIGHT : 1);
      byPass[nameOf(pass)] = (byPass[nameOf(pass)] ?? 0) + ms / count;
    }
  }
  return { total: Object.values(byPass).reduce((a, b) => a + b), byPass };
}

/** What `laptopTime` gives, as a note. */
export const describePasses = ({ byPass }) =>
  Object.entries(byPass)
    .map(([name, ms]) => `${name} ${ms.toFixed(1)}`)
    .join(", ");
