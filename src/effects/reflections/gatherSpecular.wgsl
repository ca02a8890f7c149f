// For each cell: the radiance of the surfaces that it reflects, and the share of the sky that arrives through its lobe.

import "../../render/shading/gather.wgsl";

const IS_SPECULAR = true;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let id = rtInBand(thread);
  let stride = u32(gather.stride);
  if (any(id.xy >= rtGridSize(stride))) {
    return;
  }
  let isSharp = gather.isSharp > 0.0;
  if (isSharp && !rtIsMirror(rtPixelOf(id.xy, stride))) {
    return;
  }
  let surface = rtLoadSurface(rtPixelOf(id.xy, stride));
  var value = vec4f();
  if (surface.isPresent) {
    let gathered = traceLobe(surface, id.xy, isSharp);
    let scale = select(1.0, gather.intensity, isSharp);
    value = toHalves(max(gathered.light, vec3f()) * scale, gathered.open * scale);
  }
  if (!isSharp) {
    textureStore(output, id.xy, value);
    return;
  }
  for (var i = 0u; i < stride * stride; i++) {
    let pixel = min(id.xy * stride + vec2u(i % stride, i / stride), rtView.size - 1u);
    if (rtIsMirror(pixel)) {
      textureStore(output, pixel, value);
    }
  }
}
