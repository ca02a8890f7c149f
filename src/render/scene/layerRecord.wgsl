// The layers of a material, as `LayerDesc` describes them.

import "./records.wgsl";

// Each is followed by an RtMap for each `LayerSlot`.
@record(rtTable)
struct RtLayerRecord {
  // `Layer`s, and a bit for each map in use.
  layers: u32,
  maps: u32,
  // Where the albedo tables of its anisotropy and its sheen start, in words.
  anisotropyTable: u32,
  sheenTable: u32,
  f0: vec3f,
  plainF0: f32,
  coatColor: vec3f,
  coatWeight: f32,
  coatNormalScale: vec2f,
  coatRoughness: f32,
  coatIor: f32,
  sheenColor: vec3f,
  sheenRoughness: f32,
  anisotropyDirection: vec2f,
  anisotropyAxes: vec2f,
  anisotropy: f32,
  coatThickness: f32,
  filmThickness: vec2f,
  filmWeight: f32,
  filmIor: f32,
  dispersion: f32,
  // `LayerFlags`.
  flags: u32,
  glassColor: vec3f,
  glassBasePower: f32,
  absorption: vec3f,
  ior: f32,
  translucencyColor: vec3f,
  translucency: f32,
  // The scene's `Backdrop`, which its glass may show.
  backdrop: vec3f,
  plainParts: u32,
  glassTable: u32,
}
