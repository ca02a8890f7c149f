// The mean of each pixel's samples, as a texture.

import "./readFilm.wgsl";

var output: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let pixel = pixelOf(id.xy);
  if (any(pixel >= turn.size)) {
    return;
  }
  let source = select(pixelAt(pixel / turn.stride, 0u), pixel, samplesAt(pixel) > 0u);
  if (isOnPage(source)) {
    textureStore(output, pixel, min(rawColor(meansAt(source)), vec4f(RT_MAX_HALF)));
  }
}
