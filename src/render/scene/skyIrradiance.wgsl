// Draws the environment's irradiance over pi for each normal, from a small mipmap of the sky's map.

import "./color.wgsl";
import "./equalArea.wgsl";
extern IRRADIANCE_SIDE;

var source: texture_2d<f32>;
var sourceSampler: sampler;

fn paint(place: vec2f, variant: u32) -> vec4f {
  let side = f32(IRRADIANCE_SIDE);
  // The outer texels' centres are on the square's edges, so that filtering finds no seam there.
  let normal = rtSquareToSphere(saturate((place * side - 0.5) / (side - 1.0)));
  let level = log2(f32(textureDimensions(source).x) / side);
  var sum = vec4f();
  for (var i = 0u; i < IRRADIANCE_SIDE * IRRADIANCE_SIDE; i++) {
    let uv = (vec2f(vec2u(i % IRRADIANCE_SIDE, i / IRRADIANCE_SIDE)) + 0.5) / side;
    let texel = textureSampleLevel(source, sourceSampler, uv, level);
    let diffuse = texel.rgb * (texel.a / max(rtLuminance(texel.rgb), 1e-9));
    sum += vec4f(diffuse, 1.0) * max(dot(normal, rtSquareToSphere(uv)), 0.0);
  }
  return sum / sum.a;
}
