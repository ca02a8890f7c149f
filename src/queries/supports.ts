import { MAX_SLACK } from "./tolerance.js";
import type { CapsuleContact, MovingCapsule } from "./capsuleTriangle.js";
import { tolerance } from "./touching.js";

/** In radians: a motion this near to a surface's plane runs along it, however exact the surface is. */
const MIN_TILT = 2 ** -20;
/** In radians: a steeper motion leads into the surface, however coarse that is. */
const MAX_TILT = 2 ** -5;
/** A triangle that rises above a support by more than this fraction of its altitude is an obstacle, not a seam. */
const MAX_SEAM = 2 ** -4;
/** How far one slide may sink, as a fraction of the separation. */
const MAX_SINKING = 2 ** -3;
/** Only the deepest are kept, since every triangle is held against each. */
const MAX_SUPPORTS = 6;

/** The tangent plane at a contact. */
interface Support {
  normal: number[];
  point: number[];
  /** From the plane to the capsule's axis; zero if that is on or through it. */
  separation: number;
  /** How far the whole motion leads into the plane. */
  sinking: number;
  /** How far rounding can have lifted a triangle of this plane: at the contact, and for each unit away from it. */
  lift: number;
  tilt: number;
}

/**
 * The surfaces that a capsule touches at the start and does not move into. What lies behind their planes cannot be
 * entered more deeply than they already are, so it is no obstacle: that is what carries a slide over seams.
 */
export class Supports {
  private readonly list: Support[] = [];

  /** A quick test of whether `add` could keep a contact. */
  mayKeep(contact: CapsuleContact, capsule: MovingCapsule): boolean {
    const { list } = this;
    const hasRoom = list.length < MAX_SUPPORTS || contact.separation < list[MAX_SUPPORTS - 1].separation;
    return hasRoom && contact.approach(capsule) <= (MAX_TILT + MIN_TILT) * capsule.distance;
  }

  /** Keeps a contact at the start, unless the motion leads into it. `touchingGap` must just have given `gap` for it. */
  add(corners: Float64Array, contact: CapsuleContact, capsule: MovingCapsule, gap: number): void {
    const { list } = this;
    const roughness = tolerance.ofCorners(1 / 3, 1 / 3);
    const tilt = tolerance.altitude > 0 ? Math.min((2 * roughness) / tolerance.altitude, MAX_TILT) : 0;
    const sinking = contact.approach(capsule);
    if (sinking > (tilt + MIN_TILT) * capsule.distance) return;
    const separation = contact.isPierced ? 0 : contact.separation;
    let at = list.length;
    while (at > 0 && separation < list[at - 1].separation) at--;
    const { nearest, rounding } = contact;
    const point = [nearest.coordinate(corners, 0), nearest.coordinate(corners, 1), nearest.coordinate(corners, 2)];
    const lift = roughness + 2 * (gap + rounding);
    list.splice(at, 0, { normal: contact.normal.asArray(), point, separation, sinking, lift, tilt });
    if (list.length > MAX_SUPPORTS) list.pop();
  }

  /**
   * How near the axis may come to a triangle that lies behind a support. Zero lets it through, and infinity means
   * that the triangle is behind none.
   */
  clearanceOf(corners: Float64Array): number {
    let least = Infinity;
    for (const support of this.list) {
      const top = heightAbove(support, corners);
      if (top === Infinity || (top > MAX_SLACK && top > altitudeOf(corners) * MAX_SEAM)) continue;
      const { separation, sinking } = support;
      if (separation === 0 || sinking <= separation * MAX_SINKING) return 0;
      least = Math.min(least, separation * (1 - MAX_SINKING));
    }
    return least;
  }
}

/** The height of a triangle's highest corner, or infinity if rounding does not account for it. */
function heightAbove({ normal, point, separation, lift, tilt }: Support, corners: Float64Array): number {
  let top = 0;
  for (let at = 0; at < 9; at += 3) {
    const x = corners[at] - point[0], y = corners[at + 1] - point[1], z = corners[at + 2] - point[2]; // prettier-ignore
    const signed = x * normal[0] + y * normal[1] + z * normal[2];
    // An axis that reaches behind the plane would pass through what is there.
    const height = separation > 0 ? signed : Math.abs(signed);
    if (height > lift + tilt * (Math.abs(x) + Math.abs(y) + Math.abs(z))) return Infinity;
    if (height > top) top = height;
  }
  return top;
}

function altitudeOf(p: Float64Array): number {
  const ux = p[3] - p[0], uy = p[4] - p[1], uz = p[5] - p[2], vx = p[6] - p[0], vy = p[7] - p[1], vz = p[8] - p[2]; // prettier-ignore
  const area = Math.hypot(uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx);
  return area / Math.max(Math.hypot(ux, uy, uz), Math.hypot(vx, vy, vz)) || 0;
}
