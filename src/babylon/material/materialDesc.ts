import type { BackgroundMaterial } from "@babylonjs/core/Materials/Background/backgroundMaterial.pure.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { OpenPBRMaterial } from "@babylonjs/core/Materials/PBR/openpbrMaterial.pure.js";
import type { PBRBaseMaterial } from "@babylonjs/core/Materials/PBR/pbrBaseMaterial.pure.js";
import type { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { IColor3Like } from "@babylonjs/core/Maths/math.like.js";
import { pbrBlockOf } from "../nodeBlocks.js";
import { hasPhysicalLights, isShadowOnly } from "./catcher.js";
import { kindOf } from "./kind.js";
import { Channel, Opacity } from "./opacity.js";
import { Transmittance } from "./transmittance.js";

/** `Light.falloffType`. */
export enum Falloff {
  Physical = 1,
  Gltf = 2,
  Standard = 3,
}

export enum MapSlot {
  Base,
  Opacity,
  Emission,
  Metallic,
  Roughness,
  Normal,
  Transmission,
  Count,
}

const GAMMA = 2.2;
const WHITE = { r: 1, g: 1, b: 1 };
const CHANNELS = ["r", "g", "b"] as const;
/** The alpha modes that only add light. */
const ADDITIVE_MODES = [1, 6];

function setColor(to: number[], { r, g, b }: IColor3Like, scale: number, exponent: number = 1): void {
  to[0] = exponent === 1 ? r * scale : (r * scale) ** exponent;
  to[1] = exponent === 1 ? g * scale : (g * scale) ** exponent;
  to[2] = exponent === 1 ? b * scale : (b * scale) ** exponent;
}

export function f0Of(ior: number): number {
  return ((ior - 1) / (ior + 1)) ** 2;
}

/** Whether light reaches its front from behind. */
export function isTranslucent(material: Material): boolean {
  const kind = kindOf(material);
  if (kind === "pbr") return (material as PBRBaseMaterial).subSurface.isTranslucencyEnabled;
  const { transmissionWeight, subsurfaceWeight } = material as OpenPBRMaterial;
  return kind === "openPbr" && transmissionWeight + subsurfaceWeight > 0;
}

/** Scales what lights give it, hemispheric ones too. OpenPBR's shader leaves its `directIntensity` out. */
export function lightScaleOf(material: Material): number {
  const kind = kindOf(material);
  if (kind === "custom") return pbrBlockOf(material)?.directIntensity ?? 1;
  if (kind === "standard" || kind === "openPbr") return +!(material as StandardMaterial).disableLighting;
  const { _disableLighting, _directIntensity } = material as PBRBaseMaterial;
  return kind !== "pbr" ? 1 : _disableLighting ? 0 : _directIntensity;
}

/** Scales what the environment gives it. */
export function environmentScaleOf(material: Material): number {
  const kind = kindOf(material);
  if (kind === "pbr") return (material as PBRBaseMaterial)._environmentIntensity;
  if (kind === "custom") return pbrBlockOf(material)?.environmentIntensity ?? 1;
  return kind === "openPbr" ? (material as OpenPBRMaterial).environmentIntensity : +(kind !== "standard");
}

/** Any material as one metal-roughness surface in linear colour. One of an unknown kind is matte grey. */
export class MaterialDesc {
  readonly opacity = new Opacity();
  readonly transmittance = new Transmittance();
  readonly base = [0, 0, 0];
  readonly emission = [0, 0, 0];
  /** Its `ambientColor` times the scene's, in the units of a hemispheric light. */
  readonly ambient = [0, 0, 0];
  /** Of the part that is not metal. */
  readonly f0 = [0, 0, 0];
  f90: number = 0;
  metallic: number = 0;
  roughness: number = 1;
  transmission: number = 0;
  lightScale: number = 1;
  environmentScale: number = 1;
  falloff: Falloff = Falloff.Physical;
  /** Whether the base texture, the vertex colours and the instance's colour also tint the emission. */
  isEmissionTinted: boolean = false;
  isUnlit: boolean = false;
  isGlossMap: boolean = false;
  /** Where it is blended, it only adds light to the picture. */
  isAdditive: boolean = false;
  /** It adds its lights up in gamma space, where its vertex colours are too, and lights cannot choose their falloff. */
  isGamma: boolean = false;
  /** For such a material, in the units of a light: what its emission adds to the sum, and where the sum is clamped. */
  readonly gammaBias = [0, 0, 0];
  readonly gammaLimit = [1, 1, 1];
  readonly normalScale = [1, 1];
  /** By `MapSlot`. */
  readonly maps: (BaseTexture | null | undefined)[] = [];
  readonly channels: Channel[] = [];

  /** Whether a light that passes it may change its colour, or passes where a ray would not. */
  get tintsLight(): boolean {
    const { tint, basePower, translucency } = this.transmittance;
    if (this.transmission <= 0) return translucency > 0;
    const isColored = (color: number[]): boolean => color.some((value) => value < 0.99);
    return isColored(tint) || (basePower > 0 && (isColored(this.base) || !!this.maps[MapSlot.Base]));
  }

  /** Fills it anew. It never throws: what cannot be read, such as a colour that is null, makes a plain surface. */
  read(material: Material | null): this {
    try {
      this.describe(material);
    } catch {
      this.describe(null);
    }
    return this;
  }

  private describe(material: Material | null): void {
    const { maps, opacity } = this;
    opacity.read(material);
    this.transmittance.reset();
    maps.fill(null);
    maps[MapSlot.Base] = opacity.baseMap;
    maps[MapSlot.Opacity] = opacity.opacityMap;
    this.channels[MapSlot.Base] = Channel.Alpha;
    this.channels[MapSlot.Opacity] = opacity.channel;
    setColor(this.base, WHITE, 0.5);
    this.emission.fill(0);
    this.ambient.fill(0);
    this.f0.fill(0);
    this.f90 = this.metallic = this.transmission = 0;
    this.roughness = 1;
    this.lightScale = material ? lightScaleOf(material) : 1;
    this.environmentScale = material ? environmentScaleOf(material) : 1;
    this.falloff = Falloff.Physical;
    this.isEmissionTinted = this.isUnlit = this.isGlossMap = this.isGamma = false;
    this.isAdditive = material !== null && ADDITIVE_MODES.includes(material.alphaMode);
    const kind = material && kindOf(material);
    if (kind === "standard") this.readStandard(material as StandardMaterial);
    else if (kind === "pbr") this.readPbr(material as PBRBaseMaterial);
    else if (kind === "openPbr") this.readOpenPbr(material as OpenPBRMaterial);
    else if (kind === "catcher") this.readCatcher(material as BackgroundMaterial);
  }

  /** `base` is the colour of its full shadow in gamma space, and its opacity is that shadow's. */
  private readCatcher(material: BackgroundMaterial): void {
    this.isGamma = !hasPhysicalLights(material.getScene());
    if (this.isGamma) this.falloff = Falloff.Standard;
    this.opacity.usesColors = false;
    const { shadowOnly, primaryColor, shadowLevel, diffuseTexture } = material;
    const { applyByPostProcess } = material.getScene().imageProcessingConfiguration;
    if (isShadowOnly(material)) return setColor(this.base, material.shadowColor, 1);
    if (shadowOnly) return setColor(this.base, primaryColor, 1, 1 / GAMMA);
    this.base.fill(0);
    // The picture is blended in gamma space, unless it is toned afterwards.
    this.opacity.alpha *= 1 - Math.max(shadowLevel, 0) ** (applyByPostProcess ? 1 : 1 / GAMMA);
    this.opacity.isBaseBlended = true;
    this.maps[MapSlot.Base] = diffuseTexture?.hasAlpha ? diffuseTexture : null;
  }

  private readStandard(material: StandardMaterial): void {
    const { diffuseTexture, diffuseColor, emissiveColor, ambientColor } = material;
    const level = diffuseTexture?.level ?? 1;
    // Babylon adds the texture to the colour and clamps the sum, so white hides it.
    const isWhite = Math.min(emissiveColor.r, emissiveColor.g, emissiveColor.b) >= 1;
    const emissiveTexture = isWhite ? null : material.emissiveTexture;
    const isTinted = (this.isEmissionTinted = !material.useEmissiveAsIllumination);
    const isLinked = isTinted && material.linkEmissiveWithDiffuse;
    const emissiveLevel = (emissiveTexture?.level ?? 1) * (isTinted ? level : 1);
    setColor(this.base, diffuseColor, level, GAMMA);
    for (let i = 0; i < 3; i++) {
      const channel = CHANNELS[i];
      const diffuse = Math.max(diffuseColor[channel], 1e-3);
      const emissive = Math.min((emissiveTexture ? 1 : emissiveColor[channel]) * (isLinked ? diffuse : 1), 1);
      this.emission[i] = (emissive * emissiveLevel) ** GAMMA;
      this.ambient[i] = (ambientColor[channel] * material.getScene().ambientColor[channel]) / diffuse;
      this.gammaBias[i] = emissiveTexture ? 0 : Math.max(emissive, 0) / diffuse;
      this.gammaLimit[i] = 1 / diffuse;
    }
    this.maps[MapSlot.Emission] = emissiveTexture;
    const bump = material.useObjectSpaceNormalMap ? null : material.bumpTexture;
    this.readNormalMap(bump, material.invertNormalMapX, material.invertNormalMapY);
    if (material.disableLighting) this.base.fill(0);
    this.falloff = Falloff.Standard;
    this.isGamma = true;
  }

  private readPbr(material: PBRBaseMaterial): void {
    const { maps, channels } = this;
    const { subSurface } = material;
    setColor(this.base, material._albedoColor, (material._albedoTexture?.level ?? 1) * material._baseWeight);
    const emissiveLevel = material._emissiveTexture?.level ?? 1;
    setColor(this.emission, material._emissiveColor, material._emissiveIntensity * emissiveLevel);
    const { ambientColor } = material.getScene();
    for (let i = 0; i < 3; i++) this.ambient[i] = material._ambientColor[CHANNELS[i]] * ambientColor[CHANNELS[i]];
    maps[MapSlot.Emission] = material._emissiveTexture;
    if (material.isMetallicWorkflow()) {
      this.metallic = material._metallic ?? 1;
      this.roughness = material._roughness ?? 1;
      this.f90 = material._metallicF0Factor;
      setColor(this.f0, material._metallicReflectanceColor, f0Of(subSurface.indexOfRefraction) * this.f90);
      const isInAlpha = material._useRoughnessFromMetallicTextureAlpha;
      maps[MapSlot.Metallic] = material._metallicTexture;
      if (isInAlpha || material._useRoughnessFromMetallicTextureGreen)
        maps[MapSlot.Roughness] = material._metallicTexture;
      channels[MapSlot.Metallic] = material._useMetallnessFromMetallicTextureBlue ? Channel.Blue : Channel.Red;
      channels[MapSlot.Roughness] = isInAlpha ? Channel.Alpha : Channel.Green;
    } else {
      // A reflectivity texture mostly holds the few percent of a non-metal.
      setColor(this.f0, material._reflectivityColor, material._reflectivityTexture ? 0.04 : 1);
      this.f90 = Math.min(1, 25 * Math.max(...this.f0));
      this.roughness = 1 - material._microSurface;
      this.isGlossMap = material._useMicroSurfaceFromReflectivityMapAlpha;
      if (this.isGlossMap) maps[MapSlot.Roughness] = material._reflectivityTexture;
      channels[MapSlot.Roughness] = Channel.Alpha;
    }
    const bump = material._disableBumpMap || material._useObjectSpaceNormalMap ? null : material._bumpTexture;
    this.readNormalMap(bump, material._invertNormalMapX, material._invertNormalMapY);
    this.falloff = material._lightFalloff + 1;
    this.transmittance.readPbr(material);
    if (subSurface.isRefractionEnabled) {
      const { refractionIntensity, refractionIntensityTexture, thicknessTexture } = subSurface;
      this.transmission = refractionIntensity * (subSurface.linkRefractionWithTransparency ? 1 - material.alpha : 1);
      const mask = subSurface.useMaskFromThicknessTexture ? thicknessTexture : null;
      maps[MapSlot.Transmission] = refractionIntensityTexture ?? mask;
      channels[MapSlot.Transmission] = subSurface.useGltfStyleTextures ? Channel.Red : Channel.Green;
    }
    if ((material as unknown as { _unlit: boolean })._unlit) this.emitBase(material._directIntensity);
  }

  private readOpenPbr(material: OpenPBRMaterial): void {
    const { maps, channels } = this;
    setColor(this.base, material.baseColor, material.baseWeight * (material.baseColorTexture?.level ?? 1));
    const emissiveLevel = material.emissionColorTexture?.level ?? 1;
    setColor(this.emission, material.emissionColor, material.emissionLuminance * emissiveLevel);
    this.metallic = material.baseMetalness;
    this.roughness = material.specularRoughness;
    this.f90 = Math.min(1, material.specularWeight);
    setColor(this.f0, material.specularColor, f0Of(material.specularIor) * material.specularWeight);
    const isPacked = material._useRoughnessFromMetallicTextureGreen;
    maps[MapSlot.Emission] = material.emissionColorTexture;
    maps[MapSlot.Metallic] = material.baseMetalnessTexture;
    maps[MapSlot.Roughness] = isPacked ? material.baseMetalnessTexture : material.specularRoughnessTexture;
    maps[MapSlot.Transmission] = material.transmissionWeightTexture;
    channels[MapSlot.Metallic] = material._useMetallicFromMetallicTextureBlue ? Channel.Blue : Channel.Red;
    channels[MapSlot.Roughness] = isPacked ? Channel.Green : Channel.Red;
    channels[MapSlot.Transmission] = Channel.Red;
    this.readNormalMap(material.geometryNormalTexture, material._invertNormalMapX, material._invertNormalMapY);
    this.falloff = material._lightFalloff + 1;
    this.transmission = material.transmissionWeight;
    this.transmittance.readOpenPbr(material);
  }

  private readNormalMap(texture: BaseTexture | null, invertsX: boolean, invertsY: boolean): void {
    this.maps[MapSlot.Normal] = texture;
    const level = texture?.level ?? 1;
    this.normalScale[0] = invertsX ? -level : level;
    this.normalScale[1] = invertsY ? -level : level;
  }

  private emitBase(intensity: number): void {
    this.base.forEach((value, i) => (this.emission[i] = value * intensity));
    this.base.fill(0);
    this.f0.fill(0);
    this.f90 = this.metallic = this.transmission = 0;
    this.maps[MapSlot.Emission] = null;
    this.isEmissionTinted = this.isUnlit = true;
    this.transmittance.reset();
  }
}
