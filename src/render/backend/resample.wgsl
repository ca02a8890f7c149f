// Resamples a texture. Variant 1 also decodes its gamma, as Babylon's materials do.

var source: texture_2d<f32>;
var sourceSampler: sampler;

fn paint(uv: vec2f, variant: u32) -> vec4f {
  let texel = textureSample(source, sourceSampler, uv);
  return vec4f(select(texel.rgb, pow(max(texel.rgb, vec3f()), vec3f(2.2)), variant == 1u), texel.a);
}
