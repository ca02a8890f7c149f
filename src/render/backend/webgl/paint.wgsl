// Runs `paint` over a rectangle.

extern paint;

struct Stroke {
  x: f32,
  y: f32,
  size: vec2f,
  variant: u32,
}

var<uniform> stroke: Stroke;
var painted: texture_storage_2d<rgba16float, write>;

fn main(id: vec3u) {
  textureStore(painted, id.xy, paint((vec2f(id.xy) + 0.5 - vec2f(stroke.x, stroke.y)) / stroke.size, stroke.variant));
}
