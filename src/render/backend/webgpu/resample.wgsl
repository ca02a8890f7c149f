// Resamples a texture.

var source: texture_2d<f32>;
var sourceSampler: sampler;

fn paint(uv: vec2f, variant: u32) -> vec4f {
  return textureSample(source, sourceSampler, uv);
}
