import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { DeepestContact, SweepCapsule, type ContactInfo, type RayTracing } from "babylon-raytracing";

export const RADIUS = 0.35;
export const HEIGHT = 1.7;
const STEP_HEIGHT = 0.3;
/** The gap that is kept to every surface. */
const SKIN = 0.002;
/** A contact is ground if its normal points up by this much. A step's edge, under a round foot, barely does. */
const GROUND_NORMAL = 0.25;
const GRAVITY = 18;
const JUMP_SPEED = 7;
const MAX_SLIDES = 4;

/** An upright capsule that walks, climbs steps, slides along walls and is pushed by what moves. */
export class CharacterBody {
  /** What it stands on. */
  ground: ContactInfo | null = null;
  private upwardSpeed = 0;

  constructor(
    private readonly rt: RayTracing,
    readonly feet: Vector3,
  ) {}

  jump(): void {
    if (!this.ground) return;
    this.upwardSpeed = JUMP_SPEED;
    this.ground = null;
  }

  /** @param velocity Level with the floor. */
  update(velocity: Vector3, seconds: number): void {
    const overlap = DeepestContact(this.rt, ...this.axis(), RADIUS);
    if (overlap.hit) this.feet.addInPlace(overlap.contactNormal!.scale(overlap.depth + SKIN));

    // Up, across and down again, so that steps are no walls.
    const height = this.feet.y;
    if (this.ground) this.move(new Vector3(0, STEP_HEIGHT, 0));
    const lift = this.feet.y - height;
    this.slide(velocity.scale(seconds));
    this.upwardSpeed -= GRAVITY * seconds;
    const fall = new Vector3(0, this.upwardSpeed * seconds - lift, 0);
    if (this.ground && this.sweep(new Vector3(0, -lift - STEP_HEIGHT, 0)).hit) fall.y = -lift - STEP_HEIGHT;
    const contact = this.move(fall);
    this.ground = contact.hit && contact.contactNormal!.y > GROUND_NORMAL ? contact : null;
    if (this.ground) this.upwardSpeed = 0;
    else if (contact.hit) this.slide(fall.scale(1 - contact.fraction));
  }

  private axis(): [Vector3, Vector3] {
    return [this.feet.add(new Vector3(0, RADIUS, 0)), this.feet.add(new Vector3(0, HEIGHT - RADIUS, 0))];
  }

  private sweep(motion: Vector3): ContactInfo {
    return SweepCapsule(this.rt, ...this.axis(), RADIUS, motion);
  }

  /** Goes as far as it can, but for the skin. */
  private move(motion: Vector3): ContactInfo {
    const contact = this.sweep(motion);
    this.feet.addInPlace(motion.scale(contact.hit ? Math.max(0, contact.fraction - SKIN / motion.length()) : 1));
    return contact;
  }

  private slide(motion: Vector3): void {
    for (let i = 0; i < MAX_SLIDES; i++) {
      const { contactNormal: normal, fraction } = this.move(motion);
      if (!normal) return;
      motion = motion.subtract(normal.scale(normal.dot(motion))).scale(1 - fraction);
    }
  }
}
