// The receivers' triangles, as surfaceTable.ts writes them. Places are in words.

// One drawn copy of a geometry.
@record(surfaces) struct Use {
  rows: mat3x4f,
  vertices: u32,
  triangles: u32,
  // For each submesh, in order: its first triangle, twice, plus 1 if it faces the other way than its winding says; and its hit group.
  parts: u32,
  partCount: u32,
  // In the world.
  texelSize: f32,
}

const USE_QUADS: u32 = 5u;

var<storage, read> surfaces: array<vec4u>;

fn surfaceWord(at: u32) -> u32 {
  return surfaces[at >> 2u][at & 3u];
}

fn surfaceVector(at: u32) -> vec3f {
  return bitcast<vec3f>(vec3u(surfaceWord(at), surfaceWord(at + 1u), surfaceWord(at + 2u)));
}
