// Puts a pixel together from the denoiser's outputs.

import "./readFilm.wgsl";

// The denoiser's images reach beyond the region.
struct Window {
  start: vec2u,
}

var<uniform> window: Window;
// As gather.wgsl lays them out.
var signals: texture_2d_array<f32>;

struct Denoised {
  color: vec4f,
  // The standard errors of the light and of the alpha before.
  noise: vec2f,
}

fn denoisedAt(thread: vec2u, means: Means) -> Denoised {
  let at = window.start + thread;
  let light = textureLoad(signals, at, 0, 0) + textureLoad(signals, at, 1, 0);
  let shares = textureLoad(signals, at, 2, 0);
  let color = withShadow(means, vec4f(light.rgb, saturate(shares.x)), saturate(shares.y));
  return Denoised(min(color, vec4f(vec3f(RT_MAX_HALF), 1.0)), min(vec2f(light.a, shares.a), vec2f(RT_MAX_HALF)));
}
