import { HIT_BYTES, Hits } from "../../../src/dxr/hits.js";
import { distances } from "./answers.js";
import { gpuTime } from "./gpu.js";
import { rate } from "./timing.js";

/** Times `device.traceRays` on rays that are already on the GPU. Gives Mrays/s and the hits' distances. */
export async function traceResident(device, tlas, { rays, count, flags }, repeats) {
  const rayBuffer = device.createBuffer(rays);
  const hitBuffer = device.createBuffer(count * HIT_BYTES);
  try {
    const submit = () => {
      device.traceRays(tlas, rayBuffer.address, hitBuffer.address, count, { flags });
      device.flush();
    };
    const ms = await gpuTime(device.gpu, submit, repeats);
    const hits = new Hits(await device.readBufferAsync(hitBuffer.address, hitBuffer.byteLength));
    return { rate: rate(count, ms), distances: distances(hits) };
  } finally {
    rayBuffer.dispose();
    hitBuffer.dispose();
  }
}

/** Resolves when everything asked of the device so far can be traced. */
export async function finish(device) {
  device.flush();
  await device.gpu?.queue.onSubmittedWorkDone();
}
