// What NodeMaterials and ShaderMaterials need before any effect's code has loaded.
import { ShaderStore } from "@babylonjs/core/Engines/shaderStore.js";
import type { Light } from "@babylonjs/core/Lights/light.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { ShaderMaterial } from "@babylonjs/core/Materials/shaderMaterial.pure.js";
import { fail } from "../../dxr/errors.js";
import type { Language } from "../backend/backend.js";

/** Where an effect's code replaces the functions below. */
export const CUSTOM_ANCHOR = "#define RAY_TRACED_FUNCTIONS";
/** Defined, as a number that stands for the added code, in every shader that has some. */
export const VARIANT_DEFINE = "RT_VARIANT";

export const CUSTOM_SIGNATURES = {
  wgsl: {
    shadow: "fn rayTracedShadow(light: i32, position: vec3f, normal: vec3f) -> f32",
    occlusion: "fn rayTracedOcclusion(position: vec3f, normal: vec3f) -> f32",
  },
  glsl: {
    shadow: "float rayTracedShadow(int light, vec3 position, vec3 normal)",
    occlusion: "float rayTracedOcclusion(vec3 position, vec3 normal)",
  },
};

/** For each material that calls those functions, the lights that it numbers. */
export const customLights = new WeakMap<Material, readonly Light[]>();

/** For each of them that has asked for a shader while effects ran, what has it ask again. */
export const shaderRefreshers = new WeakMap<Material, () => void>();

/** The functions as they are where no effect applies. */
export function customInclude(language: Language): string {
  const functions = Object.values(CUSTOM_SIGNATURES[language]).map((signature) => `${signature} { return 1.0; }\n`);
  return `${CUSTOM_ANCHOR}\n#ifndef ${VARIANT_DEFINE}\n${functions.join("")}#endif\n`;
}

export function setCustomLights(material: Material, lights: readonly Light[]): void {
  const old = customLights.get(material);
  customLights.set(material, lights);
  if (old?.length !== lights.length || old.some((light, i) => light !== lights[i])) shaderRefreshers.get(material)?.();
}

/** A copy has the same shader, so it needs the same lights. */
function passLightsToClones(material: ShaderMaterial): void {
  const { clone } = material;
  material.clone = (name) => {
    const copy = clone.call(material, name);
    customLights.set(copy, customLights.get(material)!);
    passLightsToClones(copy);
    return copy;
  };
}

/**
 * Gives `rayTracedShadow(light, position, normal)` and `rayTracedOcclusion(position, normal)` to a fragment shader that
 * has `#include<rayTracedShadows>`. `light` is an index into `lights`.
 */
export function BindRayTracedShadows(material: ShaderMaterial, lights: readonly Light[]): void {
  if (!material?.setTexture || !material.options) fail("material", "must be a ShaderMaterial");
  if (!Array.isArray(lights) || !lights.every((light) => light?.getTypeID))
    fail("lights", "must be an array of lights");
  ShaderStore.IncludesShadersStoreWGSL.rayTracedShadows = customInclude("wgsl");
  ShaderStore.IncludesShadersStore.rayTracedShadows = customInclude("glsl");
  if (!customLights.has(material)) passLightsToClones(material);
  setCustomLights(material, [...lights]);
}
