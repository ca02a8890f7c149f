import type { Backend, Image } from "../backend/backend.js";
import resample from "../backend/resample.wgsl";
import type { TextureTiles } from "./textureTiles.js";

/** Linear values, with eight bits spread as the eye needs them. */
const FORMAT = "rgba8unorm-srgb";

/** The array texture that holds the materials' tiles. */
export class Atlas {
  private image: Image | null = null;

  constructor(private readonly backend: Backend) {}

  /** Paints the stale tiles, and returns what shaders bind. */
  update(tiles: TextureTiles): object {
    const { stale, layerSize: width, layerCount: layers } = tiles;
    if (width !== this.image?.desc.width || layers !== this.image.desc.layers) {
      this.dispose();
      this.image = this.backend.createImage("atlas", { width, height: width, layers, format: FORMAT });
      for (const tile of tiles.all) stale.add(tile);
    }
    // A texture that the GPU decodes is not in gamma space for Babylon either.
    const strokes = [...stale].map((tile) => ({ ...tile, variant: +tile.isGamma }));
    if (strokes.length > 0) this.image.paint(resample, strokes);
    stale.clear();
    return this.image.view;
  }

  dispose(): void {
    this.image?.dispose();
  }
}
