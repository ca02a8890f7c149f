// What the two passes over a batch of probes share.

import "../../device/gpu/layout.wgsl";
import "../../render/scene/records.wgsl";
import "./probeGrid.wgsl";
import "./probeVolume.wgsl";
extern loadProbe;

// `count` of `total` probes, from `first` on and wrapping around.
struct Run {
  first: f32,
  count: f32,
  total: f32,
  padding: f32,
}

struct Batch {
  room: Run,
  cascades: Run,
  raysPerProbe: f32,
  drift: f32,
  isWatchful: f32,
  isReshaped: f32,
  // 0 if environment shadows give the sky's light its colour.
  addsSkyHue: f32,
  // Of its probes.
  count: u32,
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
  // The fraction of its light that is thought to be wrong.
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
  // For a ray aimed at an emitter, its contribution to irradiance over pi when facing it.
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

var<uniform> batch: Batch;

const IDLE_TURNS: u32 = 4u;
// In spacings. Distances matter only as far as the cell's other corner.
const MAX_DISTANCE: f32 = 2.0;
const MISSED: f32 = 1e6;

// A probe as this batch finds it.
struct Visit {
  index: u32,
  probe: Probe,
  // Without its offset. A room's probe has all its positions and directions in the room's axes.
  position: vec3f,
  spacing: f32,
  isOfRoom: bool,
  isTraced: bool,
}

fn visit(inBatch: u32) -> Visit {
  var index = u32(batch.cascades.first + f32(inBatch) - batch.room.count) % u32(batch.cascades.total);
  if (inBatch < u32(batch.room.count)) {
    index = u32(batch.cascades.total) + (u32(batch.room.first) + inBatch) % u32(batch.room.total);
  }
  var cascade = rtCascade(0u);
  for (var level = 1u; level < u32(rtVolume(0u).x); level++) {
    // The difference wraps around for a cascade that starts after the probe.
    if (index - rtCascade(level).firstProbe < index - cascade.firstProbe) {
      cascade = rtCascade(level);
    }
  }
  let counts = cascade.counts;
  let slot = (vec3u(index - cascade.firstProbe) / vec3u(1u, counts.x, counts.x * counts.y)) % counts;
  let cell = (slot + counts - cascade.scroll % counts) % counts;
  let tag = rtProbeTag((cell + cascade.scroll) / counts);
  var probe = loadProbe(index);
  if (probe.tag != tag) {
    probe = Probe();
    probe.tag = tag;
  }
  let isTraced = probe.isIdle == 0u || probe.updates < IDLE_TURNS || (probe.turns + index) % IDLE_TURNS == 0u;
  return Visit(index, probe, cascade.corner + vec3f(cell) * cascade.spacing, cascade.spacing, cascade.isOfRoom, isTraced);
}

// The rays after these are aimed at emitters.
fn evenRayCount() -> u32 {
  return u32(batch.raysPerProbe * select(1.0, 0.75, rtTables.emitterCount > 0u));
}
