// The probes in a compute pass. It takes bindings 2 to 4 of group 1.

@group(1) @binding(2) var<uniform> rtVolumeQuads: array<vec4f, RT_PROBE_VOLUME_QUADS>;
@group(1) @binding(3) var rtProbes: texture_2d<f32>;
@group(1) @binding(4) var rtProbesSampler: sampler;

fn rtVolume(quad: u32) -> vec4f {
  return rtVolumeQuads[quad];
}

// Irradiance over pi from all but the lights: emitters, the sky and every earlier bounce.
fn rtAmbient(hit: RtHit, toViewer: vec3f, distance: f32, retreat: vec3f) -> vec3f {
  // A coarser cascade's light may be from beyond a wall, and the probes would keep it for many rounds.
  let light = rtSearchCascades(hit.position, hit.normal, RtApproach(toViewer, distance, retreat), false);
  return rtAmbientLight(hit, light.value * light.trust);
}
