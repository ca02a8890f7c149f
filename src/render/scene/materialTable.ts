import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { Plane } from "@babylonjs/core/Maths/math.plane.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { mayDisplaceVertices } from "../../babylon/displacement.js";
import { CLIP_PLANES } from "../../babylon/material/faces.js";
import { MapSlot, MaterialDesc } from "../../babylon/material/materialDesc.js";
import { NEAREST_MODES } from "../../babylon/material/opacity.js";
import { MapField, MaterialFlags, MaterialQuad } from "./tableLayout.js";
import { Section, type TableMemory } from "./tableMemory.js";
import { TextureTiles, type Tile } from "./textureTiles.js";

const WORDS = 4 * MaterialQuad.Count;
/** The maps that alpha tests read, those that glass adds, and those that shading reads: a bit for each slot. */
const ALPHA_MAPS = (1 << MapSlot.Base) | (1 << MapSlot.Opacity);
const GLASS_MAPS = ALPHA_MAPS | (1 << MapSlot.Metallic) | (1 << MapSlot.Transmission);
const SHADED_MAPS = ~((1 << MapSlot.Opacity) | (1 << MapSlot.Transmission));
const NO_PLANE = { normal: { x: 0, y: 0, z: 0 }, d: 0 };

export function luminance(r: number, g: number, b: number): number {
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

/** A material's record, as of this frame. */
export class MaterialEntry {
  readonly desc = new MaterialDesc();
  /** By `MapSlot`. */
  readonly tiles: (Tile | null)[] = [];
  readonly clipPlanes: Plane[] = [];
  /** Whether any mesh needs its alpha or its clip planes in this frame. */
  hasAlpha: boolean = false;
  mayDisplace: boolean = false;
  readAt: number = 0;

  constructor(readonly index: number) {}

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
  private readonly entries = new Map<Material | null, MaterialEntry>();
  private readonly freeIndices: number[] = [];
  private round: number = 1;

  constructor(
    private readonly scene: Scene,
    memory: TableMemory,
  ) {
    this.section = new Section(memory);
  }

  /** Keeps the material through the next `update`. */
  use(material: Material | null): MaterialEntry {
    let entry = this.entries.get(material);
    if (!entry) this.entries.set(material, (entry = new MaterialEntry(this.freeIndices.pop() ?? this.entries.size)));
    if (entry.readAt !== this.round) {
      entry.desc.read(material);
      entry.clipPlanes.length = 0;
      for (const name of CLIP_PLANES) {
        const plane = material?.[name] ?? this.scene[name];
        if (plane) entry.clipPlanes.push(plane);
      }
      entry.hasAlpha = false;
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
    for (const [material, entry] of entries) {
      if (entry.readAt !== this.round) {
        entries.delete(material);
        this.freeIndices.push(entry.index);
        continue;
      }
      const shaded = isShaded ? SHADED_MAPS : 0;
      const needed = shaded | (entry.hasAlpha ? (entry.desc.transmission > 0 ? GLASS_MAPS : ALPHA_MAPS) : 0);
      for (let slot = 0; slot < MapSlot.Count; slot++) {
        const isNeeded = (needed >> slot) & 1;
        const isColor = slot === MapSlot.Base || slot === MapSlot.Emission;
        entry.tiles[slot] = isNeeded ? tiles.use(entry.desc.maps[slot], isColor) : null;
      }
    }
    const areTilesChanged = tiles.settle();
    this.section.reserve((entries.size + this.freeIndices.length) * WORDS);
    this.isOpacityChanged = false;
    for (const entry of entries.values()) {
      if (isShaded || entry.hasAlpha) this.write(entry);
      if (entry.hasAlpha) this.writeOpacity(entry, anchor);
    }
    this.round++;
    return this.section.upload() || areTilesChanged;
  }

  private write({ index, desc, tiles }: MaterialEntry): void {
    const { section } = this;
    const { base, emission, f0, normalScale, ambient, gammaBias, gammaLimit, opacity } = desc;
    const at = (quad: number): number => index * WORDS + 4 * quad;
    let mapBits = 0;
    for (let slot = 0; slot < tiles.length; slot++) {
      const tile = tiles[slot];
      if (!tile) continue;
      mapBits |= 1 << slot;
      this.writeMap(at(MaterialQuad.Maps + 2 * slot), desc.maps[slot]!, tile, desc.channels[slot] ?? 0);
    }
    const flags =
      (desc.isEmissionTinted ? MaterialFlags.EmissionTinted : 0) |
      (opacity.isBaseBlended ? MaterialFlags.BaseAlphaBlended : 0) |
      (opacity.isBaseTested ? MaterialFlags.BaseAlphaTested : 0) |
      (opacity.usesColors ? MaterialFlags.ColorAlpha : 0) |
      (desc.isGlossMap ? MaterialFlags.GlossMap : 0) |
      (desc.isGamma ? MaterialFlags.Gamma : 0);
    section.setWord(at(MaterialQuad.State), flags);
    section.setWord(at(MaterialQuad.State) + 1, mapBits);
    section.setWord(at(MaterialQuad.State) + 2, desc.falloff);
    section.setFloat(at(MaterialQuad.State) + 3, desc.lightScale);
    section.setQuad(at(MaterialQuad.Base), base[0], base[1], base[2], desc.metallic);
    section.setQuad(at(MaterialQuad.Emission), emission[0], emission[1], emission[2], desc.roughness);
    section.setQuad(at(MaterialQuad.Reflectance), f0[0], f0[1], f0[2], desc.f90);
    section.setQuad(at(MaterialQuad.Ambient), ambient[0], ambient[1], ambient[2], desc.environmentScale);
    if (desc.isGamma) {
      section.setQuad(at(MaterialQuad.GammaBias), gammaBias[0], gammaBias[1], gammaBias[2], 0);
      section.setQuad(at(MaterialQuad.GammaLimit), gammaLimit[0], gammaLimit[1], gammaLimit[2], 0);
    }
    // Babylon takes its frame from the screen's derivatives, which turns it round in a left-handed scene.
    const turn = this.scene.useRightHandedSystem ? 1 : -1;
    section.setQuad(at(MaterialQuad.NormalScale), turn * normalScale[0], turn * normalScale[1], 0, 0);
  }

  private writeOpacity({ index, desc, clipPlanes }: MaterialEntry, anchor: readonly number[]): void {
    const { section } = this;
    const { changeCount } = section;
    const at = (quad: number): number => index * WORDS + 4 * quad;
    section.setQuad(at(MaterialQuad.Alpha), desc.opacity.alpha, desc.opacity.cutOff, desc.transmission, desc.metallic);
    for (let i = 0; i < CLIP_PLANES.length; i++) {
      const {
        normal: { x, y, z },
        d,
      } = clipPlanes[i] ?? NO_PLANE;
      section.setQuad(at(MaterialQuad.ClipPlanes + i), x, y, z, d + x * anchor[0] + y * anchor[1] + z * anchor[2]);
    }
    this.isOpacityChanged ||= section.changeCount !== changeCount;
  }

  private writeMap(at: number, texture: BaseTexture, { x, y, layer, size }: Tile, channel: number): void {
    const { section } = this;
    const { m } = texture.getTextureMatrix();
    for (let axis = 0; axis < 2; axis++) {
      for (let term = 0; term < 3; term++) section.setFloat(at + 4 * axis + term, m[4 * term + axis]);
    }
    section.setWord(at + 3, x | (y << 12) | (layer << 24));
    section.setWord(
      at + 7,
      (texture.wrapU << MapField.WrapU) |
        (texture.wrapV << MapField.WrapV) |
        (+(texture.coordinatesIndex > 0) << MapField.IsSecondUv) |
        (+NEAREST_MODES.includes(texture.samplingMode) << MapField.IsNearest) |
        (channel << MapField.Channel) |
        (size << MapField.Size),
    );
  }
}
