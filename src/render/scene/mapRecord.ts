import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import { NEAREST_MODES } from "../../babylon/material/opacity.js";
import { MAP } from "./tableLayout.js";
import type { Section } from "./tableMemory.js";
import type { Tile } from "./textureTiles.js";

/** The shifts of a map's fields. */
export enum MapField {
  WrapU = 0,
  WrapV = 2,
  IsSecondUv = 4,
  IsNearest = 5,
  Channel = 8,
  Size = 16,
}

/** Writes an `RtMap`. */
export function writeMap(
  section: Section,
  at: number,
  texture: BaseTexture,
  { x, y, layer, size }: Tile,
  channel: number,
): void {
  const { m } = texture.getTextureMatrix();
  const flags =
    (texture.wrapU << MapField.WrapU) |
    (texture.wrapV << MapField.WrapV) |
    (+(texture.coordinatesIndex > 0) << MapField.IsSecondUv) |
    (+NEAREST_MODES.includes(texture.samplingMode) << MapField.IsNearest) |
    (channel << MapField.Channel) |
    (size << MapField.Size);
  section.set(at, MAP.fields.toU, [m[0], m[4], m[8]]);
  section.set(at, MAP.fields.toV, [m[1], m[5], m[9]]);
  section.set(at, MAP.fields.tile, x | (y << 12) | (layer << 24));
  section.set(at, MAP.fields.flags, flags);
}
