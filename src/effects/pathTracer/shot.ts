import { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { readSteadyProjection } from "../../babylon/jitter.js";
import type { Pose } from "../../babylon/offscreenPass.js";
import type { PathTracer } from "./pathTracer.js";

export interface Size {
  readonly width: number;
  readonly height: number;
}

/** A camera and the tracer's settings, as they were at one moment. */
export interface Shot extends Pose, Size {
  readonly apertureRadius: number;
  readonly focusDistance: number;
  readonly maxBounces: number;
}

/** The camera that draws first. */
export function mainCameraOf(scene: Scene): Camera | null {
  return scene.frameGraph?.findMainCamera() ?? scene.activeCameras?.[0] ?? scene.activeCamera;
}

/** The part of a target that the camera draws to. */
export function viewportSizeOf({ viewport }: Camera, { width, height }: Size): Size {
  return {
    width: Math.max(1, Math.round(width * viewport.width)),
    height: Math.max(1, Math.round(height * viewport.height)),
  };
}

function distanceToTarget(camera: Camera): number {
  const target = (camera as { getTarget?(): Vector3 }).getTarget?.();
  return (target && Vector3.Distance(camera.position, target)) || 1;
}

export function takeShot(camera: Camera, tracer: PathTracer, { width, height }: Size): Shot {
  const { apertureRadius, maxBounces } = tracer;
  const view = camera.getViewMatrix().clone();
  // Paths spread over their pixel by themselves.
  const projection = readSteadyProjection(camera, new Matrix());
  const { minZ, maxZ, layerMask, globalPosition } = camera;
  const eye = globalPosition.clone();
  const focusDistance = apertureRadius > 0 ? (tracer.focusDistance ?? distanceToTarget(camera)) : 1;
  return { width, height, view, projection, eye, minZ, maxZ, layerMask, apertureRadius, focusDistance, maxBounces };
}

/** Widens or narrows a shot until its pixels are square. Along the axis that `fovMode` names it sees what it saw. */
export function withSquarePixels(shot: Shot, camera: Camera): Shot {
  const { m } = shot.projection;
  const scale = Math.abs(m[5] / m[0]) / (shot.width / shot.height);
  // Babylon's own rounding.
  if (Math.abs(scale - 1) < 1e-6) return shot;
  const keepsHeight = camera.fovMode === Camera.FOVMODE_VERTICAL_FIXED;
  const scaling = keepsHeight ? Matrix.Scaling(scale, 1, 1) : Matrix.Scaling(1, 1 / scale, 1);
  return { ...shot, projection: shot.projection.multiply(scaling) };
}
