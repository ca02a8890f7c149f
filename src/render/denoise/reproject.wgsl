// Fetches each cell's history from where its point was in the frame before.

import "./common.wgsl";

var history: texture_2d<f32>;
var historySampler: sampler;
var historyGuides: texture_2d<u32>;
// Of MotionVectors, if `settings.hasMotion`.
var motion: texture_2d<f32>;
var warped: texture_storage_2d<rgba16float, write>;
var guides: texture_storage_2d<rg32uint, write>;

fn sampleHistory(place: vec2f) -> vec4f {
  return textureSampleLevel(history, historySampler, (place + 0.5) / vec2f(textureDimensions(history)), 0.0);
}

// What a cubic adds to the bilinear `value` at a place. Without it each frame would blur the history a little more.
fn sharpening(place: vec2f, value: vec4f) -> vec4f {
  let blur = 0.5 * fract(place) * (1.0 - fract(place));
  let across = sampleHistory(place + vec2f(1.0, 0.0)) + sampleHistory(place - vec2f(1.0, 0.0));
  let along = sampleHistory(place + vec2f(0.0, 1.0)) + sampleHistory(place - vec2f(0.0, 1.0));
  return blur.x * (2.0 * value - across) + blur.y * (2.0 * value - along);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let id = rtInBand(thread);
  let stride = u32(settings.stride);
  let size = rtGridSize(stride);
  if (any(id.xy >= size)) {
    return;
  }
  let pixel = rtPixelOf(id.xy, stride);
  let texel = textureLoad(rtSurfaces, pixel, 0);
  if (texel.w == 0.0) {
    textureStore(guides, id.xy, vec4u());
    return;
  }
  let normal = rtUnpackSurfaceNormal(texel.y);
  let fromEye = rtUnproject(pixel, texel.x);
  var moved = vec4f();
  if (settings.hasMotion > 0.0) {
    moved = textureLoad(motion, id.xy, 0);
  }
  let before = (rtView.toPrevious * vec4f(fromEye + moved.xyz * rtFootprint(texel.x), 1.0)).xyz;
  let w = before.z * rtView.previousWOfDepth.x + rtView.previousWOfDepth.y;
  let pixelBefore = (before.xy / w * 0.5 + 0.5) * vec2f(rtView.size) - 0.5;
  let place = select(vec2f(id.xy) + (pixelBefore - vec2f(pixel)) / settings.stride, vec2f(id.xy), settings.isCameraStill > moved.w);
  // Over one cell, depth changes by the surface's slope as well.
  let slope = 1.0 / max(abs(dot(normal, normalize(select(rtView.fromScreen[2].xyz, fromEye, rtView.wOfDepth.x != 0.0)))), 0.05);
  let tolerance = 2.0 * settings.stride * rtFootprint(texel.x) * slope;

  var sum = vec4f();
  var count = 0.0;
  var total = 0.0;
  var low = vec4f(RT_MAX_HALF);
  var high = -low;
  for (var i = 0u; i < 4u; i++) {
    let corner = floor(place) + vec2f(vec2u(i & 1u, i >> 1u));
    let shares = 1.0 - abs(place - corner);
    if (w <= 0.0 || shares.x * shares.y <= 0.0 || any(corner < vec2f()) || any(corner >= vec2f(size))) {
      continue;
    }
    let old = unpackGuide(textureLoad(historyGuides, vec2u(corner), 0));
    if (old.count > 0.0 && abs(old.depth - before.z) < tolerance && dot(old.normal, normal) > mix(0.7, 0.4, moved.w)) {
      let weight = shares.x * shares.y;
      let value = textureLoad(history, vec2u(corner), 0);
      sum += weight * value;
      low = min(low, value);
      high = max(high, value);
      count += weight * old.count;
      total += weight;
    }
  }
  let scale = select(0.0, 1.0 / total, total > 0.05);
  sum *= scale;
  // Its taps may be on other surfaces, so it stays within those that are not.
  if (total > 0.99 && settings.isColor == 0.0 && any(low < high)) {
    sum = clamp(sum + sharpening(place, sum), low, high);
  }
  textureStore(warped, id.xy, roundToHalf(sum));
  textureStore(guides, id.xy, packGuide(Guide(texel.x, normal, round(count * scale) + 1.0)));
}
