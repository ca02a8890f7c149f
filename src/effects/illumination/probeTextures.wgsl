// The probes' storage buffers as textures. It follows traceProbes.wgsl or blendProbes.wgsl.

// A probe's record: the rates of its last update, its texel of state, and then the `Probe`, with room to spare.
const RECORD_RATES = 0u;
const RECORD_STATE = 1u;
const RECORD_PROBE = 2u;
alias ProbeQuads = array<vec4u, 6>;

// x is the number of probes in this batch.
var<uniform> batchSize: vec4u;
var recordQuads: texture_2d<u32>;
var rayQuads: texture_2d<u32>;
var secondRayQuads: texture_2d<u32>;
var quadOutput: texture_storage_2d<rgba32uint, write>;
var secondOutput: texture_storage_2d<rgba32uint, write>;

var<private> firstRay: u32;

fn record(probe: u32, quad: u32) -> vec4u {
  return textureLoad(recordQuads, rtTexelOf(probe * RECORD_QUADS + quad), 0);
}

fn probes(index: u32) -> Probe {
  var quads: ProbeQuads;
  for (var i = 0u; i < RECORD_QUADS - RECORD_PROBE; i++) {
    quads[i] = record(index, RECORD_PROBE + i);
  }
  return bitcast<Probe>(quads);
}

fn raysStore(index: u32, ray: ProbeRay) {
  let quads = bitcast<array<vec4u, 2>>(ray);
  textureStore(quadOutput, rtTexelOf(index), quads[0]);
  textureStore(secondOutput, rtTexelOf(index), quads[1]);
}

fn ownRays(index: u32) -> ProbeRay {
  let texel = rtTexelOf(firstRay + index);
  return bitcast<ProbeRay>(array(textureLoad(rayQuads, texel, 0), textureLoad(secondRayQuads, texel, 0)));
}

fn ownMoments(index: u32) -> vec3f {
  return momentsOf(ownRays[index]);
}

// Past the end of any batch if the probe is not in the run.
fn placeInRun(run: Run, probe: u32) -> u32 {
  let place = (probe + u32(run.total - run.first)) % u32(run.total);
  return select(batchSize.x, place, probe < u32(run.total) && place < u32(run.count));
}

// Points `ownRays` at a probe's, and returns its place in the batch, which is past the end if it has none.
fn findRays(probe: u32) -> u32 {
  let inCascades = u32(batch.room.count) + placeInRun(batch.cascades, probe);
  let inRoom = placeInRun(batch.room, probe - u32(batch.cascades.total));
  let inBatch = min(min(inCascades, inRoom), batchSize.x);
  firstRay = inBatch * u32(batch.raysPerProbe);
  return inBatch;
}
