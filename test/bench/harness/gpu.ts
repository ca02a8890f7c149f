import { create, globals } from "webgpu";
import { raiseClocks } from "./clocks.js";
import { timePasses } from "./timestamps.js";
import { median } from "./timing.js";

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

/** The median GPU time, in ms, of the passes that one call of `submit` makes, after a warm-up. */
export async function gpuTime(gpu, submit, repeats = 20, passKind = "compute") {
  for (let i = 0; i < repeats / 10; i++) await submit();
  await gpu.queue.onSubmittedWorkDone();
  await raiseClocks(gpu);
  const ends = [0];
  const passes = await timePasses(gpu, async (passCount) => {
    for (let i = 0; i < repeats; i++) {
      await submit();
      ends.push(passCount());
    }
  });
  const timeOf = (some) => some.reduce((sum, { kind, ms }) => sum + (kind === passKind ? ms : 0), 0);
  return median(ends.slice(1).map((end, i) => timeOf(passes.slice(ends[i], end))));
}
