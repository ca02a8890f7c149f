// The probes in a material. This is Babylon's dialect of WGSL.

uniform rtVolumeQuads: array<vec4f, VOLUME_QUADS>;
var rtProbes: texture_2d<f32>;
var rtProbesSampler: sampler;

// What takes the place of the sky's diffuse light, and of its reflection. Alpha says how far.
var<private> rtBounced: vec4f;
var<private> rtSurroundings: vec4f;

fn rtVolume(quad: u32) -> vec4f {
  return uniforms.rtVolumeQuads[quad];
}

fn rtReadProbes(toViewer: vec3f) {
  // Lines and points have no normal.
  let hasNormal = all((bitcast<vec3u>(rtNormal) & vec3u(0x7fffffffu)) < vec3u(0x7f800000u)) && any(rtNormal != vec3f());
  let light = rtProbeLight(rtPosition, select(toViewer, rtNormal, hasNormal), RtApproach(toViewer, 1e30, vec3f()));
  let value = light.value / max(light.coverage, 1e-6);
  rtBounced = vec4f(value.rgb * rtVolume(0u).z, light.coverage);
  // Where little sky is open, a reflection of it would shine through the walls.
  rtSurroundings = vec4f(rtBounced.rgb, light.coverage * (1.0 - smoothstep(0.0, 0.4, value.a)));
}
