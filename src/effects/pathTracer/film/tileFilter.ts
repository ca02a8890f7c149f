import type { Backend, Kernel, Resources } from "../../../render/backend/backend.js";
import { StillDenoiser } from "../../../render/denoise/still/stillDenoiser.js";
import type { Film, Region } from "./film.js";
import type { FilmKernels } from "./kernels.js";

/** It bounds the denoiser's memory. */
const MAX_TILE_SIDE = 640;
const { reach } = StillDenoiser;

/** Equal tiles that cover a region which starts at 0, of no more than about `area` each. */
export function tilesOf(whole: Region, area: number = Infinity): Region[] {
  const side = Math.min(Math.sqrt(area), MAX_TILE_SIDE);
  const [width, height] = [whole.width, whole.height].map((length) => Math.ceil(length / Math.ceil(length / side)));
  const tiles: Region[] = [];
  for (let y = 0; y < whole.height; y += height) {
    for (let x = 0; x < whole.width; x += width)
      tiles.push({
        ...whole,
        x,
        y,
        width: Math.min(width, whole.width - x),
        height: Math.min(height, whole.height - y),
      });
  }
  return tiles;
}

/** Denoises a film one tile at a time. */
export class TileFilter {
  private readonly denoiser: StillDenoiser;

  constructor(
    backend: Backend,
    private readonly kernels: FilmKernels,
    private readonly film: Film,
  ) {
    const [width, height] = [film.width, film.height].map((length) => Math.min(length, MAX_TILE_SIDE + 2 * reach));
    this.denoiser = new StillDenoiser(backend, width, height);
  }

  /** @param develop Imports denoised.wgsl, and stores the tile. */
  run(tile: Region, whole: Region, sampleCount: number, develop: Kernel, resources: Resources): void {
    const { film, kernels, denoiser } = this;
    const [x, y] = [Math.max(0, tile.x - reach), Math.max(0, tile.y - reach)];
    const width = Math.min(whole.width, tile.x + tile.width + reach) - x;
    const height = Math.min(whole.height, tile.y + tile.height + reach) - y;
    const padded = { ...tile, x, y, width, height };
    film.read(kernels.gather, padded, denoiser.inputs);
    const signals = denoiser.run(padded, sampleCount);
    film.read(develop, tile, { ...resources, signals, window: { start: [tile.x - x, tile.y - y] } });
  }

  dispose(): void {
    this.denoiser.dispose();
  }
}
