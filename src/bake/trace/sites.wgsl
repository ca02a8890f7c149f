// A site is a point from which a texel's light is sampled. An item has two quads: first where it is, and then the site.

import "./turn.wgsl";

var<storage, read_write> sites: array<vec4u>;

// In place of a use.
const NO_USE: u32 = 0xffffffffu;
const PROBE: u32 = 0xfffffffeu;

struct Location {
  // Twice the number of a use, plus 1 for its back.
  side: u32,
  // For a probe, its face.
  triangle: u32,
  // Those of the second and third corners. For a probe, its position.
  weights: vec3f,
}

fn quadOf(item: u32) -> u32 {
  return 2u * (turn.firstItem + item);
}

fn storeLocation(item: u32, location: Location) {
  sites[quadOf(item)] = vec4u(bitcast<vec3u>(location.weights), location.side);
  sites[quadOf(item) + 1u].x = location.triangle;
}

fn loadLocation(item: u32) -> Location {
  return Location(sites[quadOf(item)].w, sites[quadOf(item) + 1u].x, bitcast<vec3f>(sites[quadOf(item)].xyz));
}
