// One texel of each output for each ray of the batch.

import "./litPoint.wgsl";
import "./textures.wgsl";

var secondOutput: texture_storage_2d<rgba32uint, write>;
var pointOutput: texture_storage_2d<rgba32uint, write>;
var secondPointOutput: texture_storage_2d<rgba32uint, write>;

fn main(id: vec3u) {
  let ray = id.y * ROW_QUADS + id.x;
  let count = u32(batch.raysPerProbe);
  if (ray / count >= batch.count) {
    return;
  }
  let at = visit(ray / count);
  if (at.isTraced) {
    let found = findProbeHit(at, ray % count);
    let quads = bitcast<array<vec4u, 2>>(found.ray);
    let point = bitcast<array<vec4u, 2>>(litPointOf(found));
    textureStore(quadOutput, id.xy, quads[0]);
    textureStore(secondOutput, id.xy, quads[1]);
    textureStore(pointOutput, id.xy, point[0]);
    textureStore(secondPointOutput, id.xy, point[1]);
  }
}
