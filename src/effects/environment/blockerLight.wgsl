// A rough guess, with no further ray, at the light that comes from what hides the sky from a specular lobe.

import "../../render/shading/ambient.wgsl";

var brightIrradiance: texture_2d<f32>;
var brightIrradianceSampler: sampler;

// A small, strong emitter would flicker.
const MAX_EMISSION: f32 = 1.0;

// The blocker is taken to be matte, and to get the same shares of the sky's bright and dim light as the ray's origin.
fn blockerRadiance(found: RtFound, direction: vec3f, brightShare: f32, dimShare: f32) -> vec3f {
  let hit = rtDescribeHit(found, direction, false);
  let uv = rtNormalToMap(hit.normal, f32(textureDimensions(brightIrradiance).x));
  let bright = hit.environmentScale * textureSampleLevel(brightIrradiance, brightIrradianceSampler, uv, 0.0).rgb;
  let dim = max(rtAmbientLight(hit, vec4f(0.0, 0.0, 0.0, 1.0)) - bright, vec3f());
  return hit.base * (bright * brightShare + dim * dimShare) + min(hit.emission, vec3f(MAX_EMISSION));
}
