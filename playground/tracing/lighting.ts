import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import shading from "./shading.wgsl?raw";

export const TO_SUN = new Vector3(0.78, 0.5, -0.3).normalize();
/** What a white surface that faces the sun reflects. */
export const SUN_COLOR = new Color3(1.7, 1.38, 1);
export const ZENITH = new Color3(0.2, 0.29, 0.52);
export const HORIZON = new Color3(0.74, 0.68, 0.7);

/** `height` is the y of a unit direction. */
export function skyColor(height: number): Color3 {
  return Color3.Lerp(HORIZON, ZENITH, Math.sqrt(Math.max(height, 0)));
}

/** Babylon's standard tone mapping, gamma and a contrast of 2, for one channel. */
export function toDisplay(radiance: number): number {
  const value = (1 - 2 ** (-1.590579 * radiance)) ** (1 / 2.2);
  return value * value * (3 - 2 * value);
}

/** The same light in WGSL, with the helpers that every demo's shader uses. */
export const shadingCode =
  Object.entries({ TO_SUN, SUN_COLOR, ZENITH, HORIZON })
    .map(([name, value]) => `const ${name} = vec3f(${value.asArray()});\n`)
    .join("") + shading;
