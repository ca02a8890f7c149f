import { createDeviceAsync } from "../../../src/device/index.js";
import { createWebGpuEngine } from "../../support/webgpuEngine.js";
import { raiseClocks } from "../harness/clocks.js";
import { dawn, raisedLimits, requestAdapter, watchErrors } from "../harness/gpu.js";
import { around, finish } from "../harness/resident.js";
import { bestOf, elapsed } from "../harness/timing.js";
import { toBabylonScene } from "../models/babylonScene.js";
import { loadModel } from "../models/catalogue.js";
import { triangleCount } from "../models/model.js";
import { makeWorkloads } from "../models/rays.js";
import { buildModel } from "../models/structures.js";
import { createScan } from "../peers/scan.js";
import { buildGpuPeer } from "../peers/threeGpu.js";
import { peerAbsence } from "../peers/threeScene.js";
import { arrayRow, batchesOf } from "./batchRows.js";
import { callToTraceableRow, residentRow, tracePeerArray, tracePeerResident } from "./gpuRows.js";
import { ADDED_SCENES, posedBatchRow, timeEnabling } from "./sceneRows.js";

const BUILD_TARGETS = { sponza: 100, "small-meshes": 40, forest: 20 };

/** An engine, whose `GPUDevice` also serves `/dxr` and the peer. */
async function createHost(raised) {
  navigator.gpu = dawn;
  const requiredLimits = raised ? raisedLimits(await requestAdapter()) : {};
  const engine = await createWebGpuEngine({
    deviceDescriptor: { requiredFeatures: ["timestamp-query"], requiredLimits },
  });
  return { engine, gpu: watchErrors(engine._device) };
}

/** Measures the peer once for both interfaces: each workload and batch gains a `reference`. */
async function addReferences(gpu, model, { workloads, batches }, options) {
  const peer = peerAbsence(model, options) ? undefined : await buildGpuPeer(model, options.peerOptions);
  const scan = peer ? null : createScan(model);
  for (const workload of workloads) {
    workload.reference = peer ? await tracePeerResident(gpu, peer, workload, options) : { distances: scan(workload) };
  }
  for (const batch of batches) {
    batch.reference = peer ? await tracePeerArray(gpu, peer, batch, batch.rounds) : { distances: scan(batch) };
  }
  peer?.data.dispose();
  return peer;
}

/** @param target `{ device, tlas, traceRaysAsync, anchor? }`, as the scene's `RayTracing` has them. */
async function traceRows(report, label, target, model, { workloads, batches }, options) {
  for (const workload of workloads) {
    await report.row(`${label}: ${workload.name}, resident`, async () => ({
      ...(await residentRow(
        target.device,
        target.tlas,
        model,
        around(target.anchor, workload),
        workload.reference,
        options,
      )),
      minRatio: 2,
      note: peerAbsence(model, options),
    }));
  }
  const trace = (rays, traceOptions) => target.traceRaysAsync(rays, traceOptions);
  for (const batch of batches) {
    await raiseClocks(target.device.gpu);
    await report.row(`${label}: ${batch.name}`, async () => ({
      ...(await arrayRow(trace, model, batch, batch.reference, batch.rounds)),
      minRatio: batch === batches.at(-1) ? 2 : undefined,
    }));
  }
}

async function throughDxr(report, gpu, model, options) {
  const device = await createDeviceAsync({ gpu });
  try {
    const { tlas, dispose } = buildModel(device, model);
    const traceRaysAsync = (rays, traceOptions) => device.traceRaysAsync(tlas, rays, traceOptions);
    const workloads = await makeWorkloads(model, options.gpuImage, traceRaysAsync);
    const work = { workloads, batches: batchesOf(workloads[0], options) };
    const peer = await addReferences(gpu, model, work, options);
    await traceRows(report, "/dxr", { device, tlas, traceRaysAsync }, model, work, options);
    dispose();
    await report.row("/dxr: call to traceable", async () => ({
      ...(await callToTraceableRow(device, model, peer, peer ? options : { rounds: 1 })),
      minRatio: BUILD_TARGETS[model.name],
      note: peerAbsence(model, options),
    }));
    return { ...work, peerMs: peer?.ms };
  } finally {
    device.dispose();
  }
}

async function throughScene(report, engine, model, work, options) {
  const scene = toBabylonScene(engine, model);
  try {
    engine.flushFramebuffer();
    const { failed } = await report.row("scene: enable to traceable", async () => {
      const [value] = await bestOf(Math.min(2, options.rounds), () =>
        raiseClocks(engine._device).then(() => timeEnabling(scene, "gpu")),
      );
      return { value, peer: work.peerMs, unit: "ms", minRatio: BUILD_TARGETS[model.name] };
    });
    if (failed) return;
    await traceRows(report, "scene", scene.enableRayTracing(), model, work, options);
    if (scene.skeletons.length === 0) return;
    await raiseClocks(engine._device);
    await report.row("scene: a new pose", () => posedBatchRow(scene, model, work.workloads[0], options));
  } finally {
    scene.dispose();
  }
}

/** What the Float32Array path pays on top of tracing, whatever the scene. */
async function transferRows(report, gpu, { gpuImage: [width, height], rounds }) {
  const device = await createDeviceAsync({ gpu });
  const rays = new Float32Array(8 * width * height).fill(1);
  const { address, gpuBuffer } = device.createBuffer(rays.byteLength);
  const time = async (work) => ({ value: (await bestOf(rounds + 1, () => elapsed(work)))[0], unit: "ms" });
  await raiseClocks(gpu);
  report.table(`GPU: moving ${width * height} rays or hits`);
  await report.row("upload", () => time(() => (device.writeBuffer(address, rays), finish(device))));
  await report.row("read-back", () => time(() => device.readBufferAsync(address, gpuBuffer.size)));
  device.dispose();
}

/** Every scene through `/dxr` and through the scene API. Only the largest gets raised limits. */
export async function gpuScenes(report, options) {
  const ordinary = await createHost(false);
  await transferRows(report, ordinary.gpu, options);
  for (const name of options.select("sponza", "dragon", ...ADDED_SCENES)) {
    await report.guard(name, async () => {
      const model = await loadModel(name, options);
      const { engine, gpu } = name === "10m" ? await createHost(true) : ordinary;
      const limits = engine === ordinary.engine ? "default" : "raised";
      report.table(
        `GPU: ${name} (${triangleCount(model)} triangles, ${model.instances.length} instances, ${limits} limits), beside three-mesh-bvh`,
      );
      await throughScene(report, engine, model, await throughDxr(report, gpu, model, options), options);
    });
  }
}
