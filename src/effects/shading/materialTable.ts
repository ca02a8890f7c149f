import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { Plane } from "@babylonjs/core/Maths/math.plane.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { MapSlot, MaterialLook } from "../../engine/materialLook.js";
import { MapField, MaterialFlags, MaterialQuad } from "./tableLayout.js";
import { Section, type TableMemory } from "./tableMemory.js";
import { TextureTiles, type Tile } from "./textureTiles.js";

const WORDS = 4 * MaterialQuad.Count;
/** The sampling modes that magnify with no filter. */
const NEAREST_MODES = [1, 4, 5, 6, 7, 8];
const CLIP_PLANES = ["clipPlane", "clipPlane2", "clipPlane3", "clipPlane4", "clipPlane5", "clipPlane6"] as const;
const NO_PLANE = { normal: { x: 0, y: 0, z: 0 }, d: 0 };

export function luminance(r: number, g: number, b: number): number {
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

/** A material's record, as of this frame. */
export class MaterialEntry {
  readonly look = new MaterialLook();
  /** By `MapSlot`. */
  readonly tiles: (Tile | null)[] = [];
  readonly clipPlanes: Plane[] = [];
  /** Whether any mesh needs its alpha or its clip planes in this frame. */
  hasAlpha: boolean = false;
  readAt: number = 0;

  constructor(readonly index: number) {}

  /** The luminance of its emission, before textures. */
  get brightness(): number {
    const { emission } = this.look;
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
      entry.look.read(material);
      entry.clipPlanes.length = 0;
      for (const name of CLIP_PLANES) {
        const plane = material?.[name] ?? this.scene[name];
        if (plane) entry.clipPlanes.push(plane);
      }
      entry.hasAlpha = false;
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
      for (let slot = 0; slot <= MapSlot.Normal; slot++) {
        const isNeeded =
          slot === MapSlot.Opacity ? entry.hasAlpha : isShaded || (slot === MapSlot.Base && entry.hasAlpha);
        const isColor = slot === MapSlot.Base || slot === MapSlot.Emission;
        entry.tiles[slot] = isNeeded ? tiles.use(entry.look.maps[slot], isColor) : null;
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

  private write({ index, look, tiles }: MaterialEntry): void {
    const { section } = this;
    const { base, emission, reflectance, normalScale } = look;
    const at = (quad: number): number => index * WORDS + 4 * quad;
    let mapBits = 0;
    for (let slot = 0; slot < tiles.length; slot++) {
      const tile = tiles[slot];
      if (!tile) continue;
      mapBits |= 1 << slot;
      this.writeMap(at(MaterialQuad.Maps + 2 * slot), look.maps[slot]!, tile, look.channels[slot] ?? 0);
    }
    const flags =
      (look.isEmissionTinted ? MaterialFlags.EmissionTinted : 0) |
      (look.isBaseAlphaBlended && look.maps[MapSlot.Base]?.hasAlpha ? MaterialFlags.BaseAlphaBlended : 0) |
      (look.isGlossMap ? MaterialFlags.GlossMap : 0) |
      (look.isStandard ? MaterialFlags.Standard : 0);
    section.setWord(at(MaterialQuad.State), flags);
    section.setWord(at(MaterialQuad.State) + 1, mapBits);
    section.setWord(at(MaterialQuad.State) + 2, look.falloff);
    section.setFloat(at(MaterialQuad.State) + 3, look.lightScale);
    section.setQuad(at(MaterialQuad.Base), base[0], base[1], base[2], look.metallic);
    section.setQuad(at(MaterialQuad.Emission), emission[0], emission[1], emission[2], look.roughness);
    section.setQuad(
      at(MaterialQuad.Reflectance),
      reflectance[0],
      reflectance[1],
      reflectance[2],
      look.grazingReflectance,
    );
    // Babylon takes its frame from the screen's derivatives, which turns it round in a left-handed scene.
    const turn = this.scene.useRightHandedSystem ? 1 : -1;
    section.setQuad(at(MaterialQuad.NormalScale), turn * normalScale[0], turn * normalScale[1], 0, 0);
  }

  private writeOpacity({ index, look, clipPlanes }: MaterialEntry, anchor: readonly number[]): void {
    const { section } = this;
    const { changeCount } = section;
    const at = (quad: number): number => index * WORDS + 4 * quad;
    section.setQuad(at(MaterialQuad.Alpha), look.alpha, look.alphaCutOff, look.solidity, 0);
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
