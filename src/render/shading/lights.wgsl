// Babylon's lights, with their real size.

import "./anyHit.wgsl";

struct RtLight {
  position: vec3f,
  kind: u32,
  // In which the light travels.
  direction: vec3f,
  // In radians for a directional light.
  radius: f32,
  color: vec3f,
  range: f32,
  halfWidth: vec3f,
  // 0 leaves it to the material.
  falloff: u32,
  halfHeight: vec3f,
  // In the hit groups' rows of light bits; negative if it reaches every mesh.
  bit: f32,
  // The cosine of half the angle, the exponent, and the scale of glTF's soft edge.
  cone: vec3f,
}

// The id of one of the lights that are on. Ids stay the same from frame to frame, and these indices do not.
fn rtActiveLight(index: u32) -> u32 {
  return rtTableWord(rtTables.activeLights + index);
}

fn rtLight(id: u32) -> RtLight {
  let at = rtTables.lights + id * RT_LIGHT_QUADS;
  let a = rtTableFloats(at);
  let b = rtTableFloats(at + 1u);
  let c = rtTableFloats(at + 2u);
  let d = rtTableFloats(at + 3u);
  let e = rtTableFloats(at + 4u);
  return RtLight(a.xyz, u32(a.w), b.xyz, b.w, c.rgb, c.w, d.xyz, u32(d.w), e.xyz, e.w, rtTableFloats(at + 5u).xyz);
}

// The group of a point that is on no mesh, which every light reaches.
const RT_NO_GROUP: u32 = 0xffffffffu;

fn rtReaches(light: RtLight, group: u32) -> bool {
  if (light.bit < 0.0 || group == RT_NO_GROUP) {
    return true;
  }
  return rtTableBit(rtTables.lightBits + group * rtTables.lightStride, u32(light.bit));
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

// What is left of a point or spot light at a position, by Babylon's formulas.
fn rtAttenuation(light: RtLight, position: vec3f, falloff: u32) -> f32 {
  if (light.kind != RT_LIGHT_POINT && light.kind != RT_LIGHT_SPOT) {
    return 1.0;
  }
  let offset = position - light.position;
  let squared = max(dot(offset, offset), 1e-7);
  let fraction = sqrt(squared) / light.range;
  let cosine = dot(offset, light.direction) * inverseSqrt(squared);
  // For distance and for the cone.
  var factors = vec2f(1.0 / squared, exp2(6.64385619 * (cosine - 1.0) / max(1.0 - light.cone.x, 1e-7)));
  if (falloff == RT_FALLOFF_GLTF) {
    let edges = saturate(vec2f(1.0 - fraction * fraction * fraction * fraction, (cosine - light.cone.x) * light.cone.z));
    factors = edges * edges * vec2f(1.0 / squared, 1.0);
  } else if (falloff == RT_FALLOFF_STANDARD) {
    factors = vec2f(max(1.0 - fraction, 0.0), select(0.0, pow(max(cosine, 1e-7), light.cone.y), cosine >= light.cone.x));
  }
  return factors.x * select(1.0, factors.y, light.kind == RT_LIGHT_SPOT);
}
