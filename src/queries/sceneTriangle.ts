import { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { describeSurface } from "./pickingInfo.js";
import { transformTriangle } from "../bvh/primitives.js";
import { CORNER_SIZE } from "./clipping/clipper.js";
import type { Polygon } from "./clipping/polygons.js";
import type { SceneWalk } from "./sceneWalk.js";

const ids = /* @__PURE__ */ new PickingInfo();

/** A triangle that a query has found. Each call of a callback gets the same object: copy what you keep. */
export class SceneTriangle {
  /** The corners in the world, as drawn, in the order of the mesh's indices. */
  readonly a = new Vector3();
  readonly b = new Vector3();
  readonly c = new Vector3();
  /** With `clipPlanes`, the corners of what is left if a plane cuts the triangle, in the same order. Else null. */
  clipped: Vector3[] | null = null;
  mesh!: AbstractMesh;
  /** -1 if the mesh has no thin instances. */
  thinInstanceIndex: number = -1;
  /** As in a `PickingInfo`. */
  faceId: number = 0;
  subMeshId: number = 0;

  /** @internal Becomes the walk's current triangle. */
  read(walk: SceneWalk): this {
    const { corners } = walk;
    const surface = walk.identify();
    describeSurface(surface, ids);
    ids.pickedMesh = null;
    this.mesh = surface.mesh!;
    this.thinInstanceIndex = surface.thinIndex;
    this.faceId = ids.faceId;
    this.subMeshId = ids.subMeshId;
    transformTriangle(walk.tree!, walk.leafSlot, walk.frame.matrix, corners);
    const isSwapped = surface.shape!.isSwapped(surface.partIndex, surface.triangle);
    const origin = walk.world.inverse;
    for (let at = 0; at < 9; at += 3) {
      const corner = at === 0 ? this.a : (at === 3) === isSwapped ? this.c : this.b;
      corner.copyFromFloats(corners[at] + origin[12], corners[at + 1] + origin[13], corners[at + 2] + origin[14]);
    }
    const polygon = walk.clipper?.polygon;
    this.clipped = polygon ? listCorners(polygon, origin) : null;
    if (isSwapped) this.clipped?.reverse();
    return this;
  }
}

function listCorners(polygon: Polygon, origin: Float64Array): Vector3[] {
  return Array.from({ length: polygon.length / CORNER_SIZE }, (_, i) =>
    Vector3.FromArray(polygon, CORNER_SIZE * i).addInPlaceFromFloats(origin[12], origin[13], origin[14]),
  );
}
