import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import { drawCountOf, editCountOf, readyInternalOf } from "../../babylon/gpuTextures.js";

const MAX_TILE = 1024;
const MIN_TILE = 8;
const MAX_LAYER = 2048;
/** 128 MiB in all. Beyond that the largest tiles are halved. */
const MAX_LAYERS = 8;

/** One texture's square in the atlas, where it is held in linear colour. */
export interface Tile {
  readonly source: InternalTexture;
  readonly isGamma: boolean;
  /** A render target, which can change at any time. */
  readonly isLive: boolean;
  x: number;
  y: number;
  layer: number;
  size: number;
  editCount: number;
  usedAt: number;
}

/** Keeps the even bits, which are one coordinate of a Morton code. */
function evenBits(code: number): number {
  let result = 0;
  for (let bit = 0; bit < 12; bit++) result |= ((code >> (2 * bit)) & 1) << bit;
  return result;
}

/** Places any number of textures in one array texture, since a shader can bind only a few. */
export class TextureTiles {
  layerSize: number = MIN_TILE;
  layerCount: number = 1;
  /** Those whose texels must be copied; the atlas empties this. */
  readonly stale = new Set<Tile>();
  private readonly byDecoding = [new Map<InternalTexture, Tile>(), new Map<InternalTexture, Tile>()];
  /** How often render targets among them had been drawn, as of the last `settle`. */
  drawCount: number = 0;
  private isEdited: boolean = false;
  private round: number = 1;
  private needsPacking: boolean = false;

  get all(): Tile[] {
    return this.byDecoding.flatMap((tiles) => [...tiles.values()]);
  }

  /** Keeps a tile until the next `settle`. Null while the texture is loading, or if it is not a plain picture. */
  use(texture: BaseTexture | null | undefined, isColor: boolean): Tile | null {
    const source = readyInternalOf(texture);
    if (!source || source.isCube || source.is3D || source.is2DArray) return null;
    const isGamma = isColor && texture!.gammaSpace;
    const tiles = this.byDecoding[+isGamma];
    let tile = tiles.get(source);
    if (!tile) {
      const isLive = texture!.isRenderTarget;
      tiles.set(source, (tile = { source, isGamma, isLive, x: 0, y: 0, layer: 0, size: 0, editCount: 0, usedAt: 0 }));
      this.needsPacking = true;
    }
    if (tile.usedAt === this.round) return tile;
    const editCount = editCountOf(texture!, source);
    this.isEdited ||= editCount !== tile.editCount;
    if (tile.isLive || editCount !== tile.editCount) this.stale.add(tile);
    tile.editCount = editCount;
    tile.usedAt = this.round;
    return tile;
  }

  /** Drops unused tiles and places new ones. Returns whether any texels or places have changed. */
  settle(): boolean {
    const { isEdited } = this;
    this.isEdited = false;
    this.drawCount = 0;
    for (const tiles of this.byDecoding) {
      for (const tile of tiles.values()) {
        if (tile.isLive) this.drawCount += drawCountOf(tile.source);
        if (tile.usedAt === this.round) continue;
        tiles.delete(tile.source);
        this.stale.delete(tile);
        this.needsPacking = true;
      }
    }
    this.round++;
    if (!this.needsPacking) return isEdited;
    this.pack();
    this.needsPacking = false;
    return true;
  }

  /** Powers of two in falling order fill a Morton curve with no gap. */
  private pack(): void {
    let limit = MAX_TILE;
    const sizeOf = ({ source: { width, height } }: Tile): number =>
      Math.min(limit, 2 ** Math.ceil(Math.log2(Math.max(width, height, MIN_TILE))));
    const tiles = this.all;
    const area = (): number => tiles.reduce((sum, tile) => sum + sizeOf(tile) ** 2, 0);
    while (limit > MIN_TILE && area() > MAX_LAYERS * MAX_LAYER ** 2) limit /= 2;
    const layerSize = Math.min(MAX_LAYER, 2 ** Math.ceil(Math.log2(Math.max(area(), MIN_TILE ** 2)) / 2));
    let filled = 0;
    for (const tile of tiles.sort((a, b) => sizeOf(b) - sizeOf(a))) {
      const code = filled % layerSize ** 2;
      const [x, y, layer, size] = [
        evenBits(code),
        evenBits(code >> 1),
        Math.floor(filled / layerSize ** 2),
        sizeOf(tile),
      ];
      if (x !== tile.x || y !== tile.y || layer !== tile.layer || size !== tile.size) this.stale.add(tile);
      Object.assign(tile, { x, y, layer, size });
      filled += size ** 2;
    }
    this.layerSize = layerSize;
    this.layerCount = Math.max(1, Math.ceil(filled / layerSize ** 2));
  }
}
