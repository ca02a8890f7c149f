import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import type { IVector2Like } from "@babylonjs/core/Maths/math.like.js";
import type { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { fail } from "../../dxr/errors.js";
import { determinant } from "../../math/matrices.js";

/** The coefficients of x, y, z and 1 in an affine function of a point. As a half-space, it is where that is zero or more. */
export type Affine = readonly number[];

/** The least x and y, then the greatest. */
export type Rectangle = readonly number[];

/** In pixels. Gives a rectangle with no area an inside that rounding cannot close. */
const RIM = 2 ** -16;

const mix = (a: Affine, weightA: number, b: Affine, weightB: number): Affine =>
  a.map((value, i) => value * weightA + b[i] * weightB);

/** How a camera takes the world to the coordinates of `scene.pick`, in doubles. */
export class Screen {
  /** A point is seen at x / w, y / w, and depth / w grows along each line of sight. */
  readonly x: Affine;
  readonly y: Affine;
  readonly w: Affine;
  readonly depth: Affine;
  readonly isPerspective: boolean;
  readonly viewport: Rectangle;
  /** The side of one of the canvas's pixels. */
  readonly pixelSize: number;
  private readonly near: Affine;
  private readonly far: Affine;
  /** The cofactors of x, y, depth and w, made when first needed. */
  private inverse: number[][] | null = null;

  constructor(camera: Camera) {
    const engine = camera.getEngine();
    const view = camera.getViewMatrix().m;
    const projection = camera.getProjectionMatrix().m;
    const [x, y, z, w] = [0, 1, 2, 3].map((column) =>
      [0, 4, 8, 12].map((row) => [0, 1, 2, 3].reduce((sum, i) => sum + view[row + i] * projection[4 * i + column], 0)),
    );
    if (!Number.isFinite([...x, ...y, ...z, ...w].reduce((a, b) => a + b)))
      fail("camera", "has matrices that are not finite");

    // The planes come from the matrix, which may be the user's own. One at infinity is a positive constant.
    const [low, high] = [engine.isNDCHalfZRange ? z : mix(w, 1, z, 1), mix(w, 1, z, -1)];
    [this.near, this.far] = engine.useReverseDepthBuffer ? [high, low] : [low, high];
    this.w = w;
    this.isPerspective = w[0] !== 0 || w[1] !== 0 || w[2] !== 0;
    this.depth = this.isPerspective ? [0, 0, 0, -1] : this.near;

    const size = (this.pixelSize = engine.getHardwareScalingLevel());
    const [canvasWidth, canvasHeight] = [engine.getRenderWidth() * size, engine.getRenderHeight() * size];
    const { x: left, y: bottom, width, height } = camera.viewport.toGlobal(canvasWidth, canvasHeight);
    const top = canvasHeight - bottom - height;
    this.viewport = [left, top, left + width, top + height];
    this.x = mix(x, width / 2, w, left + width / 2);
    this.y = mix(y, -height / 2, w, top + height / 2);
  }

  /** The part of a rectangle that is in the viewport. */
  crop(rectangle: Rectangle): Rectangle {
    return this.viewport.map((edge, i) => (i < 2 ? Math.max : Math.min)(edge, rectangle[i]));
  }

  /** The six half-spaces around what is seen in a rectangle. */
  frustum([left, top, right, bottom]: Rectangle): Affine[] {
    const { x, y, w } = this;
    const sides = [
      mix(x, 1, w, RIM - left),
      mix(x, -1, w, right + RIM),
      mix(y, 1, w, RIM - top),
      mix(y, -1, w, bottom + RIM),
    ];
    return [this.near, ...sides, this.far];
  }

  /** Finds the point that is seen at a place and a depth, and where the line of sight to it leaves the near plane. */
  lineOfSight(x: number, y: number, depth: number, start: Vector3, end: Vector3): void {
    const { near } = this;
    const [ofX, ofY, eye, ofW] = (this.inverse ??= cofactors([this.x, this.y, this.depth, this.w]));
    const at = (i: number): number => x * ofX[i] + y * ofY[i] + depth * eye[i] + ofW[i];
    end.set(at(0), at(1), at(2)).scaleInPlace(1 / at(3));
    // The eye is in homogeneous coordinates, since that of an orthographic camera is only a direction.
    start.set(eye[0] - end.x * eye[3], eye[1] - end.y * eye[3], eye[2] - end.z * eye[3]);
    const height = near[0] * end.x + near[1] * end.y + near[2] * end.z + near[3];
    start.scaleInPlace(-height / (near[0] * start.x + near[1] * start.y + near[2] * start.z)).addInPlace(end);
  }
}

/** That of a camera, or else the one that `scene.pick` would use. */
export function screenOf(scene: Scene, given: Camera | null | undefined): Screen {
  const camera = given ?? scene.activeCamera ?? scene.cameraToUseForPointers;
  if (!isCamera(camera)) fail("camera", "must be a Camera, unless the scene has an active one");
  return new Screen(camera);
}

export function isCamera(value: unknown): value is Camera {
  return typeof (value as Camera | null)?.viewport?.toGlobal === "function";
}

export function checkScreenPoint(field: string, point: IVector2Like): void {
  if (!Number.isFinite(point?.x) || !Number.isFinite(point.y)) fail(field, "must have a finite x and y");
}

function cofactors(rows: Affine[]): number[][] {
  const without = <T>(list: readonly T[], index: number): T[] => list.filter((_, i) => i !== index);
  const minor = (row: number, column: number): number =>
    determinant(without(rows, row).flatMap((other) => [...without(other, column), 0]));
  return rows.map((row, i) => row.map((_, j) => (-1) ** (i + j) * minor(i, j)));
}
