// The DDGI probes' light at a point, for materials and for rays.

import "./probeGrid.wgsl";

var rtProbes: texture_2d<f32>;
var rtProbesSampler: sampler;

fn rtOctahedral(direction: vec3f) -> vec2f {
  let p = direction.xz / max(dot(abs(direction), vec3f(1.0)), 1e-20);
  return 0.5 + 0.5 * select(p, (1.0 - abs(p.yx)) * select(vec2f(1.0), vec2f(-1.0), p < vec2f()), direction.y < 0.0);
}

fn rtSampleTile(tile: vec2u, side: u32, uv: vec2f) -> vec4f {
  return textureSampleLevel(rtProbes, rtProbesSampler, (vec2f(tile) + 0.5 + uv * f32(side - 1u)) / vec2f(textureDimensions(rtProbes)), 0.0);
}

fn rtTileSum(tile: vec2u, uv: vec2f) -> f32 {
  return dot(rtSampleTile(tile, RT_PROBE_LIGHT_SIDE, uv).rgb, vec3f(1.0));
}

// In spacings: the point is moved off its surface, where a probe's distances cannot tell the two sides apart.
const RT_PROBE_NORMAL_BIAS: f32 = 0.15;
const RT_PROBE_VIEW_BIAS: f32 = 0.12;
const RT_PROBE_RETREAT: f32 = 0.3;
// It is also moved this far from the room's other walls, and from the floor on a wall.
const RT_PROBE_WALL_BIAS: f32 = 0.45;
// In the room's tolerances.
const RT_PROBE_ROOM_SLACK: f32 = 100.0;
const RT_PROBE_TRUSTED_CHANCE: f32 = 0.3;

// Three steps from the normal, for `RtProbeLight.tilted`. It costs nothing while they are zero.
var<private> rtProbeTilts: mat3x3f;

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
  // The fraction of the probes here that have been traced, by weight.
  coverage: f32,
  // Near 0 in a crevice that no probe sees into, where the value is a guess.
  trust: f32,
  // The sum of the colour's channels, for each of the tilted normals.
  tilted: vec3f,
}

// Weighs the eight probes around a point by whether they can see it (Majercik et al. 2019). All is in spacings.
fn rtCascadeLight(cascade: RtCascade, inCells: vec3f, normal: vec3f, bias: vec3f) -> RtProbeLight {
  let last = vec3f(cascade.counts - 1u);
  let point = clamp(inCells + bias, vec3f(), last);
  let first = min(floor(point), max(last - 1.0, vec3f()));
  let uv = rtOctahedral(normal);
  let laps = (vec3u(first) + cascade.scroll) / cascade.counts;
  let firstSlot = vec3u(first) + cascade.scroll - laps * cascade.counts;
  // A low room may have one layer.
  let steps = min(cascade.counts - 1u, vec3u(1u));
  var sum = vec4f();
  var total = 0.0;
  var traced = 0.0;
  var bestChance = 0.0;
  var tilted = vec3f();
  var tiltedUvs: mat3x2f;
  let isTilted = any(rtProbeTilts[0] != vec3f());
  for (var k = 0; k < 3 && isTilted; k++) {
    tiltedUvs[k] = rtOctahedral(normal + select(rtProbeTilts[k], rtUnrotate(rtRoom().rotation, rtProbeTilts[k]), cascade.isOfRoom));
  }
  for (var i = 0u; i < 8u; i++) {
    let corner = vec3u(i, i >> 1u, i >> 2u) & steps;
    let wraps = firstSlot + corner == cascade.counts;
    let slot = select(firstSlot + corner, vec3u(), wraps);
    let probe = cascade.firstProbe + slot.x + cascade.counts.x * (slot.y + cascade.counts.y * slot.z);
    let stored = textureLoad(rtProbes, rtStateTexel(probe), 0);
    let isTraced = abs(stored.w) == rtProbeTag(laps + vec3u(wraps));
    let state = select(vec4f(), stored, isTraced);
    let place = first + vec3f(corner) + state.xyz;
    let trilinear = 1.0 - abs(point - first - vec3f(corner));
    let toProbe = place - inCells;
    let height = dot(normal, toProbe);
    let facing = 0.5 + 0.5 * height * inverseSqrt(dot(toProbe, toProbe) + 1e-9);
    let moments = rtSampleTile(rtDepthTile(probe), RT_PROBE_DEPTH_SIDE, rtOctahedral(point - place)).xy;
    let variance = max(moments.y - moments.x * moments.x, 1e-3);
    let beyond = select(0.0, max(length(point - place) - moments.x, 0.0), isTraced);
    let chance = variance / (variance + beyond * beyond);
    var weight = (facing * facing + 0.05) * chance * chance * chance * select(1.0, 1e-3, state.w < 0.0);
    // The little that a hidden probe keeps would still show beside a dark room.
    weight *= min(weight * 10.0 + 1e-6, 1.0) * (trilinear.x * trilinear.y * trilinear.z + 1e-4);
    // A probe behind the surface's plane sees the surface itself, or the other side of a wall.
    weight = weight * clamp(8.0 * height, 1e-3, 1.0) + 1e-30;
    total += weight;
    weight *= f32(isTraced);
    traced += weight;
    sum += weight * rtSampleTile(rtLightTile(probe), RT_PROBE_LIGHT_SIDE, uv);
    if (isTilted) {
      let tile = rtLightTile(probe);
      tilted += weight * vec3f(rtTileSum(tile, tiltedUvs[0]), rtTileSum(tile, tiltedUvs[1]), rtTileSum(tile, tiltedUvs[2]));
    }
    bestChance = max(bestChance, select(0.0, chance, state.w > 0.0));
  }
  return RtProbeLight(sum / total, traced / total, smoothstep(0.0, RT_PROBE_TRUSTED_CHANCE, bestChance), tilted / total);
}

