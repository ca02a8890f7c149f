// Where the probes are, in the world and in their texture.

import { probeConstants } from "./probeConstants.js";

// Reads a quad of what ProbeVolume writes.
extern rtVolume;

struct RtCascade {
  corner: vec3f,
  spacing: f32,
  counts: vec3u,
  firstProbe: u32,
  // Of the corner on the lattice, modulo some laps.
  scroll: vec3u,
  // Then the corner is from the room's centre, in the room's axes.
  isOfRoom: bool,
}

// The box of the room that the camera was in last. It is empty if there is none.
struct RtRoom {
  center: vec3f,
  tolerance: f32,
  rotation: vec4f,
  halfSides: vec3f,
}

fn rtRoom() -> RtRoom {
  return RtRoom(rtVolume(1u).xyz, rtVolume(1u).w, rtVolume(2u), rtVolume(3u).xyz);
}

fn rtRotate(quaternion: vec4f, v: vec3f) -> vec3f {
  return v + 2.0 * cross(quaternion.xyz, cross(quaternion.xyz, v) + quaternion.w * v);
}

fn rtUnrotate(quaternion: vec4f, v: vec3f) -> vec3f {
  return rtRotate(vec4f(-quaternion.xyz, quaternion.w), v);
}

fn rtCascadeQuad(cascade: u32, quad: u32) -> vec4f {
  return rtVolume(RT_PROBE_HEADER_QUADS + cascade * RT_PROBE_CASCADE_QUADS + quad);
}

fn rtCascade(index: u32) -> RtCascade {
  let place = rtCascadeQuad(index, 0u);
  let size = vec4u(rtCascadeQuad(index, 1u));
  let scroll = vec4u(rtCascadeQuad(index, 2u));
  return RtCascade(place.xyz, place.w, size.xyz, size.w, scroll.xyz, scroll.w != 0u);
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
