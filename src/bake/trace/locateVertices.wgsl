// Chooses a point around each texel's vertex, by that vertex's weight on its triangles.

import "./sites.wgsl";

// For each texel of the tile: its side of a use, and where its vertex's corners are listed.
var<storage, read> owners: array<vec2u>;
// Each list is a count, and then for each corner its number and the share of the area up to and including its triangle.
var<storage, read> cornerLists: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= turn.itemCount) {
    return;
  }
  let texel = texelOfItem(id.x);
  let owner = owners[indexInTile(texel)];
  if (!isInTile(texel) || owner.y == 0u) {
    storeLocation(id.x, Location(NO_USE, 0u, vec3f()));
    return;
  }
  let choice = rtSobol2(turn.round, seedOf(texel) + 44u).x;
  var at = owner.y + 1u;
  while (at + 1u < owner.y + 2u * cornerLists[owner.y] && bitcast<f32>(cornerLists[at + 1u]) < choice) {
    at += 2u;
  }
  // The vertex's own weight has the density of Beta(2, 2), which this inverts.
  let u = rtSobol2(turn.round, seedOf(texel) + 40u);
  let own = 0.5 + sin(asin(2.0 * u.x - 1.0) / 3.0);
  let turned = vec3f(own, (1.0 - own) * vec2f(u.y, 1.0 - u.y));
  let corner = cornerLists[at] % 3u;
  storeLocation(id.x, Location(owner.x, cornerLists[at] / 3u, vec3f(turned[(4u - corner) % 3u], turned[(5u - corner) % 3u], 0.0)));
}
