import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { OpenPBRMaterial } from "@babylonjs/core/Materials/PBR/openpbrMaterial.pure.js";
import type { PBRBaseMaterial } from "@babylonjs/core/Materials/PBR/pbrBaseMaterial.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { IColor3Like } from "@babylonjs/core/Maths/math.like.js";
import { kindOf } from "./kind.js";
import { f0Of, MapSlot, type MaterialDesc } from "./materialDesc.js";
import { Channel } from "./opacity.js";
import { translucentColorOf } from "./transmittance.js";

/** What a material has besides its base. */
export enum Layer {
  /** Maps of the specular weight or colour. */
  Specular = 1,
  Coat = 2,
  Sheen = 4,
  Anisotropy = 8,
  Film = 16,
  /** Diffuse transmission. */
  Translucency = 32,
  Glass = 64,
  RoughGlass = 128,
  /** Its glass bounds a volume. */
  Solid = 256,
  Dispersion = 512,
}

export enum LayerFlags {
  OpenPbr = 1,
  /** The base's f0 is against the coat, where there is one. */
  RemapsF0 = 2,
  SheenOfBase = 4,
  TranslucencyOfBase = 8,
  LegacyAnisotropy = 16,
  OpenPbrAnisotropy = 32,
}

export enum LayerSlot {
  SpecularWeight,
  SpecularColor,
  /** A second colour, since a PBRMaterial can have two. */
  SpecularTint,
  CoatWeight,
  CoatRoughness,
  CoatNormal,
  CoatColor,
  CoatThickness,
  SheenColor,
  SheenWeight,
  SheenRoughness,
  Anisotropy,
  AnisotropyDirection,
  FilmWeight,
  FilmThickness,
  TranslucencyWeight,
  TranslucencyColor,
  GlassColor,
  Count,
}

export interface LayerMap {
  readonly texture: BaseTexture;
  readonly channel: Channel;
  /** Whether it may be in gamma space. */
  readonly isColor: boolean;
}

type Texture = BaseTexture | null | undefined;

/** Up to this roughness, glass is perfectly smooth. */
export const CLEAR_ROUGHNESS = 0.036;
/** Up to this one, the screen shows the sky's peaks straight through solid glass. */
export const UNBENT_ROUGHNESS = 0.17;
/** The Abbe number for a dispersion of 1. */
const UNIT_ABBE = 20;
/** No material disperses more than this, and none has a smaller Abbe number. */
const MAX_DISPERSION = 4;
/** Babylon's materials are solid by default. A glTF's are so on purpose, and may be split into several meshes. */
const MAX_OPENNESS = 0.4;
const MAX_LOADED_OPENNESS = 0.9;
const NANOMETRES_PER_MICROMETRE = 1000;

function rgbOf({ r, g, b }: IColor3Like, scale: number = 1): number[] {
  return [r * scale, g * scale, b * scale];
}

/** Beer and Lambert's coefficient, from the colour that is left at a distance. */
function absorptionOf(color: IColor3Like, distance: number): number[] {
  return rgbOf(color).map((left) => -Math.log(Math.min(Math.max(left, 1e-9), 1)) / Math.max(distance, 1e-9));
}

function leftAfter(absorption: number[], distance: number): number[] {
  return absorption.map((value) => Math.exp(-value * distance));
}

function axesOf(material: PBRBaseMaterial | OpenPBRMaterial, texture: Texture): number[] {
  const level = texture?.level ?? 1;
  return [material._invertNormalMapX, material._invertNormalMapY].map((isInverted) =>
    texture && isInverted ? -level : level,
  );
}

/** The glTF loader puts the Abbe number where the shader expects 20 over it. */
function dispersionOf({ subSurface: { dispersion }, _internalMetadata }: PBRBaseMaterial): number {
  return _internalMetadata?.gltf && dispersion >= MAX_DISPERSION ? UNIT_ABBE / dispersion : dispersion;
}

