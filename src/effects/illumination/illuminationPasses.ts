import type { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { submitPending } from "../../babylon/gpuTextures.js";
import { STORAGE_USAGE } from "../../device/gpu/webgpu.js";
import type { KernelResources } from "../../render/backend/backend.js";
import { planGrid } from "../../render/gbuffer/grid.js";
import type { EffectRunner } from "../../render/frame/runner.js";
import type { View } from "../../render/gbuffer/view.js";
import { createStorageTexture, storageViewOf } from "../../render/backend/storageTexture.js";
import { Denoiser } from "../../render/denoise/denoiser.js";
import { ScreenKernel, surfaceCode } from "../../render/backend/webgpu/screenKernel.js";
import { ViewResources } from "../../render/gbuffer/viewResources.js";
import type { WebGpuBackend } from "../../render/backend/webgpu/webGpuBackend.js";
import blendProbes from "./blendProbes.wgsl";
import gather from "../../render/shading/gather.wgsl";
import integrator from "../../render/shading/integrator.wgsl";
import gatherDiffuse from "./gatherDiffuse.wgsl";
import type { RayTracedGlobalIllumination } from "./globalIllumination.js";
import type { History, IlluminationTracer } from "./illuminationTechnique.js";
import probeBatch from "./probeBatch.wgsl";
import { batchValues, RAY_GROUP, type ProbeBatch } from "./probeSchedule.js";
import { probesInCompute, probesInMaterial } from "./probeSource.js";
import { DEPTH_SIDE, LIGHT_SIDE, VOLUME_QUADS, type ProbeVolume } from "./probeVolume.js";
import traceProbes from "./traceProbes.wgsl";

/** The sizes of the shaders' `Probe`, `ProbeRay` and `Maps`. */
const PROBE_BYTES = 64;
const RAY_BYTES = 32;
const MAPS_BYTES = 16 * (LIGHT_SIDE ** 2 + Math.ceil((3 * DEPTH_SIDE ** 2) / 4));
/** A pixel sends up to three rays, and the pixels together may send twice the budget. */
const PIXELS_PER_BUDGET = 2 / 3;

/** Global illumination on WebGPU. */
export class IlluminationPasses implements IlluminationTracer {
  readonly declarations = probesInMaterial;
  texture!: RawTexture;
  private readonly backend: WebGpuBackend;
  private readonly kernels: Record<"trace" | "blend" | "gather", ScreenKernel>;
  private readonly releaseShading: () => void;
  private readonly sampler: GPUSampler;
  private readonly buffers = new Map<string, GPUBuffer>();
  private readonly quads = new Float32Array(4 * VOLUME_QUADS);
  private view!: GPUTextureView;
  private probeCount: number = 0;

  constructor(private readonly runner: EffectRunner) {
    const backend = (this.backend = runner.backend as WebGpuBackend);
    const { binding, gpu } = backend;
    const tracing = (): string => binding.shadingCode + probesInCompute;
    this.releaseShading = binding.retainShading();
    this.sampler = gpu.createSampler({ magFilter: "linear", minFilter: "linear" });
    this.kernels = {
      trace: new ScreenKernel(backend, "probe rays", () => tracing() + probeBatch + traceProbes),
      blend: new ScreenKernel(backend, "probe blend", () => tracing() + probeBatch + blendProbes),
      gather: new ScreenKernel(
        backend,
        "gather",
        () => `const IS_SPECULAR = false;${tracing()}${surfaceCode}${integrator}${gather}${gatherDiffuse}`,
      ),
    };
    this.createTexture(1, 1);
  }

  /** The bindings of `probesInCompute`. */
  get resources(): KernelResources {
    return { rtVolumeQuads: this.quads, rtProbes: this.view, rtProbesSampler: this.sampler };
  }

  prepareAsync(isPerPixel: boolean): Promise<unknown> {
    const { trace, blend, gather } = this.kernels;
    const kernels = isPerPixel ? [trace, blend, gather] : [trace, blend];
    return Promise.all([
      ...kernels.map((kernel) => kernel.prepareAsync()),
      isPerPixel && Denoiser.prepareAsync(this.backend),
    ]);
  }

  allocate({ width, height, probeCount, roomCapacity }: ProbeVolume): void {
    this.free();
    this.createTexture(width, height);
    this.probeCount = probeCount + roomCapacity;
  }

  updateProbes(volume: ProbeVolume, eye: readonly number[], work: ProbeBatch | null): void {
    volume.write(this.quads, eye, this.backend.binding.anchor, 1);
    if (!work) return;
    const { probeCount, kernels } = this;
    const { count, raysPerProbe } = work;
    const resources = {
      ...this.resources,
      batch: batchValues(work),
      probes: this.buffer("probes", probeCount * PROBE_BYTES),
      rays: this.buffer("probe rays", count * raysPerProbe * RAY_BYTES),
      maps: this.buffer("probe maps", probeCount * MAPS_BYTES),
    };
    kernels.trace.dispatch(null, resources, raysPerProbe / RAY_GROUP, count);
    // It writes the texture, so another must stand in where the shared code declares it.
    const standIn = (this.backend.binding.resources.rtSkyMap as GPUTexture).createView();
    kernels.blend.dispatch(null, { ...resources, rtProbes: standIn, output: this.view }, count);
  }

  gather(view: View, effect: RayTracedGlobalIllumination, layer: number, history: History): void {
    const grid = planGrid(view, effect.rayBudget * PIXELS_PER_BUDGET);
    const denoiser = view.keep(this, () => new Denoiser(this.backend, view));
    const own = {
      gather: Float32Array.of(grid.stride, 0, 1, +denoiser.hasHistory(grid)),
      previous: ViewResources.of(this.backend, view).signalLayer(layer),
      output: denoiser.input(grid),
    };
    this.kernels.gather.dispatch(
      view,
      { ...this.resources, ...own },
      Math.ceil(grid.width / 8),
      Math.ceil(grid.height / 8),
    );
    denoiser.resolve(grid, layer, { kind: "color", ...history, iterations: 4, noise: 2 });
  }

  dispose(): void {
    this.free();
    this.releaseShading();
  }

  private createTexture(width: number, height: number): void {
    this.texture = createStorageTexture(this.runner.scene, "probes", width, height);
    this.view = storageViewOf(this.texture);
  }

  private buffer(name: string, size: number): GPUBufferBinding {
    const old = this.buffers.get(name);
    if (old && old.size >= size) return { buffer: old };
    if (old) submitPending(this.runner.scene);
    old?.destroy();
    const buffer = this.backend.gpu.createBuffer({ label: `ray tracing ${name}`, size, usage: STORAGE_USAGE });
    this.buffers.set(name, buffer);
    return { buffer };
  }

  private free(): void {
    submitPending(this.runner.scene);
    for (const buffer of this.buffers.values()) buffer.destroy();
    this.buffers.clear();
    this.texture.dispose();
  }
}
