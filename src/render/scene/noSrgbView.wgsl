// For WebGL2, which has no views, for materials, which have no texture to spare, and for kernels that read no colour.
// They decode sRGB after filtering.

const RT_HAS_SRGB_VIEW: bool = false;

fn rtSampleSrgbView(place: vec2f, layer: u32) -> vec4f {
  return vec4f();
}
