// Finds the fragment in the view's G-buffer, which may be smaller than the picture, and reads what effects traced there.

import "../gbuffer/guideKey.wgsl";
extern rtNormal, rtFromEye, rtTilt;

// Layer 0 is what surfaceGuide.wgsl writes.
var rtSignals: texture_2d_array<f32>;
var rtSignalsSampler: sampler;
// Negative if the G-buffer has no surface near.
var<private> rtSignalUv: vec2f;

fn rtGuideMismatch(guide: vec4f, key: vec3f, tolerance: f32) -> f32 {
  return select(1e30, rtKeyMismatch(vec3f(guide.x + abs(guide.y) - 1.0, guide.zw) - key, tolerance), guide.x > -5e4);
}

fn rtMismatchAt(texel: vec2f, size: vec2f, key: vec3f, tolerance: f32) -> f32 {
  return rtGuideMismatch(textureLoad(rtSignals, vec2i(clamp(texel, vec2f(0.0), size - 1.0)), 0, 0), key, tolerance);
}

// Inside a surface, signals are interpolated. At its edge only texels that match the fragment count, and if the nearest
// does not, as at a multisampled edge, the best of its neighbours stands in.
fn rtFindTexel(view: mat4x4f, projection: mat4x4f) {
  let point = (view * vec4f(rtFromEye, 0.0)).xyz;
  let clip = projection * vec4f(point, 1.0);
  let depth = point.z + rtTilt(projection) * point.y;
  let size = vec2f(textureDimensions(rtSignals));
  let place = (clip.xy / clip.w * 0.5 + 0.5) * size;
  let texelsPerPixel = abs(dpdx(place.x));
  let slope = abs(dpdx(depth)) + abs(dpdy(depth));
  let texel = floor(clamp(place, vec2f(0.0), size - 1.0));
  var offset = (place - texel - 0.5) * f32(texelsPerPixel < 0.75);
  let guide = textureLoad(rtSignals, vec2i(texel), 0, 0);
  var best = select(0.0, 1e30, guide.y == 0.0);
  if (guide.y < 0.0) {
    let key = vec3f(rtDepthKey(depth), (view * vec4f(rtNormal, 0.0)).xy);
    let tolerance = rtKeyStep(depth, slope / texelsPerPixel + 4.0 * abs(clip.w / projection[1].y) / size.y);
    let toward = select(vec2f(-1.0), vec2f(1.0), offset >= vec2f(0.0));
    let across = vec2f(toward.x, 0.0);
    let along = vec2f(0.0, toward.y);
    best = rtGuideMismatch(guide, key, tolerance);
    let near = vec3f(
      rtMismatchAt(texel + across, size, key, tolerance),
      rtMismatchAt(texel + along, size, key, tolerance),
      rtMismatchAt(texel + toward, size, key, tolerance),
    );
    offset *= vec2f(near.xy < vec2f(1.0)) * f32(max(max(near.x, near.y), 2.0 - near.z) >= 1.0);
    if (best >= 1.0) {
      let far = vec2f(rtMismatchAt(texel - across, size, key, tolerance), rtMismatchAt(texel - along, size, key, tolerance));
      best = min(min(best, min(far.x, far.y)), min(near.x, min(near.y, near.z)));
      offset = select(select(vec2f(0.0), -across, far.x == best), -along, far.y == best);
      offset = select(select(select(offset, toward, near.z == best), across, near.x == best), along, near.y == best);
    }
  }
  rtSignalUv = select(vec2f(-1.0), clamp(texel + 0.5 + offset, vec2f(0.5), size - 0.5) / size, best < 1e30);
}

fn rtSignal(layer: i32, fallback: vec4f) -> vec4f {
  return select(textureSampleLevel(rtSignals, rtSignalsSampler, rtSignalUv, layer, 0.0), fallback, rtSignalUv.x < 0.0);
}
