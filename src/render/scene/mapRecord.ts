import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import { NEAREST_MODES } from "../../babylon/material/opacity.js";
import { Decoding, Encoding, PAGE_BITS } from "./atlasLayout.js";
import { MAP } from "./tableLayout.js";
import type { Section } from "./tableMemory.js";
import type { Tile } from "./textureTiles.js";

/** The shifts of a map's fields. */
export enum MapField {
  WrapU = 0,
  WrapV = 2,
  IsSecondUv = 4,
  IsNearest = 5,
  Decoding = 6,
  Channel = 8,
  LastLevel = 12,
}

/** Writes an `RtMap`, once the tiles have settled. */
export function writeMap(
  section: Section,
  at: number,
  texture: BaseTexture,
  { copy, decoding }: Tile,
  channel: number,
  { m } = texture.getTextureMatrix(),
): void {
  const flags =
    (texture.wrapU << MapField.WrapU) |
    (texture.wrapV << MapField.WrapV) |
    (+(texture.coordinatesIndex > 0) << MapField.IsSecondUv) |
    (+NEAREST_MODES.includes(texture.samplingMode) << MapField.IsNearest) |
    ((copy.encoding === Encoding.Srgb ? Decoding.Srgb : decoding) << MapField.Decoding) |
    (channel << MapField.Channel) |
    (copy.lastLevel << MapField.LastLevel) |
    ((copy.width - 1) << PAGE_BITS);
  section.set(at, MAP.fields.toU, [m[0], m[4], m[8]]);
  section.set(at, MAP.fields.toV, [m[1], m[5], m[9]]);
  section.set(at, MAP.fields.tile, copy.firstPage | ((copy.height - 1) << PAGE_BITS));
  section.set(at, MAP.fields.flags, flags);
}
