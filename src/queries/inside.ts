import type { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { Verdict, walkRay, type Crossing } from "../device/cpu/walkRay.js";
import { CLIP_OPTIONS, type ClipOptions } from "./queryOptions.js";
import type { QueryScene } from "./queryScene.js";
import { checkPoint, SceneWalk, type SpatialOptions } from "./sceneWalk.js";
import { entryOf } from "./checks.js";

/** A mesh, or one of its thin instances. */
export interface EnclosingMesh {
  mesh: AbstractMesh;
  /** -1 if the mesh has no thin instances. */
  thinInstanceIndex: number;
}

/** Rays go both ways along each. They follow no axis or diagonal, where modelled edges lie. */
const DIRECTIONS = [
  [0.8713, 0.3319, -0.3617],
  [-0.2141, 0.9199, 0.3283],
  [0.4417, -0.2087, 0.8726],
];
/** Crossings this close, as a share of their distance, are at one place. */
const SAME_PLACE = 2 ** -30;

/** Origin, tMin, direction, tMax. */
const ray = /* @__PURE__ */ new Float64Array(8);
const crossings: { t: number; turn: number; part: number; triangle: number }[] = [];

/**
 * Whether the mesh winds around the start of the ray. Babylon makes a surface double-sided by listing it again the other
 * way round, which cancels its winding, so such pairs are counted apart, by the side that is listed first.
 */
function hasWinding(): boolean {
  crossings.sort((a, b) => b.t - a.t);
  let single = 0;
  let double = 0;
  for (let first = 0, end = 0; first < crossings.length; first = end) {
    const { t } = crossings[first];
    while (end < crossings.length && t - crossings[end].t <= t * SAME_PLACE) end++;
    let unpaired = 0;
    for (const { turn } of crossings.slice(first, end).sort((a, b) => a.part - b.part || a.triangle - b.triangle)) {
      // Within a solid, a pair is the wall between two of its parts.
      if (unpaired * turn < 0 && single === 0) double -= turn;
      unpaired += turn;
    }
    single += unpaired;
  }
  return single !== 0 || double !== 0;
}

/**
 * By the winding number along rays, both ways along each direction, of which `quorum` must agree. One ray would do for a
 * closed mesh; the vote covers holes and rays through edges, and leaves an open sheet with no inside.
 */
export function isInsideShape(walk: SceneWalk, directions: number[][] = DIRECTIONS, quorum: number = 4): boolean {
  const { tree, frame, clipper } = walk;
  if (clipper?.meshPlanes.some(({ d, slack }) => d > slack)) return false;
  const noteCrossing = ({ t, isClockwise, geometryIndex: part, primitiveIndex: triangle, slot }: Crossing): Verdict => {
    if (walk.sees(slot)) crossings.push({ t, turn: isClockwise ? -1 : 1, part, triangle });
    return Verdict.Reject;
  };
  for (let axis = 0; axis < 3; axis++) ray[axis] = frame.inverse[12 + axis];
  ray[7] = Infinity;
  let votes = 0;
  for (let i = 0; votes < quorum && i - votes <= 2 * directions.length - quorum; i++) {
    for (let axis = 0; axis < 3; axis++) ray[4 + axis] = directions[i >> 1][axis] * (i & 1 ? -1 : 1);
    crossings.length = 0;
    walkRay(tree!, ray, noteCrossing);
    if (hasWinding()) votes++;
  }
  return votes === quorum;
}

/** Whether a point is inside a mesh, or inside any of its thin instances. The mesh need not be enabled or visible. */
export function IsInsideMesh(rt: QueryScene, point: Vector3, mesh: AbstractMesh, options?: ClipOptions): boolean {
  point = checkPoint("point", point);
  const walk = SceneWalk.begin(rt, options, CLIP_OPTIONS);
  walk.checksAllParts = true;
  try {
    walk.run(point, walk.ball, 0, () => isInsideShape(walk) && walk.stop(), entryOf(rt, "mesh", mesh));
    return walk.tMax < 0;
  } finally {
    walk.end();
  }
}

/** The enabled, visible meshes and thin instances that a point is inside, in no particular order. */
export function FindEnclosingMeshes(rt: QueryScene, point: Vector3, options?: SpatialOptions): EnclosingMesh[] {
  point = checkPoint("point", point);
  const found: EnclosingMesh[] = [];
  const walk = SceneWalk.begin(rt, options);
  walk.checksAllParts = true;
  try {
    walk.run(point, walk.ball, 0, ({ surface }) => {
      if (isInsideShape(walk)) found.push({ mesh: surface.mesh!, thinInstanceIndex: surface.thinIndex });
    });
    return found;
  } finally {
    walk.end();
  }
}
