// What a stock material's shader reads to find a fragment's coverage, normal and roughness, besides its defines.
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { OpenPBRMaterial } from "@babylonjs/core/Materials/PBR/openpbrMaterial.pure.js";
import type { PBRBaseMaterial } from "@babylonjs/core/Materials/PBR/pbrBaseMaterial.pure.js";
import type { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import { nodeInputsOf } from "../nodeBlocks.js";
import { kindOf } from "./kind.js";

export function surfaceNumbersOf(material: Material): number[] {
  const kind = kindOf(material);
  if (kind === "standard") {
    const { alphaCutOff, specularPower, parallaxScaleBias, detailMap } = material as StandardMaterial;
    const { invertNormalMapX, invertNormalMapY } = material as StandardMaterial;
    return [alphaCutOff, specularPower, parallaxScaleBias, detailMap.bumpLevel, +invertNormalMapX, +invertNormalMapY];
  }
  if (kind === "pbr") {
    const pbr = material as PBRBaseMaterial;
    const { clearCoat, detailMap } = pbr;
    return [
      ...[pbr._alphaCutOff, pbr._roughness ?? 1, pbr._microSurface, pbr._parallaxScaleBias],
      ...[+pbr._invertNormalMapX, +pbr._invertNormalMapY, clearCoat.intensity, clearCoat.roughness],
      ...[detailMap.bumpLevel, detailMap.roughnessBlendLevel],
    ];
  }
  if (kind === "custom") return nodeInputsOf(material);
  if (kind !== "openPbr") return [];
  const open = material as OpenPBRMaterial;
  return [
    ...[open._alphaCutOff, open.geometryOpacity, open.specularRoughness, open.coatWeight, open.coatRoughness],
    ...[+open._invertNormalMapX, +open._invertNormalMapY, open.fuzzWeight, open.fuzzRoughness],
  ];
}

/** All of its textures but those that it reflects or refracts, which are often drawn anew in each frame. */
export function surfaceTexturesOf(material: Material): BaseTexture[] {
  const { reflectionTexture, refractionTexture } = material as StandardMaterial;
  const { _reflectionTexture, subSurface } = material as unknown as Partial<PBRBaseMaterial>;
  const seen = [reflectionTexture, refractionTexture, _reflectionTexture, subSurface?.refractionTexture];
  return material.getActiveTextures().filter((texture) => !seen.includes(texture));
}
