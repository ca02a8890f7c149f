// Directions toward a part of the sky, by its luminance. Texels that are near each other have directions that are.

import "../../render/shading/skySampling.wgsl";

var output: texture_storage_2d<rgba16float, write>;

const SIDE: f32 = 128.0;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let jitter = rtBlueNoise2(id.xy, 0u, 0u);
  textureStore(output, id.xy, vec4f(rtDescendSky((vec2f(id.xy) + jitter) / SIDE, textureNumLevels(rtSkyMap) - 1u).xyz, 0.0));
}
