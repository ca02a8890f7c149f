import type { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { Backend, Kernel } from "../../render/backend/backend.js";
import { StillDenoiser } from "../../render/denoise/still/stillDenoiser.js";
import { planGrid } from "../../render/gbuffer/grid.js";
import { Display } from "./film/display.js";
import { Film, type Turn } from "./film/film.js";
import { createFilmKernels, type FilmKernels } from "./film/kernels.js";
import { MAX_HISTORY_SAMPLES } from "./film/preview.js";
import type { RadianceImage } from "./pathTracer.js";

export type { Turn };

const LAYERS = ["radiance", "denoised", "albedo", "normal"] as const;

/** What can be read of a picture. */
export type Layer = (typeof LAYERS)[number];

/** The pixels that a tile needs beyond each side, to be denoised as the whole picture would be. */
export const DENOISER_MARGIN = StillDenoiser.reach;

/** A thread's samples run one after another, so more would make a dispatch long however small the picture. */
export const MAX_SAMPLES_PER_TURN = 32;
/** The pictures of a movement take their samples from so many runs of each pixel's sequence, of this length. */
const RUNS = 256;
const RUN_LENGTH = 2 ** 20;
/** The steps of the R2 sequence, whose points are spread evenly over a square at any count. */
const JITTER_STEPS = [0.7548776662, 0.569840291];

/**
 * A picture that gathers samples. A round gives each pixel a sample, in as many turns as it needs, and turns may be of
 * any size. The first round starts with a coarse grid, so that its first turn shows the whole picture.
 */
export class Accumulator {
  readonly film: Film;
  sampleCount: number = 0;
  private readonly kernels: FilmKernels;
  private readonly screen: Display;
  /** Of this round. */
  private stride: number = 1;
  private itemCount: number = 0;
  private nextItem: number = 0;
  private isDone: boolean = false;
  /** The pictures before this one in a movement. Each has other noise, so that their blend has less. */
  private pictureIndex: number = 0;

  constructor(
    scene: Scene,
    backend: Backend,
    readonly width: number,
    readonly height: number,
    readonly hasCatchers: boolean = false,
  ) {
    this.film = new Film(scene, width, height, hasCatchers);
    this.kernels = createFilmKernels(backend);
    this.screen = new Display(scene, backend, this.kernels, this.film);
  }

  /** Compiles the kernels of its own that a picture will need. */
  static async prepareAsync(backend: Backend): Promise<void> {
    const kernels = Object.values(createFilmKernels(backend));
    await Promise.all([...kernels.map((kernel) => kernel.prepareAsync()), StillDenoiser.prepareAsync(backend)]);
  }

  /** @param keepsHistory Whether the new picture continues the old one, which then shows through its first samples. */
  restart(keepsHistory: boolean): void {
    const isMoving = keepsHistory && this.screen.isDenoised && !this.isDone && this.sampleCount < MAX_HISTORY_SAMPLES;
    this.pictureIndex = isMoving ? (this.pictureIndex + 1) % RUNS : 0;
    this.sampleCount = this.nextItem = 0;
    this.screen.restart(keepsHistory);
  }

  /** A turn of at most `paths`, which is at least 1. Null once there are enough samples. */
  takeTurn(paths: number, maxSamples: number): Turn | null {
    const { nextItem: firstItem, sampleCount: samplesBefore, pictureIndex } = this;
    this.isDone = samplesBefore >= maxSamples && firstItem === 0;
    if (this.isDone) return null;
    const pixels = this.width * this.height;
    let itemCount: number;
    if (samplesBefore === 0 && firstItem === 0) {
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
    const sampleCount = Math.max(1, Math.min(affordable, MAX_SAMPLES_PER_TURN, maxSamples - samplesBefore));
    this.nextItem = (firstItem + itemCount) % this.itemCount;
    if (this.nextItem === 0) this.sampleCount += sampleCount;
    this.isDone = this.sampleCount >= maxSamples && this.nextItem === 0;
    const { stride } = this;
    const jitter = JITTER_STEPS.map((step) => Math.floor(((pictureIndex * step) % 1) * stride));
    const firstSample = pictureIndex * RUN_LENGTH + samplesBefore;
    return { stride, jitter, firstItem, itemCount, firstSample, sampleCount, samplesBefore };
  }

  /** Traces a turn. `camera` has the fields of `PathCamera`. */
  add(next: Turn, kernels: readonly Kernel[], camera: object): void {
    this.film.add(next, kernels, camera);
  }

  /** The picture to show, in linear light that is multiplied by its coverage. Call it in each frame. */
  display(isDenoised: boolean): RawTexture {
    if (isDenoised) this.screen.showDenoised(this.sampleCount, this.isDone);
    else this.screen.showRaw();
    return this.screen.picture;
  }

  /** Only after the first round. The guides' alpha is the meshes' coverage. */
  async readAsync(layer: Layer): Promise<RadianceImage> {
    const { width, height, sampleCount } = this;
    if (layer === "denoised") this.screen.showFinal(sampleCount);
    const resources = { reading: { layer: LAYERS.indexOf(layer) }, denoised: this.screen.view };
    return { width, height, sampleCount, data: await this.film.downloadAsync(this.kernels.readLayer, resources) };
  }

  dispose(): void {
    this.film.dispose();
    this.screen.dispose();
  }
}
