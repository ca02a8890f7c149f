import { createDeviceAsync, type GpuDevice } from "../device/index.js";
import { ArrayMaker } from "../device/cpu/workers/arrayMaker.js";
import { Extractor } from "./extractor.js";
import type { SceneModel } from "../scene/sceneModel.js";
import { GpuBlases } from "./gpuBlases.js";
import { GpuPoser } from "./gpuPoser.js";
import { MeshMerger } from "./meshMerger.js";
import { RayCopier } from "./rayCopier.js";

/** The extractor for WebGPU. This folder is loaded on first use. */
export class GpuExtractor extends Extractor {
  declare readonly device: GpuDevice;
  declare readonly store: GpuBlases;
  declare readonly merger: MeshMerger;

  /** The ray flags whose kernels have given an answer. */
  readonly provenFlags = new Set<number>();
  /** Its worker runs beside the one that makes the device's arrays for hits. */
  readonly rayCopier = new RayCopier(new ArrayMaker());

  static async createAsync(model: SceneModel, gpu: GPUDevice): Promise<GpuExtractor> {
    const compiling = GpuPoser.compileAsync(gpu);
    // It is awaited below, unless the device fails first.
    compiling.catch(() => {});
    const device = await createDeviceAsync({ gpu });
    try {
      const poser = new GpuPoser(device, await compiling);
      return new GpuExtractor(model, new GpuBlases(model, device, poser), new MeshMerger(device));
    } catch (error) {
      device.dispose();
      throw error;
    }
  }

  /** These two do the first parts of an update that must lay the scene out. */
  followAhead(): void {
    this.followScene();
  }

  mergeAhead(): void {
    this.followScene();
    if (this.needsLayout) this.merger.update(this.listLoose());
  }

  override update(): void {
    if (this.device.errors.failure) throw this.device.errors.failure;
    super.update();
  }

  get byteLength(): number {
    const { heapBytes, scratchBytes } = this.device.memoryUsage;
    return heapBytes + scratchBytes + this.store.poser.byteLength;
  }

  override dispose(): void {
    super.dispose();
    this.rayCopier.release();
    this.merger.dispose();
    this.store.dispose();
    this.device.dispose();
  }
}
