// Samples a map of the sky by its luminance.

import "../scene/color.wgsl";
import "../scene/equalArea.wgsl";
import "./random.wgsl";

var rtSkyMap: texture_2d<f32>;
var rtSkySampler: sampler;

// `depth` counts mipmaps from the single texel.
fn rtSkyLuminance(texel: vec2u, depth: u32) -> f32 {
  return rtLuminance(textureLoad(rtSkyMap, texel, textureNumLevels(rtSkyMap) - 1u - depth).rgb) + 1e-9;
}

// A direction and its pdf, by descending so many mipmaps.
fn rtDescendSky(random: vec2f, levels: u32) -> vec4f {
  var u = random;
  var texel = vec2u();
  var pdf = 1.0 / (4.0 * RT_PI);
  for (var depth = 1u; depth <= levels; depth++) {
    texel *= 2u;
    let left = vec2f(rtSkyLuminance(texel, depth), rtSkyLuminance(texel + vec2u(0u, 1u), depth));
    let right = vec2f(rtSkyLuminance(texel + vec2u(1u, 0u), depth), rtSkyLuminance(texel + 1u, depth));
    let leftProbability = (left.x + left.y) / (left.x + left.y + right.x + right.y);
    let column = select(left, right, u.x >= leftProbability);
    let split = vec2f(leftProbability, column.x / (column.x + column.y));
    let isPast = u >= split;
    let probability = select(split, 1.0 - split, isPast);
    u = min((u - select(vec2f(), split, isPast)) / probability, vec2f(0.99999));
    texel += vec2u(isPast);
    pdf *= 4.0 * probability.x * probability.y;
  }
  // Off the texel's edges, so that the direction leads back to it.
  return vec4f(rtSquareToSphere((vec2f(texel) + clamp(u, vec2f(1e-3), vec2f(0.999))) / f32(1u << levels)), pdf);
}
