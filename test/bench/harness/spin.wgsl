// Arithmetic that loads the whole GPU.

override steps: u32;

@group(0) @binding(0) var<storage, read_write> result: f32;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
  var x = f32(id.x);
  for (var i = 0u; i < steps; i++) { x = fma(x, 0.999, 0.5); }
  // Never true, but the compiler must keep the loop.
  if (x < 0.0) { result = x; }
}
