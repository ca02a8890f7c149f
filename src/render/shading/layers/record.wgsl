// Reads a material's layers, their maps and their albedo tables.

import "../../scene/layerRecord.wgsl";
import "../hit.wgsl";
import { layerConstants } from "../../scene/layerTable.js";
// The `Layer`s that the scene has, those of them that light can pass, and the `LayerSlot`s. The code for the others folds away.
extern RT_SCENE_LAYERS, RT_SCENE_PASSED_LAYERS, RT_SCENE_LAYER_MAPS;

// A record, and the quad at which it starts.
struct RtLayerSource {
  at: u32,
  record: RtLayerRecord,
  uv: vec4f,
}

fn rtHasLayer(layers: u32, layer: u32) -> bool {
  return (RT_SCENE_LAYERS & layer) != 0u && (layers & layer) != 0u;
}

fn rtHasLayerFlag(source: RtLayerSource, flag: u32) -> bool {
  return (source.record.flags & flag) != 0u;
}

fn rtHasLayerMap(source: RtLayerSource, slot: u32) -> bool {
  return (RT_SCENE_LAYER_MAPS & (1u << slot)) != 0u && (source.record.maps & (1u << slot)) != 0u;
}

fn rtLayerMap(source: RtLayerSource, slot: u32) -> RtMap {
  return loadRtMap(source.at + RT_LAYER_QUADS + slot * RT_MAP_QUADS);
}

// White if there is no such map.
fn rtLayerColor(source: RtLayerSource, slot: u32) -> vec3f {
  if (!rtHasLayerMap(source, slot)) {
    return vec3f(1.0);
  }
  return rtSampleAtlas(rtLayerMap(source, slot), source.uv).rgb;
}

fn rtLayerValue(source: RtLayerSource, slot: u32) -> f32 {
  if (!rtHasLayerMap(source, slot)) {
    return 1.0;
  }
  return rtChannelOf(rtLayerMap(source, slot), source.uv);
}

// Interpolates a table of pairs that has up to four dimensions, the first of them fastest.
fn rtLookUp(start: u32, steps: vec4u, dimensions: u32, at: vec4f) -> vec2f {
  let place = clamp(at, vec4f(), vec4f(0.9999)) * vec4f(steps - 1u);
  let strides = vec4u(1u, steps.x, steps.x * steps.y, steps.x * steps.y * steps.z);
  var sum = vec2f();
  for (var i = 0u; i < (1u << dimensions); i++) {
    let corner = (vec4u(i) >> vec4u(0u, 1u, 2u, 3u)) & vec4u(1u);
    let weights = select(1.0 - fract(place), fract(place), corner == vec4u(1u));
    sum += rtTablePair(start + 2u * dot(vec4u(place) + corner, strides)) * (weights.x * weights.y * weights.z * weights.w);
  }
  return sum;
}
