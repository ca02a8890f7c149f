// Copies from a buffer that can be bound but not copied from, such as Babylon's vertex and index buffers.

var<storage, read> source: array<u32>;
var<storage, read_write> destination: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
  for (var i = id.x; i < arrayLength(&source); i += workgroups.x * 256u) {
    destination[i] = source[i];
  }
}
