import { COMPUTE_STAGE } from "./webgpu.js";
import type { Pages } from "../../shader/declarations.js";

/** A buffer that a kernel uses. */
export interface Binding {
  name: string;
  type: string;
  access: "read" | "read_write" | "uniform";
  hasDynamicOffset?: boolean;
}

/** A compute shader whose entry point is `main`, without its binding declarations. */
export interface KernelSource {
  bindings: readonly Binding[];
  code: string;
}

export function declareBinding({ name, type, access }: Binding, group?: number, binding?: number): string {
  const attributes = group === undefined ? "" : `@group(${group}) @binding(${binding}) `;
  return `${attributes}var<${access === "uniform" ? access : `storage, ${access}`}> ${name}: ${type};\n`;
}

export function layoutEntry(
  { access, hasDynamicOffset = false }: Binding,
  binding: number,
  visibility: number,
): GPUBindGroupLayoutEntry {
  const type = ({ read: "read-only-storage", read_write: "storage", uniform: "uniform" } as const)[access];
  return { binding, visibility, buffer: { type, hasDynamicOffset } };
}

/** The bindings `<name>0`, `<name>1`... of a paged buffer. */
export function pageBindings({ name, element, count }: Pages, access: Binding["access"]): Binding[] {
  return Array.from({ length: count }, (_, page) => ({ name: name + page, type: `array<${element}>`, access }));
}

export type Resources = Readonly<Record<string, GPUBufferBinding>>;

/** A compute pipeline, compiled ahead by `prepareAsync` or else when it is first used. */
export class Kernel {
  private readonly layout: GPUBindGroupLayout;
  private readonly descriptor: GPUComputePipelineDescriptor;
  private readonly bindings: readonly Binding[];
  private compiled: GPUComputePipeline | null = null;

  constructor(
    private readonly gpu: GPUDevice,
    name: string,
    { bindings, code }: KernelSource,
  ) {
    const label = `ray tracing ${name}`;
    const declarations = bindings.map((binding, i) => declareBinding(binding, 0, i)).join("");
    this.bindings = bindings;
    this.layout = gpu.createBindGroupLayout({ entries: bindings.map((b, i) => layoutEntry(b, i, COMPUTE_STAGE)) });
    this.descriptor = {
      label,
      layout: gpu.createPipelineLayout({ bindGroupLayouts: [this.layout] }),
      compute: { module: gpu.createShaderModule({ label, code: declarations + code }), entryPoint: "main" },
    };
  }

  get pipeline(): GPUComputePipeline {
    return (this.compiled ??= this.gpu.createComputePipeline(this.descriptor));
  }

  async prepareAsync(): Promise<void> {
    this.compiled ??= await this.gpu.createComputePipelineAsync(this.descriptor);
  }

  /** Picks the resources that it needs, by name. */
  bind(resources: Resources): GPUBindGroup {
    const entries = this.bindings.map(({ name }, binding) => ({ binding, resource: resources[name] }));
    return this.gpu.createBindGroup({ layout: this.layout, entries });
  }

  /** Records one dispatch in a pass of its own. */
  run(
    encoder: GPUCommandEncoder,
    resources: Resources,
    workgroups: number,
    descriptor?: GPUComputePassDescriptor,
  ): void {
    const pass = encoder.beginComputePass(descriptor);
    pass.setPipeline(this.pipeline);
    pass.setBindGroup(0, this.bind(resources));
    pass.dispatchWorkgroups(workgroups);
    pass.end();
  }
}

// Devices on one GPUDevice, such as those of several scenes, share their pipelines.
const caches = new WeakMap<GPUDevice, Map<string, Kernel>>();

/** The kernel called `name`, which must stand for everything that `source` depends on. */
export function getKernel(gpu: GPUDevice, name: string, source: () => KernelSource): Kernel {
  let cache = caches.get(gpu);
  if (!cache) caches.set(gpu, (cache = new Map()));
  let kernel = cache.get(name);
  if (!kernel) cache.set(name, (kernel = new Kernel(gpu, name, source())));
  return kernel;
}
