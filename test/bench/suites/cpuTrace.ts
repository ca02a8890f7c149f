import { createDeviceAsync, HIT_BYTES, Hits } from "../../../src/device/index.js";
import { compareAnswers, distances } from "../harness/answers.js";
import { bestOf, rate } from "../harness/timing.js";
import { loadModel } from "../models/catalogue.js";
import { makeWorkloads, sample } from "../models/rays.js";
import { buildModel } from "../models/structures.js";
import { prepareCpuPeer } from "../peers/threeCpu.js";

const WARM_UP_RAYS = 5000;

/** Traces on the calling thread, buffer to buffer. */
export function traceOnOneThread(device, tlas, { rays, count, flags }, hits = new ArrayBuffer(count * HIT_BYTES)) {
  const [rayBuffer, hitBuffer] = [device.importBuffer(rays), device.importBuffer(hits)];
  device.traceRays(tlas, rayBuffer.address, hitBuffer.address, count, { flags });
  rayBuffer.dispose();
  hitBuffer.dispose();
  return new Hits(hits);
}

/** `peer` and `scan` each give a workload's distances; the second checks the answers where there is no peer. */
export async function cpuTraceRow(device, tlas, model, workload, peer, { rounds, time }, scan) {
  traceOnOneThread(device, tlas, sample(workload, WARM_UP_RAYS));
  peer?.(sample(workload, WARM_UP_RAYS));
  let hits;
  let theirs = scan?.(workload);
  const [ms, peerMs] = await bestOf(
    rounds,
    () => time(() => (hits = traceOnOneThread(device, tlas, workload))),
    peer && (() => time(() => (theirs = peer(workload)))),
  );
  return {
    value: rate(workload.count, ms),
    peer: rate(workload.count, peerMs),
    unit: "Mrays/s",
    answers: theirs && compareAnswers(model, distances(hits), theirs, workload.anyHit),
    note: `${workload.count} rays`,
  };
}

/** The six workloads on one thread. */
export async function cpuTrace(report, options) {
  const device = await createDeviceAsync();
  const rows = [];
  report.table("CPU: the six workloads, one thread, beside three-mesh-bvh (SAH)");
  for (const name of options.select("sponza", "dragon")) {
    await report.guard(name, async () => {
      const model = await loadModel(name, options);
      const { tlas } = buildModel(device, model);
      const peer = options.withPeer ? prepareCpuPeer(model, options.peerOptions)() : undefined;
      for (const workload of await makeWorkloads(model, options.cpuImage, (rays) =>
        device.traceRaysAsync(tlas, rays),
      )) {
        const measure = async () => ({
          ...(await cpuTraceRow(device, tlas, model, workload, peer, options)),
          minRatio: 3,
        });
        rows.push(await report.row(`${name} ${workload.name}`, measure));
      }
    });
  }
  report.mean(rows, 6, 4);
  device.dispose();
}
