// Up to four lights' visibility for each cell of a grid.

import "../../render/gbuffer/surface.wgsl";
import "./shadowRay.wgsl";

struct ShadowLight {
  id: u32,
  radius: f32,
  casterSet: u32,
  // 0 if it has no shadow.
  rayCount: u32,
}

struct Shadows {
  lights: array<ShadowLight, 4>,
  darkest: vec4f,
  stride: f32,
}

var<uniform> shadows: Shadows;
var output: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let id = rtInBand(thread);
  let stride = u32(shadows.stride);
  if (any(id.xy >= rtGridSize(stride))) {
    return;
  }
  let surface = rtLoadSurface(rtPixelOf(id.xy, stride));
  var random = rtSeed(id.xy, rtView.frame);
  var blocked = vec4f();
  for (var channel = 0u; channel < 4u && surface.isPresent; channel++) {
    let shadow = shadows.lights[channel];
    var sum = 0.0;
    for (var i = 0u; i < shadow.rayCount; i++) {
      sum += 1.0 - rtShadowVisibility(surface, shadow.id, shadow.radius, shadow.casterSet, rtPattern(id.xy, i, shadow.rayCount), rtRandom(&random));
    }
    blocked = select(blocked, vec4f(sum / f32(max(shadow.rayCount, 1u))), vec4u(0u, 1u, 2u, 3u) == vec4u(channel));
  }
  textureStore(output, id.xy, 1.0 - blocked * (1.0 - shadows.darkest));
}
