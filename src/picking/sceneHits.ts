import { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Ray } from "@babylonjs/core/Culling/ray.core.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { checkInteger, fail } from "../dxr/errors.js";
import { Hits } from "../dxr/hits.js";
import { RAY_FLOATS } from "../dxr/rays.js";
import type { HitGroup } from "../scene/placement.js";
import { describeSurface, SurfaceHit, TracedPickingInfo } from "./pickingInfo.js";

const SAMPLED_RAYS = 16;

/** The rays of a batch. A large one's array is still the caller's, so a sample tells whether it has been reused. */
export class KeptRays {
  private readonly checksum: number;

  /** @param floats Relative to `anchor`. */
  constructor(
    private readonly floats: Float32Array,
    private readonly anchor: readonly number[],
  ) {
    this.checksum = this.sample();
  }

  get(index: number): Ray {
    if (this.sample() !== this.checksum) fail("hits", "their rays have been overwritten; keep a large batch's array");
    const { floats } = this;
    const at = index * RAY_FLOATS;
    const origin = Vector3.FromArray(floats, at).addInPlace(Vector3.FromArray(this.anchor));
    return new Ray(origin, Vector3.FromArray(floats, at + 4), Math.min(floats[at + 7], Number.MAX_VALUE));
  }

  private sample(): number {
    const words = new Int32Array(this.floats.buffer, this.floats.byteOffset, this.floats.length);
    const step = Math.ceil(words.length / RAY_FLOATS / SAMPLED_RAYS) * RAY_FLOATS;
    let sum = 0;
    for (let at = 0; at < words.length; at += step) {
      for (let k = 0; k < RAY_FLOATS; k++) sum = (Math.imul(sum, 0x9e3779b1) + words[at + k]) ^ (sum >>> 15);
    }
    return sum;
  }
}

/** The results of a batch, with the meshes and rays as they were when it was traced. */
export class SceneHits extends Hits {
  /** @internal */
  constructor(
    buffer: ArrayBuffer,
    private readonly hitGroups: readonly (HitGroup | undefined)[],
    private readonly rays: KeptRays,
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
    const ray = this.rays.get(checkInteger("index", index, this.count - 1));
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
    info.pickedPoint = ray.direction.scale(this.t(index)).addInPlace(ray.origin);
    return info;
  }
}

/** Takes the origins from the world to the TLAS's space, in place. */
export function anchorRays(rays: Float32Array, anchor: readonly number[]): Float32Array {
  for (let at = 0; at < rays.length; at += RAY_FLOATS) for (let k = 0; k < 3; k++) rays[at + k] -= anchor[k];
  return rays;
}
