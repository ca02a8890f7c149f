// Copies the start of one layer of an array texture, which the variant names.

struct Copied {
  size: vec2f,
}

var source: texture_2d_array<f32>;
var<uniform> copied: Copied;

fn paint(uv: vec2f, layer: u32) -> vec4f {
  return textureLoad(source, vec2u(uv * copied.size), layer, 0);
}
