// Weighs the parts' visibility by the irradiance that each gives a pixel, colour by colour. Beside that it writes
// the blockers' radiance, and the share of the pixel's hemisphere that they fill.

import "../../render/gbuffer/surface.wgsl";
import "../../render/scene/color.wgsl";
import "../../render/scene/equalArea.wgsl";
import "./roughLobe.wgsl";

struct Weigh {
  darkness: f32,
  // The side of a texel of `blockerMap`, in pixels. 0 if there is no such map.
  blockerStride: f32,
}

var<uniform> weigh: Weigh;
// What traceEnvironment.wgsl writes, denoised.
var visibility: texture_2d<f32>;
// Maps of irradiance.
var bright: texture_2d<f32>;
var high: texture_2d<f32>;
var low: texture_2d<f32>;
// What averageBlockers.wgsl writes.
var blockerMap: texture_2d<f32>;
var mapSampler: sampler;
var output: texture_storage_2d<rgba16float, write>;
var blockers: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let pixel = rtInBand(thread).xy;
  if (any(pixel >= rtView.size)) {
    return;
  }
  let surface = rtLoadSurface(pixel);
  let normal = select(surface.normal, -surface.normal, dot(surface.faceNormal, surface.toEye) < -0.1);
  let uv = rtNormalToMap(normal, f32(textureDimensions(bright).x));
  let parts = mat3x3f(
    textureSampleLevel(bright, mapSampler, uv, 0.0).rgb,
    textureSampleLevel(high, mapSampler, uv, 0.0).rgb + 1e-9,
    textureSampleLevel(low, mapSampler, uv, 0.0).rgb,
  );
  let open = saturate(textureLoad(visibility, pixel, 0));
  let arrived = parts * open.xyz;
  let whole = parts * vec3f(1.0);
  let specular = mix(open.w, rtLuminance(arrived) / rtLuminance(whole), roughShare(surface.roughness));
  textureStore(output, pixel, mix(vec4f(arrived / whole, specular), vec4f(1.0), weigh.darkness));
  if (weigh.blockerStride > 0.0) {
    let place = (vec2f(pixel) + 0.5) / (weigh.blockerStride * vec2f(textureDimensions(blockerMap)));
    let light = textureSampleLevel(blockerMap, mapSampler, place, 0.0);
    let filled = 1.0 - mix(open.z, open.y, 0.5 + 0.5 * normal.y);
    textureStore(blockers, pixel, vec4f(light.rgb / max(light.a, 1e-3), filled * (1.0 - weigh.darkness)));
  }
}
