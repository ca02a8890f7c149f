import { addSerializer } from "../../babylon/serializers.js";
import { keyMeshes, savedAmong, settingsIn, type SceneFile } from "../../runtime/saveOptions.js";
import { keyNodes, type StoredEffect } from "../../runtime/storedSettings.js";
import type { RayTracedEffect } from "./effect.js";
import type { ProbeBounds } from "../../effects/illumination/globalIllumination.js";
import type { RayTracedShadowGenerator } from "../../effects/shadows/shadowGenerator.js";
import { effectKinds, settingsOf } from "./catalogue.js";

/** Undefined if the file leaves the light out. */
function describeShadows(generator: RayTracedShadowGenerator, file: SceneFile): StoredEffect["shadows"] {
  const { scene, doOthersCast } = generator;
  const light = keyNodes(savedAmong(scene.lights, file.lights)).find(([node]) => node === generator.light)?.[1];
  const exceptions = keyMeshes(scene, file).filter(([mesh]) => generator.isShadowCaster(mesh) !== doOthersCast);
  return light && { light, castsByDefault: doOthersCast, exceptions: exceptions.map(([, key]) => key) };
}

/** A `Vector3` keeps its numbers under other names. */
function plainBounds(bounds: ProbeBounds): ProbeBounds {
  const [min, max] = [bounds.min, bounds.max].map(({ x, y, z }) => ({ x, y, z }));
  return { min, max };
}

function save(effect: RayTracedEffect, file: SceneFile): void {
  const type = effect.getClassName();
  const names = Object.keys(effectKinds[type].settings);
  const settings = Object.fromEntries(names.map((name) => [name, settingsOf(effect)[name]]));
  if (settings.bounds) settings.bounds = plainBounds(settings.bounds as ProbeBounds);
  // JSON would turn "no limit" into null.
  for (const name of names) if (settings[name] === Infinity) settings[name] = Number.MAX_VALUE;
  const stored: StoredEffect = { type, settings };
  if (type === "RayTracedShadowGenerator") {
    stored.shadows = describeShadows(effect as RayTracedShadowGenerator, file);
    if (!stored.shadows) return;
  }
  settingsIn(file).effects.push(stored);
}

/** Has `SceneSerializer` write an effect's settings. Returns a function that ends that. */
export function saveWithScene(effect: RayTracedEffect): () => void {
  return addSerializer(effect.scene, { serialize: (file) => effect.doNotSerialize || save(effect, file) });
}
