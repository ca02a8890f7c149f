import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { OpenPBRMaterial } from "@babylonjs/core/Materials/PBR/openpbrMaterial.pure.js";
import type { PBRBaseMaterial } from "@babylonjs/core/Materials/PBR/pbrBaseMaterial.pure.js";
import type { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { IColor3Like } from "@babylonjs/core/Maths/math.like.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";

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
}

export enum Channel {
  Red,
  Green,
  Blue,
  Alpha,
  Luminance,
}

/** Glass is traced as a thin sheet that stops this share of the light. */
const GLASS_OPACITY = 0.08;
const GAMMA = 2.2;
const WHITE = { r: 1, g: 1, b: 1 };

function setColor(to: number[], { r, g, b }: IColor3Like, scale: number, exponent: number = 1): void {
  to[0] = exponent === 1 ? r * scale : (r * scale) ** exponent;
  to[1] = exponent === 1 ? g * scale : (g * scale) ** exponent;
  to[2] = exponent === 1 ? b * scale : (b * scale) ** exponent;
}

function reflectanceOf(ior: number): number {
  return ((ior - 1) / (ior + 1)) ** 2;
}

/** What a mesh with no material is drawn with. Unlike `scene.defaultMaterial`, this does not make it. */
export function defaultMaterialOf(scene: Scene): Material | null {
  return (scene as unknown as { _defaultMaterial?: Material })._defaultMaterial ?? null;
}

/** Any of Babylon's materials as one metal-roughness surface in linear colour. `read` fills it anew. */
export class MaterialLook {
  readonly base = [0, 0, 0];
  readonly emission = [0, 0, 0];
  /** Of the part that is not metal, head-on and at a grazing angle. */
  readonly reflectance = [0, 0, 0];
  grazingReflectance: number = 0;
  metallic: number = 0;
  roughness: number = 1;
  alpha: number = 1;
  alphaCutOff: number = 0;
  /** The share of light that glass stops, whatever its alpha. */
  solidity: number = 1;
  /** Scales what punctual lights give. */
  lightScale: number = 1;
  falloff: Falloff = Falloff.Physical;
  /** Whether the base texture, the vertex colours and the instance's colour also tint the emission. */
  isEmissionTinted: boolean = false;
  isBaseAlphaBlended: boolean = false;
  isGlossMap: boolean = false;
  /** Its vertex and instance colours are in gamma space, and lights cannot choose their falloff. */
  isStandard: boolean = false;
  readonly normalScale = [1, 1];
  /** By `MapSlot`. */
  readonly maps: (BaseTexture | null | undefined)[] = [];
  readonly channels: Channel[] = [];

  read(material: Material | null): this {
    this.maps.fill(null);
    setColor(this.base, WHITE, 0.5);
    this.emission.fill(0);
    this.reflectance.fill(0);
    this.grazingReflectance = this.metallic = 0;
    this.roughness = this.solidity = this.lightScale = 1;
    this.alpha = material?.alpha ?? 1;
    this.alphaCutOff = 0.4;
    this.falloff = Falloff.Physical;
    this.isEmissionTinted = this.isBaseAlphaBlended = this.isGlossMap = this.isStandard = false;
    this.channels[MapSlot.Opacity] = Channel.Alpha;
    if (!material) return this;
    // By their fields, so that subclasses count and no material's code is bundled.
    if ("_albedoColor" in material) this.readPbr(material as PBRBaseMaterial);
    else if ("baseMetalness" in material) this.readOpenPbr(material as OpenPBRMaterial);
    else if ("diffuseColor" in material && "specularPower" in material) this.readStandard(material as StandardMaterial);
    return this;
  }

  private readStandard(material: StandardMaterial): void {
    const { maps } = this;
    const { diffuseTexture, diffuseColor, emissiveColor } = material;
    const level = diffuseTexture?.level ?? 1;
    // Babylon adds the texture to the colour and clamps the sum, so white hides it.
    const isWhite = Math.min(emissiveColor.r, emissiveColor.g, emissiveColor.b) >= 1;
    const emissiveTexture = isWhite ? null : material.emissiveTexture;
    this.isStandard = true;
    this.isEmissionTinted = !material.useEmissiveAsIllumination;
    this.readOpacity(material.opacityTexture);
    setColor(this.base, diffuseColor, material.disableLighting ? 0 : level, GAMMA);
    const emissiveLevel = (emissiveTexture?.level ?? 1) * (this.isEmissionTinted ? level : 1);
    setColor(this.emission, emissiveTexture ? WHITE : emissiveColor, emissiveLevel, GAMMA);
    if (this.isEmissionTinted && material.linkEmissiveWithDiffuse) {
      diffuseColor.asArray().forEach((value, i) => (this.emission[i] *= value ** GAMMA));
    }
    maps[MapSlot.Base] = diffuseTexture;
    maps[MapSlot.Emission] = emissiveTexture;
    const bump = material.useObjectSpaceNormalMap ? null : material.bumpTexture;
    this.readNormalMap(bump, material.invertNormalMapX, material.invertNormalMapY);
    this.isBaseAlphaBlended = material.useAlphaFromDiffuseTexture;
    this.alphaCutOff = material.alphaCutOff;
    this.falloff = Falloff.Standard;
    // Its diffuse term is not divided by pi.
    this.lightScale = Math.PI;
  }

