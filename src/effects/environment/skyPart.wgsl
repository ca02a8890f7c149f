// Draws a part of the sky. It is bright as far as it is above a multiple of its mean, and the rest is dim. A sun counts in
// full, also where Babylon's harmonics clamp it: the parts only give ratios, so a shadow is as deep as that sun's.

import "../../render/scene/color.wgsl";
import "../../render/shading/half.wgsl";

struct Part {
  // 0 for the bright part; 1 and -1 for the dim one above and below the horizon.
  side: f32,
  size: f32,
}

var source: texture_2d<f32>;
var sourceSampler: sampler;
var<uniform> part: Part;

const THRESHOLD: f32 = 3.0;

fn paint(place: vec2f, variant: u32) -> vec4f {
  let texel = textureSampleLevel(source, sourceSampler, place, log2(f32(textureDimensions(source).x) / part.size));
  let whole = rtLuminance(texel.rgb);
  let dim = min(whole, THRESHOLD * rtLuminance(textureLoad(source, vec2u(), textureNumLevels(source) - 1u).rgb));
  let height = part.size * (0.5 - abs(place.x - 0.5) - abs(place.y - 0.5));
  let amount = select(dim * saturate(0.5 + part.side * height), whole - dim, part.side == 0.0);
  return vec4f(min(texel.rgb * (amount / max(whole, 1e-9)), vec3f(RT_MAX_HALF)), amount);
}
