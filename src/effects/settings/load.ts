import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import type { Light } from "@babylonjs/core/Lights/light.js";
import { AddParser } from "@babylonjs/core/Loading/Plugins/babylonFileParser.function.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { fail } from "../../dxr/errors.js";
import { isContainer } from "../../babylon/clusteredLights.js";
import { addSerializer } from "../../babylon/serializers.js";
import { attempt, createFinder, loadSettings } from "../../runtime/loadOptions.js";
import { COMPONENT_NAME } from "../../runtime/rayTracing.js";
import type { NodeKey, StoredEffect, StoredSettings } from "../../runtime/storedSettings.js";
import type { RayTracedEffect } from "../../render/frame/effect.js";
import { checkEngine } from "../../render/backend/engineSupport.js";
import * as effectClasses from "../index.js";
import { RayTracedShadowBlock } from "../shadows/shadowBlock.js";
import { RayTracedShadowGenerator } from "../shadows/shadowGenerator.js";

interface LoadedNodes {
  light(key: NodeKey): Light | undefined;
  mesh(key: NodeKey): AbstractMesh | undefined;
}

/** A container gets its lights only once the file has loaded. Until then they are the next that the scene was given. */
function membersOf(container: Light): Light[] {
  if (!isContainer(container)) return [];
  if (container.lights.length > 0) return [...container.lights];
  const later = container.getScene().lights.filter(({ uniqueId }) => uniqueId > container.uniqueId);
  return later.sort((a, b) => a.uniqueId - b.uniqueId);
}

function createShadows({ settings, shadows }: StoredEffect, nodes: LoadedNodes): RayTracedShadowGenerator {
  const listed = shadows && nodes.light(shadows.light);
  const light = listed && shadows.member ? createFinder(membersOf(listed))(shadows.member) : listed;
  if (!shadows || !light) return fail("shadows.light", "is not a light of the file");
  const exceptions = shadows.exceptions.flatMap((key) => nodes.mesh(key) ?? []);
  const generator = new RayTracedShadowGenerator(light, settings);
  for (const mesh of exceptions) {
    if (shadows.castsByDefault) generator.removeShadowCaster(mesh, false);
    else generator.addShadowCaster(mesh, false);
  }
  if (!shadows.castsByDefault) generator.listCasters();
  return generator;
}

function createEffect(stored: StoredEffect, scene: Scene, nodes: LoadedNodes): RayTracedEffect {
  if (stored.type === "RayTracedShadowGenerator") return createShadows(stored, nodes);
  if (!Object.hasOwn(effectClasses, stored.type)) fail("type", "is not an effect of this release");
  const type = stored.type as Exclude<keyof typeof effectClasses, "RayTracedShadowGenerator">;
  return new effectClasses[type](scene, stored.settings);
}

function restore(stored: StoredSettings, scene: Scene, container: AssetContainer): void {
  const nodes = { light: createFinder(container.lights), mesh: createFinder(container.meshes) };
  let effects: RayTracedEffect[] | null = null;
  const start = (): void => {
    const started: RayTracedEffect[] = (effects = []);
    for (const entry of stored.effects) {
      // Without the lighting that made it, it would replace the scene's own, or be left with no owner.
      if (entry?.isAutomatic && !started.some((effect) => effect instanceof effectClasses.RayTracedLighting)) continue;
      attempt(entry?.type, () => {
        checkEngine(scene.getEngine());
        const isEnabled = entry.settings.isEnabled !== false;
        started.push(
          Object.assign(createEffect(entry, scene, nodes), { isEnabled, isAutomatic: entry.isAutomatic === true }),
        );
      });
    }
  };
  start();
  // A parser cannot tell whether it loads into the scene or into a container, which then leaves the scene at once.
  const stopFollowing = addSerializer(scene, {
    addFromContainer(added) {
      if (added === container && !effects) start();
    },
    removeFromContainer(removed, isDisposed) {
      if (removed !== container) return;
      for (const effect of effects ?? []) effect.dispose();
      effects = null;
      if (isDisposed) stopFollowing();
    },
  });
}

/** Has Babylon's loader of .babylon files restore the effects that `SceneSerializer` saved. Call it before loading. */
export function RegisterRayTracingLoader(): void {
  RayTracedShadowBlock.Register();
  AddParser(COMPONENT_NAME, ({ rayTracing }, scene, container) => {
    loadSettings(rayTracing, scene, container, () => restore(rayTracing, scene, container));
  });
}
