// A probe's six faces are texels, one after the other.

import "./sites.wgsl";

struct Grid {
  origin: vec3f,
  spacing: vec3f,
  counts: vec3u,
}

var<uniform> grid: Grid;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= turn.itemCount) {
    return;
  }
  let texel = texelOfItem(id.x);
  let index = indexInTile(texel);
  let cell = index / 6u / vec3u(1u, grid.counts.x, grid.counts.x * grid.counts.y);
  let position = grid.origin + grid.spacing * vec3f(cell % grid.counts);
  storeLocation(id.x, Location(select(NO_USE, PROBE, isInTile(texel) && cell.z < grid.counts.z), index % 6u, position));
}
