import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import type { MeshPredicate } from "@babylonjs/core/Culling/ray.core.js";
import type { IVector2Like } from "@babylonjs/core/Maths/math.like.js";
import type { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { enableBoxNodes } from "../../accel/boxNodes.js";
import { fail } from "../../dxr/errors.js";
import { PolygonTree } from "../../math/polygonTree.js";
import { checkPlane } from "../checks.js";
import { FILTER_OPTIONS, type QueryOptions } from "../queryOptions.js";
import type { QueryScene } from "../queryScene.js";
import { SceneWalk } from "../sceneWalk.js";
import { checkScreenPoint, isCamera, screenOf, type Affine, type Rectangle } from "./screen.js";
import { SelectionWalk, type SelectedMesh } from "./selectionWalk.js";
import { Visibility } from "./visibility.js";

/** What a selection takes, and what it gives. */
export interface SelectionOptions extends Pick<QueryOptions, "mask" | "predicate" | "includeHidden" | "clipPlanes"> {
  /**
   * What is selected as one: a mesh with all its thin instances, each mesh and each thin instance (the default), or each
   * face of those.
   */
  level?: "meshes" | "thinInstances" | "faces";
  /** Takes only what lies wholly inside, and not all that is touched. */
  whollyInside?: boolean;
  /** Leaves out what is hidden behind other surfaces. What is partly visible counts. */
  visibleOnly?: boolean;
  /** With `visibleOnly`, return false for a mesh that hides nothing, such as glass. `mask` and `predicate` do not say. */
  occluderPredicate?: MeshPredicate;
  /** With `visibleOnly`, sees through texels that the material cuts out. */
  alphaTest?: boolean;
  /** Whose screen it is. The default is that of `scene.pick`. */
  camera?: Camera | null;
}

const OPTIONS = {
  ...FILTER_OPTIONS,
  level: "string",
  whollyInside: "boolean",
  visibleOnly: "boolean",
  occluderPredicate: "function",
  alphaTest: "boolean",
  camera: "object",
};
const LEVELS = ["meshes", "thinInstances", "faces"];
const EVERYWHERE = [-Infinity, -Infinity, Infinity, Infinity];

/** What is selected: what is on the inner side of all `planes`, and is seen in the rectangle and the lasso. */
interface Request {
  planes?: Affine[];
  camera?: Camera;
  rectangle?: Rectangle;
  lasso?: PolygonTree;
}

/**
 * Selects what is in a camera's view, or in any convex volume.
 * @param frustum A camera, or planes whose normals point inwards, as `Frustum.GetPlanes` gives them.
 */
export function SelectInFrustum(
  rt: QueryScene,
  frustum: Camera | readonly Plane[],
  options?: SelectionOptions,
): SelectedMesh[] {
  if (isCamera(frustum)) return select(rt, { camera: frustum, rectangle: EVERYWHERE }, options);
  if (!Array.isArray(frustum)) fail("frustum", "must be a Camera or an array of planes");
  const planes: Affine[] = [];
  for (const [i, plane] of frustum.entries()) {
    checkPlane(`frustum[${i}]`, plane);
    // Babylon gives a far plane at infinity as all zeros.
    if (plane.normal.lengthSquared() > 0 || plane.d < 0) planes.push(plane.asArray());
  }
  return select(rt, { planes }, options);
}

/** Selects what is seen between two opposite corners, in the coordinates of `scene.pick`. */
export function SelectInRectangle(
  rt: QueryScene,
  from: IVector2Like,
  to: IVector2Like,
  options?: SelectionOptions,
): SelectedMesh[] {
  checkScreenPoint("from", from);
  checkScreenPoint("to", to);
  return select(rt, { rectangle: boundsOf([from, to]) }, options);
}

/**
 * Selects what is seen in a polygon, in the coordinates of `scene.pick`. It may be concave, and where it crosses itself
 * the even-odd rule says what is inside. With fewer than three points nothing is.
 */
export function SelectInLasso(
  rt: QueryScene,
  points: readonly IVector2Like[],
  options?: SelectionOptions,
): SelectedMesh[] {
  if (!Array.isArray(points)) fail("points", "must be an array of { x, y }");
  const corners: number[] = [];
  for (let i = 0; i < points.length; i++) {
    if (!Number.isFinite(points[i]?.x + points[i]?.y)) checkScreenPoint(`points[${i}]`, points[i]);
    corners.push(points[i].x, points[i].y);
  }
  const isEmpty = points.length < 3;
  return select(
    rt,
    { rectangle: boundsOf(isEmpty ? [] : points), lasso: isEmpty ? undefined : new PolygonTree(corners) },
    options,
  );
}

function select(rt: QueryScene, request: Request, given: SelectionOptions | undefined): SelectedMesh[] {
  enableBoxNodes();
  const walk = SceneWalk.begin(rt, given, OPTIONS, true);
  try {
    const { picker, scene } = rt;
    const options = given ?? {};
    const { level, visibleOnly, occluderPredicate, clipPlanes, alphaTest } = options;
    if (!LEVELS.includes(level ?? LEVELS[0])) fail("level", `must be one of ${LEVELS.join(", ")}, not "${level}"`);
    const { planes = [], rectangle, lasso = null } = request;
    if (!rectangle && !visibleOnly)
      return new SelectionWalk(picker, { planes, screen: null, lasso }, options, null).select();

    const screen = screenOf(scene, request.camera ?? options.camera);
    const seen = screen.crop(rectangle ?? EVERYWHERE);
    if (seen[0] > seen[2] || seen[1] > seen[3]) return [];
    const occluders = { predicate: occluderPredicate, clipPlanes, alphaTest };
    const visibility = visibleOnly ? Visibility.of(picker, screen, seen, lasso, occluders) : null;
    return new SelectionWalk(
      picker,
      { planes: [...screen.frustum(seen), ...planes], screen, lasso },
      options,
      visibility,
    ).select();
  } finally {
    walk.end();
  }
}

function boundsOf(points: readonly IVector2Like[]): Rectangle {
  let left = Infinity, top = Infinity, right = -Infinity, bottom = -Infinity; // prettier-ignore
  for (const { x, y } of points) {
    left = Math.min(left, x);
    top = Math.min(top, y);
    right = Math.max(right, x);
    bottom = Math.max(bottom, y);
  }
  return [left, top, right, bottom];
}
