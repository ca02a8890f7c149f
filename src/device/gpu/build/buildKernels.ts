import { Encoding } from "../../../dxr/formats.js";
import { getKernel, pageBindings, type Binding, type Kernel } from "../kernels.js";
import { layoutSource } from "../layoutSource.js";
import type { PagedBuffer } from "../memory/pagedBuffer.js";
import { declareConstants, declareLoad, declareStore } from "../../../shader/declarations.js";
import * as records from "./records.js";
import boxes from "./shaders/boxes.wgsl";
import centroidBounds from "./shaders/centroidBounds.wgsl";
import cluster from "./shaders/cluster.wgsl";
import collapse from "./shaders/collapse.wgsl";
import decodeInstances from "./shaders/decodeInstances.wgsl";
import decodePrimitives from "./shaders/decodePrimitives.wgsl";
import fitLeaves from "./shaders/fitLeaves.wgsl";
import links from "./shaders/links.wgsl";
import mortonKeys from "./shaders/mortonKeys.wgsl";
import nodes from "./shaders/nodes.wgsl";
import refit from "./shaders/refit.wgsl";
import sortCount from "./shaders/sortCount.wgsl";
import sortScatter from "./shaders/sortScatter.wgsl";
import tasks from "./shaders/tasks.wgsl";
import vertexFormats from "./shaders/vertexFormats.wgsl";

/** Dispatches are this many workgroups wide, and as tall as needed. */
export const DISPATCH_WIDTH = 32768;

interface BuildKernel {
  code: readonly string[];
  heap?: "read" | "read_write";
  readsInputs?: boolean;
  scratch?: readonly Binding[];
}

const reads = (name: string, element: string): Binding => ({ name, type: `array<${element}>`, access: "read" });
const writes = (name: string, element: string): Binding => ({ ...reads(name, element), access: "read_write" });

const kernels = {
  decodePrimitives: { code: [vertexFormats, decodePrimitives], heap: "read_write", readsInputs: true },
  decodeInstances: { code: [decodeInstances], heap: "read_write", readsInputs: true },
  centroidBounds: { code: [boxes, centroidBounds], heap: "read", scratch: [writes("counters", "atomic<u32>")] },
  mortonKeys: { code: [boxes, mortonKeys], heap: "read", scratch: [reads("counters", "u32"), writes("keys", "vec2u")] },
  sortCount: { code: [sortCount], scratch: [writes("counters", "atomic<u32>"), reads("keys", "vec2u")] },
  sortScatter: {
    code: [sortScatter],
    scratch: [reads("counters", "u32"), reads("keys", "vec2u"), writes("otherKeys", "vec2u")],
  },
  cluster: {
    code: [boxes, links, cluster],
    heap: "read",
    scratch: [reads("keys", "vec2u"), writes("links", "Link"), writes("clusters", "Cluster")],
  },
  collapse: {
    code: [links, collapse],
    heap: "read_write",
    scratch: [reads("links", "Link"), writes("counters", "atomic<u32>")],
  },
  fitLeaves: { code: [boxes, nodes, fitLeaves], heap: "read_write" },
  refit: { code: [boxes, nodes, refit], heap: "read_write" },
} satisfies Record<string, BuildKernel>;

export type KernelName = keyof typeof kernels;
export const kernelNames = Object.keys(kernels) as KernelName[];

function commonCode(): string {
  const { jobRecord, geometryRecord, taskRecord, mergeRecord } = records;
  return (
    declareConstants("", { ...records, DISPATCH_WIDTH }) +
    declareConstants("ENCODING_", Encoding) +
    [jobRecord, geometryRecord, taskRecord, mergeRecord].map((record) => record.code).join("") +
    tasks
  );
}

/** A kernel for the pages in use: either one, which is faster, or all, so that growth recompiles only once. */
export function buildKernel(gpu: GPUDevice, name: KernelName, heap: PagedBuffer, inputs: PagedBuffer): Kernel {
  const kernel: BuildKernel = kernels[name];
  const pagesOf = (memory: PagedBuffer): number => (memory.pagesInUse > 1 ? memory.pages.length : 1);
  const heapPages = heap.view("vec4u", kernel.heap ? pagesOf(heap) : 0);
  const inputPages = inputs.view("u32", kernel.readsInputs ? pagesOf(inputs) : 0);
  return getKernel(gpu, `${name} ${heapPages.count} ${inputPages.count}`, () => {
    let code = commonCode();
    if (kernel.heap) code += declareLoad(heapPages) + layoutSource;
    if (kernel.heap === "read_write") code += declareStore(heapPages);
    if (kernel.readsInputs) code += declareLoad(inputPages);
    return {
      bindings: [
        { name: "dispatch", type: "Dispatch", access: "uniform", hasDynamicOffset: true },
        reads("plan", "u32"),
        ...pageBindings(heapPages, kernel.heap ?? "read"),
        ...pageBindings(inputPages, "read"),
        ...(kernel.scratch ?? []),
      ],
      code: code + kernel.code.join("\n"),
    };
  });
}
