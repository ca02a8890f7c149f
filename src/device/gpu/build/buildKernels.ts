import { pagesModule } from "../../../shader/declarations.js";
import { link, type ShaderModule } from "../../../shader/module.js";
import { getKernel, type Kernel } from "../kernels.js";
import type { PagedBuffer } from "../memory/pagedBuffer.js";
import centroidBounds from "./shaders/centroidBounds.wgsl";
import cluster from "./shaders/cluster.wgsl";
import collapse from "./shaders/collapse.wgsl";
import decodeInstances from "./shaders/decodeInstances.wgsl";
import decodePrimitives from "./shaders/decodePrimitives.wgsl";
import fitLeaves from "./shaders/fitLeaves.wgsl";
import mortonKeys from "./shaders/mortonKeys.wgsl";
import pairTriangles from "./shaders/pairTriangles.wgsl";
import refit from "./shaders/refit.wgsl";
import sortCount from "./shaders/sortCount.wgsl";
import sortScatter from "./shaders/sortScatter.wgsl";

interface BuildKernel {
  shader: ShaderModule;
  heap?: "read" | "read_write";
  readsInputs?: boolean;
}

const kernels = {
  decodePrimitives: { shader: decodePrimitives, heap: "read_write", readsInputs: true },
  decodeInstances: { shader: decodeInstances, heap: "read_write", readsInputs: true },
  centroidBounds: { shader: centroidBounds, heap: "read" },
  mortonKeys: { shader: mortonKeys, heap: "read" },
  sortCount: { shader: sortCount },
  sortScatter: { shader: sortScatter },
  pairTriangles: { shader: pairTriangles, heap: "read" },
  cluster: { shader: cluster, heap: "read" },
  collapse: { shader: collapse, heap: "read_write" },
  fitLeaves: { shader: fitLeaves, heap: "read_write", readsInputs: true },
  refit: { shader: refit, heap: "read_write" },
} satisfies Record<string, BuildKernel>;

export type KernelName = keyof typeof kernels;
export const kernelNames = Object.keys(kernels) as KernelName[];

/** A kernel for the pages in use: either one, which is faster, or all, so that growth recompiles only once. */
export function buildKernel(gpu: GPUDevice, name: KernelName, heap: PagedBuffer, inputs: PagedBuffer): Kernel {
  const kernel: BuildKernel = kernels[name];
  const pagesOf = (memory: PagedBuffer): number => (memory.pagesInUse > 1 ? memory.pages.length : 1);
  const heapPages = heap.view("vec4u", kernel.heap ? pagesOf(heap) : 0);
  const inputPages = inputs.view("u32", kernel.readsInputs ? pagesOf(inputs) : 0);
  return getKernel(gpu, `${name} ${heapPages.count} ${inputPages.count}`, () => {
    const modules = [kernel.shader];
    if (kernel.heap) modules.push(pagesModule(heapPages, kernel.heap));
    if (kernel.readsInputs) modules.push(pagesModule(inputPages, "read"));
    return link(...modules);
  });
}
