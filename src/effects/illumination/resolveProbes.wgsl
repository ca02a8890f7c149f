// The probes' light at each pixel, so that a material only fetches it.

import "../../render/gbuffer/surface.wgsl";
import "../../render/shading/random.wgsl";
import "./probeLookup.wgsl";
import "./probeVolume.wgsl";

struct Resolve {
  hasSlopes: f32,
}

var<uniform> resolve: Resolve;
var output: texture_storage_2d<rgba16float, write>;
// A normal map turns a material's normal to n. Its bounced light is then times `dot(slope, vec4(n, 1))`.
var slopes: texture_storage_2d<rgba16float, write>;

// The tangent of the angle at which the light is measured again, and the most that a slope can be.
const TILT: f32 = 0.5;
const MAX_SLOPE: f32 = 3.0;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let id = rtInBand(thread);
  if (any(id.xy >= rtView.size)) {
    return;
  }
  let surface = rtLoadSurface(id.xy);
  if (!surface.isPresent) {
    return;
  }
  let tilts = rtBasis(surface.normal) * mat3x3f(1.0, 0.0, 0.0, -0.5, 0.866025, 0.0, -0.5, -0.866025, 0.0);
  rtProbeTilts = tilts * (TILT * resolve.hasSlopes);
  let light = rtProbeLight(surface.position, surface.normal, surface.toEye);
  textureStore(output, id.xy, light.value);
  if (resolve.hasSlopes > 0.0) {
    let raw = tilts * light.tilted * (sqrt(1.0 + TILT * TILT) / (1.5 * TILT)) / max(dot(abs(light.value.rgb), vec3f(1.0)), 1e-20);
    let slope = raw * min(1.0, MAX_SLOPE / max(length(raw), 1e-20));
    textureStore(slopes, id.xy, vec4f(slope, 1.0 - dot(slope, surface.normal)));
  }
}
