import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { SceneWalk } from "./sceneWalk.js";
import { roundingOf, SegmentPoint } from "./segmentTriangle.js";

/** Newton's method needs about five; at a tangent it halves the error with each. */
const MAX_STEPS = 64;

/** A capsule whose centre starts at the query's origin. A sphere is one with no length. */
export interface MovingCapsule {
  /** From the centre to one end of the axis. */
  halfAxis: readonly number[];
  radius: number;
  motion: readonly number[];
  /** The length of the motion. */
  distance: number;
}

/** Where a capsule touches the triangle that a walk is at. */
export class CapsuleContact {
  readonly nearest = new SegmentPoint();
  /** From the triangle towards the capsule. */
  readonly normal = new Vector3();
  /** The share of the motion. */
  time: number = NaN;
  /** From the triangle to the capsule's axis; negative if the axis pierces it. */
  separation: number = NaN;
  /** The error of `separation`. */
  rounding: number = NaN;

  /** Whether the axis is on or through the triangle. */
  get isPierced(): boolean {
    return this.separation <= this.rounding;
  }

  /** Measures at the start of the motion. */
  start(walk: SceneWalk, capsule: MovingCapsule): void {
    this.measure(walk.corners, capsule, 0);
    if (this.isPierced) this.leaveByFace(walk, capsule);
  }

  /** Whether the motion goes on to a separation of `target` by `limit`. The contact stays as it is. */
  wouldReach(corners: Float64Array, capsule: MovingCapsule, target: number, limit: number): boolean {
    const { time } = this;
    const { x, y, z } = this.normal;
    if (!this.advance(corners, capsule, target, limit, 0)) return false;
    this.measure(corners, capsule, time);
    this.normal.copyFromFloats(x, y, z);
    return true;
  }

  /** How far the whole motion leads against the normal. */
  approach({ motion }: MovingCapsule): number {
    const { normal } = this;
    return -(normal.x * motion[0] + normal.y * motion[1] + normal.z * motion[2]);
  }

  /**
   * Goes on to a separation of `target`. Returns false if at `limit` more than `slack` of the way there is left.
   * The separation is convex in time, so Newton's method never oversteps, and once it grows it grows for good.
   */
  advance(corners: Float64Array, capsule: MovingCapsule, target: number, limit: number, slack: number): boolean {
    for (let step = 0; step < MAX_STEPS && this.separation - target > this.rounding; step++) {
      const approach = this.approach(capsule);
      const time = this.time + (this.separation - target) / approach;
      if (!(approach > 0 && (time - limit) * approach <= slack)) return false;
      this.measure(corners, capsule, time);
    }
    return true;
  }

  /** Keeps the last normal if the axis is too near the triangle to give one. */
  private measure(corners: Float64Array, { halfAxis, motion }: MovingCapsule, time: number): void {
    const { nearest } = this;
    const { segment } = nearest;
    for (let axis = 0; axis < 3; axis++) {
      segment[axis] = time * motion[axis] - halfAxis[axis];
      segment[3 + axis] = 2 * halfAxis[axis];
    }
    nearest.findForSegment(corners);
    this.time = time;
    this.separation = Math.sqrt(nearest.distance);
    this.rounding = roundingOf(corners) + roundingOf(segment);
    if (this.isPierced) return;
    nearest.directionToRef(corners, this.normal);
  }

  /** The axis is on or through the triangle. The way out is to the side that the centre is on, or else the front. */
  private leaveByFace({ corners, frame, entry }: SceneWalk, { halfAxis }: MovingCapsule): void {
    const { normal } = this;
    const [a, b, c] = [0, 3, 6].map((at) => Vector3.FromArray(corners, at));
    const axis = Vector3.FromArray(halfAxis);
    Vector3.CrossToRef(b.subtractInPlace(a), c.subtractInPlace(a), normal);
    if (normal.lengthSquared() === 0) {
      // With no face, any direction across the line that it lies on will do.
      const line = b.lengthSquared() > c.lengthSquared() ? b : c;
      Vector3.CrossToRef(line, axis, normal);
      if (normal.lengthSquared() === 0) (line.lengthSquared() > 0 ? line : axis).getNormalToRef(normal);
      if (!(normal.lengthSquared() > 0)) normal.copyFromFloats(0, 1, 0);
    }
    const height = -Vector3.Dot(normal.normalize(), a);
    const facesBack = entry!.source.isCounterclockwise !== frame.determinant < 0;
    if (Math.abs(height) > this.rounding ? height < 0 : facesBack) normal.negateInPlace();
    this.separation = Math.min(0, Math.abs(height) - Math.abs(Vector3.Dot(normal, axis)));
  }
}
