// The probes' records and the rays of a batch, in textures with rows of ROW_QUADS texels.

import "../blendProbes.wgsl";
extern RECORD_QUADS, ROW_QUADS;

// A probe's record: the rates of its last update, its texel of state, and then the `Probe`, with room to spare.
const RECORD_RATES = 0u;
const RECORD_STATE = 1u;
const RECORD_PROBE = 2u;
alias ProbeQuads = array<vec4u, 6>;

var<storage, read> recordQuads: array<vec4u>;
var<storage, read> rayQuads: array<vec4u>;
var<storage, read> secondRayQuads: array<vec4u>;
var quadOutput: texture_storage_2d<rgba32uint, write>;

var<private> firstRay: u32;

fn record(probe: u32, quad: u32) -> vec4u {
  return recordQuads[probe * RECORD_QUADS + quad];
}

fn loadProbe(index: u32) -> Probe {
  var quads: ProbeQuads;
  for (var i = 0u; i < RECORD_QUADS - RECORD_PROBE; i++) {
    quads[i] = record(index, RECORD_PROBE + i);
  }
  return bitcast<Probe>(quads);
}

fn ownRay(index: u32) -> ProbeRay {
  return bitcast<ProbeRay>(array(rayQuads[firstRay + index], secondRayQuads[firstRay + index]));
}

fn ownMoments(index: u32) -> vec3f {
  return momentsOf(ownRay(index));
}

// Past the end of any batch if the probe is not in the run.
fn placeInRun(run: Run, probe: u32) -> u32 {
  let place = (probe + u32(run.total - run.first)) % u32(run.total);
  return select(batch.count, place, probe < u32(run.total) && place < u32(run.count));
}

// Points `ownRay` at a probe's, and returns its place in the batch, which is past the end if it has none.
fn findRays(probe: u32) -> u32 {
  let inCascades = u32(batch.room.count) + placeInRun(batch.cascades, probe);
  let inRoom = placeInRun(batch.room, probe - u32(batch.cascades.total));
  let inBatch = min(min(inCascades, inRoom), batch.count);
  firstRay = inBatch * u32(batch.raysPerProbe);
  return inBatch;
}
