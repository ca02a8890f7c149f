// Fetches each cell's history from where its point was in the frame before.

import "./common.wgsl";

var history: texture_2d<f32>;
var historyGuides: texture_2d<u32>;
// Of MotionVectors, if `settings.hasMotion`.
var motion: texture_2d<f32>;
var warped: texture_storage_2d<rgba16float, write>;
var guides: texture_storage_2d<rg32uint, write>;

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
  for (var i = 0u; i < 4u; i++) {
    let corner = floor(place) + vec2f(vec2u(i & 1u, i >> 1u));
    let shares = 1.0 - abs(place - corner);
    if (w <= 0.0 || shares.x * shares.y <= 0.0 || any(corner < vec2f()) || any(corner >= vec2f(size))) {
      continue;
    }
    let old = unpackGuide(textureLoad(historyGuides, vec2u(corner), 0));
    if (old.count > 0.0 && abs(old.depth - before.z) < tolerance && dot(old.normal, normal) > mix(0.7, 0.4, moved.w)) {
      let weight = shares.x * shares.y;
      sum += weight * textureLoad(history, vec2u(corner), 0);
      count += weight * old.count;
      total += weight;
    }
  }
  let scale = select(0.0, 1.0 / total, total > 0.05);
  textureStore(warped, id.xy, roundToHalf(sum * scale));
  textureStore(guides, id.xy, packGuide(Guide(texel.x, normal, round(count * scale) + 1.0)));
}
