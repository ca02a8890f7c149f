// Writes each pixel's key into the first layer of the signals, so that a material finds its pixel with one texture.
// The depth takes two half floats: a whole number, and a rest from 1 to 2 that is negative beside another surface.

import "./guideKey.wgsl";
import "./surface.wgsl";

var output: texture_storage_2d<rgba16float, write>;

// No fragment comes near it.
const ABSENT: f32 = -60000.0;

fn keyAt(place: vec2i, axes: mat2x3f) -> vec3f {
  let texel = textureLoad(rtSurfaces, clamp(place, vec2i(0), vec2i(rtView.size) - 1), 0);
  return vec3f(select(ABSENT, rtDepthKey(texel.x), texel.w > 0.0), rtUnpackSurfaceNormal(texel.z) * axes);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let id = rtInBand(thread);
  if (any(id.xy >= rtView.size)) {
    return;
  }
  let axes = mat2x3f(rtView.right, rtView.up);
  let pixel = vec2i(id.xy);
  let key = keyAt(pixel, axes);
  let depth = textureLoad(rtSurfaces, pixel, 0).x;
  let tolerance = rtKeyStep(depth, 2.0 * rtFootprint(depth));
  var isEdge = key.x == ABSENT;
  for (var i = 0; i < 4 && !isEdge; i++) {
    let offset = vec2i(i % 3, i / 3) - 1;
    let a = keyAt(pixel + offset, axes) - key;
    let b = keyAt(pixel - offset, axes) - key;
    // A slope cancels between opposite neighbours, and a step does not.
    isEdge = rtKeyMismatch(vec3f(a.x + b.x, max(abs(a.yz), abs(b.yz))), tolerance) > 1.0;
  }
  let whole = floor(key.x);
  textureStore(output, id.xy, vec4f(whole, (key.x - whole + 1.0) * select(1.0, -RT_KEY_EDGE_SCALE, isEdge), key.yz));
}
