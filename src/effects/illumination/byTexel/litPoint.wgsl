// A probe ray's hit, between the pass that finds it and the pass that lights it. FXC takes four times as long over one
// pass that does both as over the two.

import "../probeRay.wgsl";

struct LitPoint {
  position: vec3f,
  // The hit group plus 1, or 0 if no light is wanted.
  group: u32,
  // One lane of the normal and of the albedo in each.
  pairs: vec3u,
  random: u32,
}

fn litPointOf(found: ProbeHit) -> LitPoint {
  let normal = found.hit.normal;
  let pairs = vec3u(pack2x16snorm(vec2f(normal.x, found.albedo.x)), pack2x16snorm(vec2f(normal.y, found.albedo.y)), pack2x16snorm(vec2f(normal.z, found.albedo.z)));
  return LitPoint(found.hit.position, select(0u, found.hit.group + 1u, found.wantsLights), pairs, found.random);
}

fn probeHitOf(ray: ProbeRay, point: LitPoint) -> ProbeHit {
  let lanes = transpose(mat3x2f(unpack2x16snorm(point.pairs.x), unpack2x16snorm(point.pairs.y), unpack2x16snorm(point.pairs.z)));
  var hit = rtHitOnGroup(max(point.group, 1u) - 1u);
  hit.position = point.position;
  hit.normal = lanes[0];
  hit.geometricNormal = lanes[0];
  return ProbeHit(ray, point.group != 0u, hit, lanes[1], point.random);
}
