import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { SceneWalk } from "./sceneWalk.js";
import { MAX_SLACK } from "./tolerance.js";
import { CapsuleContact, type MovingCapsule } from "./capsuleTriangle.js";
import { Supports } from "./supports.js";
import { SweptRegion } from "./sweptRegion.js";
import { roomAround, touchingGap } from "./touching.js";

/** The least and the most that a capsule may sink into a surface that it only grazes, as fractions of its radius. */
const MIN_GRAZE = 2 ** -20;
const MAX_GRAZE = 2 ** -8;

// Filled and read within one triangle's test.
const contact = /* @__PURE__ */ new CapsuleContact();

/** Finds a capsule's first contact, or the deepest of those at one time. It is left in the walk's `best` and `offset`. */
export class ContactSearch {
  readonly normal = new Vector3();
  /** From the capsule to the triangle at the start; negative if they overlap. */
  gap: number = NaN;
  private readonly region = new SweptRegion();
  private readonly supports = new Supports();
  /** What the best contact's triangle was given. */
  private bestClearance: number = NaN;
  private areSupportsKnown: boolean = false;
  private readonly room: number;

  constructor(
    private readonly walk: SceneWalk,
    private readonly center: Vector3,
    private readonly capsule: MovingCapsule,
  ) {
    const { region } = this;
    const { halfAxis, motion, radius, distance } = capsule;
    this.room = roomAround(center, radius + Math.hypot(...halfAxis) + distance);
    region.radius = radius + this.room;
    for (let axis = 0; axis < 3; axis++) {
      region.halfAxes[axis] = halfAxis[axis];
      region.motion[axis] = motion[axis];
    }
  }

  findDeepest(): void {
    this.search(0, () => {
      contact.start(this.walk, this.capsule);
      const gap = contact.separation - this.capsule.radius;
      if (gap <= 0 || (gap <= this.room && gap <= this.touchingGap())) this.keep(gap);
    });
  }

  /** The walk's `tMax` becomes the share of the motion that is free. */
  findFirst(): void {
    const visit = (): void => this.sweepTriangle();
    this.search(1, visit);
    if (!this.walk.best.mesh || this.supports.clearanceOf(this.walk.bestCorners) >= this.bestClearance) return;
    // The contact lies behind a support that was found after it.
    this.areSupportsKnown = true;
    this.walk.best.mesh = null;
    this.search(1, visit);
  }

  private search(limit: number, visit: () => void): void {
    this.walk.runInParts(this.center, this.region, limit, (walk) => walk.visitTriangles(visit));
  }

  private touchingGap(): number {
    return Math.min(touchingGap(this.walk, contact.nearest, contact.normal, this.capsule.radius), this.room);
  }

  private sweepTriangle(): void {
    const { walk, capsule, supports, room } = this;
    const { corners } = walk;
    const { radius } = capsule;
    let clearance = supports.clearanceOf(corners);
    if (clearance === 0) return;
    contact.start(walk, capsule);
    const startGap = contact.separation - radius;
    const isSupport = startGap <= room && !this.areSupportsKnown && supports.mayKeep(contact, capsule);
    let slack = isSupport || (startGap > 0 && startGap <= room) ? this.touchingGap() : 0;
    if (startGap <= slack) {
      if (isSupport) {
        supports.add(corners, contact, capsule, slack);
        clearance = supports.clearanceOf(corners);
      }
      if (clearance === 0 || (walk.tMax === 0 && startGap >= this.gap)) return;
    } else {
      if (!contact.advance(corners, capsule, radius, walk.tMax, room)) return;
      slack = this.touchingGap();
      // A motion that ends within a touch of the triangle meets it there.
      if (contact.time > walk.tMax && (walk.best.mesh || (contact.time - 1) * contact.approach(capsule) > slack))
        return;
    }
    if (!contact.isPierced) {
      const touching = Math.min(radius, contact.separation);
      const graze = Math.min(slack + radius * MIN_GRAZE, MAX_SLACK, touching * MAX_GRAZE) + 2 * contact.rounding;
      // An obstacle is judged by the whole line, or motions that are each too short to count would add up to a way through.
      const [target, limit] = clearance < Infinity ? [clearance, 1] : [Math.max(touching - graze, 0), Infinity];
      if (!contact.wouldReach(corners, capsule, target, limit)) return;
    } else if (clearance < Infinity || contact.approach(capsule) <= 0) {
      return;
    }
    if (!this.keep(startGap)) return;
    this.walk.bestCorners.set(corners);
    this.bestClearance = clearance;
  }

  private keep(gap: number): boolean {
    const { walk } = this;
    const { corners, best, offset } = walk;
    const time = Math.min(contact.time, walk.tMax);
    if (best.mesh && time === walk.tMax && gap >= this.gap) return false;
    best.copy(walk.identify());
    ({ u: best.u, v: best.v } = walk.toFace(contact.nearest));
    for (let axis = 0; axis < 3; axis++) offset[axis] = contact.nearest.coordinate(corners, axis);
    walk.tMax = time;
    this.gap = gap;
    this.normal.copyFrom(contact.normal);
    return true;
  }
}
