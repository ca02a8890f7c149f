import { DoubleSide, Mesh, Ray, Raycaster } from "three";
import { acceleratedRaycast, MeshBVH, ObjectBVH, SAH } from "three-mesh-bvh";
import { RAY_FLOATS } from "../../../src/dxr/rays.js";
import { toThreeScene } from "./threeScene.js";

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
export function meshTracer(bvh) {
  const ray = new Ray();
  return traceWith(ray, () => bvh.raycastFirst(ray, DoubleSide)?.distance ?? -1);
}

/** The same through an `ObjectBVH`. */
export function objectTracer(bvh) {
  const raycaster = Object.assign(new Raycaster(), { firstHitOnly: true });
  return traceWith(raycaster.ray, () => bvh.raycast(raycaster)[0]?.distance ?? -1);
}

export function withBoundsTrees(root, options) {
  for (const { geometry } of root.children)
    geometry.boundsTree ??= new MeshBVH(geometry, { strategy: SAH, ...options });
  return root;
}

/** three-mesh-bvh at its fastest: SAH trees, and a lone mesh baked into world space and queried directly. */
export function createCpuPeer(model, options) {
  const root = toThreeScene(model);
  if (model.instances.length > 1) return objectTracer(new ObjectBVH(withBoundsTrees(root, options), { strategy: SAH }));
  const [{ geometry, matrixWorld }] = root.children;
  return meshTracer(new MeshBVH(geometry.clone().applyMatrix4(matrixWorld), { strategy: SAH, ...options }));
}
