import { Constants } from "@babylonjs/core/Engines/constants.js";
import { glTextureOf } from "../../../babylon/webGlFrame.js";
import copyTexture from "../../scene/copyTexture.wgsl";
import fullscreen from "../fullscreen.wgsl";
import type { Sky } from "../../scene/sky.js";
import { IRRADIANCE_SIDE, irradianceSource, radianceSource } from "../../scene/skySource.js";
import type { TextureTiles } from "../../scene/textureTiles.js";
import type { GlContext } from "./glContext.js";
import type { GlProgram } from "./glProgram.js";
import { GlTexture } from "./glTexture.js";
import paint from "./paint.wgsl";

/** Only probes see the sky here, and they blur it. */
const SKY_SIZE = 256;
const INTEGER_FORMATS: number[] = [
  Constants.TEXTUREFORMAT_RED_INTEGER,
  Constants.TEXTUREFORMAT_RG_INTEGER,
  Constants.TEXTUREFORMAT_RGB_INTEGER,
  Constants.TEXTUREFORMAT_RGBA_INTEGER,
];

/** The atlas of the materials' textures and the map of the sky, on WebGL2. */
export class ScenePictures {
  atlas: GlTexture;
  readonly skyMap: GlTexture;
  readonly skyIrradiance: GlTexture;
  private skyRevision: number = 0;

  constructor(
    private readonly context: GlContext,
    private readonly programOf: (name: string, source: string) => GlProgram,
  ) {
    this.atlas = new GlTexture(context, "rgba8unorm-srgb", 1, 1, 1);
    this.skyMap = new GlTexture(context, "rgba16float", SKY_SIZE, SKY_SIZE, 0, Math.log2(SKY_SIZE) + 1);
    this.skyIrradiance = new GlTexture(context, "rgba16float", IRRADIANCE_SIDE, IRRADIANCE_SIDE);
  }

  updateAtlas(tiles: TextureTiles): void {
    const { stale, layerSize, layerCount } = tiles;
    if (layerSize !== this.atlas.width || layerCount !== this.atlas.layers) {
      this.atlas.dispose();
      this.atlas = new GlTexture(this.context, "rgba8unorm-srgb", layerSize, layerSize, layerCount);
      for (const tile of tiles.all) stale.add(tile);
    }
    for (const { source, x, y, size, isGamma, layer } of stale) {
      if (INTEGER_FORMATS.includes(source.format)) continue;
      const resources = {
        source: { handle: glTextureOf(source), target: this.context.gl.TEXTURE_2D },
        // A texture that the GPU decodes is not in gamma space for Babylon either.
        square: Float32Array.of(x, y, size, +isGamma),
        painted: { ...this.atlas, layer },
      };
      this.programOf("copy", fullscreen + copyTexture + paint).draw(resources, [x, y, size, size]);
    }
    stale.clear();
  }

  updateSky({ revision, cube, values }: Sky): void {
    if (revision === this.skyRevision) return;
    this.skyRevision = revision;
    const { context } = this;
    const resources = {
      cube: { handle: cube && glTextureOf(cube), target: context.gl.TEXTURE_CUBE_MAP },
      sky: values,
      square: Float32Array.of(0, 0, SKY_SIZE, 0),
      painted: this.skyMap,
    };
    this.programOf("sky", fullscreen + radianceSource + paint).draw(resources, [0, 0, SKY_SIZE, SKY_SIZE]);
    context.borrow(() => {
      context.bindTexture(this.skyMap);
      context.gl.generateMipmap(this.skyMap.target);
    });
    const square = Float32Array.of(0, 0, IRRADIANCE_SIDE, 0);
    this.programOf("sky irradiance", fullscreen + irradianceSource + paint).draw(
      { source: this.skyMap, square, painted: this.skyIrradiance },
      [0, 0, IRRADIANCE_SIDE, IRRADIANCE_SIDE],
    );
  }

  dispose(): void {
    this.atlas.dispose();
    this.skyMap.dispose();
    this.skyIrradiance.dispose();
  }
}
