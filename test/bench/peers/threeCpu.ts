import { DoubleSide, Mesh, Ray, Raycaster } from "three";
import { acceleratedRaycast, MeshBVH, ObjectBVH, SAH } from "three-mesh-bvh";
import { RAY_FLOATS } from "../../../src/dxr/rays.js";
import { baked } from "../models/model.js";
import { toThreeGeometry, toThreeScene } from "./threeScene.js";

const MAX_BAKED_TRIANGLES = 2e6;

Mesh.prototype.raycast = acceleratedRaycast;

/** Gives the distances of a workload's hits: for each ray, sets `ray` and calls `cast`. */
export function traceWith(ray, cast) {
  return ({ rays, count }) => {
    const distances = new Float32Array(count);
    for (let i = 0; i < count; i++) {
      ray.origin.fromArray(rays, i * RAY_FLOATS);
      ray.direction.fromArray(rays, i * RAY_FLOATS + 4);
      distances[i] = cast();
    }
    return distances;
  };
}

/** Gives the distances of a workload's hits on one `MeshBVH`, which has no any-hit query. */
function meshTracer(bvh) {
  const ray = new Ray();
  return traceWith(ray, () => bvh.raycastFirst(ray, DoubleSide)?.distance ?? -1);
}

/** The same through an `ObjectBVH`. */
function objectTracer(bvh) {
  const raycaster = Object.assign(new Raycaster(), { firstHitOnly: true });
  return traceWith(raycaster.ray, () => bvh.raycast(raycaster)[0]?.distance ?? -1);
}

export function withBoundsTrees(root, options) {
  for (const { geometry } of root.children)
    geometry.boundsTree ??= new MeshBVH(geometry, { strategy: SAH, ...options });
  return root;
}

/** All instances as one geometry, in world space. */
export function bakeModel(model) {
  return toThreeGeometry(baked(model).geometries[0]);
}

/**
 * three-mesh-bvh at its fastest: the scene baked into one mesh under an SAH tree, or an `ObjectBVH` if instancing makes
 * that too large. Gives the function that builds the trees, which in turn gives the function that traces.
 */
export function prepareCpuPeer(model, options) {
  const { geometries, instances } = model;
  const triangles = instances.reduce((sum, { geometry }) => sum + geometries[geometry].indices.length / 3, 0);
  if (instances.length > 1 && triangles > MAX_BAKED_TRIANGLES) {
    const root = toThreeScene(model);
    return () => objectTracer(new ObjectBVH(withBoundsTrees(root, options), { strategy: SAH }));
  }
  const geometry = bakeModel(model);
  return () => meshTracer(new MeshBVH(geometry, { strategy: SAH, ...options }));
}
