// A fixed amount of arithmetic, whose duration shows how fast the GPU is clocked.

@group(0) @binding(0) var<storage, read_write> results: array<f32>;
@group(0) @binding(1) var<uniform> steps: u32;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  var x = results[id.x];
  for (var i = 0u; i < steps; i++) { x = fract(x * 1.618 + 0.3); }
  results[id.x] = x;
}