/** The layers that glTF's material extensions describe, as a PBRMaterial or an OpenPBRMaterial has them. */
export class LayerDesc {
  /** `Layer`s. */
  layers: number = 0;
  /** `LayerFlags`. */
  flags: number = 0;
  readonly maps = new Map<LayerSlot, LayerMap>();
  /** The base's f0 before its maps, and the one that its index of refraction alone would give. */
  f0 = [0, 0, 0];
  plainF0: number = 0;
  coatWeight: number = 0;
  coatRoughness: number = 0;
  coatIor: number = 1.5;
  coatColor = [1, 1, 1];
  /** In units of the distance at which its colour is left. */
  coatThickness: number = 0;
  coatNormalScale = [1, 1];
  sheenColor = [0, 0, 0];
  /** Negative for that of the base. */
  sheenRoughness: number = 0;
  anisotropy: number = 0;
  anisotropyDirection = [1, 0];
  anisotropyAxes = [1, 1];
  filmWeight: number = 0;
  filmIor: number = 1;
  /** In nanometres, where its map is 0 and 1. */
  filmThickness = [0, 0];
  translucency: number = 0;
  translucencyColor = [1, 1, 1];
  ior: number = 1.5;
  /** Whether its glass is too rough everywhere for any ray to go nearly straight on. */
  isFrosted: boolean = false;
  /** 20 over the Abbe number. */
  dispersion: number = 0;
  /** What a sheet, or both faces of a solid, leave of the light. Each face also has the base colour to this power. */
  glassColor = [1, 1, 1];
  glassBasePower: number = 0;
  absorption = [0, 0, 0];
  private hasVolume: boolean = false;

  /**
   * Fills it anew. It never throws: what cannot be read has no layers. Fields of absent layers keep their values.
   * @param openness Of its meshes. Glass on an open one is a sheet whatever its thickness, since a path could never leave it.
   */
  read(material: Material | null, base: MaterialDesc, openness: number): this {
    this.layers = this.flags = 0;
    if (this.maps.size > 0) this.maps.clear();
    const kind = material && !base.isUnlit && kindOf(material);
    this.f0 = base.f0;
    this.hasVolume = openness < (material?._internalMetadata?.gltf ? MAX_LOADED_OPENNESS : MAX_OPENNESS);
    try {
      if (kind === "pbr") this.readPbr(material as PBRBaseMaterial, base);
      else if (kind === "openPbr") this.readOpenPbr(material as OpenPBRMaterial, base);
    } catch {
      this.layers = 0;
    }
    const isRough = base.roughness > CLEAR_ROUGHNESS || (base.isGlossMap && !!base.maps[MapSlot.Roughness]);
    if (this.layers & Layer.Glass && isRough) this.layers |= Layer.RoughGlass;
    if (this.layers & Layer.Solid && this.dispersion > 0 && this.dispersion < Infinity) this.layers |= Layer.Dispersion;
    const limit = this.layers & Layer.Solid ? UNBENT_ROUGHNESS : CLEAR_ROUGHNESS;
    this.isFrosted = base.roughness > limit && !base.maps[MapSlot.Roughness];
    return this;
  }

  /** Adds the layer if it has any weight, and tells whether it has. */
  private add(layer: Layer, weight: number | boolean): boolean {
    if (+weight > 0) this.layers |= layer;
    return +weight > 0;
  }

  private setMap(slot: LayerSlot, texture: Texture, channel: Channel = Channel.Red): void {
    if (texture) this.maps.set(slot, { texture, channel, isColor: false });
  }

  private setColorMap(slot: LayerSlot, texture: Texture): void {
    if (texture) this.maps.set(slot, { texture, channel: Channel.Red, isColor: true });
  }

