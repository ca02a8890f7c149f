import type { IVector2Like } from "@babylonjs/core/Maths/math.like.js";
import type { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { enableBoxNodes } from "../../accel/boxNodes.js";
import { fail } from "../../dxr/errors.js";
import { checkRadius } from "../checks.js";
import { FILTER_OPTIONS, type OptionTypes } from "../queryOptions.js";
import type { QueryScene } from "../queryScene.js";
import { SceneWalk } from "../sceneWalk.js";
import { checkScreenPoint, screenOf } from "../selection/screen.js";
import type { SelectionOptions } from "../selection/select.js";
import { Sight } from "./sight.js";
import { SnapWalk } from "./snapWalk.js";

/** What a snap sees. */
export interface SnapOptions extends Omit<SelectionOptions, "level" | "whollyInside" | "visibleOnly"> {
  /** How far from the point to look, in the pixels of `scene.pick`. Default 10. */
  radius?: number;
  /** Leaves out what is hidden behind faces. Default true. */
  visibleOnly?: boolean;
}

/** Options of `SnapToEdge`. */
export interface EdgeSnapOptions extends SnapOptions {
  /**
   * In radians. An edge across which a submesh bends by less is left out. The default of 0.01 leaves out the diagonals
   * of flat faces, and 0 takes every edge.
   */
  creaseAngle?: number;
}

/** The vertex, or the point of an edge, that is nearest on screen. */
export interface SnapInfo {
  /** In the world. */
  point: Vector3;
  /** From the given point, in the pixels of `scene.pick`. */
  screenDistance: number;
  /** A mesh, an `InstancedMesh`, or the host of thin instances. */
  mesh: AbstractMesh;
  /** -1 if the mesh has no thin instances. */
  thinInstanceIndex: number;
  /** A face, segment or point that the vertex or edge belongs to, as in a `PickingInfo`. */
  faceId: number;
  subMeshId: number;
  /** The index of the vertex, or those of the edge's two ends. */
  vertexIds: number[];
  /** Where those are in the world, as drawn. */
  vertices: Vector3[];
}

const DEFAULT_RADIUS = 10;
const DEFAULT_CREASE_ANGLE = 0.01;
/** The candidates, hidden or no creases, after which a search starts again with these shares of the radius. */
const QUICK_REFUSALS = 32;
const WIDENING = [1 / 256, 1 / 64, 1 / 16, 1 / 4, 1];
/** After this many, a depth buffer is cheaper than a ray for each. */
const REFUSALS_PER_BUFFER = 256;
const VERTEX_OPTIONS = {
  ...FILTER_OPTIONS,
  radius: "number",
  visibleOnly: "boolean",
  occluderPredicate: "function",
  alphaTest: "boolean",
  camera: "object",
};
const EDGE_OPTIONS = { ...VERTEX_OPTIONS, creaseAngle: "number" };

/** Finds the vertex of a triangle, a line or a point cloud that is nearest to a point on screen. Null if none is in reach. */
export function SnapToVertex(rt: QueryScene, point: IVector2Like, options?: SnapOptions): SnapInfo | null {
  return snap(rt, point, options, VERTEX_OPTIONS, null);
}

/** Finds the point on a line, or on the edge of a triangle, that is nearest to a point on screen. Null if none is in reach. */
export function SnapToEdge(rt: QueryScene, point: IVector2Like, options?: EdgeSnapOptions): SnapInfo | null {
  const creaseAngle = options?.creaseAngle ?? DEFAULT_CREASE_ANGLE;
  if (!(creaseAngle >= 0 && creaseAngle <= Math.PI)) fail("creaseAngle", `must be from 0 to π, not ${creaseAngle}`);
  return snap(rt, point, options, EDGE_OPTIONS, creaseAngle);
}

function snap(
  rt: QueryScene,
  point: IVector2Like,
  given: SnapOptions | undefined,
  types: OptionTypes,
  creaseAngle: number | null,
): SnapInfo | null {
  checkScreenPoint("point", point);
  enableBoxNodes();
  const walk = SceneWalk.begin(rt, given, types, true);
  try {
    const options = given ?? {};
    const radius = options.radius ?? DEFAULT_RADIUS;
    checkRadius(radius);
    const { x, y } = point;
    const screen = screenOf(rt.scene, options.camera);
    const { occluderPredicate: predicate, clipPlanes, alphaTest } = options;
    const occluders = options.visibleOnly === false ? null : { predicate, clipPlanes, alphaTest };

    /** Undefined if it has given up. */
    const findWithin = (radius: number, mayGiveUp: boolean): SnapInfo | null | undefined => {
      const rectangle = screen.crop([x - radius, y - radius, x + radius, y + radius]);
      if (rectangle[0] > rectangle[2] || rectangle[1] > rectangle[3]) return null;
      const sight = occluders && new Sight(rt.picker, screen, rectangle, occluders);
      const search = new SnapWalk(rt.picker, { screen, rectangle, x, y, radius, creaseAngle }, options, sight);
      if (search.find(mayGiveUp ? QUICK_REFUSALS : REFUSALS_PER_BUFFER)) return search.found;
      if (mayGiveUp) return undefined;
      // The buffer has a traversal of its own, which may rearrange BVHs, so the search has left them first.
      sight?.drawOccluders();
      search.find(Infinity);
      return search.found;
    };
    let found = findWithin(radius, true);
    if (found !== undefined) return found;
    // Where there is that much detail, the answer is likely to be very near.
    for (const share of WIDENING) found ??= findWithin(radius * share, false);
    return found ?? null;
  } finally {
    walk.end();
  }
}
