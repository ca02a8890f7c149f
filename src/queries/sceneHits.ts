import { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Ray } from "@babylonjs/core/Culling/ray.core.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { checkInteger } from "../dxr/errors.js";
import { Hits } from "../dxr/hits.js";
import { RAY_FLOATS } from "../dxr/rays.js";
import type { HitGroup } from "../accel/placement.js";
import { thinMatricesOf } from "../babylon/thinInstances.js";
import type { BatchResult } from "../accel/sceneBatch.js";
import { describeSurface, SurfaceHit, TracedPickingInfo } from "./pickingInfo.js";

/** The rounding of a distance, as a share of it. */
const T_ERROR = 2 ** -20;

/** The results of a batch, with the meshes and rays as they were when it was asked for. */
export class SceneHits extends Hits {
  private readonly hitGroups: BatchResult["hitGroups"];
  private readonly rays: Float32Array;

  /** @internal */
  constructor({ buffer, hitGroups, rays }: BatchResult) {
    super(buffer);
    this.hitGroups = hitGroups;
    this.rays = rays;
  }

  /** The mesh and submesh that a ray hit, or null. */
  hitGroup(ray: number): HitGroup | null {
    if (!this.isHit(ray)) return null;
    return this.hitGroups[this.instanceContributionToHitGroupIndex(ray) + this.geometryIndex(ray)] ?? null;
  }

  /** @internal */
  toPickingInfo(index: number): PickingInfo {
    const { rays } = this;
    const at = checkInteger("index", index, this.count - 1) * RAY_FLOATS;
    const ray = new Ray(
      Vector3.FromArray(rays, at),
      Vector3.FromArray(rays, at + 4),
      Math.min(rays[at + 7], Number.MAX_VALUE),
    );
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
    const onRay = ray.direction.scale(this.t(index)).addInPlace(ray.origin);
    // An f32 distance is coarse on a long ray, and the triangle's own point is not, unless the mesh has moved since.
    const onTriangle = findPoint(hit);
    const isSame = onTriangle && Vector3.Distance(onTriangle, onRay) <= T_ERROR * info.distance;
    info.pickedPoint = isSame ? onTriangle : onRay;
    return info;
  }
}

/** Where the hit's triangle has that point now. Null unless that is quick to tell. */
function findPoint({ mesh, shape, partIndex, triangle, thinIndex, u, v }: SurfaceHit): Vector3 | null {
  if (shape!.users === 0 || shape!.pose || !shape!.data.isReadable) return null;
  const weights = shape!.isSwapped(partIndex, triangle) ? [1 - u - v, v, u] : [1 - u - v, u, v];
  const point = Vector3.Zero();
  const { positions, stride } = shape!.vertices;
  weights.forEach((weight, corner) =>
    Vector3.FromArray(positions, stride * shape!.vertexOf(partIndex, triangle, corner)).scaleAndAddToRef(weight, point),
  );
  const matrices = thinIndex >= 0 && thinMatricesOf(mesh!);
  if (matrices) Vector3.TransformCoordinatesToRef(point, Matrix.FromArray(matrices, 16 * thinIndex), point);
  return Vector3.TransformCoordinatesToRef(point, mesh!.getWorldMatrix(), point);
}
