import type { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { submitPending } from "../../babylon/gpuTextures.js";
import { gpuDeviceOf } from "../../babylon/internals.js";
import { bindingLimit, MAP_READ, QUAD_BYTES, STORAGE_USAGE, Usage } from "../../device/gpu/webgpu.js";
import { planGrid } from "../../render/gbuffer/grid.js";
import type { Backend, Kernel } from "../../render/backend/backend.js";
import { createStorageTexture } from "../../render/backend/storageTexture.js";
import type { RadianceImage } from "./pathTracer.js";

/** What can be read of a picture. */
export type Layer = "radiance" | "denoised" | "albedo" | "normal";

/** The pixels that a tile needs beyond each side, to be denoised as the whole picture would be. */
export const DENOISER_MARGIN = 64;

/** One frame's share of the work: a run of the pixels, in the shader's order for this stride. */
export interface Turn {
  stride: number;
  firstItem: number;
  itemCount: number;
  firstSample: number;
  sampleCount: number;
}

/** A thread's samples run one after another, so more would make a dispatch long however small the picture. */
export const MAX_SAMPLES_PER_TURN = 32;
const GROUP_SIZE = 64;
const MAX_GROUPS_IN_A_ROW = 1024;
/** As in the shader. */
const STRIP_ROWS = 8;
/** Of `Caught` in catchShadows.wgsl. */
const CAUGHT_BYTES = 20;

/** As many rows as can be bound. The buffers are named as in the shaders; only shadow catchers need the last two. */
interface Page {
  readonly rows: [number, number];
  readonly buffers: { sums: GPUBuffer; caught?: GPUBuffer; composed?: GPUBuffer };
}

/**
 * The sums of a picture's samples. A round gives each pixel a sample, in as many turns as it needs, and turns may be of
 * any size. The first round starts with a coarse grid, so that its first turn shows the whole picture.
 */
export class Accumulator {
  readonly picture: RawTexture;
  readonly pages: Page[] = [];
  sampleCount: number = 0;
  private readonly gpu: GPUDevice;
  /** Of this round. */
  private stride: number = 1;
  private itemCount: number = 0;
  private nextItem: number = 0;

  constructor(
    private readonly scene: Scene,
    private readonly backend: Backend,
    readonly width: number,
    readonly height: number,
    readonly hasCatchers: boolean = false,
  ) {
    const gpu = (this.gpu = gpuDeviceOf(scene)!);
    const pageRows = Math.floor(bindingLimit(gpu) / (hasCatchers ? CAUGHT_BYTES : QUAD_BYTES) / width);
    for (let first = 0; first < height; first += pageRows) {
      const end = Math.min(first + pageRows, height);
      const create = (bytes: number): GPUBuffer =>
        gpu.createBuffer({ label: "ray tracing paths", size: (end - first) * width * bytes, usage: STORAGE_USAGE });
      const catchers = hasCatchers ? { caught: create(CAUGHT_BYTES), composed: create(QUAD_BYTES) } : {};
      this.pages.push({ rows: [first, end], buffers: { sums: create(QUAD_BYTES), ...catchers } });
    }
    this.picture = createStorageTexture(scene, "paths", width, height);
  }

  /** Compiles the kernels of its own that a picture will need. */
  static async prepareAsync(_backend: Backend): Promise<void> {}

  restart(_keepsHistory: boolean): void {
    this.sampleCount = this.nextItem = 0;
  }

  /** A turn of at most `paths`, which is at least 1. Null once there are enough samples. */
  takeTurn(paths: number, maxSamples: number): Turn | null {
    const { nextItem: firstItem, sampleCount: firstSample } = this;
    if (firstSample >= maxSamples && firstItem === 0) return null;
    const pixels = this.width * this.height;
    let itemCount: number;
    if (firstSample === 0 && firstItem === 0) {
      const { stride, width, height } = planGrid(this, paths);
      itemCount = width * height;
      [this.stride, this.itemCount] = [stride, itemCount * stride ** 2];
    } else {
      if (firstItem === 0) [this.stride, this.itemCount] = [1, pixels];
      // Turns of one size, so that frames cost the same.
      const left = this.itemCount - firstItem;
      itemCount = Math.ceil(left / Math.max(1, Math.ceil(left / paths)));
    }
    const affordable = itemCount === this.itemCount ? Math.floor(paths / pixels) : 1;
    const sampleCount = Math.max(1, Math.min(affordable, MAX_SAMPLES_PER_TURN, maxSamples - firstSample));
    this.nextItem = (firstItem + itemCount) % this.itemCount;
    if (this.nextItem === 0) this.sampleCount += sampleCount;
    return { stride: this.stride, firstItem, itemCount, firstSample, sampleCount };
  }

  /** Traces a turn. `camera` has the fields of `PathCamera`. */
  add(next: Turn, kernels: readonly Kernel[], camera: object): void {
    const picture = this.backend.imageOf(this.picture);
    const groups = Math.ceil(next.itemCount / GROUP_SIZE);
    const groupRows = Math.ceil(groups / MAX_GROUPS_IN_A_ROW);
    for (const { rows, buffers } of this.pages) {
      const bound = Object.entries(buffers).map(([name, buffer]) => [name, { buffer }] as const);
      const turn = { ...next, size: [this.width, this.height], rows };
      const resources = { turn, camera, picture, ...Object.fromEntries(bound) };
      for (const kernel of kernels) kernel.dispatch(resources, [Math.ceil(groups / groupRows), groupRows]);
    }
  }

  /** The picture to show, in linear light that is multiplied by its coverage. */
  display(_isDenoised: boolean): RawTexture {
    return this.picture;
  }

  /** Only after the first round. */
  async readAsync(_layer: Layer): Promise<RadianceImage> {
    const { gpu, width, height, sampleCount, nextItem } = this;
    submitPending(this.scene);
    const encoder = gpu.createCommandEncoder();
    const copies = this.pages.map(({ rows, buffers }) => {
      const buffer = buffers.composed ?? buffers.sums;
      const copy = gpu.createBuffer({ size: buffer.size, usage: Usage.MapRead | Usage.CopyDestination });
      encoder.copyBufferToBuffer(buffer, 0, copy, 0, buffer.size);
      return { rows, copy };
    });
    gpu.queue.submit([encoder.finish()]);
    const data = new Float32Array(4 * width * height);
    for (const { rows, copy } of copies) {
      await copy.mapAsync(MAP_READ);
      const sums = new Float32Array(copy.getMappedRange());
      for (let y = rows[0], from = 0; y < rows[1]; y++) {
        const top = y - (y % STRIP_ROWS);
        const stripRows = Math.min(STRIP_ROWS, height - top);
        for (let x = 0; x < width; x++, from += 4) {
          const count = sampleCount + +(top * width + x * stripRows + y - top < nextItem);
          for (let k = 0; k < 4; k++) data[4 * ((height - 1 - y) * width + x) + k] = sums[from + k] / count;
        }
      }
      copy.destroy();
    }
    return { width, height, data, sampleCount };
  }

  dispose(): void {
    submitPending(this.scene);
    for (const { buffers } of this.pages) for (const buffer of Object.values(buffers)) buffer.destroy();
    this.picture.dispose();
  }
}
