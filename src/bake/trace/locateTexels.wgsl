// Finds the triangle at a point of each texel, or the nearest. The lightmaps' layout is a TLAS of its own, with a page at each z.

import "../../device/gpu/trace/closestPoint.wgsl";
import "./sites.wgsl";
extern PAGE_SPACING;

struct Layout {
  tlas: vec2u,
}

var<uniform> charts: Layout;

// Bilinear filtering reads a texel up to a diagonal away.
const REACH: f32 = 1.42;

fn rtTlas() -> RtStructure {
  return rtResolve(charts.tlas);
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= turn.itemCount) {
    return;
  }
  let texel = texelOfItem(id.x);
  let isAnchor = turn.sampleCount == 0u;
  let corner = vec2f((vec2u(turn.round) >> vec2u(0u, 1u)) & vec2u(1u));
  let offset = select(rtSobol2(turn.round, seedOf(texel) + 40u), select(0.15 + 0.7 * corner, vec2f(0.5), turn.round == 0u), isAnchor);
  let point = vec3f(vec2f(tile.corner + texel) + offset, f32(tile.page * PAGE_SPACING));
  let hit = traceClosestPoint(select(0u, 0xffu, isInTile(texel)), point, REACH).hit;
  storeLocation(id.x, Location(select(NO_USE, hit.instanceID, rayHitFound(hit)), hit.primitiveIndex, vec3f(hit.u, hit.v, 0.0)));
}
