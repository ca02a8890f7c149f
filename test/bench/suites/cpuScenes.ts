import { createDeviceAsync } from "../../../src/device/index.js";
import { bestOf, elapsed } from "../harness/timing.js";
import { createNullEngine, toBabylonScene } from "../models/babylonScene.js";
import { loadModel } from "../models/catalogue.js";
import { triangleCount } from "../models/model.js";
import { makeWorkloads, primaryRays, sample, workload } from "../models/rays.js";
import { buildModel } from "../models/structures.js";
import { createScan } from "../peers/scan.js";
import { prepareCpuPeer } from "../peers/threeCpu.js";
import { peerAbsence } from "../peers/threeScene.js";
import { arrayRow, batchesOf } from "./batchRows.js";
import { cpuTraceRow } from "./cpuTrace.js";
import { ADDED_SCENES, posedBatchRow, timeEnabling } from "./sceneRows.js";

/** The peer needs up to 0.1 ms for a ray among many objects, so it sets the size of the picture. */
const IMAGE = [256, 144];
const MAX_PEER_BATCH = 1000;

async function referenceFor(batch, peer, scan) {
  if (!peer) return { distances: scan(batch) };
  const distances = peer(sample(batch, MAX_PEER_BATCH));
  const [ms] = await bestOf(batch.count <= MAX_PEER_BATCH ? batch.rounds : 0, () => elapsed(() => peer(batch)));
  return { distances, ms };
}

async function batchRows(report, label, trace, model, batches) {
  for (const batch of batches) {
    const rounds = batch.count > MAX_PEER_BATCH ? 0 : batch.rounds;
    await report.row(`${label}: ${batch.name}`, () => arrayRow(trace, model, batch, batch.reference, rounds));
  }
}

async function throughDxr(report, model, options) {
  const device = await createDeviceAsync();
  try {
    let tlas, peer;
    const ms = await options.time(() => (({ tlas } = buildModel(device, model)), device.flush()));
    const note = peerAbsence(model, options);
    const buildPeer = note ? null : prepareCpuPeer(model, options.peerOptions);
    const peerMs = buildPeer ? await options.time(() => (peer = buildPeer())) : undefined;
    const scan = peer ? null : createScan(model);
    await report.row("/dxr: build, one thread", () => ({ value: ms, peer: peerMs, unit: "ms", note }));
    const trace = (rays, traceOptions) => device.traceRaysAsync(tlas, rays, traceOptions);
    for (const work of await makeWorkloads(model, options.small ? options.cpuImage : IMAGE, trace)) {
      await report.row(`/dxr: ${work.name}, one thread`, async () => ({
        ...(await cpuTraceRow(device, tlas, model, work, peer, options, scan)),
        minRatio: 3,
      }));
    }
    const batches = batchesOf(workload("primary", primaryRays(model, ...options.gpuImage)), options);
    for (const batch of batches) batch.reference = await referenceFor(batch, peer, scan);
    await batchRows(report, "/dxr", trace, model, batches);
    return { batches, peerMs };
  } finally {
    device.dispose();
  }
}

async function throughScene(report, model, { batches, peerMs }, options) {
  const engine = createNullEngine();
  try {
    const scene = toBabylonScene(engine, model);
    await report.row("scene: enable to traceable", async () => ({
      value: await timeEnabling(scene, "cpu"),
      peer: peerMs,
      unit: "ms",
    }));
    const rt = scene.enableRayTracing();
    await batchRows(report, "scene", (rays, traceOptions) => rt.traceRaysAsync(rays, traceOptions), model, batches);
    if (scene.skeletons.length === 0) return;
    await report.row("scene: a new pose", () => posedBatchRow(scene, model, batches.at(-1), options));
  } finally {
    engine.dispose();
  }
}

/** Every scene through `/dxr` and through the scene API. Large Float32Array batches may use workers. */
export async function cpuScenes(report, options) {
  for (const name of options.select("sponza", "dragon", ...ADDED_SCENES)) {
    await report.guard(name, async () => {
      const model = await loadModel(name, options);
      report.table(
        `CPU: ${name} (${triangleCount(model)} triangles, ${model.instances.length} instances), beside three-mesh-bvh, which merges the meshes unless instancing forbids it`,
      );
      await throughScene(report, model, await throughDxr(report, model, options), options);
    });
  }
}
