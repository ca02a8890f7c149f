// The rays of a camera's pixels.

import "../../render/shading/path.wgsl";

struct PathCamera {
  toWorld: mat4x4f,
  // Of the projection: the scales of x and y, and their shear with depth.
  lens: vec4f,
  // The shifts of x and y, then clip w as a line in depth.
  shift: vec4f,
  // Of the whole picture, and the pixel of it at which the traced tile starts.
  size: vec2f,
  corner: vec2u,
  near: f32,
  forward: f32,
  // The caster set of the meshes that it sees.
  seen: u32,
  maxBounces: u32,
  // Of the thin lens. A radius of 0 is a pinhole.
  apertureRadius: f32,
  focusDistance: f32,
}

var<uniform> camera: PathCamera;

fn viewPoint(ndc: vec2f, depth: f32) -> vec3f {
  return vec3f((ndc * (camera.shift.z * depth + camera.shift.w) - camera.lens.zw * depth - camera.shift.xy) / camera.lens.xy, depth);
}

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
