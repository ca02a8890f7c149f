import type { Light } from "@babylonjs/core/Lights/light.js";
import type { RectAreaLight } from "@babylonjs/core/Lights/rectAreaLight.pure.js";
import type { SpotLight } from "@babylonjs/core/Lights/spotLight.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import { projectionOf } from "../../babylon/lightTextures.js";
import { declareConstants } from "../../shader/declarations.js";
import { wgsl, type ShaderModule } from "../../shader/module.js";
import { recordOf } from "../../shader/records.js";
import { writeMap } from "./mapRecord.js";
import records from "./records.wgsl";
import { LightKind, MAP } from "./tableLayout.js";
import { Section, type TableMemory } from "./tableMemory.js";
import type { TextureTiles, Tile } from "./textureTiles.js";

const { words: HEAD_WORDS, fields } = recordOf(records, "RtLightMaps");
const WORDS = HEAD_WORDS + 2 * MAP.words;

export const lightMapConstants: ShaderModule = wgsl(declareConstants("RT_", { LIGHT_MAPS_QUADS: HEAD_WORDS / 4 }));

type TexturedLight = Light &
  Partial<Pick<SpotLight, "projectionTexture" | "iesProfileTexture"> & Pick<RectAreaLight, "emissionTexture">>;

interface Entry {
  readonly light: Light;
  /** The picture, then the profile. */
  readonly textures: readonly (BaseTexture | null | undefined)[];
  readonly tiles: readonly (Tile | null)[];
}

/** The lights' textures: a spot's projected picture and IES profile, and the picture on a rectangle. */
export class LightMaps {
  readonly section: Section;
  private readonly entries: Entry[] = [];

  constructor(
    memory: TableMemory,
    private readonly tiles: TextureTiles,
  ) {
    this.section = new Section(memory);
  }

  get count(): number {
    return this.entries.length;
  }

  clear(): void {
    this.entries.length = 0;
  }

  /** Keeps a light's textures in the atlas. Returns the `maps` of its record. */
  use(light: Light): number {
    const { projectionTexture, iesProfileTexture, emissionTexture } = light as TexturedLight;
    const picture = projectionTexture ?? emissionTexture;
    if (!picture && !iesProfileTexture) return 0;
    const tiles = [this.tiles.use(picture, false), this.tiles.useProfile(iesProfileTexture)];
    this.entries.push({ light, textures: [picture, iesProfileTexture], tiles });
    return 1 + ((this.count - 1) * WORDS) / 4;
  }

  /** It must come after the tiles have settled. Returns whether anything has changed. */
  write([x, y, z]: readonly number[]): boolean {
    const { section } = this;
    section.reserve(this.count * WORDS);
    this.entries.forEach(({ light, textures, tiles }, index) => {
      const at = index * WORDS;
      section.set(at, fields.inUse, +!!tiles[0] | (+!!tiles[1] << 1));
      // Babylon's lights leave a texture's own matrix out.
      const identity = Matrix.IdentityReadOnly as Matrix;
      tiles.forEach((tile, i) => {
        if (tile) writeMap(section, at + HEAD_WORDS + i * MAP.words, textures[i]!, tile, 0, identity);
      });
      if (!tiles[0] || light.getTypeID() !== LightKind.Spot) return;
      const { m } = projectionOf(light as SpotLight);
      const column = (k: number): number[] => [
        m[k],
        m[4 + k],
        m[8 + k],
        m[12 + k] + x * m[k] + y * m[4 + k] + z * m[8 + k],
      ];
      section.set(at, fields.projection, [0, 1, 3].flatMap(column));
    });
    return section.upload();
  }
}
