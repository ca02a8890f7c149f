// For each cell, as in a probe: bounced irradiance over pi, and the share of the sky's light that arrives.

import "../../render/shading/gather.wgsl";
import "../../render/shading/layers/none.wgsl";

const IS_SPECULAR = false;

struct Gather {
  stride: f32,
  hasPrevious: f32,
  // 0 if environment shadows give the sky's light its colour.
  addsSkyHue: f32,
}

var<uniform> gather: Gather;
var output: texture_storage_2d<rgba16float, write>;
// This layer as it was in the frame before.
var previous: texture_2d<f32>;

// Where the sky is black, the share becomes that of the open hemisphere.
const EVEN_WEIGHT: f32 = 0.02;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let id = rtInBand(thread);
  let stride = u32(gather.stride);
  if (any(id.xy >= rtGridSize(stride))) {
    return;
  }
  let pixel = rtPixelOf(id.xy, stride);
  let surface = rtLoadSurface(pixel);
  var value = vec4f();
  if (surface.isPresent) {
    let gathered = traceLobe(surface, id.xy, false);
    let exact = rtSkyIrradiance(gathered.normal);
    // The unshadowed sky is a control variate. Any weight that these samples do not decide is unbiased, and the share
    // that arrived before leaves no noise in the open or in a closed room.
    let weight = select(gathered.open, saturate(1.1 * textureLoad(previous, pixel, 0).a - 0.05), gather.hasPrevious > 0.0);
    let sky = gathered.sky - weight * (gathered.unshadowedSky - exact);
    let even = EVEN_WEIGHT * rtLuminance(exact + rtSkyIrradiance(-gathered.normal)) + 1e-9;
    let share = (rtLuminance(sky) + even * gathered.open) / (rtLuminance(exact) + even);
    // What the share misses of the sky's colour goes with the bounced light.
    value = toHalves(gathered.light + (sky - share * exact) * gather.addsSkyHue, share);
  }
  textureStore(output, id.xy, value);
}
