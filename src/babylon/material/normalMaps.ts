import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { OpenPBRMaterial } from "@babylonjs/core/Materials/PBR/openpbrMaterial.pure.js";
import type { PBRBaseMaterial } from "@babylonjs/core/Materials/PBR/pbrBaseMaterial.pure.js";

/** Whether the material may shade with another normal than its vertices give. */
export function hasNormalMap(material: Material): boolean {
  const { _bumpTexture, detailMap } = material as unknown as Partial<PBRBaseMaterial>;
  return !!(_bumpTexture || detailMap?.isEnabled || (material as OpenPBRMaterial).geometryNormalTexture);
}
