import type { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { ContactInfo } from "../../queries/sweeps.js";
import { clipMotion, MAX_SLIDES, OVERCLIP, type Capsule } from "./capsule.js";

/** In radii: the longest part of a move, and the least depth of a stair's tread. */
const STRIDE = 1 / 2;
const MAX_STRIDES = 64;
/** In radii: how far beyond a contact to look for the top of a step. The far ones get past a rounded edge. */
const TREAD_REACHES = [1 / 64, 1 / 4, STRIDE];
/** The steepest descent that it keeps to, as rise over run, whatever the slope limit. */
const MAX_GRADE = 4;
/** As a share of a stride: how far sideways stepping up or down may slide it. */
const MAX_DRIFT = 1 / 2;

/** What a capsule stands on. */
export interface Footing {
  contact: ContactInfo;
  /** Of the surface. On an edge that is not the contact's. */
  normal: Vector3;
  /** The height that steps are measured from. */
  level: number;
}

/** Moves a capsule over ground, up steps and along walls. Horizontal and vertical motion are swept apart. */
export class Walker {
  stepHeight: number = NaN;
  maxSlope: number = NaN;
  footing: Footing | null = null;
  hitsCeiling: boolean = false;

  constructor(private readonly capsule: Capsule) {}

  move(displacement: Vector3): void {
    const { capsule } = this;
    const strides = Math.min(Math.ceil(displacement.length() / (STRIDE * capsule.radius)), MAX_STRIDES) || 1;
    const across = capsule.flatten(displacement).scaleInPlace(1 / strides);
    const rise = displacement.dot(capsule.up) / strides;
    // A level motion may have a trace of a rise, from rounding.
    const isRising = rise > across.length() * OVERCLIP;
    this.hitsCeiling = false;
    for (let i = 0; i < strides; i++) {
      if (isRising) {
        this.footing = null;
        this.hitsCeiling ||= this.ascend(rise);
      }
      if (this.footing) this.footing = this.walk(across, this.footing);
      else this.cross(across, capsule.up);
      if (this.footing || isRising) continue;
      this.footing = -rise > capsule.tolerance ? this.descend(-rise) : this.land(-rise);
    }
  }

  private isWalkable(normal: Vector3): boolean {
    // A ramp that was modelled at the limit is within it.
    return normal.dot(this.capsule.up) >= Math.max(Math.cos(this.maxSlope) - OVERCLIP, OVERCLIP);
  }

  /** One stride on the ground: along it, or over a step if that gets farther. */
  private walk(wish: Vector3, { contact, level }: Footing): Footing | null {
    const { capsule, stepHeight } = this;
    const { feet, up, contacts, tolerance } = capsule;
    const [start, firstContact] = [feet.clone(), contacts.length];
    const top = level + stepHeight + tolerance;
    const drop =
      stepHeight + tolerance + Math.min(wish.length(), capsule.radius) * Math.min(Math.tan(this.maxSlope), MAX_GRADE);
    const isBlocked = this.cross(wish, this.isWalkable(contact.contactNormal!) ? contact.contactNormal! : up);
    const progress = feet.subtract(start).dot(wish);
    // Lifting and lowering take no time, so they must not slide it farther than the stride would.
    const maxDrift = wish.length() * MAX_DRIFT;
    const crossed = feet.clone();
    const footing = this.perch(this.snap(drop, top), crossed, maxDrift);
    if (!isBlocked || stepHeight === 0) return footing;

    const [end, endContacts] = [feet.clone(), contacts.splice(firstContact)];
    feet.copyFrom(start);
    this.ascend(Math.max(0, top - feet.dot(up)), maxDrift);
    contacts.length = firstContact;
    this.cross(capsule.flatten(start.subtract(feet)).addInPlace(wish), up);
    const lifted = feet.clone();
    const step = this.descend(feet.subtract(start).dot(up) + drop, top);
    if (step && step.level <= top && feet.subtract(start).dot(wish) > progress + wish.lengthSquared() / 256)
      return this.perch(step, lifted, maxDrift);
    feet.copyFrom(end);
    contacts.splice(firstContact, Infinity, ...endContacts);
    return footing;
  }

  /**
   * Makes a horizontal motion, and rises or sinks with the slope. What is too steep acts as an upright wall, so
   * sliding gains no height. Returns whether there was any such thing.
   */
  private cross(wish: Vector3, slope: Vector3): boolean {
    const { capsule } = this;
    const { up } = capsule;
    let normals: Vector3[] = [];
    let isBlocked = false;
    for (let i = 0; i < MAX_SLIDES; i++) {
      // Where each wall meets the slope, seen from above.
      const walls = normals.map((normal) => normal.subtract(slope.scale(normal.dot(up) / slope.dot(up))).normalize());
      const motion = clipMotion(wish, walls);
      const length = motion.length();
      if (length <= 4 * OVERCLIP * wish.length()) return isBlocked;
      const lift = (slope === up ? 0 : OVERCLIP * length) - slope.dot(motion) / slope.dot(up);
      const { contactNormal: normal, fraction, distance } = capsule.advance(up.scale(lift).addInPlace(motion));
      if (!normal) return isBlocked;
      wish = wish.scale(1 - fraction);
      if (distance > capsule.tolerance) normals = [];
      if (this.isWalkable(normal)) slope = normal;
      else isBlocked = normals.push(normal) > 0;
    }
    return true;
  }

  /** Returns whether a ceiling stopped it. */
  private ascend(distance: number, maxDrift?: number): boolean {
    const { capsule } = this;
    return capsule.slide(
      capsule.up.scale(distance),
      ({ contactNormal }, normals, rest) => this.isWalkable(contactNormal!.negate()) || this.isWedged(normals, rest),
      undefined,
      maxDrift,
    );
  }

  /**
   * Slides down until it can stand.
   * @param top The height of the highest step that it may stand on. By default that follows the feet.
   */
  private descend(distance: number, top?: number): Footing | null {
    const { capsule } = this;
    const { up, feet } = capsule;
    let footing: Footing | null = null;
    capsule.slide(up.scale(-distance), (contact, normals, rest) => {
      const normal = contact.contactNormal!;
      if (this.isWalkable(normal)) footing = { contact, normal, level: contact.pickedPoint!.dot(up) };
      else footing = this.findTread(contact, top ?? feet.dot(up) + this.stepHeight);
      if (!footing && this.isWedged(normals, rest)) footing = { contact, normal: up, level: feet.dot(up) };
      return !!footing;
    });
    return footing;
  }

  /** As `descend`, but it stays where it is unless it finds ground. */
  private snap(distance: number, top?: number): Footing | null {
    const { feet, contacts } = this.capsule;
    const [start, count] = [feet.clone(), contacts.length];
    const footing = this.descend(distance, top);
    if (footing) return footing;
    feet.copyFrom(start);
    contacts.length = count;
    return null;
  }

  /** If the way down to a footing led too far sideways, it stands part of the way down, as on the edge of a step. */
  private perch(footing: Footing | null, from: Vector3, maxDrift: number): Footing | null {
    const { capsule } = this;
    const { feet, up, contacts } = capsule;
    const way = feet.subtract(from);
    if (!footing || capsule.flatten(way).length() <= maxDrift + capsule.tolerance) return footing;
    feet.copyFrom(from);
    capsule.slide(up.scale(way.dot(up)), undefined, undefined, maxDrift);
    return { contact: contacts.at(-1) ?? footing.contact, normal: up, level: footing.level };
  }

  /** A fall so short that it might miss the ground which the capsule touches. */
  private land(distance: number): Footing | null {
    return this.snap(2 * this.capsule.tolerance) ?? this.descend(distance);
  }

  /** Whether steep surfaces meet in a crease that is not steep. */
  private isWedged(normals: Vector3[], rest: Vector3): boolean {
    return normals.length > 1 && Math.abs(rest.dot(this.capsule.up)) <= Math.sin(this.maxSlope) * rest.length();
  }

  /** A round foot meets the edge of a step at a steep angle. What lies beyond the contact tells that from a steep slope. */
  private findTread(contact: ContactInfo, top: number): Footing | null {
    const { capsule } = this;
    const { up, radius, feet } = capsule;
    const [point, normal] = [contact.pickedPoint!, contact.contactNormal!];
    const level = point.dot(up);
    if (level > top || normal.dot(up) <= OVERCLIP) return null;
    const outward = capsule.flatten(normal).normalize().scaleInPlace(-radius);
    const [origin, toPoint] = [capsule.pointAt(top - feet.dot(up)), capsule.flatten(point.subtract(feet))];
    if (capsule.probe(origin, outward.scale(STRIDE).addInPlace(toPoint)).hit) return null;
    const down = up.scale(level - top - capsule.tolerance);
    for (const reach of TREAD_REACHES) {
      const tread = capsule.probe(outward.scale(reach).addInPlace(toPoint).addInPlace(origin), down);
      // With nothing higher right behind it, the contact is the top.
      if (!tread.hit) return reach === TREAD_REACHES[0] ? { contact, normal: up, level } : null;
      if (this.isWalkable(tread.contactNormal!)) return { contact, normal: tread.contactNormal!, level };
    }
    return null;
  }
}
