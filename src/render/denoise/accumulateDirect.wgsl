// Accumulates with no workgroup: each cell loads its own neighbours.

import "./accumulate.wgsl";

var<private> firstNeighbour: vec2i;

fn neighbour(x: u32, y: u32) -> Cell {
  return loadCell(firstNeighbour + vec2i(vec2u(x, y)));
}

fn main(id: vec3u) {
  firstNeighbour = vec2i(id.xy) - i32(RADIUS);
  accumulate(id, true);
}
