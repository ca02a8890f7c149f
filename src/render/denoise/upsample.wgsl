// Gives each pixel the values of the cells around it that are on its surface.

import "./common.wgsl";

var input: texture_2d<f32>;
var output: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let id = rtInBand(thread);
  if (any(id.xy >= rtView.size)) {
    return;
  }
  let texel = textureLoad(rtSurfaces, id.xy, 0);
  if (texel.w == 0.0 || isLeftToMirrors(id.xy)) {
    return;
  }
  let stride = u32(settings.stride);
  let normal = rtUnpackSurfaceNormal(texel.y);
  let fromEye = rtUnproject(id.xy, texel.x);
  let tolerance = settings.stride * rtFootprint(texel.x);
  let place = max(vec2f(id.xy) - f32(stride / 2u), vec2f()) / settings.stride;
  var sum = vec4f();
  var total = 0.0;
  for (var i = 0u; i < 4u; i++) {
    let corner = vec2u(place) + vec2u(i & 1u, i >> 1u);
    let cell = min(corner, rtGridSize(stride) - 1u);
    let pixel = rtPixelOf(cell, stride);
    let other = textureLoad(rtSurfaces, pixel, 0);
    if (other.w > 0.0) {
      let apart = rtUnproject(pixel, other.x) - fromEye;
      let shares = 1.01 - abs(place - vec2f(corner));
      // Where no cell is on its surface, the nearest will have to do.
      let lastResort = 1e-4 / (1.0 + dot(apart, apart) / (tolerance * tolerance));
      let weight = shares.x * shares.y * sameSurface(normal, rtUnpackSurfaceNormal(other.y), apart, tolerance) + lastResort;
      sum += weight * textureLoad(input, cell, 0);
      total += weight;
    }
  }
  textureStore(output, id.xy, finish(select(vec4f(vec3f(1.0 - settings.isColor), 1.0), sum / total, total > 0.0)));
}
