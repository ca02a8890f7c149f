import { createDeviceAsync, type GpuDevice } from "../../device.js";
import { Extractor } from "../extractor.js";
import type { SceneModel } from "../sceneModel.js";
import { GpuBlases } from "./gpuBlases.js";
import { GpuPoser } from "./gpuPoser.js";
import { MeshMerger } from "./meshMerger.js";

/** The extractor for WebGPU. This folder is loaded on first use. */
export class GpuExtractor extends Extractor {
  declare readonly device: GpuDevice;
  declare readonly store: GpuBlases;
  declare readonly merger: MeshMerger;

  static async createAsync(model: SceneModel, gpu: GPUDevice): Promise<GpuExtractor> {
    const [device, poser] = await Promise.all([createDeviceAsync({ gpu }), GpuPoser.createAsync(gpu)]);
    return new GpuExtractor(model, new GpuBlases(model, device, poser), new MeshMerger(device));
  }

  get byteLength(): number {
    const { heapBytes, scratchBytes } = this.device.memoryUsage;
    return heapBytes + scratchBytes + this.store.poser.byteLength;
  }

  override dispose(): void {
    super.dispose();
    this.merger.dispose();
    this.store.dispose();
    this.device.dispose();
  }
}
