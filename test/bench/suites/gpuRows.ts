// The rows that the GPU suites share.
import { compareAnswers } from "../harness/answers.js";
import { raiseClocks } from "../harness/clocks.js";
import { gpuTime } from "../harness/gpu.js";
import { finish, traceResident } from "../harness/resident.js";
import { bestOf, elapsed, rate } from "../harness/timing.js";
import { buildModel } from "../models/structures.js";
import { buildGpuPeer, preparePeerTrace } from "../peers/threeGpu.js";

/** Runs `use` on the peer's kernel for a workload. */
async function withPeerTrace(gpu, peer, workload, use) {
  const trace = await preparePeerTrace(gpu, peer.data, workload);
  try {
    return await use(trace);
  } finally {
    trace.dispose();
  }
}

/** The peer's Mrays/s and distances on resident rays. */
export function tracePeerResident(gpu, peer, workload, { repeats }) {
  return withPeerTrace(gpu, peer, workload, async (trace) => ({
    rate: rate(workload.count, await gpuTime(gpu, trace.submit, repeats)),
    distances: await trace.distancesAsync(),
  }));
}

/** The peer's ms and distances from a Float32Array to hits that the CPU can read. */
export function tracePeerArray(gpu, peer, workload, rounds) {
  return withPeerTrace(gpu, peer, workload, async (trace) => {
    const roundTrip = () => (trace.invalidateRays(), trace.submit(), trace.readAsync());
    await roundTrip();
    await raiseClocks(gpu);
    const [ms] = await bestOf(rounds, () => elapsed(roundTrip));
    return { ms, distances: await trace.distancesAsync() };
  });
}

/** @param reference `{ rate?, distances }` for the same rays, if there is one. */
export async function residentRow(device, tlas, model, workload, reference, options) {
  const ours = await traceResident(device, tlas, workload, options.repeats);
  const answers = reference && compareAnswers(model, ours.distances, reference.distances, workload.anyHit);
  return { value: ours.rate, peer: reference?.rate, unit: "Mrays/s", answers };
}

/** The ms from arrays in CPU memory to a TLAS that the GPU has finished. */
export async function timeCallToTraceable(device, model) {
  let built;
  await raiseClocks(device.gpu);
  const ms = await elapsed(() => ((built = buildModel(device, model)), finish(device)));
  built.dispose();
  return ms;
}

/** Call to traceable with warm pipelines. `peer` is a build that the peer has already made and timed. */
export async function callToTraceableRow(device, model, peer, options, peerRounds = 0) {
  const [value] = await bestOf(2 * options.rounds, () => timeCallToTraceable(device, model));
  const [again] = await bestOf(peerRounds, peer && (async () => (await buildGpuPeer(model, options.peerOptions)).ms));
  return { value, peer: peer && Math.min(peer.ms, again ?? Infinity), unit: "ms" };
}
