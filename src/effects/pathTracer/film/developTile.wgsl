// A denoised tile of a picture at rest. The preview fades out of it.

import "./denoised.wgsl";

struct Fade {
  share: f32,
}

var<uniform> fade: Fade;
var preview: texture_2d<f32>;
var output: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let pixel = pixelOf(id.xy);
  if (isOnPage(pixel)) {
    textureStore(output, pixel, mix(denoisedAt(id.xy, meansAt(pixel)).color, textureLoad(preview, pixel, 0), fade.share));
  }
}
