import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { fail } from "../dxr/errors.js";
import { checkFrameRate, chosenFrameRates } from "./frameRate.js";
import { EnableRayTracedPicking } from "./rayTracedPicking.js";
import { saveMeshOptions } from "./saveOptions.js";
import { keyNodes, SETTINGS_VERSION, type NodeKey, type StoredSettings } from "./storedSettings.js";

export function createFinder<T extends { id: string }>(nodes: T[]): (key: NodeKey) => T | undefined {
  const byKey = new Map(keyNodes(nodes).map(([node, key]) => [JSON.stringify(key), node]));
  return (key) => byKey.get(JSON.stringify(key));
}

/** What cannot be restored must not cost the user the rest of the scene. */
export function attempt(what: string, action: () => void): void {
  try {
    action();
  } catch (error) {
    Logger.Warn(`The file's ${what} could not be restored: ${(error as Error).message}`);
  }
}

/** Gives a loaded file's meshes their options, and its effects, if it has any, to `restoreEffects`. */
export function loadSettings(
  stored: StoredSettings | undefined,
  scene: Scene,
  container: AssetContainer,
  restoreEffects: () => void,
): void {
  if (!stored) return;
  attempt("ray tracing settings", () => {
    if (!(stored.version <= SETTINGS_VERSION)) {
      fail("version", `is ${stored.version}, and this release of babylon-raytracing reads up to ${SETTINGS_VERSION}`);
    }
    const { targetFrameRate } = stored;
    // What the app has chosen comes first.
    if (targetFrameRate !== undefined && !chosenFrameRates.has(scene)) {
      attempt("target frame rate", () => chosenFrameRates.set(scene, checkFrameRate(targetFrameRate)));
    }
    if (stored.effects.length > 0) restoreEffects();
    if (stored.meshes.length === 0) return;
    // The picking handle leaves the choice of back end to the app.
    const picking = EnableRayTracedPicking(scene);
    saveMeshOptions(picking.core);
    const find = createFinder(container.meshes);
    for (const { mesh: key, options } of stored.meshes) {
      const mesh = find(key);
      if (mesh) attempt(`options of "${mesh.name}"`, () => picking.setMeshOptions(mesh, options));
    }
  });
}