  private readPbr(material: PBRBaseMaterial): void {
    const { maps, channels } = this;
    this.readOpacity(material._opacityTexture);
    setColor(this.base, material._albedoColor, (material._albedoTexture?.level ?? 1) * material._baseWeight);
    const emissiveLevel = material._emissiveTexture?.level ?? 1;
    setColor(this.emission, material._emissiveColor, material._emissiveIntensity * emissiveLevel);
    maps[MapSlot.Base] = material._albedoTexture;
    maps[MapSlot.Emission] = material._emissiveTexture;
    if (material.isMetallicWorkflow()) {
      this.metallic = material._metallic ?? 1;
      this.roughness = material._roughness ?? 1;
      this.grazingReflectance = material._metallicF0Factor;
      const headOn = reflectanceOf(material.subSurface.indexOfRefraction) * material._metallicF0Factor;
      setColor(this.reflectance, material._metallicReflectanceColor, headOn);
      const isInAlpha = material._useRoughnessFromMetallicTextureAlpha;
      maps[MapSlot.Metallic] = material._metallicTexture;
      if (isInAlpha || material._useRoughnessFromMetallicTextureGreen)
        maps[MapSlot.Roughness] = material._metallicTexture;
      channels[MapSlot.Metallic] = material._useMetallnessFromMetallicTextureBlue ? Channel.Blue : Channel.Red;
      channels[MapSlot.Roughness] = isInAlpha ? Channel.Alpha : Channel.Green;
    } else {
      // A reflectivity texture mostly holds the few percent of a non-metal.
      setColor(this.reflectance, material._reflectivityColor, material._reflectivityTexture ? 0.04 : 1);
      this.grazingReflectance = Math.min(1, 25 * Math.max(...this.reflectance));
      this.roughness = 1 - material._microSurface;
      this.isGlossMap = material._useMicroSurfaceFromReflectivityMapAlpha;
      if (this.isGlossMap) maps[MapSlot.Roughness] = material._reflectivityTexture;
      channels[MapSlot.Roughness] = Channel.Alpha;
    }
    const bump = material._disableBumpMap || material._useObjectSpaceNormalMap ? null : material._bumpTexture;
    this.readNormalMap(bump, material._invertNormalMapX, material._invertNormalMapY);
    this.isBaseAlphaBlended = material._useAlphaFromAlbedoTexture;
    this.alphaCutOff = material._alphaCutOff;
    this.lightScale = material._disableLighting ? 0 : material._directIntensity;
    this.falloff = material._lightFalloff + 1;
    const { isRefractionEnabled, refractionIntensity } = material.subSurface;
    if (isRefractionEnabled) this.readGlass(refractionIntensity);
    if ((material as unknown as { _unlit: boolean })._unlit) this.emitBase();
  }

  private readOpenPbr(material: OpenPBRMaterial): void {
    const { maps, channels } = this;
    this.alpha = material.geometryOpacity;
    this.readOpacity(material.geometryOpacityTexture);
    setColor(this.base, material.baseColor, material.baseWeight);
    setColor(this.emission, material.emissionColor, material.emissionLuminance);
    this.metallic = material.baseMetalness;
    this.roughness = material.specularRoughness;
    this.grazingReflectance = Math.min(1, material.specularWeight);
    setColor(this.reflectance, material.specularColor, reflectanceOf(material.specularIor) * material.specularWeight);
    const isPacked = material._useRoughnessFromMetallicTextureGreen;
    maps[MapSlot.Base] = material.baseColorTexture;
    maps[MapSlot.Emission] = material.emissionColorTexture;
    maps[MapSlot.Metallic] = material.baseMetalnessTexture;
    maps[MapSlot.Roughness] = isPacked ? material.baseMetalnessTexture : material.specularRoughnessTexture;
    channels[MapSlot.Metallic] = material._useMetallicFromMetallicTextureBlue ? Channel.Blue : Channel.Red;
    channels[MapSlot.Roughness] = isPacked ? Channel.Green : Channel.Red;
    this.readNormalMap(material.geometryNormalTexture, material._invertNormalMapX, material._invertNormalMapY);
    this.isBaseAlphaBlended = material._useAlphaFromBaseColorTexture;
    this.alphaCutOff = material._alphaCutOff;
    this.lightScale = material.disableLighting ? 0 : material.directIntensity;
    this.falloff = material._lightFalloff + 1;
    this.readGlass(material.transmissionWeight);
    if (material.unlit) this.emitBase();
  }

  private readOpacity(texture: BaseTexture | null): void {
    this.maps[MapSlot.Opacity] = texture;
    if (texture?.getAlphaFromRGB) this.channels[MapSlot.Opacity] = Channel.Luminance;
    this.alpha *= texture?.level ?? 1;
  }

  private readNormalMap(texture: BaseTexture | null, invertsX: boolean, invertsY: boolean): void {
    this.maps[MapSlot.Normal] = texture;
    const level = texture?.level ?? 1;
    this.normalScale[0] = invertsX ? -level : level;
    this.normalScale[1] = invertsY ? -level : level;
  }

  private readGlass(transmission: number): void {
    this.solidity = 1 - transmission * (1 - this.metallic) * (1 - GLASS_OPACITY);
  }

  private emitBase(): void {
    this.base.forEach((value, i) => (this.emission[i] = value));
    this.base.fill(0);
    this.reflectance.fill(0);
    this.grazingReflectance = this.metallic = 0;
    this.maps[MapSlot.Emission] = null;
    this.isEmissionTinted = true;
  }
}
