// Up to four lights' visibility for each cell of a grid, or one light's in colour.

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
  isColored: f32,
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
  let counts = vec4u(shadows.lights[0].rayCount, shadows.lights[1].rayCount, shadows.lights[2].rayCount, shadows.lights[3].rayCount);
  let firsts = vec4u(0u, counts.x, counts.x + counts.y, counts.x + counts.y + counts.z);
  // One loop takes every ray: FXC's time doubles with each loop around a traversal.
  for (var ray = 0u; ray < firsts.w + counts.w && surface.isPresent; ray++) {
    let channel = dot(vec3u(vec3u(ray) >= firsts.yzw), vec3u(1u));
    let shadow = shadows.lights[channel];
    let u = rtPattern(id.xy, ray - firsts[channel], shadow.rayCount);
    let lost = 1.0 - rtShadowColor(surface, shadow.id, shadow.radius, shadow.casterSet, u, rtRandom(&random));
    let grey = select(lost.x, rtLuminance(lost), RT_HAS_TINT) * vec4f(vec4u(0u, 1u, 2u, 3u) == vec4u(channel));
    blocked += select(grey, vec4f(lost, 0.0), shadows.isColored > 0.0) / f32(shadow.rayCount);
  }
  textureStore(output, id.xy, 1.0 - blocked * (1.0 - shadows.darkest));
}
