import { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Backend } from "../../../render/backend/backend.js";
import { GridImages, groupsOver } from "../../../render/gbuffer/grid.js";
import type { Film } from "./film.js";
import type { FilmKernels } from "./kernels.js";
import { tilesOf, type TileFilter } from "./tileFilter.js";

/** While things move, the history is worth no more than so many samples, or frames. More would trail behind. */
export const MAX_HISTORY_SAMPLES = 16;
const MAX_HISTORY_FRAMES = 10;
/** It has faded once the picture has gained this many times the samples that it is worth. */
const FADE_LENGTH = 5;

/** The fields of `PathCamera` that place a point on screen. */
type Pose = Record<"toWorld" | "lens" | "shift", number[]>;

/** From one camera's space to another's clip space. */
function reprojection(from: Pose, { toWorld, lens, shift }: Pose): Matrix {
  const rows = [lens[0], 0, 0, 0, 0, lens[1], 0, 0, lens[2], lens[3], 0, shift[2], shift[0], shift[1], 0, shift[3]];
  return Matrix.FromArray(from.toWorld).multiply(Matrix.FromArray(toWorld).invert()).multiply(Matrix.FromArray(rows));
}

/** The picture while it has few samples: each frame's are denoised on their grid, and blended into the last picture. */
export class Preview {
  /** The samples for each pixel that the picture on screen is worth. */
  worth: number = 0;
  private cells: GridImages | null = null;

  constructor(
    private readonly backend: Backend,
    private readonly kernels: FilmKernels,
    private readonly film: Film,
  ) {}

  /** The place in the cells that has been traced last. */
  get place(): number {
    const { stride, firstItem, itemCount } = this.film.turn!;
    const cells = Math.ceil(this.film.width / stride) * Math.ceil(this.film.height / stride);
    return Math.floor((firstItem + itemCount) / cells) - 1;
  }

  /** Of a picture at rest with so many samples. It starts near 1, so that nothing jumps. */
  shareAt(sampleCount: number): number {
    const { worth } = this;
    const gained = sampleCount - Math.min(worth, 0.75);
    return worth && Math.max(0, 1 - gained / (FADE_LENGTH * worth)) ** 2;
  }

  /** @param staleCamera That of the history, if anything has changed since. */
  draw(filter: TileFilter, history: object, staleCamera: object | null, output: object): void {
    const { film, kernels, place } = this;
    const { stride, sampleCount, samplesBefore } = film.turn!;
    const samples = samplesBefore + sampleCount;
    const grid = { stride, width: Math.ceil(film.width / stride), height: Math.ceil(film.height / stride) };
    if (this.cells?.grid.stride !== stride) this.dispose();
    const cells = (this.cells ??= new GridImages(this.backend, grid));
    const images = { colors: cells.get("preview"), motions: cells.get("preview motion") };
    const { camera } = film;
    const movement = { toPrevious: reprojection(camera as Pose, (staleCamera ?? camera) as Pose).m };
    const whole = { ...grid, x: 0, y: 0, place };
    for (const tile of tilesOf(whole))
      filter.run(tile, whole, samples, kernels.developCells, { ...images, camera, movement });

    const frameWorth = samples / stride ** 2;
    const limit = staleCamera ? Math.min(MAX_HISTORY_SAMPLES / frameWorth, MAX_HISTORY_FRAMES) : Infinity;
    const frames = Math.min(this.worth / frameWorth, limit);
    const blend = { place, frames, isStale: staleCamera !== null };
    kernels.blendPreview.dispatch({ ...images, history, output, blend, turn: film.turnRecord() }, groupsOver(film));
    this.worth = (frames + 1) * frameWorth;
  }

  /** Frees its memory until it is drawn again. */
  dispose(): void {
    this.cells?.dispose();
    this.cells = null;
  }
}
