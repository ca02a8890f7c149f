import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { CreatePickingRay, PickingCustomization, Ray } from "@babylonjs/core/Culling/ray.core.js";
import { RegisterRay } from "@babylonjs/core/Culling/ray.pure.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { LocalRay } from "./localRay.js";
import type { Picker } from "./picker.js";
import type { CastOptions } from "./query.js";

type PickMethods = Pick<Scene, "pick" | "pickWithRay" | "multiPick" | "multiPickWithRay">;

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
  RegisterRay();
  const traced: PickMethods = {
    pick(x, y, predicate, fastCheck, camera, trianglePredicate) {
      const ray = screenRay(scene, x, y, camera);
      return traced.pickWithRay(ray, predicate, fastCheck, trianglePredicate)!;
    },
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
  const methods = scene as unknown as Record<string, (...args: unknown[]) => unknown>;
  let isActive = true;
  const undos = Object.entries(traced as unknown as typeof methods).map(([name, ours]) => {
    const wasOwn = Object.hasOwn(scene, name);
    const stock = methods[name];
    // An app's own per-mesh picker has to be asked about every mesh.
    const method = (methods[name] = (a, b, c, d, e, f) =>
      isActive && !PickingCustomization.internalPickerForMesh
        ? ours(a, b, c, d, e, f)
        : stock.call(scene, a, b, c, d, e, f));
    return (): void => {
      if (methods[name] !== method) return;
      if (wasOwn) methods[name] = stock;
      else delete methods[name];
    };
  });
  return () => {
    isActive = false;
    for (const undo of undos) undo();
  };
}
