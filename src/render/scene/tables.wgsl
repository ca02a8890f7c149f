// Reading hit groups, vertices and textures. tableLayout.ts describes the records.

import "../../device/gpu/trace/search.wgsl";
import { tableConstants } from "./tableConstants.js";

// Where each table starts in rtTable: the albedo and the bits in words, the others in quads.
struct RtTables {
  groups: u32,
  materials: u32,
  lights: u32,
  lightCount: u32,
  emitters: u32,
  emitterCount: u32,
  albedo: u32,
  hasEnvironment: u32,
  hemisphereCount: u32,
  // Each has a row of so many words for each hit group.
  casterBits: u32,
  casterStride: u32,
  lightBits: u32,
  lightStride: u32,
  emitterPower: f32,
  tlas: vec2u,
  // The ids of the lights that are on, and then those of the hemispheric lights.
  activeLights: u32,
}

var<uniform> rtTables: RtTables;
var<storage, read> rtTable: array<vec4u>;
var rtAtlas: texture_2d_array<f32>;
var rtAtlasSampler: sampler;

fn rtTlas() -> RtStructure {
  return rtResolve(rtTables.tlas);
}

// Glass is traced as a thin sheet that stops this fraction of the light.
const RT_GLASS_OPACITY: f32 = 0.08;

fn rtTableFloats(quad: u32) -> vec4f {
  return bitcast<vec4f>(rtTable[quad]);
}

fn rtTableWord(word: u32) -> u32 {
  return rtTable[word >> 2u][word & 3u];
}

fn rtTableBit(firstWord: u32, bit: u32) -> bool {
  return ((rtTableWord(firstWord + (bit >> 5u)) >> (bit & 31u)) & 1u) != 0u;
}

fn rtTablePair(word: u32) -> vec2f {
  return bitcast<vec2f>(vec2u(rtTableWord(word), rtTableWord(word + 1u)));
}

fn rtLuminance(color: vec3f) -> f32 {
  return dot(color, vec3f(0.2126, 0.7152, 0.0722));
}

fn rtGroupOf(found: RtFound) -> u32 {
  return (rtLoadInstanceFields(found.instance).y & RT_LOW_24) + (rtHeapLoad(found.record + 1u).w & RT_LOW_24);
}

fn rtGroupQuad(group: u32, quad: u32) -> vec4u {
  return rtTable[rtTables.groups + group * RT_GROUP_QUAD_COUNT + quad];
}

// The quad at which a group's material starts.
fn rtMaterialOf(state: vec4u) -> u32 {
  return rtTables.materials + state.z * RT_MATERIAL_QUAD_COUNT;
}

// A point of a triangle.
struct RtPoint {
  // The word at which each corner's vertex starts.
  vertices: vec3u,
  weights: vec3f,
  format: u32,
  // Both sets.
  uv: vec4f,
}

// The words at which the corners hold an attribute.
fn rtAttributeAt(point: RtPoint, flag: u32) -> vec3u {
  let earlier = (vec4u(point.format & (flag - 1u)) >> vec4u(0u, 1u, 2u, 3u)) & vec4u(1u);
  let sizes = vec4u(RT_VERTEX_WORDS_NORMAL, RT_VERTEX_WORDS_UV, RT_VERTEX_WORDS_SECOND_UV, RT_VERTEX_WORDS_COLOR);
  return point.vertices + dot(earlier, sizes);
}

fn rtCornerUvs(point: RtPoint, flag: u32) -> mat3x2f {
  if ((point.format & flag) == 0u) {
    return mat3x2f();
  }
  let at = rtAttributeAt(point, flag);
  return mat3x2f(rtTablePair(at.x), rtTablePair(at.y), rtTablePair(at.z));
}

fn rtPointOf(group: u32, primitive: u32, barycentrics: vec2f, needsUv: bool) -> RtPoint {
  let source = rtGroupQuad(group, RT_GROUP_QUAD_VERTICES);
  var corners = 3u * primitive + vec3u(0u, 1u, 2u);
  if (source.x != 0u) {
    corners = vec3u(rtTableWord(source.x + corners.x), rtTableWord(source.x + corners.y), rtTableWord(source.x + corners.z));
  }
  let weights = vec3f(1.0 - barycentrics.x - barycentrics.y, barycentrics);
  var point = RtPoint(source.y + corners * (source.w >> RT_VERTEX_SIZE_SHIFT), weights, source.w, vec4f());
  if (needsUv) {
    point.uv = vec4f(rtCornerUvs(point, RT_VERTEX_UV) * weights, rtCornerUvs(point, RT_VERTEX_SECOND_UV) * weights);
  }
  return point;
}

fn rtLoadColor(word: u32) -> vec4f {
  return vec4f(unpack2x16float(rtTableWord(word)), unpack2x16float(rtTableWord(word + 1u)));
}

fn rtVertexColor(point: RtPoint, groupFlags: u32) -> vec4f {
  if ((point.format & RT_VERTEX_COLOR) == 0u || (groupFlags & RT_GROUP_VERTEX_COLORS) == 0u) {
    return vec4f(1.0);
  }
  let at = rtAttributeAt(point, RT_VERTEX_COLOR);
  return mat3x4f(rtLoadColor(at.x), rtLoadColor(at.y), rtLoadColor(at.z)) * point.weights;
}

fn rtThinIndex(found: RtFound) -> u32 {
  return rtLoadInstanceFields(found.instance).x & RT_LOW_24;
}

