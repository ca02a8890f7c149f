// The probes in a material whose fragments are in no G-buffer.

import "./probeLookup.wgsl";
extern rtPosition, rtNormal;

fn rtReadProbes(toViewer: vec3f) -> vec4f {
  // Lines and points have no normal.
  let hasNormal = all((bitcast<vec3u>(rtNormal) & vec3u(0x7fffffffu)) < vec3u(0x7f800000u)) && any(rtNormal != vec3f());
  return rtProbeLight(rtPosition, select(toViewer, rtNormal, hasNormal), toViewer).value;
}
