// A container's shadows on a fragment that is not in the G-buffer. There is no history, so it takes several rays.

import "./clusterRay.wgsl";
import "./fragmentSurface.wgsl";
extern rtFalloff;

// `lamps` has the first node, the one after the last, and the number of rays.
fn rtShadowLamps(origin: vec3f, lamps: vec4f, pixel: vec2u) -> vec4f {
  var surface = rtFragmentSurface(origin);
  surface.roughness = 1.0;
  let query = rtLampQueryAt(surface, u32(rtFalloff));
  let shift = rtLattice(pixel, 0u);
  var blocked = vec4f();
  var whole = vec4f(1e-20);
  for (var i = 0.0; i < lamps.z; i += 1.0) {
    let u = vec2f((i + shift.x) / lamps.z, fract(i * 0.618034 + shift.y));
    let shadow = rtTraceLamp(surface, query, vec2u(lamps.xy), u, fract(i * 0.7548777 + shift.x));
    blocked += shadow.weight * (1.0 - shadow.visibility);
    whole += shadow.weight;
  }
  return 1.0 - blocked / whole;
}
