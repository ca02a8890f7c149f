// Averages the blockers' light over squares of cells, and over frames.

import "../../render/gbuffer/surface.wgsl";

struct Average {
  // Of a square, in cells.
  side: u32,
  // Of this frame.
  weight: f32,
}

var<uniform> average: Average;
// Radiance and 1 where a ray was blocked, and zeros elsewhere.
var blockers: texture_2d<f32>;
var previous: texture_2d<f32>;
var output: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let square = rtInBand(thread).xy;
  if (any(square >= textureDimensions(previous))) {
    return;
  }
  let count = average.side * average.side;
  var sum = vec4f();
  for (var i = 0u; i < count; i++) {
    let cell = square * average.side + vec2u(i % average.side, i / average.side);
    sum += textureLoad(blockers, min(cell, textureDimensions(blockers) - 1u), 0);
  }
  textureStore(output, square, mix(textureLoad(previous, square, 0), sum / f32(count), average.weight));
}
