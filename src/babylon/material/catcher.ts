// Shadow catchers: ShadowOnlyMaterial, and BackgroundMaterial as on the ground of `createDefaultEnvironment`.
import type { Light } from "@babylonjs/core/Lights/light.js";
import type { BackgroundMaterial } from "@babylonjs/core/Materials/Background/backgroundMaterial.pure.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { IColor3Like } from "@babylonjs/core/Maths/math.like.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { pbrBlockOf } from "../nodeBlocks.js";
import { kindOf } from "./kind.js";

export interface ShadowOnlyMaterial extends Material {
  shadowColor: IColor3Like;
  activeLight?: Light | null;
}

/** A ShadowOnlyMaterial's shader has room for one light, so effects bring their own. */
const MAX_LIGHTS = 8;

/** For a material of the kind "catcher". */
export function isShadowOnly(material: Material): material is ShadowOnlyMaterial {
  return "shadowColor" in material;
}

/** For such a material. A BackgroundMaterial also paints skyboxes and walls, which must not darken. */
export function catchesShadows(material: Material, mesh: AbstractMesh): boolean {
  return mesh.receiveShadows || isShadowOnly(material);
}

/** The lights whose shadows it shows. Those that its shader has come first, in their slots. */
export function catcherLightsOf(material: Material, { lightSources }: AbstractMesh): Light[] {
  if (!isShadowOnly(material)) return lightSources.slice(0, (material as BackgroundMaterial).maxSimultaneousLights);
  const { activeLight } = material;
  return activeLight && lightSources.includes(activeLight) ? [activeLight] : lightSources.slice(0, MAX_LIGHTS);
}

/**
 * A catcher is not lit, so it weighs lights as the objects on it do: in PBR's units, or in a scene with no PBR material
 * in StandardMaterial's, where lamps fade with their range alone.
 */
export function hasPhysicalLights({ materials }: Scene): boolean {
  return materials.some((material) => ["pbr", "openPbr"].includes(kindOf(material)) || pbrBlockOf(material));
}
