// PBR materials with layers, set up as the glTF loader does.
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";

/** White, with `coat`, `sheen`, `anisotropy`, `film`, `translucency` and `glass` as the settings of those layers. */
export function layered(scene, { coat, sheen, anisotropy, film, translucency, glass, ...base } = {}) {
  const material = Object.assign(new PBRMaterial("layered", scene), { metallic: 0, roughness: 0 }, base);
  const isEnabled = true;
  const sheet = { maximumThickness: 0, useGltfStyleTextures: true };
  if (coat) Object.assign(material.clearCoat, { isEnabled, remapF0OnInterfaceChange: false }, coat);
  if (sheen) Object.assign(material.sheen, { isEnabled, albedoScaling: true }, sheen);
  if (anisotropy) Object.assign(material.anisotropy, { isEnabled }, anisotropy);
  if (film) Object.assign(material.iridescence, { isEnabled }, film);
  if (translucency) Object.assign(material.subSurface, { isTranslucencyEnabled: true }, sheet, translucency);
  if (glass)
    Object.assign(material.subSurface, { isRefractionEnabled: true, useAlbedoToTintRefraction: true }, sheet, glass);
  return material;
}

/** Solid glass, which leaves `color` of the light after a distance of 1. */
export function solid(scene, indexOfRefraction = 1.5, color = [1, 1, 1], base = {}) {
  return layered(scene, {
    indexOfRefraction,
    ...base,
    glass: { maximumThickness: 1, tintColor: Color3.FromArray(color) },
  });
}

/** Unpolarised reflectance, by the angles of incidence and refraction. */
export function fresnel(angle, eta) {
  const refracted = Math.asin(Math.sin(angle) / eta);
  if (Number.isNaN(refracted)) return 1;
  if (angle < 1e-6) return ((eta - 1) / (eta + 1)) ** 2;
  const [difference, sum] = [angle - refracted, angle + refracted];
  return ((Math.sin(difference) / Math.sin(sum)) ** 2 + (Math.tan(difference) / Math.tan(sum)) ** 2) / 2;
}
