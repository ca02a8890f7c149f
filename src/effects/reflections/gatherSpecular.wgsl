// For each cell: the radiance of the surfaces that it reflects, and the share of the sky that arrives through its lobe.

import "../../render/shading/gather.wgsl";

const IS_SPECULAR = true;

struct Gather {
  stride: u32,
  mirrorStride: u32,
  // The dispatch has the mirrors' rows, and from this row on the rough grid's. So neither waits for the other's last ray.
  firstRoughRow: u32,
  // Scales the mirrors. The denoiser scales the others.
  intensity: f32,
}

var<uniform> gather: Gather;
var output: texture_storage_2d<rgba16float, write>;
// The signal itself, since mirrors are not filtered.
var mirrors: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let id = rtInBand(thread);
  let isSharp = id.y < gather.firstRoughRow;
  let cell = id.xy - vec2u(0u, select(gather.firstRoughRow, 0u, isSharp));
  let stride = select(gather.stride, gather.mirrorStride, isSharp);
  if (any(cell >= rtGridSize(stride)) || (isSharp && !rtIsMirror(rtPixelOf(cell, stride)))) {
    return;
  }
  let surface = rtLoadSurface(rtPixelOf(cell, stride));
  var value = vec4f();
  if (surface.isPresent) {
    let gathered = traceLobe(surface, cell, isSharp);
    let scale = select(1.0, gather.intensity, isSharp);
    value = toHalves(max(gathered.light, vec3f()) * scale, gathered.open * scale);
  }
  if (!isSharp) {
    textureStore(output, cell, value);
    return;
  }
  for (var i = 0u; i < stride * stride; i++) {
    let pixel = min(cell * stride + vec2u(i % stride, i / stride), rtView.size - 1u);
    if (rtIsMirror(pixel)) {
      textureStore(mirrors, pixel, value);
    }
  }
}
