// The records of the scene's tables. TypeScript writes them by these names; tableLayout.ts has their flags.

// Where each table starts in rtTable: those that hold records in quads, the others in words.
struct RtTables {
  groups: u32,
  materials: u32,
  lights: u32,
  lightMaps: u32,
  // The ids of the lights that are on, and then those of the hemispheric lights.
  activeLights: u32,
  lightCount: u32,
  hemisphereCount: u32,
  // So many of the active lights are weighed one by one. The rest are picked from the nodes of the lamps' trees.
  listedCount: u32,
  lampNodes: u32,
  lampNodeCount: u32,
  emitters: u32,
  emitterCount: u32,
  emitterPower: f32,
  albedo: u32,
  // Each has a row of so many words for each hit group.
  casterBits: u32,
  casterStride: u32,
  lightBits: u32,
  lightStride: u32,
  tlas: vec2u,
  hasEnvironment: u32,
  // Babylon's mode, start, end and density.
  fog: vec4f,
  fogColor: vec3f,
}

var<uniform> rtTables: RtTables;
var<storage, read> rtTable: array<vec4u>;

@record(rtTable)
struct RtMap {
  // A row of the texture matrix, as is `toV`.
  toU: vec3f,
  // Its first page in the atlas, and above that its height less one.
  tile: u32,
  toV: vec3f,
  // The fields of `MapField`, and above them its width less one.
  flags: u32,
}

@record(rtTable)
struct RtLight {
  position: vec3f,
  kind: u32,
  // In which the light travels. For a hemispheric light it is up.
  direction: vec3f,
  // In radians for a directional light.
  radius: f32,
  color: vec3f,
  range: f32,
  halfWidth: vec3f,
  // 0 leaves it to the material.
  falloff: u32,
  halfHeight: vec3f,
  // One more than its bit in the hit groups' rows of light bits; 0 if it reaches every mesh.
  receiverSet: u32,
  // The cosine of half a spot's angle.
  coneCosine: f32,
  coneExponent: f32,
  // Of glTF's soft edge.
  coneEdgeScale: f32,
  // In a clustered container, where its range ends it under any falloff.
  isClustered: u32,
  groundColor: vec3f,
  // The shadow of a clustered lamp: the share of its light that is taken away, its size, and what casts it.
  shadowStrength: f32,
  shadowRadius: f32,
  casterSet: u32,
  // One more than the quad of its RtLightMaps in their table; 0 if it has no texture.
  maps: u32,
}

// Each is followed by an RtMap for the light's picture, and one for its IES profile.
@record(rtTable)
struct RtLightMaps {
  // From a position to a spot's picture: u, v and their divisor.
  projection: mat3x4f,
  // A bit for each of the two maps.
  inUse: u32,
}

// A lamp, or all the lamps of a subtree taken as one. Its first child is the node after it.
@record(rtTable)
struct RtLampNode {
  // Of the lamps' flux. A sphere about it holds them all.
  center: vec3f,
  radius: f32,
  // The node after its subtree.
  next: u32,
  // As a light's, if all its lamps have the same; else 0.
  receiverSet: u32,
  // `LampFlags`.
  flags: u32,
  // A leaf's id.
  light: u32,
  // The mean intensity over all directions; a spot's leaf has the peak.
  color: vec3f,
  // The longest.
  range: f32,
  // The mean direction of the light of spots and rectangles, times its concentration.
  aim: vec3f,
  aimedShare: f32,
}

// An emissive triangle, in the space of the TLAS.
@record(rtTable)
struct RtEmitter {
  corner: vec3f,
  // The fraction of all emitted power up to and including this triangle.
  cdf: f32,
  firstEdge: vec3f,
  // The top bit is set if the triangle is mirrored.
  group: u32,
  secondEdge: vec3f,
  // With the thin instance above it.
  primitive: u32,
}
