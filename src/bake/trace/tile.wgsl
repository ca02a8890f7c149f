// A rectangle of texels. A texel is one of a lightmap, a vertex, or a face of a probe.

import "../../render/shading/random.wgsl";

struct Tile {
  // On its page.
  corner: vec2u,
  size: vec2u,
  page: u32,
  // Has no factor in common with the number of blocks.
  blockStride: u32,
}

var<uniform> tile: Tile;

fn isInTile(texel: vec2u) -> bool {
  return all(texel < tile.size);
}

fn indexInTile(texel: vec2u) -> u32 {
  return texel.y * tile.size.x + texel.x;
}

// The same in every tile that has the texel, so that tiles agree where they overlap.
fn seedOf(texel: vec2u) -> u32 {
  return rtSeed(tile.corner + texel, tile.page);
}
