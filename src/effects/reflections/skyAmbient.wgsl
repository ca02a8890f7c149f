// With no probes, a reflected surface gets the whole sky, as it does when it is seen directly.

import "../../render/shading/ambient.wgsl";

fn rtAmbient(hit: RtHit, toViewer: vec3f, distance: f32, retreat: vec3f) -> vec3f {
  return rtAmbientLight(hit, vec4f(0.0, 0.0, 0.0, 1.0));
}
