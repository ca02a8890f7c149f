import { createDeviceAsync, RayFlags } from "../../../src/device/index.js";
import { requestGpu } from "../harness/gpu.js";
import { finish } from "../harness/resident.js";
import { elapsed } from "../harness/timing.js";
import { loadModel } from "../models/catalogue.js";
import { primaryRays } from "../models/rays.js";
import { buildModel } from "../models/structures.js";

function countCalls(object, method) {
  const counter = { calls: 0 };
  const original = object[method].bind(object);
  Object.defineProperty(object, method, { value: (...args) => (counter.calls++, original(...args)) });
  return counter;
}

/** The first use of each step. Cold only if it runs first, and a driver may keep compiled shaders on disk. */
export async function gpuColdStart(report, options) {
  const [name] = options.select("sponza", "100k");
  if (!name) return;
  const model = await loadModel(name, options);
  const rays = primaryRays(model, 8, 4);
  const gpu = await requestGpu();
  const blocking = countCalls(gpu, "createComputePipeline");
  const asynchronous = countCalls(gpu, "createComputePipelineAsync");
  let device, tlas;
  const steps = {
    createDeviceAsync: async () => (device = await createDeviceAsync({ gpu })),
    "first build, call to traceable": () => (({ tlas } = buildModel(device, model)), finish(device)),
    "first closest-hit batch": () => device.traceRaysAsync(tlas, rays),
    "first any-hit batch": () => device.traceRaysAsync(tlas, rays, { flags: RayFlags.AcceptFirstHitAndEndSearch }),
  };
  report.table(`GPU: cold start on ${name}`);
  for (const [label, step] of Object.entries(steps)) {
    await report.row(label, async () => {
      blocking.calls = asynchronous.calls = 0;
      const value = await elapsed(step);
      return { value, unit: "ms", note: `pipelines: ${asynchronous.calls} asynchronous, ${blocking.calls} blocking` };
    });
  }
  device?.dispose();
}