  private readPbr(material: PBRBaseMaterial, base: MaterialDesc): void {
    const { clearCoat, anisotropy, iridescence, subSurface } = material;
    this.readPbrSpecular(material, base);
    if (this.add(Layer.Coat, clearCoat.isEnabled && clearCoat.intensity)) this.readPbrCoat(material);
    if (this.add(Layer.Sheen, material.sheen.isEnabled && material.sheen.intensity)) this.readPbrSheen(material);
    if (this.add(Layer.Anisotropy, anisotropy.isEnabled && anisotropy.intensity !== 0)) {
      this.anisotropy = anisotropy.intensity;
      this.anisotropyDirection = anisotropy.direction.asArray();
      this.anisotropyAxes = axesOf(material, base.maps[MapSlot.Normal]).map((axis) => (axis < 0 ? -1 : 1));
      if (anisotropy.legacy) this.flags |= LayerFlags.LegacyAnisotropy;
      this.setMap(LayerSlot.Anisotropy, anisotropy.texture, Channel.Blue);
      this.setMap(LayerSlot.AnisotropyDirection, anisotropy.texture);
    }
    if (this.add(Layer.Film, iridescence.isEnabled && iridescence.intensity)) {
      this.filmWeight = iridescence.intensity;
      this.filmIor = iridescence.indexOfRefraction;
      this.filmThickness = [iridescence.minimumThickness, iridescence.maximumThickness];
      this.setMap(LayerSlot.FilmWeight, iridescence.texture);
      this.setMap(LayerSlot.FilmThickness, iridescence.thicknessTexture, Channel.Green);
    }
    if (this.add(Layer.Translucency, subSurface.isTranslucencyEnabled && subSurface.translucencyIntensity)) {
      this.translucency = subSurface.translucencyIntensity;
      this.translucencyColor = translucentColorOf(material);
      if (subSurface.useAlbedoToTintTranslucency) this.flags |= LayerFlags.TranslucencyOfBase;
      const mask = subSurface.useMaskFromThicknessTexture ? subSurface.thicknessTexture : null;
      const channel = subSurface.useGltfStyleTextures ? Channel.Alpha : Channel.Blue;
      this.setMap(LayerSlot.TranslucencyWeight, subSurface.translucencyIntensityTexture ?? mask, channel);
      this.setColorMap(LayerSlot.TranslucencyColor, subSurface.translucencyColorTexture);
    }
    if (this.add(Layer.Glass, base.transmission)) this.readPbrGlass(material, base);
  }

  private readPbrSpecular(material: PBRBaseMaterial, base: MaterialDesc): void {
    if (material.isMetallicWorkflow()) {
      const packed = material._metallicReflectanceTexture;
      this.plainF0 = f0Of(material.subSurface.indexOfRefraction);
      this.setMap(LayerSlot.SpecularWeight, packed, Channel.Alpha);
      this.setColorMap(LayerSlot.SpecularColor, material._reflectanceTexture);
      if (!material._useOnlyMetallicFromMetallicReflectanceTexture) this.setColorMap(LayerSlot.SpecularTint, packed);
    } else {
      this.plainF0 = Math.max(...base.f0);
      this.setColorMap(LayerSlot.SpecularColor, material._reflectivityTexture);
      if (material._reflectivityTexture) this.f0 = rgbOf(material._reflectivityColor);
    }
    this.add(Layer.Specular, this.maps.size);
  }

  private readPbrCoat(material: PBRBaseMaterial): void {
    const { clearCoat: coat } = material;
    this.coatWeight = coat.intensity;
    this.coatRoughness = coat.roughness;
    this.coatIor = coat.indexOfRefraction;
    this.coatColor = rgbOf(coat.tintColor);
    this.coatThickness = coat.isTintEnabled ? coat.tintThickness / Math.max(coat.tintColorAtDistance, 1e-5) : 0;
    this.coatNormalScale = axesOf(material, coat.bumpTexture);
    if (coat.remapF0OnInterfaceChange) this.flags |= LayerFlags.RemapsF0;
    const roughness = coat.useRoughnessFromMainTexture ? coat.texture : coat.textureRoughness;
    this.setMap(LayerSlot.CoatWeight, coat.texture);
    this.setMap(LayerSlot.CoatRoughness, roughness, Channel.Green);
    if (!material._disableBumpMap) this.setMap(LayerSlot.CoatNormal, coat.bumpTexture);
    if (!coat.isTintEnabled) return;
    this.setColorMap(LayerSlot.CoatColor, coat.tintTexture);
    this.setMap(LayerSlot.CoatThickness, coat.tintTexture, Channel.Alpha);
  }

