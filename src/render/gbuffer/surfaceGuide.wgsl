// Copies depth and normal into the first layer of the signals, so that a material finds its pixel with one texture.

import "./surface.wgsl";

var output: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (any(id.xy >= rtView.size)) {
    return;
  }
  let texel = textureLoad(rtSurfaces, id.xy, 0);
  textureStore(output, id.xy, select(vec4f(), vec4f(rtSplitDepth(texel.x), rtFoldedNormal(texel.z)), texel.w > 0.0));
}
