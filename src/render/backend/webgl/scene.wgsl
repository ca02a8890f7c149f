// The scene's bindings on WebGL2, where textures stand in for storage buffers.

var<uniform> rtTables: RtTables;
var rtTableQuads: texture_2d<u32>;
var rtHeapQuads: texture_2d<u32>;
var rtAtlas: texture_2d_array<f32>;
var rtSkyMap: texture_2d<f32>;
var rtSkyIrradianceMap: texture_2d<f32>;
var rtAtlasSampler: sampler;

fn rtTexelOf(quad: u32) -> vec2u {
  return vec2u(quad % RT_ROW_QUADS, quad / RT_ROW_QUADS);
}

fn rtTable(quad: u32) -> vec4u {
  return textureLoad(rtTableQuads, rtTexelOf(quad), 0);
}

fn rtHeap0(quad: u32) -> vec4u {
  return textureLoad(rtHeapQuads, rtTexelOf(quad), 0);
}

fn rtTlas() -> RtStructure {
  return rtResolve(rtTables.tlas);
}
