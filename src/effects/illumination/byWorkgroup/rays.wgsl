// One row of threads for each probe of the batch.

import "../probeRay.wgsl";
import "./buffers.wgsl";

@compute @workgroup_size(RT_PROBE_RAY_GROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let at = visit(id.y);
  if (at.isTraced) {
    rays[id.y * u32(batch.raysPerProbe) + id.x] = addLights(findProbeHit(at, id.x));
  }
}
