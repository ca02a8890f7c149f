// The rays of a camera's pixels.

import "../../render/shading/path.wgsl";
import "./pathCamera.wgsl";

// `onPixel` and `onLens` are uniform random numbers.
fn cameraRay(pixel: vec2u, onPixel: vec2f, onLens: vec2f) -> RayDescriptor {
  let ndc = 2.0 * (vec2f(camera.corner + pixel) + onPixel) / camera.size - 1.0;
  // The pinhole's ray is sheared to pass through this point of the lens, and to meet the plane of focus where it did.
  let offset = vec3f(camera.apertureRadius * sqrt(onLens.x) * rtCircle(onLens.y), 0.0);
  let shear = offset / camera.focusDistance;
  let start = viewPoint(ndc, camera.near * camera.forward) + offset - shear * camera.near;
  let along = vec3f((ndc * camera.shift.z - camera.lens.zw) / camera.lens.xy, 1.0) * camera.forward - shear;
  return RayDescriptor((camera.toWorld * vec4f(start, 1.0)).xyz, 0.0, normalize((camera.toWorld * vec4f(along, 0.0)).xyz), RT_FAR);
}
