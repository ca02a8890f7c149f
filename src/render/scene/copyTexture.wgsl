// Resamples a texture. Instance 1 also decodes its gamma, as Babylon's materials do.

@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var sourceSampler: sampler;

@fragment
fn main(corner: Corner) -> @location(0) vec4f {
  let texel = textureSample(source, sourceSampler, corner.uv);
  return vec4f(select(texel.rgb, pow(max(texel.rgb, vec3f()), vec3f(2.2)), corner.instance == 1u), texel.a);
}
