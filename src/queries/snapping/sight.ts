import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Picker } from "../picker.js";
import type { CastOptions } from "../query.js";
import type { Rectangle, Screen } from "../selection/screen.js";
import { Visibility } from "../selection/visibility.js";

/**
 * Tells which points near the pointer are hidden. A face must be a pixel's width in front of a point to hide it, since
 * a model's edge lines seldom lie exactly on its faces.
 */
export class Sight {
  /** Null until `drawOccluders`. */
  private visibility: Visibility | null = null;
  private readonly start = new Vector3();
  private readonly end = new Vector3();
  /** A pixel's width, as a depth. In perspective it is a share of the depth. */
  private readonly allowance: number;

  /** @param occluders Say what hides things. */
  constructor(
    private readonly picker: Picker,
    private readonly screen: Screen,
    private readonly rectangle: Rectangle,
    private readonly occluders: CastOptions,
  ) {
    const [x, y] = rectangle;
    const beside = new Vector3();
    screen.lineOfSight(x, y, -1, this.start, this.end);
    screen.lineOfSight(x + 1, y, -1, this.start, beside);
    const [slopeX, slopeY, slopeZ] = screen.isPerspective ? screen.w : screen.depth;
    this.allowance = Vector3.Distance(this.end, beside) * Math.hypot(slopeX, slopeY, slopeZ);
  }

  /** From now on `hidesBox` can tell. It costs as much as hundreds of rays. */
  drawOccluders(): void {
    this.visibility = Visibility.of(this.picker, this.screen, this.rectangle, null, this.occluders);
  }

  /** False where it cannot tell. */
  hidesBox(rectangle: Float64Array, nearest: number): boolean {
    return this.visibility?.hides(rectangle, this.bringForward(nearest)) ?? false;
  }

  hidesPoint(x: number, y: number, depth: number): boolean {
    this.screen.lineOfSight(x, y, this.bringForward(depth), this.start, this.end);
    return this.picker.isOccluded(this.start, this.end, this.occluders);
  }

  private bringForward(depth: number): number {
    return depth - this.allowance * (this.screen.isPerspective ? -depth : 1);
  }
}
