// Babylon's TAA shifts a camera's own projection matrix by part of a pixel in each frame. With `reprojectHistory` it
// shifts vertices instead, and leaves the matrix alone.
import { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { ThinTAAPostProcess } from "@babylonjs/core/PostProcesses/thinTAAPostProcess.js";

const jittered = new Matrix();

/** TAA is known by its method, since importing its class would put it in every bundle. */
function shiftsProjection(effect: Partial<ThinTAAPostProcess> | undefined): boolean {
  return effect?._updateJitter !== undefined && !effect.disabled && !effect.reprojectHistory;
}

function isJittered(camera: Camera): boolean {
  const postProcesses = camera._postProcesses as unknown as ({ _effectWrapper: ThinTAAPostProcess } | null)[];
  const isOwnTask = (task: object): boolean => {
    const { postProcess } = task as { postProcess?: ThinTAAPostProcess };
    return postProcess?.camera === camera && shiftsProjection(postProcess);
  };
  return (
    postProcesses.some((postProcess) => shiftsProjection(postProcess?._effectWrapper)) ||
    camera.getScene().frameGraphs.some(({ tasks }) => tasks.some(isOwnTask))
  );
}

/** The camera's projection as it would be without TAA. */
export function readSteadyProjection(camera: Camera, result: Matrix): Matrix {
  const own = camera.getProjectionMatrix();
  result.copyFrom(own);
  if (!isJittered(camera)) return result;
  // In perspective the jitter takes the place of the lens shift.
  if (camera.mode === Camera.PERSPECTIVE_CAMERA) return result.setRowFromFloats(2, 0, 0, own.m[10], own.m[11]);
  // Otherwise it is added, and subtracting it would leave rounding errors.
  jittered.copyFrom(own);
  result.copyFrom(camera.getProjectionMatrix(true));
  own.copyFrom(jittered);
  return result;
}
