import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { addSerializer } from "../../engine/serializers.js";
import type { RayTracing } from "../../picking/rayTracing.js";
import { defaultMeshOptions, type MeshOptions } from "../../scene/meshEntry.js";
import type { RayTracedEffect } from "../frame/effect.js";
import type { ProbeBounds } from "../illumination/globalIllumination.js";
import type { RayTracedShadowGenerator } from "../shadows/shadowGenerator.js";
import { effectKinds, settingsOf } from "./catalogue.js";
import { keyNodes, SETTINGS_VERSION, type NodeKey, type StoredEffect, type StoredSettings } from "./storedSettings.js";

/** What `SceneSerializer` has written by the time it asks components. */
interface SceneFile {
  lights: { uniqueId: number }[];
  meshes: { uniqueId: number }[];
  rayTracing?: StoredSettings;
}

function savedAmong<T extends { uniqueId: number }>(nodes: T[], saved: { uniqueId: number }[]): T[] {
  const ids = new Set(saved.map(({ uniqueId }) => uniqueId));
  return nodes.filter(({ uniqueId }) => ids.has(uniqueId));
}

/** A file lists each mesh's instances with it. */
function keyMeshes(scene: Scene, file: SceneFile): [AbstractMesh, NodeKey][] {
  const meshes = savedAmong(scene.meshes, file.meshes) as Mesh[];
  return keyNodes(meshes.flatMap((mesh) => [mesh, ...mesh.instances.filter((copy) => !copy.doNotSerialize)]));
}

function describeMeshes(rt: RayTracing, file: SceneFile): StoredSettings["meshes"] {
  const names = Object.keys(defaultMeshOptions) as (keyof MeshOptions)[];
  return keyMeshes(rt.scene, file).flatMap(([mesh, key]) => {
    const options = rt.getMeshOptions(mesh);
    return names.some((name) => options[name] !== defaultMeshOptions[name]) ? [{ mesh: key, options }] : [];
  });
}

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
  file.rayTracing ??= { version: SETTINGS_VERSION, effects: [], meshes: describeMeshes(effect.rayTracing, file) };
  file.rayTracing.effects.push(stored);
}

/** Has `SceneSerializer` write an effect's settings. Returns a function that ends that. */
export function saveWithScene(effect: RayTracedEffect): () => void {
  return addSerializer(effect.scene, { serialize: (file) => effect.doNotSerialize || save(effect, file) });
}
