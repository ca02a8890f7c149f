import { COMPUTE_STAGE } from "./webgpu.js";
import { layoutEntries, sourceOf, type Binding, type Shader } from "../../shader/module.js";

export type Resources<T = GPUBufferBinding> = Readonly<Record<string, T>>;

/** A compute shader whose entry point is `main`, compiled ahead by `prepareAsync` or else when it is first used. */
export class Kernel {
  private readonly layout: GPUBindGroupLayout;
  private readonly descriptor: GPUComputePipelineDescriptor;
  private readonly bindings: readonly Binding[];
  private compiled: GPUComputePipeline | null = null;

  constructor(
    private readonly gpu: GPUDevice,
    name: string,
    shader: Shader,
  ) {
    const label = `ray tracing ${name}`;
    this.bindings = shader.bindings;
    this.layout = gpu.createBindGroupLayout({ entries: layoutEntries(shader, COMPUTE_STAGE) });
    this.descriptor = {
      label,
      layout: gpu.createPipelineLayout({ bindGroupLayouts: [this.layout] }),
      compute: { module: gpu.createShaderModule({ label, code: sourceOf(shader, 0) }), entryPoint: "main" },
    };
  }

  get pipeline(): GPUComputePipeline {
    return (this.compiled ??= this.gpu.createComputePipeline(this.descriptor));
  }

  async prepareAsync(): Promise<void> {
    this.compiled ??= await this.gpu.createComputePipelineAsync(this.descriptor);
  }

  /** Picks the resources that it needs, by name. */
  bind(resources: Resources<GPUBindingResource>): GPUBindGroup {
    const entries = this.bindings.map(({ name }, binding) => ({ binding, resource: resources[name] }));
    return this.gpu.createBindGroup({ layout: this.layout, entries });
  }

  /** Records one dispatch in a pass of its own. */
  run(
    encoder: GPUCommandEncoder,
    resources: Resources<GPUBindingResource>,
    workgroups: number | readonly [number, number],
    descriptor?: GPUComputePassDescriptor,
  ): void {
    const pass = encoder.beginComputePass(descriptor);
    pass.setPipeline(this.pipeline);
    pass.setBindGroup(0, this.bind(resources));
    pass.dispatchWorkgroups(...([workgroups].flat() as [number, number?]));
    pass.end();
  }
}

// Devices on one GPUDevice, such as those of several scenes, share their pipelines.
const caches = new WeakMap<GPUDevice, Map<string, Kernel>>();

/** @param key Must stand for everything that `source` depends on. */
export function getKernel(gpu: GPUDevice, name: string, source: () => Shader, key: string = name): Kernel {
  let cache = caches.get(gpu);
  if (!cache) caches.set(gpu, (cache = new Map()));
  let kernel = cache.get(key);
  if (!kernel) cache.set(key, (kernel = new Kernel(gpu, name, source())));
  return kernel;
}
