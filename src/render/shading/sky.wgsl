// The sky: the environment map and the hemispheric lights.

import "../scene/equalArea.wgsl";
import "./lights.wgsl";
import "./skySampling.wgsl";

var rtSkyIrradianceMap: texture_2d<f32>;
var rtSkyIrradianceSampler: sampler;

// In real time, samples are guided by the mipmap that is 2^6 texels wide.
const RT_SKY_GUIDE_LEVELS: u32 = 6u;

// Only the path tracer sets it. Real-time effects clamp a sun in the environment, as Babylon's diffuse light does.
var<private> rtHasWholeSun: bool;

// On the path tracer's screen, the most luminance that a caustic path takes from the sky.
var<private> rtSkyLimit: f32;

fn rtMeanSkyLuminance() -> f32 {
  return rtSkyLuminance(vec2u(), 0u);
}

// The mipmaps that a sample descends. The path tracer takes them all, so that it finds a small sun at once.
fn rtSkyGuideLevels() -> u32 {
  return select(RT_SKY_GUIDE_LEVELS, textureNumLevels(rtSkyMap) - 1u, rtHasWholeSun);
}

// Blurred over a solid angle, so that a small sun adds little noise at low ray counts.
fn rtEnvironment(direction: vec3f, solidAngle: f32) -> vec3f {
  if (rtTables.hasEnvironment == 0u) {
    return vec3f();
  }
  let texels = solidAngle / (4.0 * RT_PI) * f32(textureDimensions(rtSkyMap).x * textureDimensions(rtSkyMap).y);
  let texel = textureSampleLevel(rtSkyMap, rtSkySampler, rtSphereToSquare(direction), 0.5 * log2(max(texels, 1.0)));
  return texel.rgb * select(texel.a / max(rtLuminance(texel.rgb), 1e-9), 1.0, rtHasWholeSun);
}

// For a sample that is weighted by rtSkyPdf. It is as coarse as that pdf, since the rare sample that found a sun's filtered
// rim would be a speck. Only a lobe whose pdf shows it to be a few texels wide gets the filter.
fn rtSampledEnvironment(direction: vec3f, lobePdf: f32) -> vec3f {
  if (rtHasWholeSun && 200.0 * lobePdf > f32(textureDimensions(rtSkyMap).x * textureDimensions(rtSkyMap).y)) {
    return rtEnvironment(direction, 0.0);
  }
  let texel = textureLoad(rtSkyMap, rtSkyGuideTexel(direction), textureNumLevels(rtSkyMap) - 1u - rtSkyGuideLevels());
  return texel.rgb * select(texel.a / max(rtLuminance(texel.rgb), 1e-9), 1.0, rtHasWholeSun);
}

// Over pi.
fn rtEnvironmentIrradiance(normal: vec3f) -> vec3f {
  let uv = rtNormalToMap(normal, f32(textureDimensions(rtSkyIrradianceMap).x));
  return textureSampleLevel(rtSkyIrradianceMap, rtSkyIrradianceSampler, uv, 0.0).rgb * f32(rtTables.hasEnvironment);
}

// The hemispheric lights that reach a group, each as two even halves. A sharpness of 1 gives irradiance over pi.
fn rtHemispheres(direction: vec3f, group: u32, sharpness: f32) -> vec3f {
  var sum = vec3f();
  for (var i = 0u; i < rtTables.hemisphereCount; i++) {
    let light = rtLight(rtActiveLight(rtTables.lightCount + i));
    let above = saturate(0.5 + 0.5 * sharpness * dot(light.direction, direction));
    sum += mix(light.groundColor, light.color, above) * f32(rtReaches(light, group));
  }
  return max(sum, vec3f());
}

// The sharpness that gives their radiance.
const RT_SHARP_HORIZON: f32 = 1e3;

fn rtSkyRadiance(direction: vec3f, solidAngle: f32) -> vec3f {
  return rtEnvironment(direction, solidAngle) + rtHemispheres(direction, RT_NO_GROUP, RT_SHARP_HORIZON);
}

// Unshadowed, and over pi.
fn rtSkyIrradiance(normal: vec3f) -> vec3f {
  return rtEnvironmentIrradiance(normal) + rtHemispheres(normal, RT_NO_GROUP, 1.0);
}

fn rtSkyGuideTexel(direction: vec3f) -> vec2u {
  return vec2u(min(rtSphereToSquare(direction), vec2f(0.9999)) * f32(1u << rtSkyGuideLevels()));
}

fn rtSkyPdf(direction: vec3f) -> f32 {
  return rtSkyLuminance(rtSkyGuideTexel(direction), rtSkyGuideLevels()) / (rtMeanSkyLuminance() * 4.0 * RT_PI);
}

// A direction and its pdf.
fn rtSampleSky(random: vec2f) -> vec4f {
  return rtDescendSky(random, rtSkyGuideLevels());
}
