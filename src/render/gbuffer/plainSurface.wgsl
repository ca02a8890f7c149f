// The surface of a plain mesh. It follows fragment.wgsl, and writes what injection.ts has a material write.

import "./fragment.wgsl";

struct Camera {
  view: mat4x4f,
  projection: mat4x4f,
  eye: vec3f,
  // -1 in a right-handed scene.
  facing: f32,
  size: vec2f,
}

struct Corner {
  @builtin(position) clip: vec4f,
  // As `rtShape` in a material.
  @location(0) shape: vec4f,
  @location(1) normal: vec3f,
}

var<uniform> camera: Camera;

@vertex
fn place(
  @location(0) position: vec3f,
  @location(1) normal: vec3f,
  @location(2) x: vec3f,
  @location(3) y: vec3f,
  @location(4) z: vec3f,
  @location(5) origin: vec3f,
) -> Corner {
  let fromEye = mat3x3f(x, y, z) * position + origin - camera.eye;
  // Axes of length 1 keep the cofactors of a tiny or huge scale in range.
  let scale = vec3f(length(x), length(y), length(z));
  let axes = mat3x3f(x / scale.x, y / scale.y, z / scale.z);
  let cofactors = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
  let worldNormal = normalize(cofactors * (normal / scale)) * sign(dot(axes[0], cofactors[0]));
  let clip = camera.projection * vec4f((camera.view * vec4f(fromEye, 0.0)).xyz, 1.0);
  // Babylon's render targets have their first row at the bottom.
  return Corner(clip * vec4f(1.0, -1.0, 1.0, 1.0), vec4f(fromEye, dot(fromEye, worldNormal)), worldNormal);
}

fn surfaceOf(corner: Corner, side: f32) -> vec4f {
  rtNormal = side * normalize(corner.normal);
  rtFromEye = corner.shape.xyz;
  rtReadFace(camera.facing);
  rtHeight = max(0.0, side * (corner.shape.w - dot(rtFromEye, corner.normal)));
  return rtPackSurface(rtCenterDepth(camera.view, camera.projection, camera.size), 1.0, 1.0);
}

@fragment
fn oneSided(corner: Corner) -> @location(0) vec4f {
  return surfaceOf(corner, 1.0);
}

@fragment
fn twoSided(corner: Corner, @builtin(front_facing) isFront: bool) -> @location(0) vec4f {
  return surfaceOf(corner, select(-1.0, 1.0, isFront));
}