  private readPbrSheen({ sheen }: PBRBaseMaterial): void {
    if (sheen.linkSheenWithAlbedo) {
      this.flags |= LayerFlags.SheenOfBase;
      this.sheenColor = Array<number>(3).fill(1 - (1 - sheen.intensity) ** 5);
      this.sheenRoughness = sheen.intensity;
      return;
    }
    this.sheenColor = rgbOf(sheen.color, sheen.intensity * (sheen.texture?.level ?? 1));
    this.sheenRoughness = sheen.roughness ?? -1;
    this.setColorMap(LayerSlot.SheenColor, sheen.texture);
    const roughness = sheen.useRoughnessFromMainTexture ? sheen.texture : sheen.textureRoughness;
    if (sheen.roughness === null) this.setMap(LayerSlot.SheenWeight, sheen.texture, Channel.Alpha);
    else this.setMap(LayerSlot.SheenRoughness, roughness, Channel.Alpha);
  }

  private readPbrGlass(material: PBRBaseMaterial, base: MaterialDesc): void {
    const { subSurface } = material;
    const { maximumThickness, volumeIndexOfRefraction, indexOfRefraction } = subSurface;
    const absorption = absorptionOf(subSurface.tintColor, subSurface.tintColorAtDistance);
    // A volume that does not refract is Babylon's way to ask for a sheet, unless the surface does not either.
    const isSolid = this.hasVolume && maximumThickness > 0 && (volumeIndexOfRefraction > 1 || indexOfRefraction === 1);
    this.add(Layer.Solid, isSolid);
    this.ior = Math.max(isSolid ? volumeIndexOfRefraction : indexOfRefraction, 1);
    this.absorption = absorption;
    this.glassColor = leftAfter(absorption, isSolid ? 0 : maximumThickness);
    this.glassBasePower = base.transmittance.basePower > 0 ? (isSolid ? 0.5 : 1) : 0;
    this.dispersion = subSurface.isDispersionEnabled ? dispersionOf(material) : 0;
  }

