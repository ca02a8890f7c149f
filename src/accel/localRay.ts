import { Ray } from "@babylonjs/core/Culling/ray.core.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { invertLinear } from "../math/invert.js";
import { thicken, type Numbers } from "../math/matrices.js";

/** Stands for 0 in a direction. Its inverse is finite, so that no product is NaN. */
const TINY = 1e-200;

/** A space is the inverse of a matrix's linear part, laid out as that is, and then the matrix's own translation. */
export enum Space {
  Translation = 12,
  Size = 15,
}

const space = new Float64Array(Space.Size);

/** Writes the space that the matrix at `at` places. Returns whether the matrix is flat. */
export function writeSpace(m: Numbers, at: number, result: Float64Array): boolean {
  const thick = thicken(m, at);
  if (thick) invertLinear(thick, 0, result);
  else invertLinear(m, at, result);
  for (let i = 0; i < 3; i++) result[Space.Translation + i] = m[at + 12 + i];
  return thick !== null;
}

/** A ray in some space, in doubles. Its direction is never normalised, so `t` means the same in every space. */
export class LocalRay {
  originX: number = NaN;
  originY: number = NaN;
  originZ: number = NaN;
  directionX: number = NaN;
  directionY: number = NaN;
  directionZ: number = NaN;
  inverseX: number = NaN;
  inverseY: number = NaN;
  inverseZ: number = NaN;
  /** One unit of the world in this space's units, along the axis on which that is least. */
  scale: number = NaN;
  /** The size of the translations that place this space. */
  shift: number = NaN;
  /** Whether the last matrix entered was flat. */
  isFlat: boolean = false;

  get speed(): number {
    return Math.sqrt(this.directionX ** 2 + this.directionY ** 2 + this.directionZ ** 2);
  }

  /** Whether it is finite and has a direction. */
  get isValid(): boolean {
    const { speed } = this;
    return speed > 0 && Math.abs(this.originX + this.originY + this.originZ) + speed < Infinity;
  }

  set(origin: Vector3, direction: Vector3): void {
    this.originX = origin.x;
    this.originY = origin.y;
    this.originZ = origin.z;
    this.directionX = direction.x;
    this.directionY = direction.y;
    this.directionZ = direction.z;
    this.scale = 1;
    this.shift = 0;
  }

  /** Needed before box tests. */
  invertDirection(): void {
    this.inverseX = 1 / (this.directionX + 2 * TINY * +(Math.abs(this.directionX) < TINY));
    this.inverseY = 1 / (this.directionY + 2 * TINY * +(Math.abs(this.directionY) < TINY));
    this.inverseZ = 1 / (this.directionZ + 2 * TINY * +(Math.abs(this.directionZ) < TINY));
  }

  /** Becomes `outer` as seen from the space that the matrix at `at` places. Returns false if that leaves no area. */
  enter(outer: LocalRay, m: Numbers, at: number): boolean {
    this.isFlat = writeSpace(m, at, space);
    if (!(Math.abs(space[0]) < Infinity)) return false;
    this.enterSpace(outer, space, 0, Space.Translation);
    let gain = Infinity;
    this.shift = outer.shift;
    for (let i = 0; i < 3; i++) {
      gain = Math.min(gain, space[i] * space[i] + space[i + 4] * space[i + 4] + space[i + 8] * space[i + 8]);
      this.shift += Math.abs(space[Space.Translation + i]);
    }
    this.scale = outer.scale * Math.sqrt(gain);
    return true;
  }

  /** Sets the origin and the direction alone. The translation goes first, which keeps precision far from the origin. */
  enterSpace(outer: LocalRay, spaces: Float64Array, at: number, translationAt: number): void {
    const xx = spaces[at], xy = spaces[at + 4], xz = spaces[at + 8]; // prettier-ignore
    const yx = spaces[at + 1], yy = spaces[at + 5], yz = spaces[at + 9]; // prettier-ignore
    const zx = spaces[at + 2], zy = spaces[at + 6], zz = spaces[at + 10]; // prettier-ignore
    const x = outer.originX - spaces[translationAt];
    const y = outer.originY - spaces[translationAt + 1];
    const z = outer.originZ - spaces[translationAt + 2];
    const { directionX, directionY, directionZ } = outer;
    this.originX = xx * x + xy * y + xz * z;
    this.originY = yx * x + yy * y + yz * z;
    this.originZ = zx * x + zy * y + zz * z;
    this.directionX = xx * directionX + xy * directionY + xz * directionZ;
    this.directionY = yx * directionX + yy * directionY + yz * directionZ;
    this.directionZ = zx * directionX + zy * directionY + zz * directionZ;
  }

  pointAt(t: number, result: Vector3): Vector3 {
    return result.copyFromFloats(
      this.originX + t * this.directionX,
      this.originY + t * this.directionY,
      this.originZ + t * this.directionZ,
    );
  }

  /** From `start` to `end`, normalised, as Babylon hands rays to meshes and predicates. */
  toRay(start: number, end: number, epsilon: number): Ray {
    const { speed } = this;
    const direction = new Vector3(this.directionX / speed, this.directionY / speed, this.directionZ / speed);
    return new Ray(this.pointAt(start, new Vector3()), direction, (end - start) * speed, epsilon);
  }
}
