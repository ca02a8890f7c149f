import { Ray } from "@babylonjs/core/Culling/ray.core.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { invertLinear } from "../math/invert.js";
import { thicken, type Numbers } from "../math/matrices.js";

/** Stands for 0 in a direction. Its inverse is finite, so that no product is NaN. */
const TINY = 1e-200;

const inverse = new Float64Array(12);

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

  /**
   * Becomes `outer` as seen from the space that the matrix at `at` places. The translation goes first, which keeps
   * precision far from the origin. Returns false if the matrix leaves no area.
   */
  enter(outer: LocalRay, m: Numbers, at: number): boolean {
    const thick = thicken(m, at);
    this.isFlat = thick !== null;
    if (thick) invertLinear(thick, 0, inverse);
    else invertLinear(m, at, inverse);
    const xx = inverse[0], xy = inverse[4], xz = inverse[8]; // prettier-ignore
    const yx = inverse[1], yy = inverse[5], yz = inverse[9]; // prettier-ignore
    const zx = inverse[2], zy = inverse[6], zz = inverse[10]; // prettier-ignore
    if (!(Math.abs(xx) < Infinity)) return false;
    const x = outer.originX - m[at + 12];
    const y = outer.originY - m[at + 13];
    const z = outer.originZ - m[at + 14];
    const { directionX, directionY, directionZ } = outer;
    this.originX = xx * x + xy * y + xz * z;
    this.originY = yx * x + yy * y + yz * z;
    this.originZ = zx * x + zy * y + zz * z;
    this.directionX = xx * directionX + xy * directionY + xz * directionZ;
    this.directionY = yx * directionX + yy * directionY + yz * directionZ;
    this.directionZ = zx * directionX + zy * directionY + zz * directionZ;
    const gain = Math.min(xx * xx + xy * xy + xz * xz, yx * yx + yy * yy + yz * yz, zx * zx + zy * zy + zz * zz);
    this.shift = outer.shift + Math.abs(m[at + 12]) + Math.abs(m[at + 13]) + Math.abs(m[at + 14]);
    this.scale = outer.scale * Math.sqrt(gain);
    return true;
  }

  /** A generous test of a mesh's own box, which spares posing or scanning it for a ray that only passes by. */
  meetsBounds(bounds: Float64Array, search: { tMax: number }): boolean {
    this.invertDirection();
    const margin = (bounds[3] - bounds[0] + (bounds[4] - bounds[1]) + (bounds[5] - bounds[2])) * 2 ** -8;
    let entry = 0;
    let exit = search.tMax;
    for (let axis = 0; axis < 3; axis++) {
      const origin = axis === 0 ? this.originX : axis === 1 ? this.originY : this.originZ;
      const reciprocal = axis === 0 ? this.inverseX : axis === 1 ? this.inverseY : this.inverseZ;
      const low = (bounds[axis] - margin - origin) * reciprocal;
      const high = (bounds[axis + 3] + margin - origin) * reciprocal;
      entry = Math.max(entry, reciprocal < 0 ? high : low);
      exit = Math.min(exit, reciprocal < 0 ? low : high);
    }
    return entry * (1 - 2 ** -40) <= exit;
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
