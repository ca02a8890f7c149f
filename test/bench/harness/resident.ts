import { HIT_BYTES, Hits } from "../../../src/dxr/hits.js";
import { distances } from "./answers.js";
import { gpuTime } from "./gpu.js";
import { rate } from "./timing.js";

/** Puts a workload's rays on the GPU for `device.traceRays`. */
export function prepareResident(device, tlas, { rays, count, flags }) {
  const rayBuffer = device.createBuffer(rays);
  const hitBuffer = device.createBuffer(count * HIT_BYTES);
  return {
    submit() {
      device.traceRays(tlas, rayBuffer.address, hitBuffer.address, count, { flags });
      device.flush();
    },
    distancesAsync: async () =>
      distances(new Hits(await device.readBufferAsync(hitBuffer.address, hitBuffer.byteLength))),
    dispose: () => (rayBuffer.dispose(), hitBuffer.dispose()),
  };
}

/** Times `device.traceRays` on rays that are already on the GPU. Gives Mrays/s and the hits' distances. */
export async function traceResident(device, tlas, workload, repeats) {
  const trace = prepareResident(device, tlas, workload);
  try {
    const ms = await gpuTime(device.gpu, trace.submit, repeats);
    return { rate: rate(workload.count, ms), distances: await trace.distancesAsync() };
  } finally {
    trace.dispose();
  }
}

/** Resident rays are in the space of the scene's TLAS, whose origin is `anchor`. */
export function around(anchor, workload) {
  if (!anchor?.length()) return workload;
  const shift = [...anchor.asArray(), 0, 0, 0, 0, 0];
  return { ...workload, rays: workload.rays.map((value, i) => value - shift[i % 8]) };
}

/** Resolves when everything asked of the device so far can be traced. */
export async function finish(device) {
  device.flush();
  await device.gpu?.queue.onSubmittedWorkDone();
}
