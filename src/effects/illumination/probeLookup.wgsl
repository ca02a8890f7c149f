// The probes' light at a point, for materials and for rays. The host declares rtProbes, rtProbesSampler and
// rtVolume(quad), which reads what ProbeVolume writes.

struct RtCascade {
  corner: vec3f,
  spacing: f32,
  counts: vec3u,
  firstProbe: u32,
  // Of the corner on the lattice, modulo some laps.
  scroll: vec3u,
}

fn rtCascadeQuad(cascade: u32, quad: u32) -> vec4f {
  return rtVolume(1u + cascade * RT_PROBE_CASCADE_QUADS + quad);
}

fn rtCascade(index: u32) -> RtCascade {
  let place = rtCascadeQuad(index, 0u);
  let size = vec4u(rtCascadeQuad(index, 1u));
  return RtCascade(place.xyz, place.w, size.xyz, size.w, vec3u(rtCascadeQuad(index, 2u).xyz));
}

// A probe's state is its offset in spacings and a tag, which is negative inside a solid and 0 before its first rays.
fn rtProbeTag(laps: vec3u) -> f32 {
  return f32(1u + dot(laps % RT_PROBE_LAPS, vec3u(1u, RT_PROBE_LAPS, RT_PROBE_LAPS * RT_PROBE_LAPS)));
}

// The first texel of one of a probe's maps. `above` is the height that each probe takes in the earlier parts.
fn rtProbeTile(probe: u32, side: u32, above: u32) -> vec2u {
  return vec2u(probe % RT_PROBE_PROBES_PER_ROW, probe / RT_PROBE_PROBES_PER_ROW) * side + vec2u(0u, above * u32(rtVolume(0u).y));
}

fn rtDepthTile(probe: u32) -> vec2u {
  return rtProbeTile(probe, RT_PROBE_DEPTH_SIDE, 0u);
}

fn rtLightTile(probe: u32) -> vec2u {
  return rtProbeTile(probe, RT_PROBE_LIGHT_SIDE, RT_PROBE_DEPTH_SIDE);
}

fn rtStateTexel(probe: u32) -> vec2u {
  return rtProbeTile(probe, 1u, RT_PROBE_DEPTH_SIDE + RT_PROBE_LIGHT_SIDE);
}

fn rtOctahedral(direction: vec3f) -> vec2f {
  let p = direction.xz / max(dot(abs(direction), vec3f(1.0)), 1e-20);
  return 0.5 + 0.5 * select(p, (1.0 - abs(p.yx)) * select(vec2f(1.0), vec2f(-1.0), p < vec2f()), direction.y < 0.0);
}

fn rtSampleTile(tile: vec2u, side: u32, uv: vec2f) -> vec4f {
  return textureSampleLevel(rtProbes, rtProbesSampler, (vec2f(tile) + 0.5 + uv * f32(side - 1u)) / vec2f(textureDimensions(rtProbes)), 0.0);
}

// In spacings: the point is moved off its surface, where a probe's distances cannot tell the two sides apart.
const RT_PROBE_NORMAL_BIAS: f32 = 0.15;
const RT_PROBE_VIEW_BIAS: f32 = 0.1;
const RT_PROBE_RETREAT: f32 = 0.3;
const RT_PROBE_TRUSTED_CHANCE: f32 = 0.3;

// How a point was reached. After a short ray, as in a curtain's fold, the usual bias may lead to the wrong side.
struct RtApproach {
  toViewer: vec3f,
  distance: f32,
  // A way into the open from where the ray started, or zero.
  retreat: vec3f,
}

struct RtProbeLight {
  // Alpha is the share of the sky's light that arrives. The colour is all other irradiance, over pi: it is 0 in the
  // open, and may be negative where the sky that is seen has another hue than the whole.
  value: vec4f,
  // 0 until some probe here has been traced.
  coverage: f32,
  // Near 0 in a crevice that no probe sees into, where the value is a guess.
  trust: f32,
}

