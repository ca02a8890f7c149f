import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { checkOptions, FILTER_OPTIONS, type ClipOptions } from "./queryOptions.js";
import type { QueryScene } from "./queryScene.js";
import { SceneWalk, type SpatialOptions } from "./sceneWalk.js";
import { entryOf } from "./checks.js";
import { PairWalk } from "./pairWalk.js";
import { SceneTriangle } from "./sceneTriangle.js";
import { SweptRegion } from "./sweptRegion.js";
import { roomAround } from "./touching.js";

/** Options of `MeshesOverlap`. */
export interface MeshPairOptions extends ClipOptions {
  /** Called for every two triangles that meet, until it returns true. Without it the first two end the query. */
  onTriangles?: (own: SceneTriangle, other: SceneTriangle) => boolean | void;
}

/** Options of `OverlapsMesh`. */
export interface MeshOverlapOptions extends MeshPairOptions, SpatialOptions {}

const PAIR_OPTIONS = { onTriangles: "function", clipPlanes: "boolean" };
const OPTIONS = /* @__PURE__ */ Object.assign({}, FILTER_OPTIONS, PAIR_OPTIONS);

/** Kept for reuse. A callback may start another query, which needs its own. */
const idlePairWalks: PairWalk[] = [];

/** Whether a mesh's triangles cross or touch those of any other that is enabled and visible. It need not be so itself. */
export function OverlapsMesh(rt: QueryScene, mesh: AbstractMesh, options?: MeshOverlapOptions): boolean {
  return findPairs(rt, mesh, null, options);
}

/** Whether the triangles of two meshes cross or touch. Neither need be enabled or visible. */
export function MeshesOverlap(
  rt: QueryScene,
  mesh: AbstractMesh,
  other: AbstractMesh,
  options?: MeshPairOptions,
): boolean {
  checkOptions(options, PAIR_OPTIONS);
  return findPairs(rt, mesh, [other], { onTriangles: options?.onTriangles, clipPlanes: options?.clipPlanes });
}

function findPairs(
  rt: QueryScene,
  mesh: AbstractMesh,
  others: [AbstractMesh] | null,
  options: MeshOverlapOptions | undefined,
): boolean {
  const onTriangles = options?.onTriangles;
  const triangles = onTriangles && [new SceneTriangle(), new SceneTriangle()];
  const own = SceneWalk.begin(rt, undefined);
  const pairs = idlePairWalks.pop() ?? new PairWalk();
  let other: SceneWalk | undefined;
  try {
    const walk = (other = SceneWalk.begin(rt, options, OPTIONS));
    const entry = entryOf(rt, "mesh", mesh);
    const only = others ? entryOf(rt, "other", others[0]) : undefined;
    own.query.clipPlanes = walk.query.clipPlanes;
    own.checksAllParts = walk.checksAllParts = true;
    walk.follow(own, entry);
    const [region, center] = [new SweptRegion(), new Vector3()];
    let isFound = false;
    const visitPair = (): boolean => {
      isFound = true;
      return !triangles || onTriangles(triangles[0].read(own), triangles[1].read(walk)) === true;
    };
    const visitOther = (): void => {
      const isSame = walk.entry === entry && walk.surface.thinIndex === own.surface.thinIndex;
      if (isSame || !pairs.run(own, walk, region.radius, visitPair)) return;
      own.stop();
      walk.stop();
    };
    const visitOwn = (): void => {
      enclose(own, region, center);
      walk.run(center, region, 0, visitOther, only);
    };
    const { world } = entry;
    own.run(center.copyFromFloats(world[12], world[13], world[14]), own.ball, Infinity, visitOwn, entry);
    return isFound;
  } finally {
    other?.end();
    own.end();
    idlePairWalks.push(pairs);
  }
}

/** Fits a region around the shape that a walk is at, and writes where its centre is in the world. */
function enclose({ tree, frame, world }: SceneWalk, region: SweptRegion, center: Vector3): void {
  const { matrix: m } = frame;
  const middle = (i: number): number => (tree!.boundsMin(i) + tree!.boundsMax(i)) / 2;
  const [x, y, z] = [middle(0), middle(1), middle(2)];
  region.setBox([tree!.boundsMax(0) - x, tree!.boundsMax(1) - y, tree!.boundsMax(2) - z], m);
  const along = (i: number): number => x * m[i] + y * m[4 + i] + z * m[8 + i] + m[12 + i] + world.inverse[12 + i];
  center.copyFromFloats(along(0), along(1), along(2));
  // Either mesh may have been moved by rounding.
  region.radius = 2 * roomAround(center, 2 * Math.hypot(...region.halfAxes));
}
