import { addSerializer } from "../../babylon/serializers.js";
import { settingsIn, type SceneFile } from "../../runtime/saveOptions.js";
import type { RayTracedEffect } from "./effect.js";
import { allSettings, settingsOf } from "./effectKind.js";

function save(effect: RayTracedEffect, file: SceneFile): void {
  const settings = Object.keys(allSettings(effect.kind)).map((name) => {
    const value = settingsOf(effect)[name];
    // JSON would turn "no limit" into null.
    return [name, value === Infinity ? Number.MAX_VALUE : value];
  });
  const stored = effect.toStored({ type: effect.getClassName(), settings: Object.fromEntries(settings) }, file);
  if (stored) settingsIn(file).effects.push(effect.isAutomatic ? { ...stored, isAutomatic: true } : stored);
}

/** Has `SceneSerializer` write an effect's settings. Returns a function that ends that. */
export function saveWithScene(effect: RayTracedEffect): () => void {
  return addSerializer(effect.scene, { serialize: (file) => effect.doNotSerialize || save(effect, file) });
}
