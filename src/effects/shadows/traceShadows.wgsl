// Up to four lights' visibility for each cell of a grid.

struct Shadows {
  // For each: as `rtShadowVisibility` takes it, and the number of rays, which is 0 if it has no shadow.
  lights: array<vec4f, 4>,
  darkest: vec4f,
  stride: f32,
}

@group(1) @binding(2) var<uniform> shadows: Shadows;
@group(1) @binding(3) var output: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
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
    for (var i = 0u; i < u32(shadow.w); i++) {
      sum += 1.0 - rtShadowVisibility(surface, shadow.xyz, rtPattern(id.xy, i, u32(shadow.w)), rtRandom(&random));
    }
    blocked = select(blocked, vec4f(sum / max(shadow.w, 1.0)), vec4u(0u, 1u, 2u, 3u) == vec4u(channel));
  }
  textureStore(output, id.xy, 1.0 - blocked * (1.0 - shadows.darkest));
}
