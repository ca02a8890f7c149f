import type { ComputeShader } from "@babylonjs/core/Compute/computeShader.pure.js";
import { ShaderStore } from "@babylonjs/core/Engines/shaderStore.js";
import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { ShaderMaterial } from "@babylonjs/core/Materials/shaderMaterial.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { fail } from "../dxr/errors.js";
import type { AccelerationStructure } from "../dxr/rayTracingDevice.js";
import type { GpuDevice } from "../device/gpu/gpuDevice.js";
import type { RayQueryLibrary } from "../device/gpu/trace/rayQueryLibrary.js";
import { isContextLost } from "./internals.js";
import { guardFromPreprocessor } from "./preprocessor.js";
import { DEFINE_PREFIX, targetOf, type ShaderTarget } from "./shaderTargets.js";

/** What a binding reads of the object that `scene.enableRayTracing()` returns. */
export interface SceneRayTracing {
  readonly scene: Scene;
  readonly backend: "gpu" | "cpu";
  readonly tlas: AccelerationStructure;
  /** @internal */
  readonly batches: { readonly gpu: object | null };
  whenReadyAsync(options: { batches: boolean; picking: boolean }): Promise<void>;
}

/** A TLAS of your own, or a scene's. */
export type RayQuerySource = AccelerationStructure | SceneRayTracing;

const NEEDS_GPU = "is on the CPU back end, which shaders cannot read";
const variants = new Map<string, string>();

/** Adds a library to `#include<rayQuery>`, and returns the define that selects it. */
function includeVariant(code: string): string {
  let define = variants.get(code);
  if (!define) {
    variants.set(code, (define = DEFINE_PREFIX + variants.size));
    const sections = [...variants].map(([text, name]) => `#ifdef ${name}\n${guardFromPreprocessor(text)}\n#endif\n`);
    ShaderStore.IncludesShadersStoreWGSL.rayQuery = sections.join("");
  }
  return define;
}

/** For each device, the frame in which a shader last used it. */
const lastUses = new WeakMap<GpuDevice, number>();

/** Babylon holds its commands until the frame ends, so they are submitted before a later build can overtake them. */
export function keepInOrder(engine: WebGPUEngine, device: GpuDevice): void {
  const flush = (): void => {
    const isPending = lastUses.get(device) === engine.frameId && !engine.isDisposed;
    device.beforeChange.delete(flush);
    lastUses.delete(device);
    if (isPending) engine.flushFramebuffer();
  };
  if (!lastUses.has(device)) device.beforeChange.add(flush);
  lastUses.set(device, engine.frameId);
}

/** Keeps one shader's code and buffers in step with a structure. */
class RayQueryBinding {
  private compiled: { device: GpuDevice; pages: number; library: RayQueryLibrary } | null = null;
  private buffers: GPUBuffer[] = [];
  private isLoading: boolean = false;
  private loadError: unknown = null;

  constructor(
    private readonly target: ShaderTarget,
    public source: RayQuerySource,
  ) {}

  /** Returns false while a scene's GPU back end is loading. */
  refresh(): boolean {
    const tlas = "tlas" in this.source ? this.tlasOf(this.source) : this.source;
    if (!tlas) return false;
    const library = this.libraryFor(tlas);
    library.getBindGroupEntries(tlas).forEach(({ resource: { buffer } }, index) => {
      if (buffer !== this.buffers[index]) this.target.setBuffer(library.bindingNames[index], buffer, index);
      this.buffers[index] = buffer;
    });
    keepInOrder(this.target.engine, tlas.device as GpuDevice);
    return true;
  }

  private tlasOf(rt: SceneRayTracing): AccelerationStructure | null {
    if (isContextLost(rt.scene)) return null;
    if (rt.backend === "cpu") fail("source", NEEDS_GPU);
    if (rt.batches.gpu) return rt.tlas;
    const { loadError } = this;
    this.loadError = null;
    if (loadError) throw loadError;
    if (this.isLoading) return null;
    this.isLoading = true;
    rt.whenReadyAsync({ batches: true, picking: false })
      .catch((error) => (this.loadError = error))
      .finally(() => (this.isLoading = false));
    return null;
  }

  /** Binds only the pages in use, which is faster, and compiles again when the heap outgrows them. */
  private libraryFor(tlas: AccelerationStructure): RayQueryLibrary {
    if (tlas.device.backend === "cpu") fail("source", NEEDS_GPU);
    const device = tlas.device as GpuDevice;
    if (device.gpu !== this.target.engine._device) fail("source", "is on another GPUDevice than the shader's engine");
    const pages = device.heapPages;
    if (device !== this.compiled?.device || pages > this.compiled.pages) {
      const library = device.createRayQueryLibrary({ ...this.target.libraryOptions, pages });
      this.target.useLibrary(includeVariant(library.code));
      this.compiled = { device, pages, library };
      this.buffers = [];
    }
    return this.compiled.library;
  }
}

const bindings = new WeakMap<object, RayQueryBinding>();

/**
 * Gives `RayQuery` and `traceRay` to a WGSL shader that has `#include<rayQuery>`. Each dispatch or draw then traces
 * `source` as it is at that time, through rebuilds and heap growth. Call it again to trace something else.
 */
export function BindRayQuery(shader: ComputeShader | ShaderMaterial, source: RayQuerySource): void {
  if (!(source instanceof Object && ("tlas" in source || "device" in source))) {
    fail("source", "must be a TLAS, or what scene.enableRayTracing() returns");
  }
  const target = targetOf(shader);
  const earlier = bindings.get(shader);
  const binding = earlier ?? new RayQueryBinding(target, source);
  const earlierSource = binding.source;
  try {
    binding.source = source;
    binding.refresh();
  } catch (error) {
    binding.source = earlierSource;
    throw error;
  }
  if (earlier) return;
  bindings.set(shader, binding);
  target.beforeUse(() => binding.refresh());
}
