import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { readSteadyProjection } from "../../babylon/jitter.js";
import type { RecordValues } from "../../shader/records.js";

const flatProjection = new Matrix();

/** The share of the view's y that counts as depth under `projectionPlaneTilt`, so that clip w follows from depth alone. */
export function tiltOf(projection: ArrayLike<number>): number {
  return projection[11] === 0 ? 0 : projection[7] / projection[11];
}

/**
 * A camera in one frame. Its screen space is clip x and y with the depth in view, which is an affine image of the world
 * for any camera, and the same under reverse, infinite and logarithmic depth.
 */
export class CameraPose {
  readonly view = new Matrix();
  readonly projection = new Matrix();
  /** In the world, as shaders have it after rounding. */
  readonly eye = new Vector3();
  /** How far from the origin of the shaders' own world the eye is, which bounds their rounding errors. */
  private magnitude: number = 0;
  /** The sign of the view's z in front of the camera. */
  private forward: number = 1;
  /** Both are relative to the eye, so that no large translation costs precision. */
  private readonly toScreen = new Matrix();
  private readonly fromScreen = new Matrix();
  /** `toScreen` without TAA's jitter. */
  private readonly steady = new Matrix();
  private readonly toPrevious = new Matrix();

  read(camera: Camera): void {
    const { eye, toScreen } = this;
    this.view.copyFrom(camera.getViewMatrix());
    this.projection.copyFrom(camera.getProjectionMatrix());
    eye.copyFrom(camera.globalPosition);
    this.forward = camera.getScene().useRightHandedSystem ? -1 : 1;
    this.magnitude = 0;
    if (!camera.getScene().floatingOriginMode) {
      this.magnitude = eye.set(Math.fround(eye.x), Math.fround(eye.y), Math.fround(eye.z)).length();
    }
    this.compose(this.projection.m, toScreen);
    toScreen.invertToRef(this.fromScreen);
    this.compose(readSteadyProjection(camera, this.steady).m, this.steady);
  }

  /** Jitter does not count: a still camera under TAA keeps its long history. */
  equals(other: CameraPose): boolean {
    return this.steady.equals(other.steady) && this.eye.equals(other.eye);
  }

  /** The camera's fields of `RtView`. They last until its next call, since queued passes read them later. */
  describe(previous: CameraPose, anchor: readonly number[], height: number): RecordValues {
    const { eye, fromScreen, toPrevious } = this;
    const v = this.view.m;
    const p = this.projection.m;
    const q = previous.projection.m;
    Matrix.TranslationToRef(eye.x - previous.eye.x, eye.y - previous.eye.y, eye.z - previous.eye.z, toPrevious);
    toPrevious.multiplyToRef(previous.toScreen, toPrevious);
    return {
      fromScreen: fromScreen.m,
      toPrevious: toPrevious.m,
      eye: [eye.x - anchor[0], eye.y - anchor[1], eye.z - anchor[2]],
      magnitude: this.magnitude,
      right: [v[0], v[4], v[8]],
      up: [v[1], v[5], v[9]],
      wOfDepth: [p[11], p[15]],
      previousWOfDepth: [q[11], q[15]],
      pixelSize: (2 * Math.hypot(fromScreen.m[4], fromScreen.m[5], fromScreen.m[6])) / height,
      forward: this.forward,
    };
  }

  private compose(p: ArrayLike<number>, toScreen: Matrix): void {
    const tilt = tiltOf(p);
    Matrix.FromValuesToRef(p[0], p[1], 0, 0, p[4], p[5], tilt, 0, p[8], p[9], 1, 0, p[12], p[13], 0, 1, flatProjection);
    toScreen.copyFrom(this.view).setTranslationFromFloats(0, 0, 0).multiplyToRef(flatProjection, toScreen);
  }
}
