import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { fail } from "../dxr/errors.js";
import type { QueryScene } from "./queryScene.js";
import type { Frame } from "./frame.js";
import { Region } from "./region.js";
import { SceneWalk, type SpatialOptions } from "./sceneWalk.js";
import { SceneTriangle } from "./sceneTriangle.js";

/** A query of your own. All that it is shown is in world space, and is reused by the next call. */
export interface TraversalCallbacks {
  /**
   * Whether to look inside a box. A number in place of true ranks it, as a distance would: among neighbours, lower
   * ranks go first.
   */
  bounds(min: Vector3, max: Vector3): boolean | number;
  /** Called for the triangles of accepted boxes. True ends the traversal; a number drops all boxes ranked above it. */
  triangle(triangle: SceneTriangle): boolean | number | void;
}

/** Shows the user a world box around each box. */
class CallbackRegion extends Region {
  private matrix!: Float64Array;
  private readonly box = [NaN, NaN, NaN, NaN, NaN, NaN];
  private readonly min = new Vector3();
  private readonly max = new Vector3();

  constructor(
    private readonly callbacks: TraversalCallbacks,
    private readonly walk: SceneWalk,
  ) {
    super();
  }

  enter(frame: Frame): void {
    this.matrix = frame.matrix;
  }

  scoreBounds(minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number): number {
    const { box, matrix: m } = this;
    if (!(minX <= maxX) || this.walk.tMax < 0) return Infinity;
    // Summed in the order that corners are, so that rounding leaves none of them outside.
    for (let i = 0; i < 6; i++) {
      const axis = i % 3;
      const isHigh = i > 2;
      box[i] =
        (m[axis] > 0 === isHigh ? maxX : minX) * m[axis] +
        (m[4 + axis] > 0 === isHigh ? maxY : minY) * m[4 + axis] +
        (m[8 + axis] > 0 === isHigh ? maxZ : minZ) * m[8 + axis] +
        m[12 + axis];
    }
    return this.ask();
  }

  private ask(): number {
    const answer = this.callbacks.bounds(this.min.fromArray(this.box, 0), this.max.fromArray(this.box, 3));
    if (Number.isNaN(answer)) fail("bounds", "returned NaN");
    return typeof answer === "number" ? Math.max(answer, 0) : answer ? 0 : Infinity;
  }
}

/** Walks the scene's BVHs with your own tests. Returns whether `triangle` ended the traversal. */
export function TraverseScene(rt: QueryScene, callbacks: TraversalCallbacks, options?: SpatialOptions): boolean {
  if (typeof callbacks?.bounds !== "function" || typeof callbacks.triangle !== "function") {
    fail("callbacks", "must have the functions bounds and triangle");
  }
  const triangle = new SceneTriangle();
  const visit = (walk: SceneWalk): void => {
    walk.skipPieces();
    const answer = callbacks.triangle(triangle.read(walk));
    if (answer === true) walk.stop();
    else if (typeof answer === "number" && answer < walk.tMax) walk.tMax = Math.max(answer, 0);
  };
  const walk = SceneWalk.begin(rt, options);
  try {
    walk.run(Vector3.ZeroReadOnly, new CallbackRegion(callbacks, walk), Infinity, () => walk.visitTriangles(visit));
    return walk.tMax < 0;
  } finally {
    walk.end();
  }
}
