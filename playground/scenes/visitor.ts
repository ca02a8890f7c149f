import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import type { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import "babylon-raytracing";
import { exhibit } from "./exhibit.js";

/** The model's size, as a share of the view's height. */
const SIZE = 0.4;
const MAX_SIZE = 3.6;
const CENTREPIECES = ["Golden knot", "Turnstile", "Slab"];

let shown: { dispose(): void } | undefined;

/** Stands a model on whatever is below the point that the camera orbits, in place of the last one. */
export async function standInViewAsync(model: AssetContainer): Promise<void> {
  const { scene } = model;
  const { target, radius, fov } = scene.activeCamera as ArcRotateCamera;
  shown?.dispose();
  for (const name of CENTREPIECES) scene.getMeshByName(name)?.setEnabled(false);
  const rt = scene.enableRayTracing();
  const { pickedPoint } = rt.castRay(new Ray(target.add(new Vector3(0, 0.01 * radius, 0)), Vector3.Down()));
  shown = exhibit(model, pickedPoint ?? target, Math.min(SIZE * radius * fov, MAX_SIZE));
  for (const light of scene.lights) {
    const casters = light.getShadowGenerator()?.getShadowMap()?.renderList;
    if (casters?.length) casters.push(...model.meshes);
  }
  await rt.whenReadyAsync();
}
