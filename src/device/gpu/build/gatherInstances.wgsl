// Follows the instance pointers that point into one window of one buffer. Descs that no window supplies stay zero,
// which is an inactive instance.

extern inputsLoad, inputsStore;

struct Gather {
  // In words of the input arena.
  pointers: u32,
  descs: u32,
  count: u32,
  // The address at which the window starts, and its length.
  addressHigh: u32,
  addressLow: u32,
  byteLength: u32,
}

var<uniform> gather: Gather;
var<storage, read> source: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
  for (var i = id.x; i < gather.count; i += workgroups.x * 256u) {
    let offset = inputsLoad(gather.pointers + 2u * i) - gather.addressLow;
    let isInWindow = inputsLoad(gather.pointers + 2u * i + 1u) == gather.addressHigh && offset <= gather.byteLength - 64u;
    if (isInWindow && offset % 16u == 0u) {
      for (var word = 0u; word < 16u; word++) {
        inputsStore(gather.descs + 16u * i + word, source[offset / 4u + word]);
      }
    }
  }
}
