// The run of a tile's texels that one dispatch takes.

import "./tile.wgsl";

struct Turn {
  firstItem: u32,
  itemCount: u32,
  // Each round takes a new site in every texel. While anchors are looked for, it has no samples.
  round: u32,
  firstSample: u32,
  sampleCount: u32,
}

var<uniform> turn: Turn;

// Items are blocks of 8 by 8 texels in a scattered order, so that all steps cost about the same. The last may be outside.
fn texelOfItem(item: u32) -> vec2u {
  let blocks = (tile.size + 7u) / 8u;
  let at = turn.firstItem + item;
  let block = (at >> 6u) * tile.blockStride % (blocks.x * blocks.y);
  return 8u * vec2u(block % blocks.x, block / blocks.x) + (vec2u(at, at >> 3u) & vec2u(7u));
}
