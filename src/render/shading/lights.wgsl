// Babylon's lights, with their real size.

import "./anyHit.wgsl";
import { lightMapConstants } from "../scene/lightMaps.js";

extern RT_HAS_LIGHT_MAPS;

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
    let ahead = max(cosine, 1e-7);
    return select(0.0, pow(ahead, light.coneExponent), ahead >= light.coneCosine);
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

// What a light's textures leave of its colour at a position, by Babylon's formulas. `u` is that of rtSampleLightShape.
// `isGamma` is for a material that adds its lights up in gamma space.
fn rtLightTextures(light: RtLight, position: vec3f, u: vec2f, isGamma: bool) -> vec3f {
  var color = vec3f(1.0);
  if (!RT_HAS_LIGHT_MAPS || light.maps == 0u) {
    return color;
  }
  let at = rtTables.lightMaps + light.maps - 1u;
  let maps = loadRtLightMaps(at);
  let isRectangle = light.kind == RT_LIGHT_RECTANGLE;
  let projected = vec4f(position, 1.0) * maps.projection;
  // A rectangle's picture has a blurred border of an eighth around it.
  let onPicture = select(projected.xy / select(projected.z, 1e-20, abs(projected.z) < 1e-20), 0.125 + 0.75 * u, isRectangle);
  let offset = position - light.position;
  let cosine = clamp(dot(offset, light.direction) / max(length(offset), 1e-15), -1.0, 1.0);
  // The footprint is that of the surface's own textures.
  let footprint = rtUvFootprint;
  rtUvFootprint = vec2f();
  // One loop samples both, since each copy of that code slows compilation.
  for (var left = maps.inUse; left != 0u; left &= left - 1u) {
    let isProfile = (left & 1u) == 0u;
    let map = loadRtMap(at + RT_LIGHT_MAPS_QUADS + u32(isProfile) * RT_MAP_QUADS);
    let texel = rtSampleAtlas(map, select(onPicture, vec2f(acos(cosine) / RT_PI, 0.0), isProfile).xyxy).rgb;
    if (isProfile) {
      // Only a StandardMaterial keeps a profile within the cone.
      color *= (texel.r + texel.g / 255.0) * f32(!isGamma || max(cosine, 0.0) >= light.coneCosine);
    } else {
      color *= select(pow(max(texel, vec3f(1e-10)), vec3f(2.2)), texel, isGamma || isRectangle);
    }
  }
  rtUvFootprint = footprint;
  return color;
}