// A fragment at a crease may lie a little beyond the wall, so a point that is seen from the room counts as in it.
fn rtIsInRoom(room: RtRoom, point: vec3f, approach: RtApproach) -> bool {
  let toViewer = rtUnrotate(room.rotation, approach.toViewer);
  let beyond = max(abs(point) - room.halfSides - 0.5 * room.tolerance, vec3f());
  let entries = beyond / max(-sign(point) * toViewer, vec3f(1e-9));
  let entry = max(max(entries.x, entries.y), entries.z);
  let isNear = all(beyond < vec3f(RT_PROBE_ROOM_SLACK * room.tolerance)) && entry <= approach.distance;
  return isNear && all(abs(point + entry * toViewer) < room.halfSides + room.tolerance);
}

// From the finest cascade that holds the point, fading into the next at its edge. Without `fillsIn`, a probe that has
// not been traced yet is dark.
fn rtSearchCascades(position: vec3f, normal: vec3f, approach: RtApproach, fillsIn: bool) -> RtProbeLight {
  let room = rtRoom();
  let inRoom = rtUnrotate(room.rotation, position - room.center);
  let roomNormal = rtUnrotate(room.rotation, normal);
  // The normal tells the two sides of a wall with no thickness apart.
  let isInRoom = rtIsInRoom(room, inRoom + 2.0 * room.tolerance * roomNormal, approach);
  let usual = RT_PROBE_NORMAL_BIAS * normal + RT_PROBE_VIEW_BIAS * approach.toViewer;
  var result = RtProbeLight();
  for (var index = 0u; index < u32(rtVolume(0u).x) && result.coverage < 0.999; index++) {
    let cascade = rtCascade(index);
    let inCells = (select(position, inRoom, cascade.isOfRoom) - cascade.corner) / cascade.spacing;
    let margins = min(inCells - rtCascadeQuad(index, 3u).xyz, rtCascadeQuad(index, 4u).xyz - inCells);
    let fade = select(saturate(min(min(margins.x, margins.y), margins.z)), f32(isInRoom), cascade.isOfRoom);
    if (fade > 0.0) {
      var bias = mix(RT_PROBE_RETREAT * approach.retreat, usual, min(approach.distance / cascade.spacing, 1.0));
      if (isInRoom) {
        let start = inRoom / cascade.spacing;
        let clearance = mix(vec3f(RT_PROBE_WALL_BIAS), vec3f(RT_PROBE_NORMAL_BIAS), roomNormal * roomNormal);
        let limit = max(room.halfSides / cascade.spacing - clearance, vec3f());
        bias = clamp(start + rtUnrotate(room.rotation, bias), -limit, limit) - start;
        bias = select(rtRotate(room.rotation, bias), bias, cascade.isOfRoom);
      }
      let light = rtCascadeLight(cascade, inCells, select(normal, roomNormal, cascade.isOfRoom), bias);
      let blend = fade * (1.0 - result.coverage);
      let covered = blend * select(1.0, light.coverage, fillsIn);
      result = RtProbeLight(result.value + blend * light.value, result.coverage + covered, result.trust + covered * light.trust, result.tilted + blend * light.tilted);
    }
  }
  return result;
}

// For a point that is seen. Until probes have been traced there, the sky's light is left as it is.
fn rtProbeLight(position: vec3f, normal: vec3f, toViewer: vec3f) -> RtProbeLight {
  var light = rtSearchCascades(position, normal, RtApproach(toViewer, 1e30, vec3f()), true);
  light.value.a += 1.0 - light.coverage;
  return light;
}
