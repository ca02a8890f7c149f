// Draws the environment into a map of linear radiance. Alpha is the luminance that Babylon's diffuse light keeps of it.

import "./color.wgsl";
import "./equalArea.wgsl";
import "../shading/half.wgsl";

struct Sky {
  toCube: mat3x3f,
  level: f32,
  isGamma: f32,
  isRgbd: f32,
  diffuseLimit: f32,
}

var source: texture_cube<f32>;
var sourceSampler: sampler;
var<uniform> sky: Sky;

fn paint(place: vec2f, variant: u32) -> vec4f {
  let direction = rtSquareToSphere(place);
  let texel = max(textureSampleLevel(source, sourceSampler, sky.toCube * direction, 0.0), vec4f());
  var radiance = select(texel.rgb, pow(texel.rgb, vec3f(2.2)), sky.isGamma + sky.isRgbd > 0.0);
  radiance = select(vec3f(), radiance / select(1.0, max(texel.a, 1e-3), sky.isRgbd > 0.0), sky.level > 0.0);
  let diffuse = rtLuminance(min(radiance, vec3f(sky.diffuseLimit)));
  return clamp(sky.level * vec4f(radiance, diffuse), vec4f(), vec4f(RT_MAX_HALF));
}
