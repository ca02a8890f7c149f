// Draws the part of the sky's diffuse light that is above a multiple of its mean.

import "../../render/scene/color.wgsl";

var source: texture_2d<f32>;
var sourceSampler: sampler;

const THRESHOLD: f32 = 3.0;

fn paint(place: vec2f, variant: u32) -> vec4f {
  let texel = textureSampleLevel(source, sourceSampler, place, 0.0);
  let excess = max(texel.a - THRESHOLD * textureLoad(source, vec2u(), textureNumLevels(source) - 1u).a, 0.0);
  return vec4f(min(texel.rgb * (excess / max(rtLuminance(texel.rgb), 1e-9)), vec3f(65000.0)), excess);
}
