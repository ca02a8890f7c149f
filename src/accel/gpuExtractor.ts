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
  /** What the heap held after compaction last made room, if no update has got through since. */
  private compactedBytes: number = 0;
  private isStuck: boolean = false;
  private makingRoom: Promise<void> | null = null;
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
    this.compactedBytes = 0;
    this.isStuck = false;
  }

  /** Whether an update that has filled the heap could go on after `makeRoomAsync`. */
  get canMakeRoom(): boolean {
    return this.device.compactor.hasWork && !this.isStuck;
  }

  /** A build needs twice the room that it keeps, so a large scene takes several rounds. */
  makeRoomAsync(): Promise<void> {
    const noteRound = (): void => {
      const { usedHeapBytes } = this.device.memoryUsage;
      this.isStuck = usedHeapBytes <= this.compactedBytes;
      this.compactedBytes = usedHeapBytes;
      this.makingRoom = null;
    };
    // A failure shows again in the next update.
    return (this.makingRoom ??= this.device.compactor.compactAllAsync().then(noteRound, noteRound));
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
