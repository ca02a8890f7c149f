import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { addSerializer } from "../babylon/serializers.js";
import { defaultMeshOptions, type MeshOptions } from "../scene/meshEntry.js";
import type { PickingCore } from "../picking/pickingCore.js";
import { chosenFrameRates, frameRateDefaults } from "./frameRate.js";
import { keyNodes, SETTINGS_VERSION, type NodeKey, type StoredSettings } from "./storedSettings.js";

const savedCores = new WeakSet<PickingCore>();

/** What `SceneSerializer` has written by the time it asks components. */
export interface SceneFile {
  lights: { uniqueId: number }[];
  meshes: { uniqueId: number }[];
  rayTracing?: StoredSettings;
}

export function settingsIn(file: SceneFile): StoredSettings {
  return (file.rayTracing ??= { version: SETTINGS_VERSION, effects: [], meshes: [] });
}

export function savedAmong<T extends { uniqueId: number }>(nodes: T[], saved: { uniqueId: number }[]): T[] {
  const ids = new Set(saved.map(({ uniqueId }) => uniqueId));
  return nodes.filter(({ uniqueId }) => ids.has(uniqueId));
}

/** A file lists each mesh's instances with it. */
export function keyMeshes(scene: Scene, file: SceneFile): [AbstractMesh, NodeKey][] {
  const meshes = savedAmong(scene.meshes, file.meshes) as Mesh[];
  return keyNodes(meshes.flatMap((mesh) => [mesh, ...mesh.instances.filter((copy) => !copy.doNotSerialize)]));
}

/** Has `SceneSerializer` write the target frame rate unless it is the default. The rate ends with the core. */
export function saveFrameRate({ model: { scene }, dependents }: PickingCore): void {
  const serialize = (file: SceneFile): void => {
    const rate = chosenFrameRates.get(scene) ?? frameRateDefaults.target;
    if (rate !== frameRateDefaults.target) settingsIn(file).targetFrameRate = rate;
  };
  dependents
    .add({ dispose: addSerializer(scene, { serialize }) })
    .add({ dispose: () => chosenFrameRates.delete(scene) });
}

/** Has `SceneSerializer` write the options of the meshes that have any. A second call does nothing. */
export function saveMeshOptions(core: PickingCore): void {
  if (savedCores.has(core)) return;
  savedCores.add(core);
  const { model } = core;
  const names = Object.keys(defaultMeshOptions) as (keyof MeshOptions)[];
  const serialize = (file: SceneFile): void => {
    for (const [mesh, key] of keyMeshes(model.scene, file)) {
      const options = { ...model.optionsOf(mesh) };
      if (names.some((name) => options[name] !== defaultMeshOptions[name]))
        settingsIn(file).meshes.push({ mesh: key, options });
    }
  };
  core.dependents.add({ dispose: addSerializer(model.scene, { serialize }) });
}
