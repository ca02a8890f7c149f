// The probes of one room, in the room's own axes.
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Room } from "./room.js";

/** Probes across a room's shortest side: as a rule, and at the least. */
const PROBES_ACROSS = 5;
export const MIN_PROBES_ACROSS = 3;
/** How far a wall may be from the box's face, as a share of the shortest side. */
const TOLERANCE = 0.002;

/** A lattice that ends short of each flat wall, so that no probe is behind it. Past any other face it has one more layer. */
export class RoomGrid {
  readonly spacing: number;
  readonly counts: number[];
  /** The first probe, from `center`. */
  readonly corner: number[];
  readonly center: Vector3;
  readonly rotation: Quaternion;
  readonly halfSides: number[];
  readonly shortestSide: number;
  readonly tolerance: number;

  /** @param wanted The user's spacing, if any. */
  constructor({ center, rotation, sides, hasWall }: Room, capacity: number, wanted: number | null) {
    const shortest = (this.shortestSide = Math.min(...sides));
    let spacing = wanted === null ? shortest / PROBES_ACROSS : Math.min(wanted, shortest / MIN_PROBES_ACROSS);
    const countsFor = (step: number): number[] =>
      sides.map((side, axis) => Math.max(1, Math.round(side / step)) + +!hasWall[axis][0] + +!hasWall[axis][1]);
    while (countsFor(spacing).reduce((a, b) => a * b) > capacity) spacing *= 1.02;
    const shift = hasWall.map(([low, high]) => ((+low - +high) * spacing) / 2);
    this.spacing = spacing;
    this.counts = countsFor(spacing);
    this.corner = this.counts.map((count) => (-(count - 1) * spacing) / 2);
    this.center = Vector3.FromArray(shift).applyRotationQuaternion(rotation).addInPlace(center);
    this.rotation = rotation;
    this.halfSides = sides.map((side, axis) => (side + (+!hasWall[axis][0] + +!hasWall[axis][1]) * spacing) / 2);
    this.tolerance = TOLERANCE * shortest;
  }

  holds(points: readonly Vector3[]): boolean {
    const toRoom = Quaternion.Inverse(this.rotation);
    return points.every((point) =>
      point
        .subtract(this.center)
        .applyRotationQuaternion(toRoom)
        .asArray()
        .every((x, axis) => Math.abs(x) < this.halfSides[axis] + this.tolerance / 2),
    );
  }
}
