// Shadows of a fragment that is not in the G-buffer. There is no history, so a soft light takes several rays.
// RT_INLINE_COUNT lights are in `rtShadowLights`, each as its id (negative if it is off), radius, caster set and darkness.

import "./shadowRay.wgsl";
extern RT_INLINE_COUNT;
extern rtPosition, rtNormal, rtFaceNormal, rtFromEye, rtHeight, rtSide;

const RT_INLINE_SAMPLES: u32 = 12u;

var<private> rtShadowLights: array<vec4f, RT_INLINE_COUNT>;
var<private> rtShadowValues: array<f32, RT_INLINE_COUNT>;

// `origin` is where the shader's world has its origin in the space of the TLAS.
fn rtShadowFragment(origin: vec3f, pixel: vec2u, isTranslucent: bool) {
  var surface: RtSurface;
  surface.isTranslucent = isTranslucent;
  surface.position = rtPosition + origin;
  surface.faceNormal = rtFaceNormal;
  surface.normal = rtNormal;
  surface.height = rtHeight;
  surface.displacedSide = u32(rtSide);
  surface.error = (length(rtPosition) + length(rtFromEye)) * RT_ROUNDING;
  for (var slot = 0u; slot < RT_INLINE_COUNT; slot++) {
    let shadow = rtShadowLights[slot];
    let count = select(select(1u, RT_INLINE_SAMPLES, shadow.y > 0.0), 0u, shadow.x < 0.0);
    let shift = rtLattice(pixel, 0u);
    var blocked = 0.0;
    for (var i = 0u; i < count; i++) {
      let u = vec2f((f32(i) + shift.x) / f32(count), fract(f32(i) * 0.618034 + shift.y));
      blocked += (1.0 - rtShadowVisibility(surface, u32(shadow.x), shadow.y, u32(shadow.z), u, fract(f32(i) * 0.7548777 + shift.x))) / f32(count);
    }
    rtShadowValues[slot] = 1.0 - blocked * (1.0 - shadow.w);
  }
}
