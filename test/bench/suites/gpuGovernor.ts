import { setTimeout as sleep } from "node:timers/promises";
import { EnableRayTracing, PathTracer, RayTracedGlobalIllumination, RayTracedReflections } from "../../../src/pure.js";
import { EffectList } from "../../../src/render/frame/effectList.js";
import { drawFrame } from "../../effects/lightingRig.js";
import { countChanges } from "../../render/simulatedGpu.js";
import { createWebGpuEngine } from "../../support/webgpuEngine.js";
import { dawn, watchErrors } from "../harness/gpu.js";
import { format } from "../harness/report.js";
import { median } from "../harness/timing.js";
import { referenceScene } from "../lighting/references.js";

const TARGET = 60;
const PERIOD = 1000 / TARGET;
/** Of each phase. Rates are those of its second half. */
const FRAMES = 220;
const SLOWDOWN = 10;
/** As a browser has. */
const FRAMES_IN_FLIGHT = 2;

const EFFECTS = {
  "sun, per-pixel GI, reflections": (scene) => {
    new RayTracedGlobalIllumination(scene, { quality: "perPixel" });
    new RayTracedReflections(scene);
  },
  "path tracer": (scene) => new PathTracer(scene, { rayBudget: Infinity }),
};

/** Draws at most `TARGET` frames a second with a turning camera, while every compute dispatch is made `repeats` times. */
async function drawPaced(scene, frames, repeats) {
  const { runner, effects } = EffectList.of(EnableRayTracing(scene));
  const shareName = [...effects].some((effect) => effect instanceof PathTracer) ? "pathShare" : "share";
  const { queue } = scene.getEngine()._device;
  const { dispatchWorkgroups } = GPUComputePassEncoder.prototype;
  GPUComputePassEncoder.prototype.dispatchWorkgroups = function (...counts) {
    for (let i = 0; i < repeats; i++) dispatchWorkgroups.apply(this, counts);
  };
  const log = [];
  let [due, lastDone] = [performance.now(), performance.now()];
  for (let frame = 0; frame < frames; frame++) {
    await log[frame - FRAMES_IN_FLIGHT]?.done;
    await sleep(Math.max(0, due - performance.now()));
    due = Math.max(due + PERIOD, performance.now());
    scene.activeCamera.rotation.y += 0.004 * Math.cos(frame / 30);
    const began = performance.now();
    drawFrame(scene);
    const entry = { share: runner?.governor[shareName], script: performance.now() - began };
    entry.done = queue.onSubmittedWorkDone().then(() => {
      entry.interval = performance.now() - lastDone;
      lastDone += entry.interval;
    });
    log.push(entry);
  }
  await log.at(-1).done;
  GPUComputePassEncoder.prototype.dispatchWorkgroups = dispatchWorkgroups;
  return log;
}

const rateOf = (log) => (1000 * log.length) / log.reduce((sum, { interval }) => sum + interval, 0);
const describe = (log) =>
  `median ${format(median(log.map(({ interval }) => interval)))} ms, longest script ${format(Math.max(...log.map(({ script }) => script)))} ms`;
const sharesOf = (log) => log.map(({ share }) => share);

async function slowDownMidway(report, name, scene, frames) {
  const logs = [];
  for (const repeats of [1, SLOWDOWN, 1]) logs.push(await drawPaced(scene, frames, repeats));
  for (const [phase, when] of ["at first", `with compute ${SLOWDOWN} times as slow`, "afterwards"].entries()) {
    const shares = sharesOf(logs[phase]).filter((share, i, all) => share !== all[i - 1]);
    const half = logs[phase].slice(frames / 2);
    const note = `${describe(half)}; share 1/${shares.map((share) => Math.round(10 / share) / 10).join(", 1/")}`;
    const value = rateOf(half);
    report.add({ name: `${name}: ${when}`, value, unit: "frames/s", atLeast: 0.97 * TARGET, note });
  }
  const isOnTime = (_, first) => rateOf(logs[1].slice(first, first + 10)) > 0.95 * TARGET;
  const late = logs[1].some(isOnTime) ? logs[1].findIndex(isOnTime) : frames;
  report.add({ name: `${name}: until ten frames are on time`, value: late, unit: "frames", atMost: 10 });
  const { reversals } = countChanges(sharesOf(logs.flat()));
  report.add({ name: `${name}: reversals`, value: reversals, unit: "", note: "two are the slowdown and its end" });
}

/** Whether `targetFrameRate` holds when the GPU slows down, and how the share moves. */
export async function gpuGovernor(report, { small }) {
  navigator.gpu = dawn;
  const engine = await createWebGpuEngine();
  watchErrors(engine._device);
  report.table(`GPU: a target of ${TARGET} frames a second on Sponza, by the clock`);
  const frames = small ? 4 : FRAMES;
  const load = (shadows) => referenceScene(engine, "sponza", small ? 1 / 4 : 10, { shadows });
  await report.row("no effects", async () => {
    const scene = await load(false);
    await scene.whenReadyAsync();
    const half = (await drawPaced(scene, frames, 1)).slice(frames / 2);
    scene.dispose();
    return { value: rateOf(half), unit: "frames/s", note: describe(half) };
  });
  for (const [name, addEffects] of Object.entries(EFFECTS)) {
    await report.guard(name, async () => {
      const scene = await load(name !== "path tracer");
      EnableRayTracing(scene).targetFrameRate = TARGET;
      addEffects(scene);
      await scene.whenReadyAsync();
      await slowDownMidway(report, name, scene, frames);
      scene.dispose();
    });
  }
  engine.dispose();
}
