import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import { MaterialFlags } from "@babylonjs/core/Materials/materialFlags.js";
import type { PBRBaseMaterial } from "@babylonjs/core/Materials/PBR/pbrBaseMaterial.pure.js";
import type { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import { hasOwnShaderCode } from "../displacement.js";
import { isClipped } from "./faces.js";
import { kindOf } from "./kind.js";
import { Falloff, isTranslucent } from "./materialDesc.js";
import { Channel, Opacity } from "./opacity.js";

export enum SurfaceMap {
  Alpha,
  Normal,
  Roughness,
}

const opacity = new Opacity();

/** Whether it fills triangles where the vertices are, with the usual depth test. */
function isDrawnPlainly(material: Material): boolean {
  return (
    !(material.fillMode || material.zOffset || material.zOffsetUnits || material.depthFunction) &&
    !(material.disableDepthWrite || material.disableColorWrite) &&
    !(material.stencil.enabled || material.useVertexPulling || isClipped(material) || hasOwnShaderCode(material)) &&
    (material.backFaceCulling || !material.separateCullingPass)
  );
}

function readsMapsPlainly(material: Material): boolean {
  const { DiffuseTextureEnabled, BumpTextureEnabled, SpecularTextureEnabled } = MaterialFlags;
  const areOn = material.getScene().texturesEnabled && DiffuseTextureEnabled && BumpTextureEnabled;
  return areOn && SpecularTextureEnabled && !material.textureRepetitionMode;
}

/** How a stock material finds a fragment's coverage, normal and roughness, if a few numbers and three maps say so. */
export class SurfaceDesc {
  /** By `SurfaceMap`. */
  readonly maps: (BaseTexture | null)[] = [null, null, null];
  /** Where it is tested, a fragment is dropped if its alpha, times the map's, is below the cut-off. */
  alpha: number = 1;
  cutOff: number = 0;
  /** It is `roughnessBias`, plus `roughness` times one channel of the map. */
  roughness: number = 1;
  roughnessBias: number = 0;
  roughnessChannel: Channel = Channel.Green;
  coatRoughness: number = 1;
  coatWeight: number = 0;
  falloff: Falloff = Falloff.Physical;
  /** Scales the map's x and y. Babylon inverts them only on a mesh with no tangents. */
  normalScale: number = 1;
  invertsX: boolean = false;
  invertsY: boolean = false;
  isTranslucent: boolean = false;
  /** A StandardMaterial ignores the normal map's level where there are tangents, and flips facets too. */
  isStandard: boolean = false;

  /**
   * Returns false if only the material's own shader knows.
   * @param isDetailed Without it, normal maps, roughness and the falloff are left out.
   */
  read(material: Material, isDetailed: boolean): boolean {
    const { maps } = this;
    const kind = kindOf(material);
    maps.fill(null);
    this.alpha = this.roughness = this.coatRoughness = 1;
    this.cutOff = this.roughnessBias = this.coatWeight = 0;
    this.isTranslucent = isTranslucent(material);
    this.isStandard = kind === "standard";
    const own = kind === "pbr" ? (material as PBRBaseMaterial)._lightFalloff + 1 : Falloff.Standard;
    this.falloff = isDetailed ? own : Falloff.Physical;
    if (!isDrawnPlainly(material)) return false;
    if (kind === "catcher") return true;
    if (kind === "openPbr") return !(isDetailed || this.isTranslucent || material.needAlphaTesting());
    const isPlain = this.isStandard
      ? this.readStandard(material as StandardMaterial, isDetailed)
      : kind === "pbr" && this.readPbr(material as PBRBaseMaterial, isDetailed);
    return isPlain && (!(maps[0] ?? maps[1] ?? maps[2]) || readsMapsPlainly(material));
  }

  private readAlpha(material: Material): boolean {
    const { alpha, cutOff, baseMap, isBaseTested, opacityMap } = opacity.read(material);
    this.alpha = alpha;
    this.cutOff = cutOff;
    this.maps[SurfaceMap.Alpha] = isBaseTested ? baseMap : null;
    return !opacityMap;
  }

  private readStandard(material: StandardMaterial, isDetailed: boolean): boolean {
    const { bumpTexture } = material;
    const hasParallax = bumpTexture && material.useParallax;
    if (material.needAlphaTesting()) {
      if (hasParallax || material.opacityFresnelParameters?.isEnabled || !this.readAlpha(material)) return false;
    }
    if (!isDetailed) return true;
    this.roughness = (2 / (material.specularPower + 2)) ** 0.25;
    this.readNormalMap(bumpTexture, material.invertNormalMapX, material.invertNormalMapY);
    return !(hasParallax || material.detailMap.isEnabled || (bumpTexture && material.useObjectSpaceNormalMap));
  }

  private readPbr(material: PBRBaseMaterial, isDetailed: boolean): boolean {
    const bump = material._disableBumpMap ? null : material._bumpTexture;
    const hasParallax = bump && material._useParallax;
    const hasFresnel = material._useAlphaFresnel || material._useLinearAlphaFresnel;
    if (material.needAlphaTesting() && (hasParallax || hasFresnel || !this.readAlpha(material))) return false;
    const isUnlit = material["_unlit"];
    this.isTranslucent &&= !isUnlit;
    if (!isDetailed) return true;
    if (hasParallax || material._forceNormalForward || material.detailMap.isEnabled) return false;
    this.readNormalMap(bump, material._invertNormalMapX, material._invertNormalMapY);
    return !(bump && material._useObjectSpaceNormalMap) && (isUnlit || this.readLobes(material));
  }

  private readLobes(material: PBRBaseMaterial): boolean {
    const { clearCoat, _reflectivityTexture } = material;
    if (material.isMetallicWorkflow()) {
      const isInAlpha = material._useRoughnessFromMetallicTextureAlpha;
      const isMapped = isInAlpha || material._useRoughnessFromMetallicTextureGreen;
      this.roughness = material._roughness ?? 1;
      this.roughnessChannel = isInAlpha ? Channel.Alpha : Channel.Green;
      this.maps[SurfaceMap.Roughness] = isMapped ? material._metallicTexture : null;
    } else {
      const isMapped = material._useMicroSurfaceFromReflectivityMapAlpha;
      if (_reflectivityTexture && !isMapped && material._useAutoMicroSurfaceFromReflectivityMap) return false;
      this.roughnessBias = 1;
      this.roughness = -material._microSurface;
      this.roughnessChannel = Channel.Alpha;
      this.maps[SurfaceMap.Roughness] = isMapped ? _reflectivityTexture : null;
    }
    if (clearCoat.isEnabled) {
      if (clearCoat.texture ?? clearCoat.textureRoughness ?? clearCoat.bumpTexture) return false;
      this.coatRoughness = clearCoat.roughness;
      this.coatWeight = clearCoat.intensity;
    }
    return !material._microSurfaceTexture;
  }

  private readNormalMap(texture: BaseTexture | null, invertsX: boolean, invertsY: boolean): void {
    this.maps[SurfaceMap.Normal] = texture;
    this.normalScale = texture?.level ?? 1;
    this.invertsX = invertsX;
    this.invertsY = invertsY;
  }
}
