// The any-hit test of a batch that has filters, as dxr/hitFilters.ts describes them.

import "./search.wgsl";
import { wrapModes } from "../shaderConstants.js";
extern filteredRay, firstGroupWord;

// Places are in words, but in quads for planes and records. Zero stands for none.
@record(filters) struct HitFilter {
  planes: u32,
  planeCount: u32,
  maps: u32,
  mapCount: u32,
  cutOff: f32,
  alpha: f32,
  cornerAlphas: u32,
  instanceAlphas: u32,
}

@record(filters) struct AlphaMap {
  toU: vec3f,
  texels: u32,
  toV: vec3f,
  uvs: u32,
  size: vec2u,
  wraps: vec2u,
  isNearest: u32,
}

const ALPHA_MAP_QUADS: u32 = 4u;

var<storage, read> filters: array<vec4u>;

fn filterWord(at: u32) -> u32 {
  return filters[at >> 2u][at & 3u];
}

fn interpolateCorners(first: u32, size: u32, found: RtFound) -> f32 {
  let at = first + 3u * size * rtLoadPrimitiveIndex(found.record);
  let corners = bitcast<vec3f>(vec3u(filterWord(at), filterWord(at + size), filterWord(at + 2u * size)));
  return corners.x + dot(found.barycentrics, corners.yz - corners.x);
}

fn alphaTexel(map: AlphaMap, place: vec2i) -> f32 {
  let size = vec2i(map.size);
  let period = select(size, 2 * size, map.wraps == vec2u(WRAP_MIRROR));
  // Some drivers get the remainder of a negative number wrong.
  let wrapped = select(period - 1 - (-1 - place) % period, place % period, place >= vec2i());
  let repeated = select(period - 1 - wrapped, wrapped, wrapped < size);
  let texel = vec2u(select(repeated, clamp(place, vec2i(), size - 1), map.wraps == vec2u(WRAP_CLAMP)));
  let index = texel.y * map.size.x + texel.x;
  return f32(extractBits(filterWord(map.texels + (index >> 2u)), 8u * (index & 3u), 8u)) / 255.0;
}

fn sampleAlpha(map: AlphaMap, found: RtFound) -> f32 {
  var uv = vec3f(0.0, 0.0, 1.0);
  if (map.uvs != 0u) {
    uv = vec3f(interpolateCorners(map.uvs, 2u, found), interpolateCorners(map.uvs + 1u, 2u, found), 1.0);
  }
  let place = vec2f(dot(map.toU, uv), dot(map.toV, uv)) * vec2f(map.size);
  if (map.isNearest != 0u) {
    return alphaTexel(map, vec2i(floor(place)));
  }
  let first = vec2i(floor(place - 0.5));
  let weights = fract(place - 0.5);
  let upper = mix(alphaTexel(map, first), alphaTexel(map, first + vec2i(1, 0)), weights.x);
  let lower = mix(alphaTexel(map, first + vec2i(0, 1)), alphaTexel(map, first + vec2i(1, 1)), weights.x);
  return mix(upper, lower, weights.y);
}

fn rtAnyHit(found: RtFound) -> bool {
  let fields = rtLoadInstanceFields(found.instance).xy & vec2u(RT_LOW_24);
  let quad = filterWord(firstGroupWord() + fields.y + (rtLoadFlags(found.record) & RT_LOW_24));
  if (quad == 0u) {
    return true;
  }
  let rule = loadHitFilter(quad);
  let point = vec4f(filteredRay.origin + found.t * filteredRay.direction, 1.0);
  for (var i = 0u; i < rule.planeCount; i++) {
    if (dot(bitcast<vec4f>(filters[rule.planes + i]), point) > 0.0) {
      return false;
    }
  }
  var alpha = rule.alpha;
  if (rule.cornerAlphas != 0u) {
    alpha *= interpolateCorners(rule.cornerAlphas, 1u, found);
  }
  if (rule.instanceAlphas != 0u) {
    alpha *= bitcast<f32>(filterWord(rule.instanceAlphas + fields.x));
  }
  for (var i = 0u; i < rule.mapCount; i++) {
    alpha *= sampleAlpha(loadAlphaMap(rule.maps + i * ALPHA_MAP_QUADS), found);
  }
  return !(alpha < rule.cutOff);
}
