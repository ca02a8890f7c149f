import type { Scene } from "@babylonjs/core/scene.pure.js";
import { backdropOf, PlainParts } from "../../babylon/backdrop.js";
import {
  CLEAR_ROUGHNESS,
  Layer,
  LayerDesc,
  LayerFlags,
  LayerSlot,
  UNBENT_ROUGHNESS,
} from "../../babylon/material/layerDesc.js";
import { declareConstants } from "../../shader/declarations.js";
import { wgsl, type ShaderModule } from "../../shader/module.js";
import { recordOf } from "../../shader/records.js";
import * as albedos from "./layerAlbedos.js";
import layerRecord from "./layerRecord.wgsl";
import { writeMap } from "./mapRecord.js";
import { turnAxes, type LayerSource, type MaterialEntry } from "./materialTable.js";
import { MAP, MaterialFlags } from "./tableLayout.js";
import { Section, type Block, type TableMemory } from "./tableMemory.js";
import type { TextureTiles, Tile } from "./textureTiles.js";

const { words: WORDS, fields } = recordOf(layerRecord, "RtLayerRecord");
const STRIDE = WORDS + LayerSlot.Count * MAP.words;
const ROUGH_SOLID = Layer.RoughGlass | Layer.Solid;
/** Each table, the field that says where it is, and the layers that need it. */
const TABLES = [
  { name: "ANISOTROPY", table: albedos.ANISOTROPY_ALBEDO, field: fields.anisotropyTable, layers: Layer.Anisotropy },
  { name: "SHEEN", table: albedos.SHEEN_ALBEDO, field: fields.sheenTable, layers: Layer.Sheen },
  { name: "GLASS", table: albedos.GLASS_ALBEDO, field: fields.glassTable, layers: ROUGH_SOLID },
];
/** The fields that are written as `LayerDesc` has them. */
const COPIED = Object.keys(fields).filter((name) => name in new LayerDesc() && !/^maps$|Scale$|Axes$/.test(name));

/** The numbers that the table and its shaders share. */
export const layerConstants: ShaderModule = wgsl(
  [
    declareConstants("RT_LAYER_", { ...Layer, Quads: WORDS / 4 }),
    declareConstants("RT_LAYER_FLAG_", LayerFlags),
    declareConstants("RT_PLAIN_", PlainParts),
    declareConstants("RT_SLOT_", LayerSlot),
    ...TABLES.map(({ name, table }) => `const RT_${name}_STEPS = vec4u(${[...table.steps, 1, 1].slice(0, 4)});\n`),
    `const RT_MIN_SHEEN_ROUGHNESS = ${albedos.MIN_SHEEN_ROUGHNESS};\nconst RT_MAX_CONTRAST = ${albedos.MAX_CONTRAST};\n`,
    `const RT_CLEAR_ALPHA = ${CLEAR_ROUGHNESS ** 2};\nconst RT_UNBENT_ALPHA = ${UNBENT_ROUGHNESS ** 2};\n`,
  ].join(""),
);

/** The layers of the materials that have any. */
export class LayerTable implements LayerSource {
  /**
   * What kernels are specialised on: the `Layer`s that materials have had, those of the materials that light passes, a
   * bit for each `LayerSlot`, and whether any sums its lights in gamma space. Nothing goes, so that recompiles stay rare.
   */
  readonly features = { layers: 0, passedLayers: 0, layerMaps: 0, hasGamma: 0 };
  private readonly section: Section;
  private readonly descs = new WeakMap<MaterialEntry, LayerDesc>();
  /** By the id of their material. */
  private readonly layered = new Map<number, { desc: LayerDesc; index: number; tiles: (Tile | null)[] }>();
  private readonly blocks = new Map<albedos.AlbedoTable, Block>();

  constructor(
    private readonly scene: Scene,
    private readonly memory: TableMemory,
  ) {
    this.section = new Section(memory);
  }

  /** The work of making the tables that the layers so far need. */
  listSteps(): (() => unknown)[] {
    return TABLES.filter(({ layers }) => (this.features.layers & layers) === layers).map(({ table }) => table.values);
  }

  read(entries: readonly (MaterialEntry | undefined)[]): void {
    const { descs, layered, features } = this;
    layered.clear();
    for (const entry of entries) {
      if (!entry) continue;
      features.hasGamma |= +(entry.desc.isGamma && !entry.isScenery);
      if (!descs.has(entry)) descs.set(entry, new LayerDesc());
      const desc = descs.get(entry)!.read(entry.material, entry.desc, entry.openness);
      if (desc.layers === 0) continue;
      layered.set(entry.id, { desc, index: layered.size, tiles: [] });
      features.layers |= desc.layers;
      if (desc.layers & (Layer.Glass | Layer.Translucency)) features.passedLayers |= desc.layers;
      for (const slot of desc.maps.keys()) features.layerMaps |= 1 << slot;
    }
  }

  useTiles(all: TextureTiles): void {
    for (const { desc, tiles } of this.layered.values()) {
      for (const [slot, { texture, isColor }] of desc.maps) tiles[slot] = all.use(texture, isColor);
    }
  }

  write(): boolean {
    const { section, scene } = this;
    section.reserve(this.layered.size * STRIDE);
    const backdrop = this.features.layers & Layer.Glass ? backdropOf(scene) : { parts: 0, color: [] };
    for (const { desc, index, tiles } of this.layered.values()) {
      const at = index * STRIDE;
      for (const name of COPIED) section.set(at, fields[name], desc[name as keyof LayerDesc] as number | number[]);
      section.set(at, fields.coatNormalScale, turnAxes(scene, desc.coatNormalScale));
      section.set(at, fields.anisotropyAxes, turnAxes(scene, desc.anisotropyAxes));
      section.set(at, fields.backdrop, backdrop.color);
      section.set(at, fields.plainParts, backdrop.parts);
      for (const { table, field, layers } of TABLES) {
        if ((desc.layers & layers) === layers) section.set(at, field, this.startOf(table));
      }
      let maps = 0;
      for (const [slot, { texture, channel }] of desc.maps) {
        if (!tiles[slot]) continue;
        maps |= 1 << slot;
        writeMap(section, at + WORDS + slot * MAP.words, texture, tiles[slot], channel);
      }
      section.set(at, fields.maps, maps);
    }
    return section.upload();
  }

  quadOf(id: number): number {
    const index = this.layered.get(id)?.index;
    return index === undefined ? 0 : this.section.firstQuad + (index * STRIDE) / 4;
  }

  flagsOf(id: number): number {
    const desc = this.layered.get(id)?.desc;
    return desc
      ? (desc.layers & Layer.Solid ? MaterialFlags.Solid : 0) | (desc.isFrosted ? MaterialFlags.Frosted : 0)
      : 0;
  }

  private startOf(table: albedos.AlbedoTable): number {
    if (!this.blocks.has(table)) this.blocks.set(table, this.memory.put(table.values()));
    return this.blocks.get(table)!.start;
  }
}
