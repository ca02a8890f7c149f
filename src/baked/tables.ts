import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.pure.js";
import type { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import { ThinTexture } from "@babylonjs/core/Materials/Textures/thinTexture.js";
import type { BakeData } from "./bakeData.js";
import { TABLE_WIDTH } from "./bakedShader.js";

/** Those of Babylon's `Constants` that are needed here. Their names would take 2% of the entry point. */
enum Format {
  Rgba = 5,
  Rg = 7,
}
enum Type {
  Byte,
  Float,
  Half,
}
enum Filter {
  Nearest = 1,
  Bilinear,
}
const CLAMP = 0;

/** Such a texture is in no list of the scene's, so it is neither saved with it nor disposed with a material. */
function wrap(internal: InternalTexture): ThinTexture {
  const texture = new ThinTexture(internal);
  texture.wrapU = texture.wrapV = CLAMP;
  texture.anisotropicFilteringLevel = 1;
  return texture;
}

/** The light or the directions. */
export function createPages(engine: AbstractEngine, data: BakeData, texels: Uint16Array | Uint8Array): ThinTexture {
  const type = texels === data.light ? Type.Half : Type.Byte;
  const { width, height, pageCount } = data;
  return wrap(
    engine.createRawTexture2DArray(
      texels,
      width,
      height,
      pageCount,
      Format.Rgba,
      false,
      false,
      Filter.Bilinear,
      null,
      type,
    ),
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
    const format = channels === 2 ? Format.Rg : Format.Rgba;
    this.floats = new Float32Array(width * height * channels);
    this.texture = wrap(
      engine.createRawTexture(null, width, height, format, false, false, Filter.Nearest, null, Type.Float),
    );
  }

  upload(): void {
    const internal = this.texture.getInternalTexture()!;
    this.engine.updateRawTexture(internal, this.floats, internal.format, false, null, Type.Float, false);
  }
}
