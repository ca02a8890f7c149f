// Which texels light passes between. The denoiser stays on its side of a wall, and of a chart's edge.

import "./tile.wgsl";

// For each texel, a bit for each of the four neighbours that come before it.
var<storage, read_write> links: array<u32>;

// To one of the nine texels around and at a texel.
fn directionOf(neighbour: u32) -> vec2i {
  return vec2i(vec2u(neighbour % 3u, neighbour / 3u)) - 1;
}

// Whether each of so many steps to a neighbour is linked.
fn reaches(at: vec2i, direction: vec2i, steps: i32) -> bool {
  let neighbour = u32(direction.x + 3 * direction.y + 4);
  let bit = 1u << min(neighbour, 8u - neighbour);
  var mask = select(0u, bit, isInTile(vec2u(at + steps * direction)));
  let first = i32(neighbour > 4u);
  for (var step = first; step < first + steps && mask != 0u; step++) {
    mask &= links[indexInTile(vec2u(at + step * direction))];
  }
  return mask != 0u;
}
