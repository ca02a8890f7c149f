import { setTimeout as sleep } from "node:timers/promises";
import { BuildFlags, createDeviceAsync } from "../../../src/device/index.js";
import { withEngine } from "../harness/engine.js";
import { gpuTime, requestGpu } from "../harness/gpu.js";
import { trackGpuMemory } from "../harness/memory.js";
import { format } from "../harness/report.js";
import { finish } from "../harness/resident.js";
import { toBabylonScene } from "../models/babylonScene.js";
import { loadModel } from "../models/catalogue.js";
import { triangleCount } from "../models/model.js";
import { buildModel } from "../models/structures.js";
import { scalingRows } from "./scalingRows.js";
import { timeEnabling } from "./sceneRows.js";
import { spotCheck } from "./spotCheck.js";

const MEGABYTE = 1e6;
const PATIENCE_MS = 3000;
const POLL_MS = 100;

/** Builds and compacts with a heap of its own, counting every buffer that is made. */
async function measure(report, model, { repeats }) {
  const gpu = await requestGpu({ raised: model.name === "10m" });
  const device = await createDeviceAsync({ gpu });
  const usage = trackGpuMemory(gpu);
  try {
    const flags = BuildFlags.AllowCompaction;
    const { tlas, blases, geometries, topInputs } = buildModel(device, model, flags);
    await finish(device);
    const { peak } = usage;
    const rebuild = () => (device.build(geometries[0].inputs(flags), blases[0]), finish(device));
    const ms = await gpuTime(gpu, rebuild, Math.ceil(repeats / 4));
    const { byteLength } = await device.compactAsync(blases[0], blases[0]);
    const answers = await spotCheck(device, device.build(topInputs, tlas), model);
    const perTriangle = (bytes) => bytes / triangleCount(model);
    await report.row(`${model.name}: build peak over the compacted size`, () => ({
      value: peak / byteLength,
      unit: "times",
      atMost: 3,
      answers,
      note: `${format(perTriangle(peak))} and ${format(perTriangle(byteLength))} B/triangle`,
    }));
    for (let waited = 0; waited < PATIENCE_MS && device.memoryUsage.scratchBytes > 0; waited += POLL_MS)
      await sleep(POLL_MS);
    await report.row(`${model.name}: scratch held when idle`, () => ({
      value: device.memoryUsage.scratchBytes / MEGABYTE,
      unit: "MB",
      atMost: 0,
      note: `all buffers ${format(usage.live / MEGABYTE)} MB, the BLAS ${format(byteLength / MEGABYTE)} MB`,
    }));
    return { name: model.name, "GPU time, ms": ms, "peak, MB": peak / MEGABYTE, "size, MB": byteLength / MEGABYTE };
  } finally {
    device.dispose();
    usage.stop();
  }
}

/** A scene that fits a default device only once it is compacted. */
async function capacityRow(engine, model) {
  const scene = toBabylonScene(engine, model);
  engine.flushFramebuffer();
  const ms = await timeEnabling(scene, "gpu");
  const rt = scene.enableRayTracing();
  const answers = await spotCheck({ traceRaysAsync: (_, rays) => rt.traceRaysAsync(rays) }, null, model);
  await sleep(PATIENCE_MS);
  const note = `${format(triangleCount(model))} triangles, traceable after ${format(ms)} ms`;
  return { value: rt.getStatistics().gpuBytes / triangleCount(model), unit: "B/triangle", atMost: 45, answers, note };
}

/** What a build takes and gives back, and how that grows with the mesh. */
export async function gpuMemory(report, options) {
  const figures = [];
  report.table("GPU: memory of one BLAS's build, staged inputs included");
  for (const name of options.select("sponza", "100k", "1m", "10m")) {
    await report.guard(name, async () => figures.push(await measure(report, await loadModel(name, options), options)));
  }
  report.table("GPU: ten times the triangles");
  await scalingRows(report, figures, ["GPU time, ms", "peak, MB", "size, MB"]);
  for (const name of options.select("10m-tiles")) {
    report.table("GPU: a large scene on a default device, through the scene API");
    await withEngine((engine) => report.row(name, async () => capacityRow(engine, await loadModel(name, options))));
  }
}
