import type { Commands } from "../commands.js";
import { getKernel, type Kernel } from "../kernels.js";
import { Usage } from "../webgpu.js";
import copyWords from "./copyWords.wgsl";

const MAX_WORKGROUPS = 4096;

export function copyKernel(gpu: GPUDevice): Kernel {
  return getKernel(gpu, "copy", () => copyWords);
}

/** Records a copy between storage buffers. Both offsets and the size must suit a binding. */
export function copyBuffer(
  commands: Commands,
  source: GPUBuffer,
  sourceOffset: number,
  destination: GPUBuffer,
  destinationOffset: number,
  size: number,
): void {
  if (source.usage & Usage.CopySource) return commands.copy(source, sourceOffset, destination, destinationOffset, size);
  const { gpu, encoder } = commands;
  const resources = {
    source: { buffer: source, offset: sourceOffset, size },
    destination: { buffer: destination, offset: destinationOffset, size },
  };
  commands.guard(() => copyKernel(gpu).run(encoder, resources, Math.min(Math.ceil(size / 1024), MAX_WORKGROUPS)));
}
