import type { Scene } from "@babylonjs/core/scene.pure.js";
import { submitPending } from "../../../babylon/gpuTextures.js";
import { gpuDeviceOf } from "../../../babylon/internals.js";
import { bindingLimit, MAP_READ, QUAD_BYTES, STORAGE_USAGE, Usage } from "../../../device/gpu/webgpu.js";
import type { Kernel, Resources } from "../../../render/backend/backend.js";
import { groupsOver } from "../../../render/gbuffer/grid.js";

/** One frame's share of the work: a run of the pixels, in the shader's order for this stride. See `Pass` in turn.wgsl. */
export interface Turn {
  stride: number;
  jitter: readonly number[];
  firstItem: number;
  itemCount: number;
  firstSample: number;
  sampleCount: number;
  samplesBefore: number;
}

/** A rectangle of pixels or, with a `place`, of a turn's cells. Rows count from the bottom. */
export interface Region {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
  /** The pixel of each cell that stands for it. */
  readonly place?: number;
}

/** As many rows as can be bound. The buffers are named as in the shaders. */
interface Page {
  readonly rows: [number, number];
  readonly buffers: Record<"film" | "caught", { buffer: GPUBuffer }>;
}

const GROUP_SIZE = 64;
const MAX_GROUPS_IN_A_ROW = 1024;
/** Of `FilmPixel` and `Caught` in the shaders. */
const PIXEL_BYTES = 64;
const CAUGHT_BYTES = 24;

/** The memory that holds a picture's samples. */
export class Film {
  readonly pages: Page[] = [];
  /** The last that was added, which tells how many samples each pixel has. */
  turn: Turn | null = null;
  /** That turn's `PathCamera`. */
  camera: object = {};
  /** The paths that have been traced, by which the denoiser paces itself. */
  pathCount: number = 0;
  private readonly gpu: GPUDevice;

  constructor(
    private readonly scene: Scene,
    readonly width: number,
    readonly height: number,
    readonly hasCatchers: boolean,
  ) {
    const gpu = (this.gpu = gpuDeviceOf(scene)!);
    const create = (size: number): { buffer: GPUBuffer } => ({
      buffer: gpu.createBuffer({ label: "ray tracing paths", size, usage: STORAGE_USAGE }),
    });
    const pageRows = Math.floor(bindingLimit(gpu) / PIXEL_BYTES / width);
    for (let first = 0; first < height; first += pageRows) {
      const end = Math.min(first + pageRows, height);
      const pixels = (end - first) * width;
      const caught = create((hasCatchers ? pixels : 1) * CAUGHT_BYTES);
      const buffers = { film: create(pixels * PIXEL_BYTES), caught };
      this.pages.push({ rows: [first, end], buffers });
    }
  }

  /** Runs kernels that take their pixels from `itemOf`. */
  add(turn: Turn, kernels: readonly Kernel[], camera: object): void {
    [this.turn, this.camera] = [turn, camera];
    this.pathCount += turn.itemCount * turn.sampleCount;
    const groups = Math.ceil(turn.itemCount / GROUP_SIZE);
    const groupRows = Math.ceil(groups / MAX_GROUPS_IN_A_ROW);
    for (const page of this.pages) {
      const bound = { camera, ...this.resourcesOf(page) };
      for (const kernel of kernels) kernel.dispatch(bound, [Math.ceil(groups / groupRows), groupRows]);
    }
  }

  /** Runs a kernel that imports readFilm.wgsl, on each page that has a part of the region. */
  read(kernel: Kernel, region: Region, resources: Resources): void {
    const { x, y, width, height, place } = region;
    const isOfCells = place !== undefined;
    const stride = isOfCells ? this.turn!.stride : 1;
    const record = {
      corner: [x, y],
      size: [width, height],
      isOfCells,
      place: place ?? 0,
      hasCatchers: this.hasCatchers,
    };
    for (const page of this.pages) {
      if (page.rows[1] <= y * stride || page.rows[0] >= (y + height) * stride) continue;
      kernel.dispatch({ ...resources, ...this.resourcesOf(page), region: record }, groupsOver(region));
    }
  }

  /** What a kernel writes to `output` for each page: a quad for each pixel, top row first. */
  async downloadAsync(kernel: Kernel, resources: Resources): Promise<Float32Array> {
    const { gpu, width, height } = this;
    const copies = this.pages.map(({ rows: [first, end] }) => {
      const size = (end - first) * width * QUAD_BYTES;
      const buffer = gpu.createBuffer({ size, usage: STORAGE_USAGE });
      const copy = gpu.createBuffer({ size, usage: Usage.MapRead | Usage.CopyDestination });
      this.read(kernel, { x: 0, y: first, width, height: end - first }, { ...resources, output: { buffer } });
      submitPending(this.scene);
      const encoder = gpu.createCommandEncoder();
      encoder.copyBufferToBuffer(buffer, 0, copy, 0, size);
      gpu.queue.submit([encoder.finish()]);
      buffer.destroy();
      return { copy, start: 4 * (height - end) * width };
    });
    const data = new Float32Array(4 * width * height);
    for (const { copy, start } of copies) {
      await copy.mapAsync(MAP_READ);
      data.set(new Float32Array(copy.getMappedRange()), start);
      copy.destroy();
    }
    return data;
  }

  /** The uniform `turn`, for a kernel that binds no page. */
  turnRecord(rows: readonly number[] = [0, this.height]): object {
    return { ...this.turn, size: [this.width, this.height], rows };
  }

  dispose(): void {
    submitPending(this.scene);
    for (const { buffers } of this.pages) for (const { buffer } of Object.values(buffers)) buffer.destroy();
  }

  private resourcesOf({ rows, buffers }: Page): Resources {
    return { ...buffers, turn: this.turnRecord(rows) };
  }
}
