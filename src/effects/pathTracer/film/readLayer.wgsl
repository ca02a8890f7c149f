// A layer of a page in floats, top row first.

import "./readFilm.wgsl";

struct Reading {
  // Its index in `LAYERS`.
  layer: u32,
}

var<uniform> reading: Reading;
var denoised: texture_2d<f32>;
var<storage, read_write> output: array<vec4f>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let pixel = pixelOf(id.xy);
  if (!isOnPage(pixel)) {
    return;
  }
  let means = meansAt(pixel);
  let unbiased = means.light + vec4f(means.residual, 0.0);
  var layers = array(withShadow(means, unbiased, means.shadow), textureLoad(denoised, pixel, 0), vec4f(means.guides.albedo, means.light.a), vec4f(means.guides.normal, means.light.a));
  output[(turn.rows.y - 1u - pixel.y) * turn.size.x + pixel.x] = layers[reading.layer];
}
