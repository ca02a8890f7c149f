// Copies a tile's means to the denoiser's inputs.

import "../../render/shading/half.wgsl";
import "./anchors.wgsl";
import "./sums.wgsl";
import "./tile.wgsl";

var albedos: texture_storage_2d<rgba16float, write>;
var normals: texture_storage_2d<rgba16float, write>;
var halves: texture_storage_2d<rgba16float, write>;
var signals: texture_storage_2d_array<rgba16float, write>;

fn storeSignal(at: vec2u, layer: u32, sum: vec4f, count: f32) {
  let mean = sum / count;
  let brightness = dot(mean.rgb, vec3f(1.0 / 3.0));
  let error = sqrt(max(mean.a - brightness * brightness, 0.0) / max(count - 1.0, 1.0));
  textureStore(signals, at, layer, clamp(vec4f(mean.rgb, error), vec4f(), vec4f(RT_MAX_HALF)));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (!isInTile(id.xy)) {
    return;
  }
  let anchor = anchors[indexInTile(id.xy)];
  let own = sums[indexInTile(id.xy)];
  let count = f32(max(anchor.sampleCount, 1u));
  textureStore(albedos, id.xy, vec4f(0.5, 0.5, 0.5, 0.0));
  textureStore(normals, id.xy, vec4f(unpackNormal(anchor.normal), 0.0));
  textureStore(halves, id.xy, vec4f(1.0));
  storeSignal(id.xy, 0u, own.direct, count);
  storeSignal(id.xy, 1u, own.bounced, count);
  storeSignal(id.xy, 2u, vec4f(own.open), count);
}
