// One texel of each output for each ray of the batch.

import "../probeRay.wgsl";
import "./textures.wgsl";

var secondOutput: texture_storage_2d<rgba32uint, write>;

fn main(id: vec3u) {
  let ray = id.y * ROW_QUADS + id.x;
  let count = u32(batch.raysPerProbe);
  if (ray / count >= batch.count) {
    return;
  }
  let at = visit(ray / count);
  if (at.isTraced) {
    let quads = bitcast<array<vec4u, 2>>(traceProbeRay(at, ray % count));
    textureStore(quadOutput, id.xy, quads[0]);
    textureStore(secondOutput, id.xy, quads[1]);
  }
}
