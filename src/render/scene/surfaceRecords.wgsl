// The records of hit groups and materials. tableLayout.ts has their flags.

import "./records.wgsl";

// One for each hit group.
@record(rtTable)
struct RtGroup {
  // `GroupFlags`, and above them the tag of a mesh that its shader may displace.
  flags: u32,
  material: u32,
  meshId: u32,
  visibility: f32,
  // In words. The indices and the thin instances' colours are at 0 if there are none.
  indices: u32,
  vertices: u32,
  thinColors: u32,
  // `VertexFlags`, and above them the size of a vertex.
  vertexFormat: u32,
  color: vec4f,
  // Turns normals into the BLAS's space.
  normalMatrix: mat3x3f,
}

// Each is followed by an RtMap for each `MapSlot`, and by six clip planes, of which those not in use are zero.
@record(rtTable)
struct RtMaterial {
  // `MaterialFlags`.
  flags: u32,
  // A bit for each map in use.
  maps: u32,
  id: u32,
  falloff: u32,
  alpha: f32,
  alphaCutOff: f32,
  transmission: f32,
  metallic: f32,
  base: vec3f,
  lightScale: f32,
  emission: vec3f,
  roughness: f32,
  f0: vec3f,
  f90: f32,
  ambient: vec3f,
  environmentScale: f32,
  gammaBias: vec3f,
  gammaLimit: vec3f,
  normalScale: vec2f,
  // As in `Transmittance`.
  basePower: f32,
  translucency: f32,
  tint: vec3f,
  // The quad at which its RtLayerRecord starts, or 0.
  layers: u32,
}
