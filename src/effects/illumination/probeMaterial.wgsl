// The probes in a material.

import "./probeLookup.wgsl";
extern rtPosition, rtNormal;

// Until probes have been traced here, the sky's light is left as it is.
fn rtReadProbes(toViewer: vec3f) -> vec4f {
  // Lines and points have no normal.
  let hasNormal = all((bitcast<vec3u>(rtNormal) & vec3u(0x7fffffffu)) < vec3u(0x7f800000u)) && any(rtNormal != vec3f());
  let light = rtProbeLight(rtPosition, select(toViewer, rtNormal, hasNormal), RtApproach(toViewer, 1e30, vec3f()));
  return light.value + vec4f(0.0, 0.0, 0.0, 1.0 - light.coverage);
}
