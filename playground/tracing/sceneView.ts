import type { Material } from "@babylonjs/core/Materials/material.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { countParameter } from "../shell/parameters.js";

/** A traced picture of a Babylon scene, which improves while the camera is still. */
export interface SceneView {
  /** Starts again, leaving clear what is left of this fraction of the width. */
  restart(left?: number): void;
}

/** Tracing rests once each pixel has this many samples. */
export const SAMPLE_LIMIT = countParameter("samples", 1024, 65536);

const UNKNOWN_COLOR = new Color3(0.6, 0.57, 0.52);

/** The views read no textures, so a textured material is drawn as clay. */
export function surfaceOf(material: Material | null | undefined): { color: Color3; metalRoughness: number } {
  if (!(material instanceof PBRMaterial) || material.albedoTexture) return { color: UNKNOWN_COLOR, metalRoughness: -1 };
  const roughness = material.roughness ?? 1;
  const isMetal = (material.metallic ?? 0) > 0.5 && roughness < 0.6;
  return { color: material.albedoColor, metalRoughness: isMetal ? roughness : -1 };
}
