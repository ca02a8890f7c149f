import { compareAnswers, distances } from "../harness/answers.js";
import { primaryRays, workload } from "../models/rays.js";
import { createScan } from "../peers/scan.js";

const probes = new WeakMap();

/** A few rays through the picture, with their answers from a scan of the triangles. */
function probeOf(model) {
  if (!probes.has(model)) {
    const probe = workload("probe", primaryRays(model, 16, 12));
    probes.set(model, { ...probe, expected: createScan(model)(probe) });
  }
  return probes.get(model);
}

/** Checks that a structure whose build was timed holds the model. */
export async function spotCheck(device, tlas, model) {
  const { rays, expected } = probeOf(model);
  return compareAnswers(model, distances(await device.traceRaysAsync(tlas, rays)), expected);
}
