// WebGPU's constants are globals that Node lacks unless its user installs them.

export enum Usage {
  MapRead = 0x01,
  CopySource = 0x04,
  CopyDestination = 0x08,
  Uniform = 0x40,
  Storage = 0x80,
}

export const STORAGE_USAGE = Usage.Storage | Usage.CopySource | Usage.CopyDestination;
export const UNIFORM_USAGE = Usage.Uniform | Usage.CopyDestination;
export const MAP_READ = 1;
export const COMPUTE_STAGE = 4;
/** The strictest alignment that a device may ask of a binding's offset. */
export const BINDING_ALIGNMENT = 256;
export const QUAD_BYTES = 16;
/** Transfers go in pieces of this size. Dawn reuses its staging memory for them, which more than doubles the rate. */
export const TRANSFER_BYTES = 2 ** 21;

export function roundUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}

export function roundDown(value: number, multiple: number): number {
  return value - (value % multiple);
}

/** The largest power of two that the device can allocate and bind, short of overflowing 32-bit byte offsets. */
export function bindingLimit({ limits }: GPUDevice): number {
  return 2 ** Math.floor(Math.log2(Math.min(limits.maxStorageBufferBindingSize, limits.maxBufferSize, 2 ** 31)));
}

export const RAISE_LIMITS =
  "Request the GPU device with a higher maxStorageBufferBindingSize and maxBufferSize " +
  "(in Babylon.js, the engine option setMaximumLimits)";

export function mebibytes(bytes: number): string {
  return `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}
