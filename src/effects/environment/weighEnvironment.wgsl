// Weighs the two parts' visibility by the irradiance that each gives a pixel, colour by colour.

import "../../render/gbuffer/surface.wgsl";
import "../../render/scene/equalArea.wgsl";

struct Weigh {
  darkness: f32,
}

var<uniform> weigh: Weigh;
// What traceEnvironment.wgsl writes, denoised.
var visibility: texture_2d<f32>;
// Maps of irradiance.
var whole: texture_2d<f32>;
var bright: texture_2d<f32>;
var mapSampler: sampler;
var output: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let pixel = rtInBand(thread).xy;
  if (any(pixel >= rtView.size)) {
    return;
  }
  let surface = rtLoadSurface(pixel);
  let normal = select(surface.normal, -surface.normal, dot(surface.faceNormal, surface.toEye) < -0.1);
  let uv = rtNormalToMap(normal, f32(textureDimensions(whole).x));
  let share = saturate(textureSampleLevel(bright, mapSampler, uv, 0.0).rgb / max(textureSampleLevel(whole, mapSampler, uv, 0.0).rgb, vec3f(1e-9)));
  let open = saturate(textureLoad(visibility, pixel, 0));
  textureStore(output, pixel, mix(vec4f(mix(open.yyy, open.xxx, share), open.z), vec4f(1.0), weigh.darkness));
}
