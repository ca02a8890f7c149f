// A second view of the atlas, which decodes sRGB before it filters.

const RT_HAS_SRGB_VIEW: bool = true;

var rtSrgbAtlas: texture_2d_array<f32>;
var rtSrgbAtlasSampler: sampler;

fn rtSampleSrgbView(place: vec2f, layer: u32) -> vec4f {
  return textureSampleLevel(rtSrgbAtlas, rtSrgbAtlasSampler, place, layer, 0.0);
}
