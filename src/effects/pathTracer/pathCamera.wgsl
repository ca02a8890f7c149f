// The pose and the lens of the traced camera.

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
