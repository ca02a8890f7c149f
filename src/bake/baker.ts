import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { BakedLighting } from "../baked/bakedLighting.js";
import { loadBackendAsync } from "../render/backend/backend.js";
import { TracedScene } from "../render/scene/tracedScene.js";
import { untilAborted } from "../render/untilAborted.js";
import { EnableRayTracing } from "../runtime/rayTracing.js";
import { Attempt, checkRunning, SceneChanged } from "./attempt.js";
import { computeBakeAsync } from "./computeBake.js";
import type { BakeRequest } from "./bakeOptions.js";
import { createMoverTest } from "./movers.js";
import { StillMeshes } from "./stillMeshes.js";

const MAX_ATTEMPTS = 8;

/** A mesh that changes restarts the bake. One that changes again is taken to move. */
export async function bakeAsync(scene: Scene, request: BakeRequest): Promise<BakedLighting> {
  const { signal, onProgress, predicate } = request;
  const rt = EnableRayTracing(scene);
  const backend = await loadBackendAsync(scene);
  const traced = new TracedScene(rt, backend);
  const changeCounts = new Map<AbstractMesh, number>();
  const disposal = new AbortController();
  const watch = { dispose: (): void => disposal.abort() };
  const ended = AbortSignal.any([signal, disposal.signal]);
  rt.dependents.add(watch);
  try {
    checkRunning(rt);
    onProgress(0);
    await untilAborted(scene.whenReadyAsync(), ended);
    await untilAborted(traced.prepareAsync(true), ended);
    for (let attempts = 0; attempts < MAX_ATTEMPTS; attempts++) {
      checkRunning(rt);
      const isMover = createMoverTest(scene);
      const isStill = (mesh: AbstractMesh): boolean =>
        (changeCounts.get(mesh) ?? 0) < 2 && (predicate ? predicate(mesh) : !isMover(mesh));
      const attempt = new Attempt(rt, traced, new StillMeshes(rt.model, isStill), request);
      try {
        const data = await computeBakeAsync(attempt).catch((error) => {
          // A mesh that has gone, or a lost device, causes errors that do not say so.
          if (!(error instanceof SceneChanged)) attempt.check();
          throw error;
        });
        onProgress(1);
        attempt.check();
        return new BakedLighting(scene, data);
      } catch (error) {
        if (!(error instanceof SceneChanged)) throw error;
        for (const mesh of error.meshes) changeCounts.set(mesh, (changeCounts.get(mesh) ?? 0) + 1);
      } finally {
        attempt.dispose();
      }
    }
    throw new Error("The scene keeps changing during the bake. Say which meshes stay put with the option predicate");
  } catch (error) {
    signal.throwIfAborted();
    checkRunning(rt);
    throw error;
  } finally {
    rt.dependents.delete(watch);
    traced.dispose();
    backend.dispose();
  }
}