  private readOpenPbr(material: OpenPBRMaterial, base: MaterialDesc): void {
    this.flags = LayerFlags.OpenPbr | LayerFlags.RemapsF0;
    this.plainF0 = f0Of(material.specularIor);
    const { specularColorTexture, specularWeightTexture, geometryTangentTexture } = material;
    const isPacked = material._useSpecularWeightFromSpecularColorTexture;
    const channel = isPacked || material._useSpecularWeightFromAlpha ? Channel.Alpha : Channel.Red;
    this.setMap(LayerSlot.SpecularWeight, isPacked ? specularColorTexture : specularWeightTexture, channel);
    this.setColorMap(LayerSlot.SpecularColor, specularColorTexture);
    this.add(Layer.Specular, this.maps.size);
    if (this.add(Layer.Coat, material.coatWeight)) this.readOpenPbrCoat(material);
    if (this.add(Layer.Sheen, material.fuzzWeight)) {
      this.sheenColor = rgbOf(material.fuzzColor, material.fuzzWeight * (material.fuzzColorTexture?.level ?? 1));
      this.sheenRoughness = material.fuzzRoughness;
      const channel = material._useFuzzRoughnessFromTextureAlpha ? Channel.Alpha : Channel.Red;
      this.setMap(LayerSlot.SheenWeight, material.fuzzWeightTexture);
      this.setColorMap(LayerSlot.SheenColor, material.fuzzColorTexture);
      this.setMap(LayerSlot.SheenRoughness, material.fuzzRoughnessTexture, channel);
    }
    if (this.add(Layer.Anisotropy, material.specularRoughnessAnisotropy)) {
      this.anisotropy = material.specularRoughnessAnisotropy;
      this.anisotropyDirection = material.geometryTangent.asArray();
      this.anisotropyAxes = [1, 1];
      if (!material._useGltfStyleAnisotropy) this.flags |= LayerFlags.OpenPbrAnisotropy;
      this.setMap(LayerSlot.AnisotropyDirection, geometryTangentTexture);
      this.setMap(LayerSlot.Anisotropy, material.specularRoughnessAnisotropyTexture);
      if (material._useSpecularRoughnessAnisotropyFromTangentTexture)
        this.setMap(LayerSlot.Anisotropy, geometryTangentTexture, Channel.Blue);
    }
    if (this.add(Layer.Film, material.thinFilmWeight)) {
      this.filmWeight = material.thinFilmWeight;
      this.filmIor = material.thinFilmIor;
      const range = [material.thinFilmThicknessMin, material.thinFilmThickness];
      this.filmThickness = range.map((thickness) => thickness * NANOMETRES_PER_MICROMETRE);
      this.setMap(LayerSlot.FilmWeight, material.thinFilmWeightTexture);
      this.setMap(LayerSlot.FilmThickness, material.thinFilmThicknessTexture, Channel.Green);
    }
    if (this.add(Layer.Translucency, material.geometryThinWalled && material.subsurfaceWeight)) {
      this.translucency = (material.subsurfaceWeight * (1 + material.subsurfaceScatterAnisotropy)) / 2;
      this.translucencyColor = rgbOf(material.subsurfaceColor);
      const channel = material._useSubsurfaceWeightFromTextureAlpha ? Channel.Alpha : Channel.Red;
      this.setMap(LayerSlot.TranslucencyWeight, material.subsurfaceWeightTexture, channel);
      this.setColorMap(LayerSlot.TranslucencyColor, material.subsurfaceColorTexture);
    }
    if (this.add(Layer.Glass, base.transmission)) this.readOpenPbrGlass(material);
  }

  private readOpenPbrCoat(material: OpenPBRMaterial): void {
    this.coatWeight = material.coatWeight;
    this.coatRoughness = material.coatRoughness;
    this.coatIor = material.coatIor;
    this.coatColor = rgbOf(material.coatColor, material.coatColorTexture?.level);
    this.coatNormalScale = axesOf(material, material.geometryCoatNormalTexture);
    const channel = material._useCoatRoughnessFromGreenChannel ? Channel.Green : Channel.Red;
    this.setMap(LayerSlot.CoatWeight, material.coatWeightTexture);
    this.setMap(LayerSlot.CoatRoughness, material.coatRoughnessTexture, channel);
    this.setMap(LayerSlot.CoatNormal, material.geometryCoatNormalTexture);
    this.setColorMap(LayerSlot.CoatColor, material.coatColorTexture);
  }

  private readOpenPbrGlass(material: OpenPBRMaterial): void {
    const { transmissionColor, transmissionDepth, transmissionDispersionScale } = material;
    const isSolid = this.add(Layer.Solid, this.hasVolume && !material.geometryThinWalled);
    const absorbs = !material.geometryThinWalled && transmissionDepth > 0;
    this.ior = Math.max(material.specularIor, 1);
    this.absorption = absorbs ? absorptionOf(transmissionColor, transmissionDepth) : [0, 0, 0];
    this.glassColor = absorbs
      ? leftAfter(this.absorption, isSolid ? 0 : material.geometryThickness)
      : rgbOf(transmissionColor);
    this.glassBasePower = 0;
    this.dispersion = (transmissionDispersionScale * UNIT_ABBE) / material.transmissionDispersionAbbeNumber;
    if (!absorbs) this.setColorMap(LayerSlot.GlassColor, material.transmissionColorTexture);
  }
}
