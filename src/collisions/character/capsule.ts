import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { QueryScene } from "../../queries/queryScene.js";
import type { SpatialOptions } from "../../queries/sceneWalk.js";
import { DeepestContact, SweepCapsule, SweepSphere, type ContactInfo } from "../../queries/sweeps.js";

/** The most sweeps in one slide. */
export const MAX_SLIDES = 12;
/** A slide turns this much farther than it must, so that rounding does not lead it back into the surface. */
export const OVERCLIP = 2 ** -16;
/** Of the radius: lengths below this do not count. */
const TOLERANCE = 2 ** -10;

/** The motion nearest to `wish` that leads into none of the planes with these unit normals. */
export function clipMotion(wish: Vector3, normals: readonly Vector3[]): Vector3 {
  const slack = -wish.length() * 2 ** -30;
  const isFree = (motion: Vector3): boolean => normals.every((normal) => motion.dot(normal) >= slack);
  if (isFree(wish)) return wish;
  for (const normal of normals) {
    const along = wish.subtract(normal.scale(Math.min(0, wish.dot(normal)) * (1 + OVERCLIP)));
    if (isFree(along)) return along;
  }
  let best = Vector3.Zero();
  for (const [i, normal] of normals.entries()) {
    for (const other of normals.slice(0, i)) {
      const crease = normal.cross(other).normalize();
      crease.scaleInPlace(crease.dot(wish));
      if (isFree(crease) && crease.lengthSquared() > best.lengthSquared()) best = crease;
    }
  }
  return best;
}

/** An upright capsule in a scene. It rests right on surfaces, with no skin: sweeps let it slide along what it touches. */
export class Capsule {
  /** Its lowest point. */
  readonly feet = new Vector3();
  radius: number = NaN;
  height: number = NaN;
  /** What `advance` has met. */
  contacts: ContactInfo[] = [];

  constructor(
    readonly rt: QueryScene,
    readonly up: Vector3,
    readonly filters: SpatialOptions,
  ) {}

  get tolerance(): number {
    return this.radius * TOLERANCE;
  }

  /** The point on its axis at this height above the feet. */
  pointAt(height: number): Vector3 {
    return this.up.scale(height).addInPlace(this.feet);
  }

  /** The horizontal part of a vector. */
  flatten(vector: Vector3): Vector3 {
    return vector.subtract(this.up.scale(vector.dot(this.up)));
  }

  /** Sweeps a point, which sees the meshes that the capsule does. */
  probe(from: Vector3, motion: Vector3): ContactInfo {
    return SweepSphere(this.rt, from, 0, motion, this.filters);
  }

  /** Moves until the first contact. */
  advance(motion: Vector3, filters: SpatialOptions = this.filters): ContactInfo {
    const { radius, height } = this;
    const contact = SweepCapsule(this.rt, this.pointAt(radius), this.pointAt(height - radius), radius, motion, filters);
    motion.scaleAndAddToRef(contact.fraction, this.feet);
    if (contact.hit) this.contacts.push(contact);
    return contact;
  }

  /**
   * Moves, and slides along what it meets.
   * @param stopsAt Gets each contact, the normals of all that it touches there, and the motion that these leave.
   * @param maxDrift For an upright motion: it ends once sliding has taken it this far sideways.
   * @returns Whether `stopsAt` ended it.
   */
  slide(
    wish: Vector3,
    stopsAt?: (contact: ContactInfo, normals: Vector3[], rest: Vector3) => boolean,
    filters?: SpatialOptions,
    maxDrift: number = Infinity,
  ): boolean {
    let normals: Vector3[] = [];
    for (let i = 0, motion = wish; i < MAX_SLIDES && motion.lengthSquared() > 0; i++) {
      const drift = this.flatten(motion).length();
      const share = drift > maxDrift ? maxDrift / drift : 1;
      const contact = this.advance(motion.scale(share), filters);
      if (!contact.hit) break;
      maxDrift = Math.max(0, maxDrift - drift * share * contact.fraction);
      if (contact.distance > this.tolerance) normals = [];
      normals.push(contact.contactNormal!);
      wish = wish.scale(1 - share * contact.fraction);
      motion = clipMotion(wish, normals);
      if (stopsAt?.(contact, normals, motion)) return true;
    }
    return false;
  }

  /**
   * Leaves what it overlaps. Each push is swept, so none leads through a floor. Returns whether it is free.
   * @param maxDepth It gives up at once on a deeper overlap.
   */
  pushOut(maxPushes: number = MAX_SLIDES, maxDepth: number = Infinity): boolean {
    const { radius, height, tolerance } = this;
    for (let i = 0; ; i++) {
      const overlap = DeepestContact(
        this.rt,
        this.pointAt(radius),
        this.pointAt(height - radius),
        radius,
        this.filters,
      );
      if (overlap.depth <= tolerance) return true;
      if (i === maxPushes || overlap.depth > maxDepth) return false;
      const before = this.feet.clone();
      this.contacts.push(overlap);
      // In a narrow corner a push is mostly lost to the other side, so it is scaled up until it clears this one.
      const normal = overlap.contactNormal!;
      let rest = null as Vector3 | null;
      this.slide(normal.scale(overlap.depth), (_, normals) => ((rest = clipMotion(normal, normals)), true));
      const depth = overlap.depth - this.feet.subtract(before).dot(normal);
      if (rest && rest.length() > 1 / 16)
        this.slide(rest.scale(Math.min(depth / rest.dot(normal), radius / rest.length())));
      if (Vector3.Distance(before, this.feet) < tolerance / 4) return false;
    }
  }
}
