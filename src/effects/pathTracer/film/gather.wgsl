// Copies a region to the denoiser's inputs.

import "./readFilm.wgsl";

var albedos: texture_storage_2d<rgba16float, write>;
var normals: texture_storage_2d<rgba16float, write>;
var halves: texture_storage_2d<rgba16float, write>;
var signals: texture_storage_2d_array<rgba16float, write>;

fn storeSignal(at: vec2u, layer: u32, mean: vec3f, error: f32) {
  textureStore(signals, at, layer, clamp(vec4f(mean, error), vec4f(), vec4f(RT_MAX_HALF)));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let pixel = pixelOf(id.xy);
  if (!isOnPage(pixel)) {
    return;
  }
  let means = meansAt(pixel);
  textureStore(albedos, id.xy, vec4f(means.guides.albedo, means.errors.z));
  // Normals that differ have a short mean.
  let normal = means.guides.normal;
  let squared = dot(normal, normal);
  textureStore(normals, id.xy, vec4f(normal, sqrt(saturate(f32(squared > 0.0) - squared) / means.count)));
  textureStore(halves, id.xy, vec4f(means.halves));
  storeSignal(id.xy, 0u, means.direct, means.errors.x);
  storeSignal(id.xy, 1u, means.light.rgb - means.direct, means.errors.y);
  // Both are means of samples that are mostly 0 or 1.
  let shares = saturate(vec2f(means.light.a, means.shadow));
  storeSignal(id.xy, 2u, vec3f(shares, 0.0), sqrt(dot(shares, 1.0 - shares) / (3.0 * means.count)));
}