// Weighs the eight probes around a point by whether they can see it (Majercik et al. 2019).
fn rtCascadeLight(cascade: RtCascade, inCells: vec3f, normal: vec3f, approach: RtApproach) -> RtProbeLight {
  let last = vec3f(cascade.counts - 1u);
  let usual = RT_PROBE_NORMAL_BIAS * normal + RT_PROBE_VIEW_BIAS * approach.toViewer;
  let bias = mix(RT_PROBE_RETREAT * approach.retreat, usual, min(approach.distance / cascade.spacing, 1.0));
  let point = clamp(inCells + bias, vec3f(), last);
  let first = min(floor(point), last - 1.0);
  let uv = rtOctahedral(normal);
  let laps = (vec3u(first) + cascade.scroll) / cascade.counts;
  let firstSlot = vec3u(first) + cascade.scroll - laps * cascade.counts;
  var sum = vec4f();
  var total = 0.0;
  var bestChance = 0.0;
  for (var i = 0u; i < 8u; i++) {
    let corner = vec3u(i, i >> 1u, i >> 2u) & vec3u(1u);
    let wraps = firstSlot + corner == cascade.counts;
    let slot = select(firstSlot + corner, vec3u(), wraps);
    let probe = cascade.firstProbe + slot.x + cascade.counts.x * (slot.y + cascade.counts.y * slot.z);
    let state = textureLoad(rtProbes, rtStateTexel(probe), 0);
    let place = first + vec3f(corner) + state.xyz;
    let shares = 1.0 - abs(point - first - vec3f(corner));
    let toProbe = place - inCells;
    let facing = 0.5 + 0.5 * dot(normal, toProbe) * inverseSqrt(dot(toProbe, toProbe) + 1e-9);
    let moments = rtSampleTile(rtDepthTile(probe), RT_PROBE_DEPTH_SIDE, rtOctahedral(point - place)).xy;
    let variance = max(moments.y - moments.x * moments.x, 1e-3);
    let beyond = max(length(point - place) - moments.x, 0.0);
    let chance = variance / (variance + beyond * beyond);
    var weight = (facing * facing + 0.05) * chance * chance * chance * select(1.0, 1e-3, state.w < 0.0);
    // The little that a hidden probe keeps would still show beside a dark room.
    weight *= min(weight * 10.0 + 1e-6, 1.0) * (shares.x * shares.y * shares.z + 1e-4);
    weight = select(0.0, weight + 1e-30, abs(state.w) == rtProbeTag(laps + vec3u(wraps)));
    sum += weight * rtSampleTile(rtLightTile(probe), RT_PROBE_LIGHT_SIDE, uv);
    total += weight;
    bestChance = max(bestChance, select(0.0, chance, weight > 0.0 && state.w > 0.0));
  }
  return RtProbeLight(sum / max(total, 1e-30), f32(total > 0.0), smoothstep(0.0, RT_PROBE_TRUSTED_CHANCE, bestChance));
}

// From the finest cascade that holds the point, fading into the next at its edge. The value is times the coverage.
fn rtProbeLight(position: vec3f, normal: vec3f, approach: RtApproach) -> RtProbeLight {
  var result = RtProbeLight();
  for (var index = 0u; index < u32(rtVolume(0u).x) && result.coverage < 0.999; index++) {
    let cascade = rtCascade(index);
    let inCells = (position - cascade.corner) / cascade.spacing;
    let margins = min(inCells - rtCascadeQuad(index, 3u).xyz, rtCascadeQuad(index, 4u).xyz - inCells);
    let fade = saturate(min(min(margins.x, margins.y), margins.z));
    if (fade > 0.0) {
      let light = rtCascadeLight(cascade, inCells, normal, approach);
      let share = fade * light.coverage * (1.0 - result.coverage);
      result = RtProbeLight(result.value + share * light.value, result.coverage + share, result.trust + share * light.trust);
    }
  }
  return result;
}
