// Averages the blockers' light over squares of cells, and over frames.

import "../../render/gbuffer/surface.wgsl";

struct Average {
  // Of a square, in cells.
  side: u32,
  // Between its taps, in cells. At 2 the squares overlap, which hides them.
  spacing: f32,
  // Of this frame.
  weight: f32,
}

var<uniform> average: Average;
// Radiance and 1 where a ray was blocked, and zeros elsewhere.
var blockers: texture_2d<f32>;
var blockerSampler: sampler;
var previous: texture_2d<f32>;
var output: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let square = rtInBand(thread).xy;
  if (any(square >= textureDimensions(previous))) {
    return;
  }
  let count = average.side * average.side;
  let side = f32(average.side);
  let middle = (vec2f(square) + 0.5) * side;
  var sum = vec4f();
  for (var i = 0u; i < count; i++) {
    let offset = (vec2f(vec2u(i % average.side, i / average.side)) + 0.5 - 0.5 * side) * average.spacing;
    sum += textureSampleLevel(blockers, blockerSampler, (middle + offset) / vec2f(textureDimensions(blockers)), 0.0);
  }
  textureStore(output, square, mix(textureLoad(previous, square, 0), sum / f32(count), average.weight));
}
