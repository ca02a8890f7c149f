// What is common to paths that are followed to their end: those of pictures and those of bakes.

import "../../render/shading/integrator.wgsl";

// Russian roulette starts after this many bounces, and keeps a path by its throughput times this.
const SURE_BOUNCES: u32 = 2u;
const SURVIVAL: f32 = 1.5;
// Times rtSkyLimit.
const HIGHLIGHT_LIMIT: f32 = 8.0;
// rtSkyLimit over the sky's mean, for the first sample. It grows with the root of their number, so the bias fades.
const SKY_LIMIT: f32 = 6.0;

// They need no cache.
fn rtAmbient(hit: RtHit, toViewer: vec3f, distance: f32, retreat: vec3f) -> vec3f {
  return vec3f();
}

fn limitSkyFor(sampleCount: u32) {
  rtSkyLimit = SKY_LIMIT * sqrt(f32(sampleCount)) * rtMeanSkyLuminance();
}

// The most luminance that is kept of the environment on a caustic path. A highlight in glass or a mirror may be brighter.
fn causticLimit(throughput: vec3f, environmentScale: f32, isHighlight: bool) -> f32 {
  return rtSkyLimit * select(1.0, HIGHLIGHT_LIMIT, isHighlight) * environmentScale * rtLuminance(throughput);
}

fn limited(light: vec3f, limit: f32) -> vec3f {
  return light * min(limit / max(rtLuminance(light), 1e-20), 1.0);
}

fn vertexSamples(index: u32, seed: u32) -> RtVertexSamples {
  return RtVertexSamples(rtSobol2(index, seed + 16u), rtSobol2(index, seed + 8u).x, rtSobol2(index, seed + 24u), rtSobol2(index, seed + 32u).x);
}

// The path's throughput, which is zero if it ends.
fn afterRoulette(path: RtPath, index: u32, seed: u32) -> vec3f {
  let survival = select(1.0, min(SURVIVAL * rtMax3(path.throughput), 1.0), path.bounces >= SURE_BOUNCES);
  return select(vec3f(), path.throughput / max(survival, 1e-30), rtSobol2(index, seed + 8u).y < survival);
}
