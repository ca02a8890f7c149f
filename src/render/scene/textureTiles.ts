import { Constants } from "@babylonjs/core/Engines/constants.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import { drawCountOf, editCountOf, isDecodedByGpu, readyInternalOf } from "../../babylon/gpuTextures.js";
import { RangeAllocator } from "../../device/gpu/memory/rangeAllocator.js";
import { Decoding, Encoding, MAX_SIDE, PAGE_SIDE, ROW_PAGES } from "./atlasLayout.js";
import { TextureCopy } from "./textureCopy.js";

/** The most texels of one texture, and the most bytes of all. Beyond that the largest are halved. */
const SMALL = { texels: 1024 ** 2, bytes: 2 ** 27 };
const FULL = { texels: Infinity, bytes: 2 ** 30 };
/** Textures are moved together once the atlas is so many times as long as they are. */
const MAX_SPREAD = 1.5;
const FLOAT_TYPES: number[] = [Constants.TEXTURETYPE_FLOAT, Constants.TEXTURETYPE_HALF_FLOAT];

/** A texture in the atlas, as one map reads it. */
export interface Tile {
  readonly copy: TextureCopy;
  readonly decoding: Decoding;
}

/** Places any number of textures in one array texture, since a shader can bind only a few. */
export class TextureTiles {
  /** While there are any, textures have their full size. */
  readonly fullSizeUsers = new Set<object>();
  /** Those whose texels must be copied; the atlas empties this. */
  readonly stale = new Set<TextureCopy>();
  /** Whether the atlas must hold floats, because a texture does. */
  hasFloats: boolean = false;
  /** How often render targets among them had been drawn, as of the last `settle`. */
  drawCount: number = 0;
  private readonly pictures = new Map<InternalTexture, TextureCopy>();
  private readonly profiles = new Map<InternalTexture, TextureCopy>();
  private pages = new RangeAllocator(0, Infinity);
  private limits = SMALL;
  private isEdited: boolean = false;
  private round: number = 1;
  private needsPacking: boolean = false;

  /** The pages up to the end of the last texture. */
  get pageCount(): number {
    return this.pages.top;
  }

  /** Keeps a tile until the next `settle`. Null while the texture is loading, or if it is not a plain picture. */
  use(texture: BaseTexture | null | undefined, isColor: boolean): Tile | null {
    const copy = this.keep(texture, false);
    if (!copy) return null;
    const gamma = copy.source.getEngine().useExactSrgbConversions ? Decoding.ExactGamma : Decoding.Gamma;
    return { copy, decoding: isColor && texture!.gammaSpace ? gamma : Decoding.None };
  }

  /** As `use`, for an IES profile. It keeps 16 bits of its one channel in an atlas of bytes. */
  useProfile(texture: BaseTexture | null | undefined): Tile | null {
    const copy = this.keep(texture, true);
    return copy && { copy, decoding: Decoding.None };
  }

  /** Drops unused tiles and places new ones. Returns whether any texels or places have changed. */
  settle(): boolean {
    const { isEdited } = this;
    this.isEdited = false;
    this.drawCount = 0;
    for (const copies of [this.pictures, this.profiles]) {
      for (const copy of copies.values()) {
        if (copy.isLive) this.drawCount += drawCountOf(copy.source);
        if (copy.usedAt === this.round) continue;
        copies.delete(copy.source);
        this.stale.delete(copy);
        this.release(copy);
        this.needsPacking = true;
      }
    }
    this.round++;
    const limits = this.fullSizeUsers.size > 0 ? FULL : SMALL;
    if (!this.needsPacking && limits === this.limits) return isEdited;
    this.limits = limits;
    this.needsPacking = false;
    return this.pack() || isEdited;
  }

  private keep(texture: BaseTexture | null | undefined, isProfile: boolean): TextureCopy | null {
    const source = readyInternalOf(texture);
    if (!source || source.isCube || source.is3D || source.is2DArray) return null;
    const copies = isProfile ? this.profiles : this.pictures;
    let copy = copies.get(source);
    if (!copy) copies.set(source, (copy = new TextureCopy(source, texture!.isRenderTarget, isProfile)));
    if (copy.usedAt === this.round) return copy;
    if (copy.measure()) {
      this.release(copy);
      this.needsPacking = true;
    }
    const editCount = editCountOf(texture!, source);
    this.isEdited ||= editCount !== copy.editCount;
    if (copy.isLive || editCount !== copy.editCount) this.stale.add(copy);
    copy.editCount = editCount;
    copy.usedAt = this.round;
    return copy;
  }

  private release(copy: TextureCopy): void {
    this.pages.free(copy.firstPage, copy.heldPages);
    copy.heldPages = 0;
  }

  /** A texture whose size and format stay the same keeps its pages. Returns whether any has been placed. */
  private pack(): boolean {
    const copies = [...this.pictures.values(), ...this.profiles.values()];
    const hadFloats = this.hasFloats;
    const hasFloats = copies.some(({ source, isProfile }) => !isProfile && FLOAT_TYPES.includes(source.type));
    this.hasFloats = hasFloats;
    const budget = this.limits.bytes / (PAGE_SIDE ** 2 * (hasFloats ? 8 : 4));
    const halvings = copies.map((copy) => copy.halvings);
    this.shrink(copies, budget);
    copies.forEach((copy, i) => {
      if (copy.halvings !== halvings[i] || hasFloats !== hadFloats) this.release(copy);
      const isSrgb = isDecodedByGpu(copy.source) && !hasFloats;
      copy.encoding = copy.isProfile ? Encoding.Profile : isSrgb ? Encoding.Srgb : Encoding.AsRead;
    });
    const isPlaced = this.place(copies);
    if (this.pages.top <= Math.min(budget, MAX_SPREAD * this.pages.used + ROW_PAGES)) return isPlaced;
    this.pages = new RangeAllocator(0, Infinity);
    for (const copy of copies) copy.heldPages = 0;
    return this.place(copies);
  }

  /** Halves the largest, one at a time, until all fit in `budget` pages. */
  private shrink(copies: readonly TextureCopy[], budget: number): void {
    let total = 0;
    for (const copy of copies) {
      copy.halvings = 0;
      while (copy.width * copy.height > this.limits.texels || Math.max(copy.width, copy.height) > MAX_SIDE)
        copy.halvings++;
      total += copy.pageCount;
    }
    for (let limit = MAX_SIDE ** 2; limit > 1 && total > budget; limit /= 2) {
      for (const copy of copies) {
        if (total <= budget || copy.width * copy.height < limit) continue;
        total -= copy.pageCount;
        copy.halvings++;
        total += copy.pageCount;
      }
    }
  }

  private place(copies: readonly TextureCopy[]): boolean {
    const waiting = copies.filter(({ heldPages }) => heldPages === 0);
    for (const copy of waiting) {
      copy.heldPages = copy.pageCount;
      copy.firstPage = this.pages.allocate(copy.heldPages)!;
      this.stale.add(copy);
    }
    return waiting.length > 0;
  }
}
