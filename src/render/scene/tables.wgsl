// Reading hit groups, vertices and textures.

import "../../device/gpu/trace/search.wgsl";
import "./color.wgsl";
import "./maps.wgsl";
import "./surfaceRecords.wgsl";
import { tableConstants } from "./tableConstants.js";

fn rtTlas() -> RtStructure {
  return rtResolve(rtTables.tlas);
}

// Where glass has no BSDF, it is a thin sheet that stops this fraction of the light.
const RT_GLASS_OPACITY: f32 = 0.08;

fn rtTableWord(word: u32) -> u32 {
  return rtTable[word >> 2u][word & 3u];
}

fn rtTableBit(firstWord: u32, bit: u32) -> bool {
  return ((rtTableWord(firstWord + (bit >> 5u)) >> (bit & 31u)) & 1u) != 0u;
}

fn rtTablePair(word: u32) -> vec2f {
  return bitcast<vec2f>(vec2u(rtTableWord(word), rtTableWord(word + 1u)));
}

fn rtGroupOf(found: RtFound) -> u32 {
  return (rtLoadInstanceFields(found.instance).y & RT_LOW_24) + (rtLoadFlags(found.record) & RT_LOW_24);
}

fn rtGroup(index: u32) -> RtGroup {
  return loadRtGroup(rtTables.groups + index * RT_GROUP_QUADS);
}

fn rtMaterial(id: u32) -> RtMaterial {
  return loadRtMaterial(rtTables.materials + id * RT_MATERIAL_STRIDE);
}

fn rtMap(material: RtMaterial, slot: u32) -> RtMap {
  return loadRtMap(rtTables.materials + material.id * RT_MATERIAL_STRIDE + RT_MATERIAL_QUADS + slot * RT_MAP_QUADS);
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

fn rtPointOf(group: RtGroup, primitive: u32, barycentrics: vec2f, needsUv: bool) -> RtPoint {
  var corners = 3u * primitive + vec3u(0u, 1u, 2u);
  if (group.indices != 0u) {
    corners = vec3u(rtTableWord(group.indices + corners.x), rtTableWord(group.indices + corners.y), rtTableWord(group.indices + corners.z));
  }
  let weights = vec3f(1.0 - barycentrics.x - barycentrics.y, barycentrics);
  var point = RtPoint(group.vertices + corners * (group.vertexFormat >> RT_VERTEX_SIZE_SHIFT), weights, group.vertexFormat, vec4f());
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
  return vec2u(rtGroup(rtGroupOf(found)).meshId, rtThinIndex(found));
}

fn rtThinColor(group: RtGroup, thinIndex: u32) -> vec4f {
  if (group.thinColors == 0u) {
    return vec4f(1.0);
  }
  return rtLoadColor(group.thinColors + 2u * thinIndex);
}

// White if the material has no such map.
fn rtSampleMap(material: RtMaterial, slot: u32, uvs: vec4f) -> vec4f {
  if ((material.maps & (1u << slot)) == 0u) {
    return vec4f(1.0);
  }
  return rtSampleAtlas(rtMap(material, slot), uvs);
}

fn rtChannelOf(map: RtMap, uvs: vec4f) -> f32 {
  let channel = (map.flags >> RT_MAP_FIELD_CHANNEL) & 7u;
  let weights = select(vec4f(vec4u(channel) == vec4u(0u, 1u, 2u, 3u)), vec4f(0.3, 0.59, 0.11, 0.0), channel == RT_CHANNEL_LUMINANCE);
  return dot(rtSampleAtlas(map, uvs), weights);
}

fn rtSampleChannel(material: RtMaterial, slot: u32, uvs: vec4f) -> f32 {
  if ((material.maps & (1u << slot)) == 0u) {
    return 1.0;
  }
  return rtChannelOf(rtMap(material, slot), uvs);
}

fn rtIsClipped(group: RtGroup, position: vec3f) -> bool {
  if ((group.flags & RT_GROUP_CLIPPED) != 0u) {
    for (var quad = RT_CLIP_PLANES_AT; quad < RT_MATERIAL_STRIDE; quad++) {
      let plane = bitcast<vec4f>(rtTable[rtTables.materials + group.material * RT_MATERIAL_STRIDE + quad]);
      if (dot(plane, vec4f(position, 1.0)) > 0.0) {
        return true;
      }
    }
  }
  return false;
}

const RT_GROUP_SEE_THROUGH: u32 = RT_GROUP_ALPHA_TESTED | RT_GROUP_BLENDED | RT_GROUP_TRANSMISSIVE;

// The fraction of light that a point of such a group stops.
fn rtOpacity(group: RtGroup, point: RtPoint, thinAlpha: f32) -> f32 {
  let material = rtMaterial(group.material);
  let isTested = (group.flags & RT_GROUP_ALPHA_TESTED) != 0u;
  // One loop samples every map, since each copy of that code slows the traversal's compilation.
  let slots = vec4u(RT_MAP_OPACITY, RT_MAP_BASE, RT_MAP_TRANSMISSION, RT_MAP_METALLIC);
  var texels = vec4f(1.0);
  for (var i = 0u; i < select(2u, 4u, (group.flags & RT_GROUP_TRANSMISSIVE) != 0u); i++) {
    texels = select(texels, vec4f(rtSampleChannel(material, slots[i], point.uv)), vec4u(i) == vec4u(0u, 1u, 2u, 3u));
  }
  let usesBase = (material.flags & select(RT_MATERIAL_BASE_ALPHA_BLENDED, RT_MATERIAL_BASE_ALPHA_TESTED, isTested)) != 0u;
  var alpha = material.alpha * texels.x * select(1.0, texels.y, usesBase);
  if ((material.flags & RT_MATERIAL_COLOR_ALPHA) != 0u) {
    alpha *= thinAlpha * select(1.0, rtVertexColor(point, group.flags).a, (group.flags & RT_GROUP_VERTEX_ALPHA) != 0u);
  }
  if (isTested && alpha < material.alphaCutOff) {
    return 0.0;
  }
  let transmission = saturate(material.transmission * texels.z) * f32((group.flags & RT_GROUP_TRANSMISSIVE) != 0u) * saturate(1.0 - material.metallic * texels.w);
  return select(1.0, saturate(alpha * group.visibility * group.color.a), (group.flags & RT_GROUP_BLENDED) != 0u) * (1.0 - transmission * (1.0 - RT_GLASS_OPACITY));
}
