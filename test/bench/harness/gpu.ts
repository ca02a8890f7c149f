import { create, globals } from "webgpu";
import { median } from "./timing.js";

const MAX_QUERIES = 4096;
const NANOSECONDS_PER_MS = 1e6;

Object.assign(globalThis, globals);

/** Dawn rounds timestamps to about 0.1 ms unless told not to. */
export const dawn = create(["disable-dawn-features=timestamp_quantization"]);

/** Messages of the errors that no scope caught. The report empties it after each row. */
export const gpuErrors = [];

export async function requestAdapter() {
  const adapter = await dawn.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error("no WebGPU adapter");
  return adapter;
}

/** The limits that an application raises to hold larger scenes. */
export function raisedLimits({ limits: { maxBufferSize, maxStorageBufferBindingSize } }) {
  return { maxBufferSize, maxStorageBufferBindingSize };
}

const devices = new Map();

/** A device with timestamps and no other feature, on default limits unless `raised`. Suites share it and its pipelines. */
export function requestGpu({ raised = false } = {}) {
  if (!devices.has(raised)) devices.set(raised, createGpu(raised));
  return devices.get(raised);
}

async function createGpu(raised) {
  const adapter = await requestAdapter();
  const requiredLimits = raised ? raisedLimits(adapter) : {};
  return watchErrors(await adapter.requestDevice({ requiredFeatures: ["timestamp-query"], requiredLimits }));
}

export function watchErrors(gpu) {
  gpu.addEventListener("uncapturederror", ({ error }) => gpuErrors.push(error.message));
  return gpu;
}

/** Puts timestamps around every compute pass that `work` records, whoever records it. Gives each pass's ms. */
async function timePasses(gpu, work) {
  const querySet = gpu.createQuerySet({ type: "timestamp", count: MAX_QUERIES });
  const { beginComputePass } = GPUCommandEncoder.prototype;
  let queries = 0;
  GPUCommandEncoder.prototype.beginComputePass = function (descriptor) {
    if (queries === MAX_QUERIES) throw new Error("too many compute passes to time");
    const timestampWrites = { querySet, beginningOfPassWriteIndex: queries++, endOfPassWriteIndex: queries++ };
    return beginComputePass.call(this, { ...descriptor, timestampWrites });
  };
  try {
    await work(() => queries / 2);
  } finally {
    GPUCommandEncoder.prototype.beginComputePass = beginComputePass;
  }
  if (queries === 0) throw new Error("no compute pass was recorded");
  const size = 8 * queries;
  const resolved = gpu.createBuffer({ size, usage: GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC });
  const readable = gpu.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  const encoder = gpu.createCommandEncoder();
  encoder.resolveQuerySet(querySet, 0, queries, resolved, 0);
  encoder.copyBufferToBuffer(resolved, 0, readable, 0, size);
  gpu.queue.submit([encoder.finish()]);
  await readable.mapAsync(GPUMapMode.READ);
  const stamps = new BigUint64Array(readable.getMappedRange().slice(0));
  for (const resource of [querySet, resolved, readable]) resource.destroy();
  return Array.from({ length: queries / 2 }, (_, i) => Number(stamps[2 * i + 1] - stamps[2 * i]) / NANOSECONDS_PER_MS);
}

/** The median GPU time, in ms, of the compute passes that one call of `submit` makes, after a warm-up. */
export async function gpuTime(gpu, submit, repeats = 20) {
  for (let i = 0; i < repeats / 4; i++) await submit();
  await gpu.queue.onSubmittedWorkDone();
  const ends = [0];
  const passes = await timePasses(gpu, async (passCount) => {
    for (let i = 0; i < repeats; i++) {
      await submit();
      ends.push(passCount());
    }
  });
  return median(ends.slice(1).map((end, i) => passes.slice(ends[i], end).reduce((sum, ms) => sum + ms, 0)));
}
