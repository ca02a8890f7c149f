// Shadows of a fragment that is not in the G-buffer. There is no history, so a soft light takes several rays.
// RT_INLINE_COUNT lights are in `rtShadowLights`. Each has its id, radius and caster set, and then its number of rays plus
// its darkness, which is below 1. All zeros is a light with no shadow.

import "./fragmentSurface.wgsl";
extern RT_INLINE_COUNT;

var<private> rtShadowLights: array<vec4f, RT_INLINE_COUNT>;
var<private> rtShadowValues: array<vec3f, RT_INLINE_COUNT>;
// Whether the material gives no light beyond a lamp's range and cone.
var<private> rtDoLampsEnd: bool;

fn rtIsOutOfReach(light: RtLight, position: vec3f) -> bool {
  let offset = position - light.position;
  let isBeyondRange = (light.kind == RT_LIGHT_POINT || light.kind == RT_LIGHT_SPOT) && length(offset) > light.range;
  return isBeyondRange || (light.kind == RT_LIGHT_SPOT && dot(offset, light.direction) < (light.coneCosine - 1e-3) * length(offset));
}

fn rtShadowFragment(origin: vec3f, pixel: vec2u, maxRays: u32) {
  let surface = rtFragmentSurface(origin);
  let shift = rtLattice(pixel, 0u);
  var stack: RtStack;
  var search: RtSearch;
  rtEndSearch(&search);
  var slot = 0u;
  var started = 0u;
  var blocked = vec3f();
  // One loop takes every turn of every ray of every light: FXC's time doubles with each loop around a piece of code.
  for (var turn = 0u; turn < RT_MAX_TURNS && slot < RT_INLINE_COUNT; turn++) {
    if (!rtIsSearching(&search)) {
      let shadow = rtShadowLights[slot];
      let count = min(u32(shadow.w), maxRays);
      let last = rtShadowOf(search.committed);
      blocked += select(vec3f(), 1.0 - last.transmittance * last.tint, started > 0u);
      if (started < count && !(rtDoLampsEnd && rtIsOutOfReach(rtLight(u32(shadow.x)), surface.position))) {
        let i = f32(started);
        let u = vec2f((i + shift.x) / f32(count), fract(i * 0.618034 + shift.y));
        let toLight = rtShadowRay(surface, u32(shadow.x), shadow.y, u, fract(i * 0.7548777 + shift.x));
        search = rtBeginShadow(toLight, u32(shadow.z));
        started++;
      } else {
        rtShadowValues[slot] = 1.0 - blocked / f32(max(count, 1u)) * (1.0 - fract(shadow.w));
        slot++;
        started = 0u;
        blocked = vec3f();
      }
    }
    rtTakeTurn(&search, &stack, RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH | RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES, false);
  }
}
