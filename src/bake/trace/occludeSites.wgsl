// Measures how much of each site's hemisphere is open, within a radius.

import "../../render/shading/anyHit.wgsl";
import "./settings.wgsl";
import "./site.wgsl";
import "./sums.wgsl";

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= turn.itemCount || sites[quadOf(id.x)].w == NO_SITE) {
    return;
  }
  let site = loadSite(id.x);
  let texel = texelOfItem(id.x);
  var added = Sums();
  for (var i = 0u; i < turn.sampleCount; i++) {
    var direction = rtCosineDirection(site.normal, rtSobol2(turn.firstSample + i, seedOf(texel)));
    direction -= 2.0 * min(dot(direction, site.faceNormal), 0.0) * site.faceNormal;
    added.open += rtTraceShadow(RayDescriptor(site.position, 0.0, direction, bake.occlusionRadius), bake.still).transmittance;
  }
  addSums(indexInTile(texel), added);
}
