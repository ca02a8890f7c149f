import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { OpenPBRMaterial } from "@babylonjs/core/Materials/PBR/openpbrMaterial.pure.js";
import type { PBRBaseMaterial } from "@babylonjs/core/Materials/PBR/pbrBaseMaterial.pure.js";
import type { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import { kindOf } from "./kind.js";

export enum Channel {
  Red,
  Green,
  Blue,
  Alpha,
  Luminance,
}

/** The sampling modes that magnify with no filter. */
export const NEAREST_MODES = [1, 4, 5, 6, 7, 8];

/**
 * How a material's shader finds a fragment's alpha: as the product of these terms. Whether it then tests or blends
 * depends on the mesh, and Babylon's `needAlphaTestingForMesh` and `needAlphaBlendingForMesh` say so.
 */
export class Opacity {
  alpha: number = 1;
  cutOff: number = 0.4;
  baseMap: BaseTexture | null = null;
  /** Whether the base map's alpha is a term, where the mesh is tested and where it is only blended. */
  isBaseTested: boolean = true;
  isBaseBlended: boolean = false;
  opacityMap: BaseTexture | null = null;
  channel: Channel = Channel.Alpha;
  /** Whether the alpha of vertex and instance colours is a term. */
  usesColors: boolean = true;

  read(material: Material | null): this {
    const kind = material && kindOf(material);
    this.alpha = material?.alpha ?? 1;
    this.cutOff = 0.4;
    this.baseMap = material?.getAlphaTestTexture() ?? null;
    this.opacityMap = null;
    this.isBaseTested = this.usesColors = true;
    this.isBaseBlended = false;
    if (kind === "standard") this.readStandard(material as StandardMaterial);
    else if (kind === "pbr") this.readPbr(material as PBRBaseMaterial);
    else if (kind === "openPbr") this.readOpenPbr(material as OpenPBRMaterial);
    return this;
  }

  private readStandard(material: StandardMaterial): void {
    this.cutOff = material.alphaCutOff;
    this.isBaseBlended = material["_shouldUseAlphaFromDiffuseTexture"]();
    this.isBaseTested = this.isBaseBlended || material.transparencyMode === null;
    this.readMap(material.opacityTexture);
  }

  private readPbr(material: PBRBaseMaterial): void {
    const isUntested = material.subSurface.disableAlphaBlending || material._useAlphaFresnel;
    this.cutOff = isUntested ? 0 : material._alphaCutOff;
    this.isBaseBlended = material["_shouldUseAlphaFromAlbedoTexture"]();
    // Such a map replaces the terms before it.
    if (material._opacityTexture?.getAlphaFromRGB) {
      this.alpha = 1;
      this.isBaseTested = this.isBaseBlended = false;
    }
    this.readMap(material._opacityTexture);
  }

  private readOpenPbr(material: OpenPBRMaterial): void {
    this.alpha = material.geometryOpacity;
    this.cutOff = material._alphaCutOff;
    this.baseMap = material.baseColorTexture;
    this.isBaseTested = this.isBaseBlended = material["_shouldUseAlphaFromBaseColorTexture"]();
    this.usesColors = false;
    this.readMap(material.geometryOpacityTexture);
    this.channel = Channel.Red;
  }

  private readMap(texture: BaseTexture | null): void {
    this.opacityMap = texture;
    this.channel = texture?.getAlphaFromRGB ? Channel.Luminance : Channel.Alpha;
    this.alpha *= texture?.level ?? 1;
  }
}
