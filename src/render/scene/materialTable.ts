import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { Plane } from "@babylonjs/core/Maths/math.plane.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { mayDisplaceVertices } from "../../babylon/displacement.js";
import { CLIP_PLANES } from "../../babylon/material/faces.js";
import { kindOf } from "../../babylon/material/kind.js";
import { MapSlot, MaterialDesc } from "../../babylon/material/materialDesc.js";
import { writeMap } from "./mapRecord.js";
import { StableIds } from "./stableIds.js";
import { CLIP_PLANES_AT, MAP, MATERIAL, MATERIAL_STRIDE, MaterialFlags } from "./tableLayout.js";
import { Section, type TableMemory } from "./tableMemory.js";
import { TextureTiles, type Tile } from "./textureTiles.js";

/** The maps that alpha tests read, those that glass adds, and those that shading reads: a bit for each slot. */
const ALPHA_MAPS = (1 << MapSlot.Base) | (1 << MapSlot.Opacity);
const GLASS_MAPS = ALPHA_MAPS | (1 << MapSlot.Metallic) | (1 << MapSlot.Transmission);
const SHADED_MAPS = ~((1 << MapSlot.Opacity) | (1 << MapSlot.Transmission));

export function luminance(r: number, g: number, b: number): number {
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

/** Babylon takes its tangent frame from the screen's derivatives, which turns it round in a left-handed scene. */
export function turnAxes(scene: Scene, [x, y]: readonly number[]): number[] {
  return scene.useRightHandedSystem ? [x, y] : [-x, -y];
}

/** The table of layers, which loads only with an effect that shades them. */
export interface LayerSource {
  read(entries: readonly (MaterialEntry | undefined)[]): void;
  useTiles(tiles: TextureTiles): void;
  /** Returns whether anything has changed. */
  write(): boolean;
  /** Where a material's layers start, or 0. */
  quadOf(id: number): number;
  /** Its `MaterialFlags` for glass. */
  flagsOf(id: number): number;
}

/** A material's record, as of this frame. */
export class MaterialEntry {
  readonly desc = new MaterialDesc();
  /** By `MapSlot`. */
  readonly tiles: (Tile | null)[] = [];
  readonly clipPlanes: Plane[] = [];
  /** Whether any mesh needs its alpha or its clip planes in this frame. */
  hasAlpha: boolean = false;
  /** Whether shadow rays look up where it glows. */
  hasGlowMap: boolean = false;
  /** For glass, that of the most nearly closed of its meshes. */
  openness: number = 1;
  mayDisplace: boolean = false;
  readAt: number = 0;

  /** A shadow catcher, or a BackgroundMaterial that stands for the distance. */
  readonly isScenery: boolean;

  constructor(
    readonly id: number,
    readonly material: Material | null,
  ) {
    this.isScenery = material !== null && kindOf(material) === "catcher";
  }

  /** The luminance of its emission, before textures. */
  get brightness(): number {
    const { emission } = this.desc;
    return luminance(emission[0], emission[1], emission[2]) || 0;
  }
}

/** The materials in use. They are read every frame, because Babylon gives no notice of edits. */
export class MaterialTable {
  readonly section: Section;
  readonly tiles = new TextureTiles();
  /** Whether the last `update` found another alpha or clip plane where rays test one. */
  isOpacityChanged: boolean = false;
  private readonly ids = new StableIds<Material | null>();
  /** By id. */
  private readonly entries: (MaterialEntry | undefined)[] = [];
  private layers: LayerSource | null = null;
  private round: number = 1;

  constructor(
    private readonly scene: Scene,
    private readonly memory: TableMemory,
  ) {
    this.section = new Section(memory);
  }

  /** Has layers written whenever hits are shaded, and reads those of the materials so far. */
  addLayers<T extends LayerSource>(Table: new (scene: Scene, memory: TableMemory) => T): T {
    (this.layers ??= new Table(this.scene, this.memory)).read(this.entries);
    return this.layers as T;
  }

  /** Keeps the material through the next `update`. `known` is the entry that the caller had before. */
  use(material: Material | null, known?: MaterialEntry): MaterialEntry {
    if (known?.material === material && known.readAt === this.round) return known;
    const id = this.ids.use(material);
    const entry = (this.entries[id] ??= new MaterialEntry(id, material));
    if (entry.readAt !== this.round) {
      entry.desc.read(material);
      entry.clipPlanes.length = 0;
      for (const name of CLIP_PLANES) {
        const plane = material?.[name] ?? this.scene[name];
        if (plane) entry.clipPlanes.push(plane);
      }
      entry.hasAlpha = entry.hasGlowMap = false;
      entry.openness = 1;
      entry.mayDisplace = mayDisplaceVertices(material);
      entry.readAt = this.round;
    }
    return entry;
  }

  /**
   * Drops the materials that were not used and writes the others. Returns whether anything has changed.
   * @param isShaded Without it, only what alpha tests need is kept.
   */
  update(anchor: readonly number[], isShaded: boolean): boolean {
    const { entries, tiles } = this;
    this.ids.sweep((id) => (entries[id] = undefined));
    for (const entry of entries) {
      if (!entry) continue;
      const shaded = isShaded ? SHADED_MAPS : +entry.hasGlowMap << MapSlot.Emission;
      const needed = shaded | (entry.hasAlpha ? (entry.desc.transmission > 0 ? GLASS_MAPS : ALPHA_MAPS) : 0);
      for (let slot = 0; slot < MapSlot.Count; slot++) {
        const texture = (needed >> slot) & 1 ? entry.desc.maps[slot] : null;
        const isColor = slot === MapSlot.Base || slot === MapSlot.Emission;
        entry.tiles[slot] = texture ? tiles.use(texture, isColor) : null;
      }
    }
    const layers = isShaded ? this.layers : null;
    layers?.read(entries);
    layers?.useTiles(tiles);
    const areTilesChanged = tiles.settle();
    const areLayersChanged = layers?.write() ?? false;
    this.section.reserve(entries.length * MATERIAL_STRIDE);
    this.isOpacityChanged = false;
    for (const entry of entries) {
      if (entry?.hasAlpha || (entry?.isScenery && isShaded)) this.writeOpacity(entry, anchor);
      if (entry && (isShaded || entry.hasAlpha)) this.write(entry, layers);
    }
    this.round++;
    return this.section.upload() || areTilesChanged || areLayersChanged;
  }

  private write({ id, desc, tiles }: MaterialEntry, layers: LayerSource | null): void {
    const { section } = this;
    const { fields } = MATERIAL;
    const { opacity } = desc;
    const at = id * MATERIAL_STRIDE;
    let maps = 0;
    for (let slot = 0; slot < tiles.length; slot++) {
      const tile = tiles[slot];
      if (!tile) continue;
      maps |= 1 << slot;
      writeMap(section, at + MATERIAL.words + slot * MAP.words, desc.maps[slot]!, tile, desc.channels[slot] ?? 0);
    }
    const flags =
      (desc.isEmissionTinted ? MaterialFlags.EmissionTinted : 0) |
      (opacity.isBaseBlended ? MaterialFlags.BaseAlphaBlended : 0) |
      (opacity.isBaseTested ? MaterialFlags.BaseAlphaTested : 0) |
      (opacity.usesColors ? MaterialFlags.ColorAlpha : 0) |
      (layers?.flagsOf(id) ?? 0) |
      (desc.isGlossMap ? MaterialFlags.GlossMap : 0) |
      (desc.isGamma ? MaterialFlags.Gamma : 0);
    section.set(at, fields.flags, flags);
    section.set(at, fields.maps, maps);
    section.set(at, fields.id, id);
    section.set(at, fields.normalScale, turnAxes(this.scene, desc.normalScale));
    section.set(at, fields.layers, layers?.quadOf(id) ?? 0);
    section.set(at, fields.base, desc.base);
    section.set(at, fields.metallic, desc.metallic);
    section.set(at, fields.roughness, desc.roughness);
    section.set(at, fields.f0, desc.f0);
    section.set(at, fields.f90, desc.f90);
    section.set(at, fields.emission, desc.emission);
    section.set(at, fields.ambient, desc.ambient);
    section.set(at, fields.falloff, desc.falloff);
    section.set(at, fields.lightScale, desc.lightScale);
    section.set(at, fields.environmentScale, desc.environmentScale);
    if (!desc.isGamma) return;
    section.set(at, fields.gammaBias, desc.gammaBias);
    section.set(at, fields.gammaLimit, desc.gammaLimit);
  }

  /** It must come before `write`, to notice a change of `metallic`. */
  private writeOpacity({ id, desc, clipPlanes }: MaterialEntry, [x, y, z]: readonly number[]): void {
    const { section } = this;
    const { changeCount } = section;
    const at = id * MATERIAL_STRIDE;
    section.set(at, MATERIAL.fields.alpha, desc.opacity.alpha);
    section.set(at, MATERIAL.fields.alphaCutOff, desc.opacity.cutOff);
    section.set(at, MATERIAL.fields.transmission, desc.transmission);
    section.set(at, MATERIAL.fields.metallic, desc.metallic);
    clipPlanes.forEach(({ normal, d }, i) => {
      const distance = d + normal.x * x + normal.y * y + normal.z * z;
      section.setFloats(at + CLIP_PLANES_AT + 4 * i, [normal.x, normal.y, normal.z, distance]);
    });
    section.clear(at + CLIP_PLANES_AT + 4 * clipPlanes.length, 4 * (CLIP_PLANES.length - clipPlanes.length));
    section.set(at, MATERIAL.fields.tint, desc.transmittance.tint);
    section.set(at, MATERIAL.fields.basePower, desc.transmittance.basePower);
    section.set(at, MATERIAL.fields.translucency, desc.transmittance.translucency);
    this.isOpacityChanged ||= section.changeCount !== changeCount;
  }
}
