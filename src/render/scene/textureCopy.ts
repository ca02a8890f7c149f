import type { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import { Encoding, pageCountOf } from "./atlasLayout.js";

/** The sampling modes that never read a mipmap. */
const FINEST_LEVEL_MODES = [1, 2, 7, 12];

/** One texture's range of pages in the atlas. */
export class TextureCopy {
  encoding: Encoding = Encoding.AsRead;
  halvings: number = 0;
  firstPage: number = 0;
  /** The pages that it holds now; 0 until it is placed. */
  heldPages: number = 0;
  editCount: number = 0;
  usedAt: number = 0;
  lastSourceLevel: number = 0;
  private sourceWidth: number = 0;
  private sourceHeight: number = 0;

  /** @param isLive A render target, which can change at any time. */
  constructor(
    readonly source: InternalTexture,
    readonly isLive: boolean,
    readonly isProfile: boolean,
  ) {}

  get width(): number {
    return Math.max(1, this.sourceWidth >> this.halvings);
  }

  get height(): number {
    return Math.max(1, this.sourceHeight >> this.halvings);
  }

  get lastLevel(): number {
    return Math.max(0, this.lastSourceLevel - this.halvings);
  }

  get pageCount(): number {
    return pageCountOf(this.width, this.height, this.lastLevel);
  }

  /** Reads the source's size and levels. Returns whether they have changed. */
  measure(): boolean {
    const { width, height, useMipMaps, samplingMode } = this.source;
    const hasLevels = useMipMaps && !FINEST_LEVEL_MODES.includes(samplingMode);
    const lastLevel = hasLevels ? 31 - Math.clz32(width | height | 1) : 0;
    if (width === this.sourceWidth && height === this.sourceHeight && lastLevel === this.lastSourceLevel) return false;
    [this.sourceWidth, this.sourceHeight, this.lastSourceLevel] = [width, height, lastLevel];
    return true;
  }
}
