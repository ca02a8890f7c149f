// One texel for each quad of each probe's record.

var<private> rates: vec2f;
var<private> ownState: vec4u;
var<private> ownProbe: Probe;

fn storeState(index: u32, state: vec4f) {
  ownState = bitcast<vec4u>(state);
}

fn probesStore(index: u32, probe: Probe) {
  ownProbe = probe;
}

fn rtFragment(id: vec3u) {
  let probe = (id.y * RT_ROW_QUADS + id.x) / RECORD_QUADS;
  let quad = id.x % RECORD_QUADS;
  let inBatch = findRays(probe);
  ownState = record(probe, RECORD_STATE);
  ownProbe = probes[probe];
  if (inBatch < batchSize.x) {
    let at = visit(inBatch);
    updateProbe(at);
    rates.y *= f32(takesDepth(at));
  }
  var value = select(bitcast<vec4u>(vec4f(rates, 0.0, 0.0)), ownState, quad == RECORD_STATE);
  if (quad >= RECORD_PROBE) {
    let quads = bitcast<ProbeQuads>(ownProbe);
    value = quads[quad - RECORD_PROBE];
  }
  textureStore(quadOutput, id.xy, value);
}
