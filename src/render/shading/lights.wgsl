// Babylon's lights, with their real size.

import "./anyHit.wgsl";

// The id of one of the lights that are on. Ids stay the same from frame to frame, and these indices do not.
fn rtActiveLight(index: u32) -> u32 {
  return rtTableWord(rtTables.activeLights + index);
}

fn rtLight(id: u32) -> RtLight {
  return loadRtLight(rtTables.lights + id * RT_LIGHT_QUADS);
}

// The group of a point that is on no mesh, which every light reaches.
const RT_NO_GROUP: u32 = 0xffffffffu;

fn rtIsReceiver(receiverSet: u32, group: u32) -> bool {
  if (receiverSet == 0u || group == RT_NO_GROUP) {
    return true;
  }
  return rtTableBit(rtTables.lightBits + group * rtTables.lightStride, receiverSet - 1u);
}

fn rtReaches(light: RtLight, group: u32) -> bool {
  return rtIsReceiver(light.receiverSet, group);
}

struct RtLightSample {
  direction: vec3f,
  distance: f32,
  // The solid angle that a rectangle's sample stands for; 1 for other lights.
  weight: f32,
}

fn rtSampleLightShape(light: RtLight, position: vec3f, u: vec2f) -> RtLightSample {
  if (light.kind == RT_LIGHT_RECTANGLE) {
    let offset = light.position + mat2x3f(light.halfWidth, light.halfHeight) * (2.0 * u - 1.0) - position;
    let distance = max(length(offset), 1e-15);
    let area = 4.0 * length(cross(light.halfWidth, light.halfHeight));
    let cosine = max(-dot(offset, light.direction) / distance, 0.0);
    // The ray stops short, so that a panel or ceiling in the light's own plane does not block it.
    return RtLightSample(offset / distance, distance * 0.999, area * cosine / (distance * distance));
  }
  let isSun = light.kind == RT_LIGHT_DIRECTIONAL;
  let offset = select(light.position - position, -light.direction, isSun);
  let distance = max(length(offset), 1e-15);
  let sine = select(min(light.radius / distance, 1.0), sin(min(light.radius, 0.5 * RT_PI)), isSun);
  let direction = rtConeDirection(offset / distance, sine * sine / (1.0 + sqrt(1.0 - sine * sine)), u);
  return RtLightSample(direction, select(max(distance - light.radius, 0.0), RT_FAR, isSun), 1.0);
}

// What a lamp's range leaves of its light, at a fraction of that range.
fn rtRangeFalloff(fraction: f32, falloff: u32) -> f32 {
  let near = min(fraction, 1.0);
  let edge = 1.0 - near * near * near * near;
  return select(select(ceil(1.0 - near), edge * edge, falloff == RT_FALLOFF_GLTF), 1.0 - near, falloff == RT_FALLOFF_STANDARD);
}

// `cosine` is that of the angle to the spot's axis.
fn rtConeFalloff(light: RtLight, cosine: f32, falloff: u32) -> f32 {
  if (falloff == RT_FALLOFF_GLTF) {
    let edge = saturate((cosine - light.coneCosine) * light.coneEdgeScale);
    return edge * edge;
  }
  if (falloff == RT_FALLOFF_STANDARD) {
    return select(0.0, pow(max(cosine, 1e-7), light.coneExponent), cosine >= light.coneCosine);
  }
  return exp2(6.64385619 * (cosine - 1.0) / max(1.0 - light.coneCosine, 1e-7));
}

// What is left of a point or spot light at a position, by Babylon's formulas.
fn rtAttenuation(light: RtLight, position: vec3f, falloff: u32) -> f32 {
  if (light.kind != RT_LIGHT_POINT && light.kind != RT_LIGHT_SPOT) {
    return 1.0;
  }
  let offset = position - light.position;
  let squared = max(dot(offset, offset), 1e-7);
  let fraction = select(sqrt(squared) / light.range, 0.0, falloff == RT_FALLOFF_PHYSICAL && light.isClustered == 0u);
  let cone = rtConeFalloff(light, dot(offset, light.direction) * inverseSqrt(squared), falloff);
  return rtRangeFalloff(fraction, falloff) * select(1.0 / squared, 1.0, falloff == RT_FALLOFF_STANDARD) * select(1.0, cone, light.kind == RT_LIGHT_SPOT);
}
