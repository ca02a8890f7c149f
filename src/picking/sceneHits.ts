import { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Ray } from "@babylonjs/core/Culling/ray.core.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { checkInteger } from "../dxr/errors.js";
import { Hits } from "../dxr/hits.js";
import { RAY_FLOATS } from "../dxr/rays.js";
import type { HitGroup } from "../scene/placement.js";
import { describeSurface, SurfaceHit, TracedPickingInfo } from "./pickingInfo.js";

/** The results of a batch, with the meshes and rays as they were when it was traced. */
export class SceneHits extends Hits {
  /** @internal */
  constructor(
    buffer: ArrayBuffer,
    private readonly hitGroups: readonly (HitGroup | undefined)[],
    /** Relative to `anchor`. */
    private readonly rays: Float32Array,
    private readonly anchor: readonly number[],
  ) {
    super(buffer);
  }

  /** The mesh and submesh that a ray hit, or null. */
  hitGroup(ray: number): HitGroup | null {
    if (!this.isHit(ray)) return null;
    return this.hitGroups[this.instanceContributionToHitGroupIndex(ray) + this.geometryIndex(ray)] ?? null;
  }

  /** @internal */
  toPickingInfo(index: number): PickingInfo {
    const at = checkInteger("index", index, this.count - 1) * RAY_FLOATS;
    const origin = Vector3.FromArray(this.rays, at).addInPlace(Vector3.FromArray(this.anchor));
    const ray = new Ray(origin, Vector3.FromArray(this.rays, at + 4), Math.min(this.rays[at + 7], Number.MAX_VALUE));
    const group = this.hitGroup(index);
    const info = group ? new TracedPickingInfo() : new PickingInfo();
    info.ray = ray;
    if (!group) return info;
    const hit = new SurfaceHit();
    hit.mesh = group.mesh;
    hit.shape = group.shape;
    hit.partIndex = group.partIndex;
    hit.thinIndex = group.isThin ? this.instanceID(index) : -1;
    hit.triangle = this.primitiveIndex(index);
    hit.u = this.u(index);
    hit.v = this.v(index);
    describeSurface(hit, info);
    info.distance = this.t(index) * ray.direction.length();
    info.pickedPoint = ray.direction.scale(this.t(index)).addInPlace(origin);
    return info;
  }
}

/** Takes the origins from the world to the TLAS's space, in place. */
export function anchorRays(rays: Float32Array, anchor: readonly number[]): void {
  if (anchor.every((x) => x === 0)) return;
  for (let at = 0; at < rays.length; at += RAY_FLOATS) for (let k = 0; k < 3; k++) rays[at + k] -= anchor[k];
}
