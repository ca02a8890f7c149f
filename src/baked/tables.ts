import { Constants } from "@babylonjs/core/Engines/constants.js";
import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.pure.js";
import type { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import { ThinTexture } from "@babylonjs/core/Materials/Textures/thinTexture.js";
import type { BakeData } from "./bakeData.js";
import { TABLE_WIDTH } from "./bakedShader.js";

/** Such a texture is in no list of the scene's, so it is neither saved with it nor disposed with a material. */
function wrap(internal: InternalTexture): ThinTexture {
  const texture = new ThinTexture(internal);
  texture.wrapU = texture.wrapV = Constants.TEXTURE_CLAMP_ADDRESSMODE;
  texture.anisotropicFilteringLevel = 1;
  return texture;
}

/** The light or the directions. */
export function createPages(engine: AbstractEngine, data: BakeData, texels: Uint16Array | Uint8Array): ThinTexture {
  const type = texels === data.light ? Constants.TEXTURETYPE_HALF_FLOAT : Constants.TEXTURETYPE_UNSIGNED_BYTE;
  const { width, height, pageCount } = data;
  const [format, filter] = [Constants.TEXTUREFORMAT_RGBA, Constants.TEXTURE_BILINEAR_SAMPLINGMODE];
  return wrap(
    engine.createRawTexture2DArray(texels, width, height, pageCount, format, false, false, filter, null, type),
  );
}

/** Floats that shaders read by index. */
export class Table {
  readonly floats: Float32Array;
  readonly texture: ThinTexture;

  constructor(
    private readonly engine: AbstractEngine,
    texelCount: number,
    channels: 2 | 4,
  ) {
    const width = Math.min(texelCount, TABLE_WIDTH);
    const height = Math.ceil(texelCount / TABLE_WIDTH);
    const format = channels === 2 ? Constants.TEXTUREFORMAT_RG : Constants.TEXTUREFORMAT_RGBA;
    const [filter, type] = [Constants.TEXTURE_NEAREST_SAMPLINGMODE, Constants.TEXTURETYPE_FLOAT];
    this.floats = new Float32Array(width * height * channels);
    this.texture = wrap(engine.createRawTexture(null, width, height, format, false, false, filter, null, type));
  }

  upload(): void {
    const internal = this.texture.getInternalTexture()!;
    this.engine.updateRawTexture(internal, this.floats, internal.format, false, null, internal.type, false);
  }
}
