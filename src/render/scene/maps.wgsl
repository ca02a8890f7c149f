// Samples a texture in the atlas, with one bilinear tap of one mip level.

import "./atlasPages.wgsl";
import "./records.wgsl";
import { atlasConstants } from "./atlasLayout.js";
import { tableConstants } from "./tableConstants.js";

extern RT_HAS_SRGB_VIEW, rtSampleSrgbView;

var rtAtlas: texture_2d_array<f32>;
var rtAtlasSampler: sampler;

// The width of the ray's cone at the point being shaded, in each set of texture coordinates. 0 gives the finest level.
var<private> rtUvFootprint: vec2f;

fn rtSampleAtlas(map: RtMap, uvs: vec4f) -> vec4f {
  let flags = map.flags;
  let given = select(vec3f(uvs.xy, rtUvFootprint.x), vec3f(uvs.zw, rtUvFootprint.y), (flags & (1u << RT_MAP_FIELD_IS_SECOND_UV)) != 0u);
  let uv = vec3f(given.xy, 1.0) * mat2x3f(map.toU, map.toV);
  let finest = (vec2u(flags, map.tile) >> vec2u(RT_PAGE_BITS)) + 1u;
  // The coarsest level whose texels are no larger than the footprint, by their areas (Akenine-Möller et al. 2019).
  let area = given.z * given.z * abs(map.toU.x * map.toV.y - map.toU.y * map.toV.x) * f32(finest.x * finest.y);
  let level = min(u32(0.5 * log2(clamp(area, 1.0, 1e10))), (flags >> RT_MAP_FIELD_LAST_LEVEL) & 15u);
  let size = rtLevelSize(finest, level);

  // Clamp, repeat or mirror. The pages hold the seam of a texture that repeats; the other two stop short of it.
  let wrap = (vec2u(flags) >> vec2u(RT_MAP_FIELD_WRAP_U, RT_MAP_FIELD_WRAP_V)) & vec2u(3u);
  let repeats = wrap == vec2u(1u);
  let wrapped = select(select(uv, fract(uv), repeats), 1.0 - abs(1.0 - 2.0 * fract(0.5 * uv)), wrap == vec2u(2u)) * vec2f(size);
  let margin = select(vec2f(0.5), vec2f(), repeats);
  let texel = select(wrapped, floor(wrapped) + 0.5, (flags & (1u << RT_MAP_FIELD_IS_NEAREST)) != 0u);
  let padded = clamp(texel, margin, vec2f(size) - margin) + 1.0;

  let cell = vec2u(padded - 0.5) / RT_PAGE_STEP;
  let page = (map.tile & ((1u << RT_PAGE_BITS) - 1u)) + rtLevelStart(finest, level) + cell.y * (size.x / RT_PAGE_STEP + 1u) + cell.x;
  let corner = vec2u(page, page / RT_ROW_PAGES) % RT_ROW_PAGES * RT_PAGE_SIDE;
  let place = (padded - vec2f(cell * RT_PAGE_STEP) + vec2f(corner)) / vec2f(textureDimensions(rtAtlas));
  let decoding = (flags >> RT_MAP_FIELD_DECODING) & 3u;
  if (RT_HAS_SRGB_VIEW && decoding == RT_DECODING_SRGB) {
    return rtSampleSrgbView(place, page / RT_LAYER_PAGES);
  }
  let value = textureSampleLevel(rtAtlas, rtAtlasSampler, place, page / RT_LAYER_PAGES, 0.0);
  // The scale, the offset and the power of the curve, and where its straight toe ends.
  let curve = select(vec4f(1.0 / 1.055, 0.055 / 1.055, 2.4, 0.04045), vec4f(1.0, 0.0, 2.2, 0.0), decoding == RT_DECODING_GAMMA);
  let decoded = select(pow(abs(value.rgb * curve.x + curve.y), vec3f(curve.z)), value.rgb / 12.92, value.rgb <= curve.www);
  return select(vec4f(decoded, value.a), value, decoding == RT_DECODING_NONE);
}
