// Runs `paint` over the viewport, with one triangle.

extern paint;

struct Corner {
  @builtin(position) position: vec4f,
  @location(0) uv: vec2f,
  @location(1) @interpolate(flat) instance: u32,
}

@vertex
fn corner(@builtin(vertex_index) index: u32, @builtin(instance_index) instance: u32) -> Corner {
  let uv = vec2f(vec2u(index & 1u, index >> 1u)) * 2.0;
  return Corner(vec4f(uv * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0), 0.0, 1.0), uv, instance);
}

@fragment
fn main(at: Corner) -> @location(0) vec4f {
  return paint(at.uv, at.instance);
}
