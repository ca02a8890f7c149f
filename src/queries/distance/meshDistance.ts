import type { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { BOX_SIZE, emptyBoxes, transformBox } from "../../math/bounds.js";
import { entryOf, maxDistanceOf } from "../checks.js";
import { describeSurface, TracedPickingInfo } from "../pickingInfo.js";
import type { ClipOptions } from "../queryOptions.js";
import type { QueryScene } from "../queryScene.js";
import { SceneWalk } from "../sceneWalk.js";
import { BoxDistanceRegion } from "./boxRegion.js";
import { DistanceWalk, type NearestEnd } from "./distanceWalk.js";

/** Options of `DistanceBetweenMeshes`. */
export interface MeshDistanceOptions extends ClipOptions {
  /** Nothing farther apart is found. The lower it is, the quicker the query. Default: no limit. */
  maxDistance?: number;
}

/** Where two meshes are nearest. */
export interface MeshDistance {
  /** False if they are more than `maxDistance` apart, or either has no triangles. */
  hit: boolean;
  /** In world units: 0 if their triangles cross, and infinite if `hit` is false. */
  distance: number;
  /** The nearest point of the first mesh, in `pickedPoint`, with its face and thin instance as for a pick. */
  a: PickingInfo;
  /** That of the second. */
  b: PickingInfo;
}

const OPTIONS = { maxDistance: "number", clipPlanes: "boolean" };

// No callback runs during a search.
let search: DistanceWalk | undefined;
const box = /* @__PURE__ */ emptyBoxes(1);

/**
 * The least distance between the triangles of two meshes, with all their thin instances. Neither need be enabled or
 * visible. Given one mesh twice, it finds the nearest two of its thin instances.
 */
export function DistanceBetweenMeshes(
  rt: QueryScene,
  a: AbstractMesh,
  b: AbstractMesh,
  options?: MeshDistanceOptions,
): MeshDistance {
  const outer = SceneWalk.begin(rt, options, OPTIONS);
  const inner = SceneWalk.begin(rt, options, OPTIONS);
  const pairs = (search ??= new DistanceWalk());
  try {
    const [entryA, entryB] = [entryOf(rt, "a", a), entryOf(rt, "b", b)];
    pairs.reset(maxDistanceOf(options));
    outer.checksAllParts = inner.checksAllParts = true;
    inner.follow(outer, entryA);
    const [aroundB, aroundA, center] = [new BoxDistanceRegion(), new BoxDistanceRegion(), new Vector3()];
    const visitB = (): void => {
      if (entryA === entryB && inner.surface.thinIndex === outer.surface.thinIndex) return;
      pairs.run(outer, inner);
      outer.tMax = inner.tMax = Math.min(pairs.limit, Number.MAX_VALUE);
    };
    const visitA = (): void => {
      transformBox(outer.surface.shape!.bounds, 0, outer.frame.matrix, 0, box, 0);
      for (let i = 0; i < BOX_SIZE; i++) box[i] += outer.world.inverse[12 + (i % 3)];
      aroundA.setBox(box, 0, center);
      inner.run(center, aroundA, pairs.limit, visitB, entryB);
    };
    // The top level has no box for a mesh that is left to stock code.
    const { boxes } = rt.picker.pickTree.tree;
    const isBoxed = boxes[entryB.slot * BOX_SIZE] < Infinity;
    if (isBoxed) aroundB.setBox(boxes, entryB.slot * BOX_SIZE, center);
    else aroundB.setEverywhere();
    outer.run(center, aroundB, pairs.limit, visitA, entryA);
    const hit = pairs.endA.mesh !== null;
    const distance = hit ? pairs.distance : Infinity;
    return { hit, distance, a: describe(pairs.endA, distance), b: describe(pairs.endB, distance) };
  } finally {
    pairs.reset(0);
    inner.end();
    outer.end();
  }
}

function describe(end: NearestEnd, distance: number): PickingInfo {
  const info = new TracedPickingInfo();
  if (!end.mesh) return info;
  describeSurface(end, info);
  info.distance = distance;
  info.pickedPoint = Vector3.FromArray(end.point);
  return info;
}
