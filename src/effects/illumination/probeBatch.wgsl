// What the two passes over a batch of probes share.

struct Batch {
  first: f32,
  probeCount: f32,
  raysPerProbe: f32,
  drift: f32,
  isWatchful: f32,
  isReshaped: f32,
}

struct Probe {
  // In spacings.
  offset: vec3f,
  tag: f32,
  // Batches that it was in, and those of them in which it traced since it was placed.
  turns: u32,
  updates: u32,
  isInside: u32,
  // Inside a solid or far from any: it seldom traces.
  isIdle: u32,
  // The share of its light that is thought to be wrong.
  staleness: f32,
  drift: f32,
  // The luminance of its light, as stored and over the last few updates; and the variance of one update.
  mean: f32,
  recentMean: f32,
  variance: f32,
  moves: f32,
}

struct ProbeRay {
  direction: vec3f,
  // In spacings; negative on the back of a surface.
  distance: f32,
  // For a ray aimed at an emitter, its share of irradiance over pi when facing it.
  radiance: vec3f,
  // See packSky.
  sky: u32,
}

// The sky's radiance along a ray, blocked or not, with a shared exponent. Its sign is set for a one-sided hit.
fn packSky(sky: vec3f, isOneSided: bool) -> u32 {
  let exponent = clamp(ceil(log2(max(rtMax3(sky), 1e-18))), -63.0, 63.0);
  return pack4x8snorm(vec4f(sky * exp2(-exponent), (exponent + 64.0) / select(127.0, -127.0, isOneSided)));
}

fn skyOf(ray: ProbeRay) -> vec3f {
  let parts = unpack4x8snorm(ray.sky);
  return parts.rgb * exp2(127.0 * abs(parts.a) - 64.0);
}

fn hitsOneSided(ray: ProbeRay) -> bool {
  return ray.sky >= 0x80000000u;
}

@group(1) @binding(5) var<uniform> batch: Batch;

const IDLE_TURNS: u32 = 4u;
// In spacings. Distances matter only as far as the cell's other corner.
const MAX_DISTANCE: f32 = 2.0;
const MISSED: f32 = 1e6;

// A probe as this batch finds it.
struct Visit {
  index: u32,
  probe: Probe,
  // Without its offset.
  position: vec3f,
  spacing: f32,
  isTraced: bool,
}

fn visit(inBatch: u32) -> Visit {
  let index = (u32(batch.first) + inBatch) % u32(batch.probeCount);
  var level = u32(rtVolume(0u).x) - 1u;
  while (index < rtCascade(level).firstProbe) {
    level--;
  }
  let cascade = rtCascade(level);
  let counts = cascade.counts;
  let slot = (vec3u(index - cascade.firstProbe) / vec3u(1u, counts.x, counts.x * counts.y)) % counts;
  let cell = (slot + counts - cascade.scroll % counts) % counts;
  let tag = rtProbeTag((cell + cascade.scroll) / counts);
  var probe = probes[index];
  if (probe.tag != tag) {
    probe = Probe();
    probe.tag = tag;
  }
  let isTraced = probe.isIdle == 0u || probe.updates < IDLE_TURNS || (probe.turns + index) % IDLE_TURNS == 0u;
  return Visit(index, probe, cascade.corner + vec3f(cell) * cascade.spacing, cascade.spacing, isTraced);
}

// The rays after these are aimed at emitters.
fn evenRayCount() -> u32 {
  return u32(batch.raysPerProbe * select(1.0, 0.75, rtTables.emitterCount > 0u));
}
