// Samples a texture in the atlas.

import "./records.wgsl";
import { tableConstants } from "./tableConstants.js";

var rtAtlas: texture_2d_array<f32>;
var rtAtlasSampler: sampler;

// The width of the ray's cone at the point being shaded, in each set of texture coordinates. 0 gives the finest level.
var<private> rtUvFootprint: vec2f;

fn rtSampleAtlas(map: RtMap, uvs: vec4f) -> vec4f {
  let flags = map.flags;
  let given = vec3f(select(uvs.xy, uvs.zw, ((flags >> RT_MAP_FIELD_IS_SECOND_UV) & 1u) != 0u), 1.0);
  let uv = given * mat2x3f(map.toU, map.toV);
  // Clamp, repeat or mirror.
  let wrap = (vec2u(flags) >> vec2u(RT_MAP_FIELD_WRAP_U, RT_MAP_FIELD_WRAP_V)) & vec2u(3u);
  let wrapped = select(select(uv, fract(uv), wrap == vec2u(1u)), 1.0 - abs(1.0 - 2.0 * fract(0.5 * uv)), wrap == vec2u(2u));
  let size = f32(flags >> RT_MAP_FIELD_SIZE);
  let texel = select(wrapped * size, floor(wrapped * size) + 0.5, ((flags >> RT_MAP_FIELD_IS_NEAREST) & 1u) != 0u);
  let place = vec2f(vec2u(map.tile, map.tile >> 12u) & vec2u(0xfffu)) + clamp(texel, vec2f(0.5), vec2f(size - 0.5));
  return textureSampleLevel(rtAtlas, rtAtlasSampler, place / vec2f(textureDimensions(rtAtlas)), map.tile >> 24u, 0.0);
}
