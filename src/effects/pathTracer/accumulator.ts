import type { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { submitPending } from "../../babylon/gpuTextures.js";
import { gpuDeviceOf } from "../../babylon/internals.js";
import { bindingLimit, MAP_READ, QUAD_BYTES, STORAGE_USAGE, Usage } from "../../device/gpu/webgpu.js";
import { planGrid, type Grid } from "../../render/gbuffer/grid.js";
import { createStorageTexture } from "../../render/backend/storageTexture.js";
import type { RadianceImage } from "./pathTracer.js";

/** One frame's share of the work. */
export interface Turn {
  pixelInCell: [number, number];
  firstSample: number;
  sampleCount: number;
  sums: GPUBufferBinding;
}

/** A thread's samples run one after another, so more would make a dispatch long however small the picture. */
const MAX_SAMPLES_PER_TURN = 32;

/** The sums of a picture's samples. Where a frame cannot afford every pixel, the pixels of each cell take turns. */
export class Accumulator {
  readonly grid: Grid;
  readonly picture: RawTexture;
  private readonly gpu: GPUDevice;
  sampleCount: number = 0;
  /** Which pixel of each cell is next. */
  private phase: number = 0;
  /** By phase. */
  private readonly sums: GPUBuffer[] = [];

  constructor(
    private readonly scene: Scene,
    readonly width: number,
    readonly height: number,
    readonly pathsPerFrame: number,
  ) {
    const gpu = (this.gpu = gpuDeviceOf(scene)!);
    this.grid = planGrid(this, Math.min(pathsPerFrame, bindingLimit(gpu) / QUAD_BYTES));
    this.picture = createStorageTexture(scene, "paths", width, height);
  }

  restart(): void {
    this.sampleCount = this.phase = 0;
  }

  /** Null once there are enough samples. */
  takeTurn(maxSamples: number): Turn | null {
    const { grid, phase, sampleCount: firstSample } = this;
    if (firstSample >= maxSamples && phase === 0) return null;
    const affordable = grid.stride > 1 ? 1 : Math.floor(this.pathsPerFrame / (grid.width * grid.height));
    const sampleCount = Math.max(1, Math.min(affordable, MAX_SAMPLES_PER_TURN, maxSamples - firstSample));
    const size = grid.width * grid.height * QUAD_BYTES;
    const buffer = (this.sums[phase] ??= this.gpu.createBuffer({
      label: "ray tracing paths",
      size,
      usage: STORAGE_USAGE,
    }));
    this.phase = (phase + 1) % grid.stride ** 2;
    if (this.phase === 0) this.sampleCount += sampleCount;
    return {
      pixelInCell: [phase % grid.stride, Math.floor(phase / grid.stride)],
      firstSample,
      sampleCount,
      sums: { buffer },
    };
  }

  async readAsync(): Promise<RadianceImage> {
    const { gpu, width, height, grid, sampleCount, phase: nextPhase } = this;
    const { stride } = grid;
    submitPending(this.scene);
    const encoder = gpu.createCommandEncoder();
    const copies = this.sums.map((sums) => {
      const copy = gpu.createBuffer({ size: sums.size, usage: Usage.MapRead | Usage.CopyDestination });
      encoder.copyBufferToBuffer(sums, 0, copy, 0, sums.size);
      return copy;
    });
    gpu.queue.submit([encoder.finish()]);
    const data = new Float32Array(4 * width * height);
    for (const [phase, copy] of copies.entries()) {
      await copy.mapAsync(MAP_READ);
      const sums = new Float32Array(copy.getMappedRange());
      const count = sampleCount + +(phase < nextPhase);
      for (let y = Math.floor(phase / stride), row = 0; y < height; y += stride, row++) {
        for (let x = phase % stride, from = 4 * row * grid.width; x < width; x += stride, from += 4) {
          for (let k = 0; k < 4; k++) data[4 * ((height - 1 - y) * width + x) + k] = sums[from + k] / count;
        }
      }
      copy.destroy();
    }
    return { width, height, data, sampleCount };
  }

  dispose(): void {
    submitPending(this.scene);
    for (const sums of this.sums) sums.destroy();
    this.picture.dispose();
  }
}
