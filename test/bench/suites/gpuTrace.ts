import { createDeviceAsync } from "../../../src/device/index.js";
import { raiseClocks } from "../harness/clocks.js";
import { gpuTime, requestGpu } from "../harness/gpu.js";
import { loadModel } from "../models/catalogue.js";
import { makeWorkloads } from "../models/rays.js";
import { buildModel } from "../models/structures.js";
import { buildGpuPeer } from "../peers/threeGpu.js";
import { arrayRow } from "./batchRows.js";
import { callToTraceableRow, residentRow, tracePeerArray, tracePeerResident } from "./gpuRows.js";

/** The six workloads on the GPU-built tree, and what it costs to get there from arrays. */
export async function gpuTrace(report, options) {
  const gpu = await requestGpu();
  const device = await createDeviceAsync({ gpu });
  const scenes = [];
  const rows = [];

  report.table("GPU: the six workloads, rays resident, beside three-mesh-bvh's WebGPU kernel");
  for (const name of options.select("sponza", "dragon")) {
    await report.guard(name, async () => {
      const model = await loadModel(name, options);
      const built = buildModel(device, model);
      const trace = (rays, traceOptions) => device.traceRaysAsync(built.tlas, rays, traceOptions);
      const workloads = await makeWorkloads(model, options.gpuImage, trace);
      const peer = options.withPeer ? await buildGpuPeer(model, options.peerOptions) : undefined;
      scenes.push({ name, model, built, trace, peer, primary: workloads[0] });
      for (const workload of workloads) {
        const row = await report.row(`${name} ${workload.name}`, async () => {
          const reference = peer && (await tracePeerResident(gpu, peer, workload, options));
          const figures = await residentRow(device, built.tlas, model, workload, reference, options);
          return { ...figures, minRatio: 2, note: `${workload.count} rays` };
        });
        rows.push(row);
      }
    });
  }
  report.mean(rows, 6, 4);

  report.table("GPU: from arrays in CPU memory, pipelines warm, beside three-mesh-bvh");
  for (const { name, model, built, trace, peer, primary } of scenes) {
    await report.row(`${name} primary, Float32Array to hits`, async () => {
      const reference = peer && (await tracePeerArray(gpu, peer, primary, 2 * options.rounds));
      await raiseClocks(gpu);
      return {
        ...(await arrayRow(trace, model, primary, reference, 2 * options.rounds)),
        minRatio: 2,
      };
    });
    await report.row(`${name} call to traceable`, async () => ({
      ...(await callToTraceableRow(device, model, peer, options, options.rounds - 1)),
      minRatio: name === "sponza" ? 100 : undefined,
      note: "the peer's upload is not counted",
    }));
    await report.row(`${name} BLAS, GPU time`, async () => {
      const rebuild = () => (device.build(built.geometries[0].inputs(), built.blases[0]), device.flush());
      return {
        value: await gpuTime(gpu, rebuild, options.repeats),
        unit: "ms",
        atMost: name === "sponza" ? 2 : undefined,
      };
    });
  }
  device.dispose();
}
