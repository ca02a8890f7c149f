import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";

/** Materials that effects treat alike. "custom" is a NodeMaterial or a ShaderMaterial. */
export type MaterialKind = "standard" | "pbr" | "openPbr" | "catcher" | "sky" | "custom" | "unknown";

const KINDS = new Map<string, MaterialKind>([
  ["StandardMaterial", "standard"],
  ["PBRBaseMaterial", "pbr"],
  ["OpenPBRMaterial", "openPbr"],
  ["BackgroundMaterial", "catcher"],
  ["ShadowOnlyMaterial", "catcher"],
  ["SkyMaterial", "sky"],
  ["NodeMaterial", "custom"],
  ["ShaderMaterial", "custom"],
]);
const kindsByPrototype = new WeakMap<object, MaterialKind>();

/** By the names of its classes, so that subclasses count and no material's code is bundled. */
export function kindOf(material: Material): MaterialKind {
  const prototype = Object.getPrototypeOf(material);
  let kind = kindsByPrototype.get(prototype);
  if (kind) return kind;
  for (let type = prototype; !kind && type?.getClassName; type = Object.getPrototypeOf(type)) {
    kind = KINDS.get(type.getClassName.call(material));
  }
  kindsByPrototype.set(prototype, (kind ??= "unknown"));
  return kind;
}

/** Whether only its shader tells what it is. */
export function isGeneric(material: Material): boolean {
  return kindOf(material) === "custom" || kindOf(material) === "unknown";
}

/** What a mesh with no material is drawn with. Unlike `scene.defaultMaterial`, this does not make it. */
export function defaultMaterialOf(scene: Scene): Material | null {
  return (scene as unknown as { _defaultMaterial?: Material })._defaultMaterial ?? null;
}
