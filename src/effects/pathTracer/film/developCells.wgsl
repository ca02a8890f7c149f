// The denoised colours of a preview's cells, and how they have moved on screen.

import "../pathCamera.wgsl";
import "./denoised.wgsl";

struct Movement {
  // From the camera's space to the clip space of the picture before.
  toPrevious: mat4x4f,
}

var<uniform> movement: Movement;
var colors: texture_storage_2d<rgba16float, write>;
// The way to where it was in pixels, then `Denoised.noise`.
var motions: texture_storage_2d<rgba16float, write>;

fn motionAt(pixel: vec2u, means: Means) -> vec2f {
  let ndc = 2.0 * (vec2f(camera.corner + pixel) + 0.5) / camera.size - 1.0;
  let start = viewPoint(ndc, camera.near * camera.forward);
  let direction = normalize(viewPoint(ndc, (2.0 * camera.near + 1.0) * camera.forward) - start);
  let distance = select(means.distance, means.caught.distance, means.caught.overBackdrop + means.caught.overMesh > 0.0);
  let clip = movement.toPrevious * vec4f(start + distance * direction, 1.0);
  let motion = clamp(0.5 * (clip.xy / max(clip.w, 1e-20) - ndc) * camera.size, vec2f(-RT_MAX_HALF), vec2f(RT_MAX_HALF));
  // An empty pixel looks the same wherever it was.
  return select(vec2f(), motion, distance > 0.0);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let pixel = pixelOf(id.xy);
  if (!isOnPage(pixel)) {
    return;
  }
  let means = meansAt(pixel);
  let denoised = denoisedAt(id.xy, means);
  textureStore(colors, region.corner + id.xy, denoised.color);
  textureStore(motions, region.corner + id.xy, vec4f(motionAt(pixel, means), denoised.noise));
}
