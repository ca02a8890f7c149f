import type { Backend, Kernel } from "../frame/backend.js";
import { planGrid } from "../frame/grid.js";
import type { EffectRunner } from "../frame/runner.js";
import type { View } from "../frame/view.js";
import { Denoiser } from "../webgpu/denoiser.js";
import { surfaceCode } from "../webgpu/screenKernel.js";
import type { RayTracedAmbientOcclusion } from "./ambientOcclusion.js";
import type { OcclusionTracer } from "./occlusionTechnique.js";
import traceOcclusion from "./traceOcclusion.wgsl";

/** Ambient occlusion's kernels. */
export class OcclusionPasses implements OcclusionTracer {
  private readonly backend: Backend;
  private readonly kernel: Kernel;

  constructor({ backend }: EffectRunner) {
    this.backend = backend;
    const source = (): string => backend.code + surfaceCode + traceOcclusion;
    this.kernel = backend.createKernel("occlusion", source);
  }

  prepareAsync(): Promise<unknown> {
    return Promise.all([this.kernel.prepareAsync(), Denoiser.prepareAsync(this.backend)]);
  }

  render(view: View, effect: RayTracedAmbientOcclusion, radius: number, layer: number, hasChanged: boolean): void {
    const { samples, strength, rayBudget } = effect;
    const grid = planGrid(view, rayBudget / samples);
    const denoiser = view.keep(this, () => new Denoiser(this.backend, view));
    const resources = { occlusion: Float32Array.of(radius, samples, grid.stride), output: denoiser.input(grid) };
    this.kernel.dispatch(view, resources, Math.ceil(grid.width / 8), Math.ceil(grid.height / 8));
    denoiser.resolve(grid, layer, {
      kind: "visibility",
      hasChanged,
      iterations: 3,
      noise: 1 / samples,
      darkest: [1 - strength, 0, 0, 0],
    });
  }
}
