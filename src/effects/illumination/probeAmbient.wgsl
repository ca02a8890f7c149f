// Ends a path on the probes.

import "../../render/shading/ambient.wgsl";
import "./probeLookup.wgsl";
import "./probeVolume.wgsl";

// Irradiance over pi from all but the lights: emitters, the sky and every earlier bounce.
fn rtAmbient(hit: RtHit, toViewer: vec3f, distance: f32, retreat: vec3f) -> vec3f {
  // A coarser cascade's light may be from beyond a wall, and the probes would keep it for many rounds.
  let light = rtSearchCascades(hit.position, hit.normal, RtApproach(toViewer, distance, retreat), false);
  return rtAmbientLight(hit, light.value * light.trust);
}
