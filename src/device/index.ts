/**
 * Acceleration structures and ray queries as DXR has them, with no Babylon.
 * @module babylon-raytracing/dxr
 */
import { CpuDevice, type CpuDeviceOptions } from "./cpu/cpuDevice.js";
import type { RayTracingDevice } from "../dxr/rayTracingDevice.js";
import type { GpuDevice } from "./gpu/gpuDevice.js";

export { checkMatchingIdentifier, readSerializedAddresses, remapSerializedAddresses } from "../bvh/storedHeader.js";
export type { BuildOptions, CpuDevice, CpuDeviceOptions } from "./cpu/cpuDevice.js";
export type { WorkOptions } from "./cpu/scheduler.js";
export { setWorkerUrl, type WorkerUrl } from "./cpu/workerUrl.js";
export { RayQuery, type RayDesc } from "./cpu/rayQuery.js";
export type * from "../dxr/descs.js";
export * from "../dxr/enums.js";
export { CapacityError } from "../dxr/errors.js";
export { HIT_BYTES, HitKind, Hits } from "../dxr/hits.js";
export { INSTANCE_DESC_BYTES, packAddresses, packInstanceDescs, type InstanceDesc } from "../dxr/instanceDescs.js";
export { hitGroupIndex, RAY_BYTES, RAY_FLOATS, type TraceOptions } from "../dxr/rays.js";
export type * from "../dxr/rayTracingDevice.js";
export type { GpuDevice, MemoryUsage } from "./gpu/gpuDevice.js";
export type { RayQueryLibrary, RayQueryLibraryOptions } from "./gpu/trace/rayQueryLibrary.js";

/** Which back end to make. */
export interface DeviceOptions extends CpuDeviceOptions {
  /** Builds and traces in compute on this device. Without it, the CPU does the work. */
  gpu?: GPUDevice;
}

/** Makes a ray tracing device. The GPU back end's code is loaded on first use. */
export function createDeviceAsync(options: { gpu: GPUDevice }): Promise<GpuDevice>;
export function createDeviceAsync(options?: CpuDeviceOptions & { gpu?: undefined }): Promise<CpuDevice>;
export function createDeviceAsync(options: DeviceOptions): Promise<RayTracingDevice>;
export async function createDeviceAsync({ gpu, ...cpuOptions }: DeviceOptions = {}): Promise<RayTracingDevice> {
  if (!gpu) return new CpuDevice(cpuOptions);
  const [{ GpuDevice }, { ArrayMaker }] = await Promise.all([
    import("./gpu/gpuDevice.js"),
    import("./cpu/workers/arrayMaker.js"),
  ]);
  return GpuDevice.createAsync(gpu, new ArrayMaker());
}
