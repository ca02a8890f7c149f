import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { CreatePickingRay, PickingCustomization, Ray } from "@babylonjs/core/Culling/ray.core.js";
import { RegisterRay } from "@babylonjs/core/Culling/ray.pure.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { Scene } from "@babylonjs/core/scene.pure.js";
import { patches } from "../engine/patches.js";
import { LocalRay } from "./localRay.js";
import type { Picker } from "./picker.js";
import type { CastOptions } from "./query.js";

type PickMethods = Pick<Scene, "pick" | "pickWithRay" | "multiPick" | "multiPickWithRay">;

const tracedScenes = new Map<Scene, { picker: Picker; methods: PickMethods }>();

/**
 * The ray through a point on screen. It is made in view space and taken to the world in doubles, because the inverse
 * of an f32 view-projection matrix loses whole pixels far from the origin.
 */
export function screenRay(scene: Scene, x: number, y: number, givenCamera?: Camera | null): Ray {
  const camera = givenCamera ?? scene.activeCamera ?? scene.cameraToUseForPointers;
  if (!camera) return Ray.Zero();
  const inView = CreatePickingRay(scene, x, y, null, camera, true);
  const ray = new LocalRay();
  ray.set(inView.origin, inView.direction);
  if (!ray.enter(ray, camera.getViewMatrix().m, 0)) return Ray.Zero();
  const direction = new Vector3(ray.directionX, ray.directionY, ray.directionZ).normalize();
  return new Ray(ray.pointAt(0, inView.origin), direction);
}

/** Sends the scene's pick methods, and so its pointer events, through `picker`. Returns the function that undoes it. */
export function takeOverPicks(scene: Scene, picker: Picker, getOptions: () => CastOptions): () => void {
  const traced: PickMethods = {
    pick: (x, y, predicate, fastCheck, camera, trianglePredicate) =>
      traced.pickWithRay(screenRay(scene, x, y, camera), predicate, fastCheck, trianglePredicate)!,
    pickWithRay(ray, predicate, fastCheck, trianglePredicate) {
      const info = picker.pick(ray, getOptions(), predicate, fastCheck, trianglePredicate);
      info.ray = ray;
      return info;
    },
    multiPick: (x, y, predicate, camera, trianglePredicate) =>
      traced.multiPickWithRay(screenRay(scene, x, y, camera), predicate, trianglePredicate),
    multiPickWithRay: (ray, predicate, trianglePredicate) =>
      picker.multiPick(ray, getOptions(), predicate, trianglePredicate),
  };
  tracedScenes.set(scene, { picker, methods: traced });
  RegisterRay();
  // On the prototype: a scene that gains or loses properties slows every frame down.
  for (const name of Object.keys(traced) as (keyof PickMethods)[]) {
    patches.wrap<Scene, unknown[]>(
      Scene.prototype,
      name,
      (stock) =>
        function (...args) {
          const ours = tracedScenes.get(this);
          // An app's own per-mesh picker has to be asked about every mesh.
          const isStock = !ours || ours.picker.isRefreshing || PickingCustomization.internalPickerForMesh;
          return (isStock ? stock : (ours.methods[name] as typeof stock)).apply(this, args);
        },
    );
  }
  return () => void tracedScenes.delete(scene);
}
