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
  // The filter spreads a trace of a silhouette, which would let the backdrop through an opaque mesh.
  let isWhole = abs(means.light.a - round(means.light.a)) < 1e-6 && abs(shares.x - means.light.a) < 0.03;
  let coverage = select(saturate(shares.x), means.light.a, isWhole);
  let color = withShadow(means, vec4f(light.rgb * f32(coverage > 0.0 || any(means.light.rgb > vec3f())), coverage), saturate(shares.y));
  return Denoised(min(color, vec4f(vec3f(RT_MAX_HALF), 1.0)), min(vec2f(light.a, shares.a), vec2f(RT_MAX_HALF)));
}
