import type { Scene } from "@babylonjs/core/scene.pure.js";
import { fail } from "../dxr/errors.js";

/** Tests set it to 0, so that their pictures do not depend on the clock. */
export const frameRateDefaults = { target: 60 };

/** By scene, since a file may bring a rate before the app has chosen its back end. */
export const chosenFrameRates = new WeakMap<Scene, number>();

export function checkFrameRate(value: number): number {
  if (!Number.isFinite(value) || !(value === 0 || value >= 1)) {
    fail("targetFrameRate", `must be a finite number of at least 1, or 0 to turn adapting off, not ${String(value)}`);
  }
  return value;
}
