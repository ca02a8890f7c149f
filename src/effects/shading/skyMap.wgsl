// Draws the environment and the hemispheric lights into one map of linear radiance.

struct Hemisphere {
  up: vec3f,
  above: vec3f,
  below: vec3f,
}

struct Sky {
  toCube: mat3x3f,
  level: f32,
  isGamma: f32,
  isRgbd: f32,
  hemispheres: array<Hemisphere, 8>,
}

@group(0) @binding(0) var cube: texture_cube<f32>;
@group(0) @binding(1) var cubeSampler: sampler;
@group(0) @binding(2) var<uniform> sky: Sky;

const MAX_HALF_FLOAT: f32 = 65000.0;

@fragment
fn main(corner: Corner) -> @location(0) vec4f {
  let direction = rtSquareToSphere(corner.uv);
  let texelAngle = 3.0 * dpdx(corner.uv.x);
  var radiance = vec3f();
  if (sky.level > 0.0) {
    let texel = max(textureSampleLevel(cube, cubeSampler, sky.toCube * direction, 0.0), vec4f());
    radiance = select(texel.rgb, pow(texel.rgb, vec3f(2.2)), sky.isGamma + sky.isRgbd > 0.0);
    radiance *= sky.level / select(1.0, max(texel.a, 1e-3), sky.isRgbd > 0.0);
  }
  for (var i = 0; i < 8; i++) {
    let light = sky.hemispheres[i];
    radiance += mix(light.below, light.above, saturate(0.5 + dot(light.up, direction) / texelAngle));
  }
  return vec4f(clamp(radiance, vec3f(), vec3f(MAX_HALF_FLOAT)), 1.0);
}
