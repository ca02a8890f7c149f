// One texel for each quad of each probe's record.

import "./textures.wgsl";

fn main(id: vec3u) {
  let probe = (id.y * ROW_QUADS + id.x) / RECORD_QUADS;
  let quad = id.x % RECORD_QUADS;
  let inBatch = findRays(probe);
  var state = record(probe, RECORD_STATE);
  var update = Update(loadProbe(probe), vec4f(), vec2f());
  if (inBatch < batch.count) {
    let at = visit(inBatch);
    update = updateProbe(at);
    update.rates.y *= f32(takesDepth(at));
    state = select(state, bitcast<vec4u>(update.state), at.isTraced);
  }
  var value = select(bitcast<vec4u>(vec4f(update.rates, 0.0, 0.0)), state, quad == RECORD_STATE);
  if (quad >= RECORD_PROBE) {
    let quads = bitcast<ProbeQuads>(update.probe);
    value = quads[quad - RECORD_PROBE];
  }
  textureStore(quadOutput, id.xy, value);
}
