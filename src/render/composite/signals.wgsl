// Finds the fragment in the view's G-buffer, and reads what effects traced from there.

import "../gbuffer/surfaceNormal.wgsl";
extern rtNormal, rtFromEye, rtTilt;

// Layer 0 is what surfaceGuide.wgsl writes.
var rtSignals: texture_2d_array<f32>;
// Negative if there is none.
var<private> rtTexel: vec2i;

// In depth. The two sides of a crease are at one depth, so another normal counts as a step.
fn rtMismatch(texel: vec2i, depth: f32) -> f32 {
  let surface = textureLoad(rtSignals, texel, 0, 0);
  let crease = select(0.0, 0.03 * abs(depth), dot(rtUnfoldNormal(surface.zw), rtNormal) < 0.7);
  return select(1e30, abs(rtJoinDepth(surface.xy) - depth) + crease, surface.y != 0.0);
}

// At a multisampled edge the pixel's centre may be on another surface. Then the neighbour that matches best stands in.
fn rtFindTexel(view: mat4x4f, projection: mat4x4f) {
  let point = (view * vec4f(rtFromEye, 0.0)).xyz;
  let clip = projection * vec4f(point, 1.0);
  let depth = point.z + rtTilt(projection) * point.y;
  let last = vec2i(textureDimensions(rtSignals)) - 1;
  let center = clamp(vec2i((clip.xy / clip.w * 0.5 + 0.5) * vec2f(last + 1)), vec2i(0), last);
  var best = rtMismatch(center, depth);
  rtTexel = select(vec2i(-1), center, best < 1e30);
  if (best <= 0.002 * abs(depth)) {
    return;
  }
  for (var i = 0; i < 9; i++) {
    let texel = clamp(center + vec2i(i % 3, i / 3) - 1, vec2i(0), last);
    let error = rtMismatch(texel, depth);
    if (error < best) {
      best = error;
      rtTexel = texel;
    }
  }
}

fn rtSignal(layer: i32, fallback: vec4f) -> vec4f {
  return select(textureLoad(rtSignals, max(rtTexel, vec2i(0)), layer, 0), fallback, rtTexel.x < 0);
}
