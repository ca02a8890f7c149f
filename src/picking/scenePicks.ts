import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { CreatePickingRay, PickingCustomization, Ray } from "@babylonjs/core/Culling/ray.core.js";
import type { MeshPredicate, TrianglePickingPredicate } from "@babylonjs/core/Culling/ray.core.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { Scene } from "@babylonjs/core/scene.pure.js";
import { interceptIntersects, isIntersectsWrapped, passThroughIntersects } from "../babylon/meshIntersects.js";
import { patches, Patches, sourceBeneath } from "../babylon/patches.js";
import { checkClasses } from "../babylon/sceneSignals.js";
import { updateNode } from "../babylon/worldMatrices.js";
import { LocalRay } from "../accel/localRay.js";
import type { PickingCore } from "./pickingCore.js";
import { TracedPickingInfo, worldOf } from "../queries/pickingInfo.js";

type MeshPicker = NonNullable<typeof PickingCustomization.internalPickerForMesh>;

/** Babylon's own pick methods only hand their arguments on to a function. */
const STOCK_PICK = /^(?!.*\.(call|apply)\()[^{]*\{\s*return[^;]*\(this,[\w$, ]*\);?\s*\}$/s;

const tracedScenes = new Map<Scene, PickingCore>();
let isHookedForGood = false;

/**
 * The ray through a point on screen. It is made in view space and taken to the world in doubles, because the inverse
 * of an f32 view-projection matrix loses whole pixels far from the origin.
 */
export function screenRay(scene: Scene, x: number, y: number, givenCamera?: Camera | null): Ray {
  const camera = givenCamera ?? scene.activeCamera ?? scene.cameraToUseForPointers;
  if (!camera) return Ray.Zero();
  updateNode(camera);
  const inView = CreatePickingRay(scene, x, y, null, camera, true);
  const ray = new LocalRay();
  ray.set(inView.origin, inView.direction);
  if (!ray.enter(ray, camera.getViewMatrix().m, 0)) return Ray.Zero();
  const direction = new Vector3(ray.directionX, ray.directionY, ray.directionZ).normalize();
  return new Ray(ray.pointAt(0, inView.origin), direction);
}

function pickAll(
  { picker, pickOptions }: PickingCore,
  ray: Ray,
  predicate?: MeshPredicate,
  filter?: TrianglePickingPredicate,
  fastCheck?: boolean,
): PickingInfo[] {
  const hits = picker.multiPick(ray, pickOptions, predicate, filter);
  if (!isIntersectsWrapped()) return hits;
  // Any other kind of hit has come from `intersects`.
  return hits
    .map((hit) =>
      hit instanceof TracedPickingInfo
        ? passThroughIntersects(hit, ray, worldOf(hit.pickedMesh!, hit.thinInstanceIndex), fastCheck, filter)
        : hit,
    )
    .filter((info) => info?.hit);
}

function pickNearest(
  core: PickingCore,
  ray: Ray,
  predicate?: MeshPredicate,
  fastCheck?: boolean,
  filter?: TrianglePickingPredicate,
): PickingInfo {
  const info = isIntersectsWrapped()
    ? (pickAll(core, ray, predicate, filter, fastCheck).sort((a, b) => a.distance - b.distance)[0] ?? new PickingInfo())
    : core.picker.pick(ray, core.pickOptions, predicate, fastCheck, filter);
  info.ray = ray;
  return info;
}

const tracedMethods: Record<string, (core: PickingCore, ...args: never[]) => unknown> = {
  pick: (core, x, y, predicate, fastCheck, camera, filter) =>
    pickNearest(core, screenRay(core.scene, x, y, camera), predicate, fastCheck, filter),
  pickWithRay: pickNearest,
  multiPick: (core, x, y, predicate, camera, filter) =>
    pickAll(core, screenRay(core.scene, x, y, camera), predicate, filter),
  multiPickWithRay: pickAll,
};

/** Runs `work` while Babylon's own loop over the meshes is answered from one search of the scene for each ray. */
function withTracedLoop(core: PickingCore, work: () => unknown): unknown {
  let lastRayOf: unknown;
  const hits = new Map<AbstractMesh | null, PickingInfo[]>();
  const pickMesh: MeshPicker = (best, rayOf, mesh, world, fastCheck, boxOnly, filter, isThin) => {
    const isOurs = mesh.getScene() === core.scene;
    if (isOurs && rayOf !== lastRayOf) {
      const found = pickAll(core, rayOf(Matrix.Identity(), false).clone(), () => true, filter);
      lastRayOf = rayOf;
      hits.clear();
      for (const hit of found) hits.set(hit.pickedMesh, [...(hits.get(hit.pickedMesh) ?? []), hit]);
    }
    const info =
      isOurs && !boxOnly
        ? hits.get(mesh)?.find((hit) => !isThin || worldOf(mesh, hit.thinInstanceIndex).equals(world))
        : mesh.intersects(rayOf(world, mesh.enableDistantPicking), fastCheck, filter, boxOnly, world, isThin);
    return (info?.hit && (fastCheck || !best || info.distance < best.distance) ? info : null) as PickingInfo;
  };
  PickingCustomization.internalPickerForMesh = pickMesh;
  try {
    return work();
  } finally {
    if (PickingCustomization.internalPickerForMesh === pickMesh) PickingCustomization.internalPickerForMesh = undefined;
  }
}

function hookPicks(into: Patches): void {
  interceptIntersects(into);
  // On the prototype: a scene that gains or loses properties slows every frame down.
  for (const [name, traced] of Object.entries(tracedMethods)) {
    into.wrap<Scene, never[]>(Scene.prototype, name, (original) => {
      // An earlier wrapper can only be reached by calling it, and it ends in Babylon's loop.
      const isStock = STOCK_PICK.test(sourceBeneath(original));
      return function (...args) {
        const core = tracedScenes.get(this);
        // An app's own per-mesh picker has to be asked about every mesh.
        if (!core?.model.checkSupport() || core.picker.isRefreshing || PickingCustomization.internalPickerForMesh) {
          return original.apply(this, args);
        }
        return isStock ? traced(core, ...args) : withTracedLoop(core, () => original.apply(this, args));
      };
    });
  }
}

/** Hooks picks ahead of any scene, so that the wrappers that an app adds lie above and cost nothing. */
export function hookPicksForGood(): void {
  if (isHookedForGood || tracedScenes.size > 0 || !checkClasses()) return;
  hookPicks(new Patches());
  isHookedForGood = true;
}

/** Sends the scene's pick methods, and so its pointer events, through `core`. Returns the function that undoes it. */
export function takeOverPicks(core: PickingCore): () => void {
  tracedScenes.set(core.scene, core);
  if (!isHookedForGood && core.model.checkSupport()) hookPicks(patches);
  return () => void tracedScenes.delete(core.scene);
}
