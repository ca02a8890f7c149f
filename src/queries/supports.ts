import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { MAX_SLACK } from "../picking/tolerance.js";
import type { CapsuleContact, MovingCapsule } from "./capsuleTriangle.js";
import { tolerance } from "./touching.js";

/** In radians: a motion this near to a surface's plane runs along it, however exact the surface is. */
const MIN_TILT = 2 ** -20;
/** In radians: a steeper motion leads into the surface, however coarse that is. */
const MAX_TILT = 2 ** -5;
/** Of a triangle's altitude: one that stands higher above a support is an obstacle, not a seam. */
const MAX_SEAM = 2 ** -4;
/** Of the separation: how far one slide may sink. */
const MAX_SINKING = 2 ** -3;

/** The tangent plane at a contact. */
interface Support {
  normal: Vector3;
  point: Vector3;
  /** From the plane to the capsule's axis; zero if that is on or through it. */
  separation: number;
  /** How far the whole motion leads into the plane. */
  sinking: number;
  /** How far rounding can have lifted a triangle of this plane: at the contact, and for each unit away from it. */
  lift: number;
  tilt: number;
}

const corner = /* @__PURE__ */ new Vector3();

/**
 * The surfaces that a capsule touches at the start and does not move into. What lies behind their planes cannot be
 * entered more deeply than they already are, so it is no obstacle: that is what carries a slide over seams.
 */
export class Supports {
  readonly list: Support[] = [];

  /** Keeps a contact at the start, unless the motion leads into it. `touchingGap` must just have given `gap` for it. */
  add(corners: Float64Array, contact: CapsuleContact, capsule: MovingCapsule, gap: number): void {
    const roughness = tolerance.ofCorners(1 / 3, 1 / 3);
    const tilt = tolerance.altitude > 0 ? Math.min((2 * roughness) / tolerance.altitude, MAX_TILT) : 0;
    const sinking = contact.approach(capsule);
    if (sinking > (tilt + MIN_TILT) * capsule.distance) return;
    const { nearest, rounding } = contact;
    this.list.push({
      normal: contact.normal.clone(),
      point: new Vector3(nearest.coordinate(corners, 0), nearest.coordinate(corners, 1), nearest.coordinate(corners, 2)),
      separation: contact.isPierced ? 0 : contact.separation,
      sinking: Math.max(sinking, 0),
      lift: roughness + 2 * (gap + rounding),
      tilt,
    });
  }

  /**
   * How near the axis may come to a triangle that lies behind a support. Zero lets it through, and infinity means
   * that the triangle is behind none.
   */
  clearanceOf(corners: Float64Array, altitude: number): number {
    const highest = Math.max(altitude * MAX_SEAM, MAX_SLACK);
    let least = Infinity;
    next: for (const { normal, point, separation, sinking, lift, tilt } of this.list) {
      let top = 0;
      for (let at = 0; at < 9; at += 3) {
        const height = Vector3.FromArrayToRef(corners, at, corner).subtractInPlace(point).dot(normal);
        // An axis that reaches behind the plane would pass through what is there.
        if ((separation > 0 ? height : Math.abs(height)) > Math.min(lift + tilt * corner.length(), highest)) continue next;
        top = Math.max(top, height);
      }
      const allowed = top + Math.min(lift, highest) + Math.min(sinking, separation * MAX_SINKING);
      least = Math.min(least, Math.max(separation - allowed, separation / 2));
    }
    return least;
  }
}