// The mesh's id and the index of the thin instance. Unlike a hit group, it stays the same while the mesh is in the scene.
fn rtInstanceId(found: RtFound) -> vec2u {
  return vec2u(rtGroupQuad(rtGroupOf(found), RT_GROUP_QUAD_STATE).x, rtThinIndex(found));
}

fn rtThinColor(group: u32, thinIndex: u32) -> vec4f {
  let colors = rtGroupQuad(group, RT_GROUP_QUAD_VERTICES).z;
  if (colors == 0u) {
    return vec4f(1.0);
  }
  return rtLoadColor(colors + 2u * thinIndex);
}

fn rtMapFlags(material: u32, slot: u32) -> u32 {
  return rtTable[material + RT_MATERIAL_QUAD_MAPS + 2u * slot + 1u].w;
}

// White if the material has no such map.
fn rtSampleMap(material: u32, slot: u32, uvs: vec4f) -> vec4f {
  if ((rtTable[material].y & (1u << slot)) == 0u) {
    return vec4f(1.0);
  }
  let first = rtTable[material + RT_MATERIAL_QUAD_MAPS + 2u * slot];
  let second = rtTable[material + RT_MATERIAL_QUAD_MAPS + 2u * slot + 1u];
  let flags = second.w;
  let given = vec3f(select(uvs.xy, uvs.zw, ((flags >> RT_MAP_FIELD_IS_SECOND_UV) & 1u) != 0u), 1.0);
  let uv = given * mat2x3f(bitcast<vec3f>(first.xyz), bitcast<vec3f>(second.xyz));
  // Clamp, repeat or mirror.
  let wrap = (vec2u(flags) >> vec2u(RT_MAP_FIELD_WRAP_U, RT_MAP_FIELD_WRAP_V)) & vec2u(3u);
  let wrapped = select(select(uv, fract(uv), wrap == vec2u(1u)), 1.0 - abs(1.0 - 2.0 * fract(0.5 * uv)), wrap == vec2u(2u));
  let size = f32(flags >> RT_MAP_FIELD_SIZE);
  let texel = select(wrapped * size, floor(wrapped * size) + 0.5, ((flags >> RT_MAP_FIELD_IS_NEAREST) & 1u) != 0u);
  let place = vec2f(vec2u(first.w, first.w >> 12u) & vec2u(0xfffu)) + clamp(texel, vec2f(0.5), vec2f(size - 0.5));
  return textureSampleLevel(rtAtlas, rtAtlasSampler, place / vec2f(textureDimensions(rtAtlas)), first.w >> 24u, 0.0);
}

fn rtSampleChannel(material: u32, slot: u32, uvs: vec4f) -> f32 {
  let channel = (rtMapFlags(material, slot) >> RT_MAP_FIELD_CHANNEL) & 7u;
  if ((rtTable[material].y & (1u << slot)) == 0u) {
    return 1.0;
  }
  let weights = select(vec4f(vec4u(channel) == vec4u(0u, 1u, 2u, 3u)), vec4f(0.3, 0.59, 0.11, 0.0), channel == RT_CHANNEL_LUMINANCE);
  return dot(rtSampleMap(material, slot, uvs), weights);
}

fn rtIsClipped(state: vec4u, position: vec3f) -> bool {
  if ((state.y & RT_GROUP_CLIPPED) != 0u) {
    for (var quad = RT_MATERIAL_QUAD_CLIP_PLANES; quad < RT_MATERIAL_QUAD_COUNT; quad++) {
      if (dot(rtTableFloats(rtMaterialOf(state) + quad), vec4f(position, 1.0)) > 0.0) {
        return true;
      }
    }
  }
  return false;
}

const RT_GROUP_SEE_THROUGH: u32 = RT_GROUP_ALPHA_TESTED | RT_GROUP_BLENDED | RT_GROUP_TRANSMISSIVE;

// The fraction of light that a point of such a group stops.
fn rtOpacity(state: vec4u, point: RtPoint, thinAlpha: f32) -> f32 {
  let material = rtMaterialOf(state);
  let flags = rtTable[material].x;
  let values = rtTableFloats(material + RT_MATERIAL_QUAD_ALPHA);
  let isTested = (state.y & RT_GROUP_ALPHA_TESTED) != 0u;
  // One loop samples every map, since each copy of that code slows the traversal's compilation.
  let slots = vec4u(RT_MAP_OPACITY, RT_MAP_BASE, RT_MAP_TRANSMISSION, RT_MAP_METALLIC);
  var texels = vec4f(1.0);
  for (var i = 0u; i < select(2u, 4u, (state.y & RT_GROUP_TRANSMISSIVE) != 0u); i++) {
    texels = select(texels, vec4f(rtSampleChannel(material, slots[i], point.uv)), vec4u(i) == vec4u(0u, 1u, 2u, 3u));
  }
  let usesBase = (flags & select(RT_MATERIAL_BASE_ALPHA_BLENDED, RT_MATERIAL_BASE_ALPHA_TESTED, isTested)) != 0u;
  var alpha = values.x * texels.x * select(1.0, texels.y, usesBase);
  if ((flags & RT_MATERIAL_COLOR_ALPHA) != 0u) {
    alpha *= thinAlpha * select(1.0, rtVertexColor(point, state.y).a, (state.y & RT_GROUP_VERTEX_ALPHA) != 0u);
  }
  if (isTested && alpha < values.y) {
    return 0.0;
  }
  let transmission = saturate(values.z * texels.z) * saturate(1.0 - values.w * texels.w);
  return select(1.0, saturate(alpha * bitcast<f32>(state.w)), (state.y & RT_GROUP_BLENDED) != 0u) * (1.0 - transmission * (1.0 - RT_GLASS_OPACITY));
}
