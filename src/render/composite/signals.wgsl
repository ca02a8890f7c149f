// Finds the fragment in the view's G-buffer, which may be smaller than the picture, and reads what effects traced there.

import "../gbuffer/guideKey.wgsl";
extern rtNormal, rtFromEye, rtTilt;

// Layer 0 is what surfaceGuide.wgsl writes.
var rtSignals: texture_2d_array<f32>;
var rtSignalsSampler: sampler;
var<private> rtSignalUv: vec2f;
// False if the G-buffer has no surface near.
var<private> rtHasSignal: bool;

fn rtMismatchAt(texel: vec2f, size: vec2f, key: vec3f, tolerance: f32) -> f32 {
  let guide = textureLoad(rtSignals, vec2i(clamp(texel, vec2f(0.0), size - 1.0)), 0, 0);
  let rest = max(guide.y, guide.y / -RT_KEY_EDGE_SCALE) - 1.0;
  return select(1e30, rtKeyMismatch(vec3f(guide.x + rest, guide.zw) - key, tolerance), guide.x > -5e4 && guide.y != 0.0);
}

// Only texels that match the fragment are interpolated. If the nearest does not match, as at a multisampled edge, the
// best of its neighbours stands in.
fn rtUvAtEdge(uv: vec2f, w: f32, view: mat4x4f, projection: mat4x4f) -> vec2f {
  let point = (view * vec4f(rtFromEye, 0.0)).xyz;
  let normal = (view * vec4f(rtNormal, 0.0)).xyz;
  let depth = point.z + rtTilt(projection) * point.y;
  let size = vec2f(textureDimensions(rtSignals));
  let key = vec3f(rtDepthKey(depth), normal.xy);
  let cosine = abs(select(dot(normal, normalize(point)), normal.z, projection[2].w == 0.0));
  let tolerance = rtKeyStep(depth, (2.0 + 3.0 / max(cosine, 0.05)) * w / (projection[1].y * size.y));
  let texel = floor(clamp(uv * size, vec2f(0.0), size - 1.0));
  var offset = uv * size - texel - 0.5;
  let toward = select(vec2f(-1.0), vec2f(1.0), offset >= vec2f(0.0));
  let across = vec2f(toward.x, 0.0);
  let along = vec2f(0.0, toward.y);
  var best = rtMismatchAt(texel, size, key, tolerance);
  let near = vec3f(
    rtMismatchAt(texel + across, size, key, tolerance),
    rtMismatchAt(texel + along, size, key, tolerance),
    rtMismatchAt(texel + toward, size, key, tolerance),
  );
  offset *= vec2f(near.xy < vec2f(1.0)) * f32(max(near.x, near.y) >= 1.0 || near.z < 1.0);
  if (best >= 1.0) {
    let far = vec2f(rtMismatchAt(texel - across, size, key, tolerance), rtMismatchAt(texel - along, size, key, tolerance));
    best = min(min(best, min(far.x, far.y)), min(near.x, min(near.y, near.z)));
    offset = select(select(vec2f(0.0), -across, far.x == best), -along, far.y == best);
    offset = select(select(select(offset, toward, near.z == best), across, near.x == best), along, near.y == best);
  }
  return select(vec2f(-1.0), clamp(texel + 0.5 + offset, vec2f(0.5), size - 0.5) / size, best < 1e30);
}

// This runs for every layer of overdraw, so away from edges it is one fetch.
fn rtFindTexel(clip: vec4f, view: mat4x4f, projection: mat4x4f) {
  rtSignalUv = clip.xy / clip.w * 0.5 + 0.5;
  let edge = textureSampleLevel(rtSignals, rtSignalsSampler, rtSignalUv, 0, 0.0).y;
  if (edge < 0.5) {
    rtSignalUv = rtUvAtEdge(rtSignalUv, clip.w, view, projection);
  }
  rtHasSignal = rtSignalUv.x > -0.5;
}

fn rtSignal(layer: i32, fallback: vec4f) -> vec4f {
  return select(fallback, textureSampleLevel(rtSignals, rtSignalsSampler, rtSignalUv, layer, 0.0), rtHasSignal);
}
