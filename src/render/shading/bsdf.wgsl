// The base BSDF: Lambert under GGX. The GGX lobe is compensated for multiple scattering (Turquin 2019) and the diffuse lobe
// gets the remaining energy, so that a white surface loses no light.

import "./ggx.wgsl";
import "./hit.wgsl";

// Lobe flags, as in pbrt.
const RT_LOBE_DIFFUSE: u32 = 1u;
const RT_LOBE_GLOSSY: u32 = 2u;
// The GGX lobe narrowed to a perfect mirror. It is asked for in place of RT_LOBE_GLOSSY.
const RT_LOBE_SPECULAR: u32 = 4u;
const RT_LOBE_ALL: u32 = RT_LOBE_DIFFUSE | RT_LOBE_GLOSSY;
// Through smooth glass, which no light sample can follow.
const RT_LOBE_CLEAR: u32 = 8u;
// Set for any sample that goes to the other side of the surface.
const RT_LOBE_TRANSMISSION: u32 = 16u;

struct RtBsdf {
  normal: vec3f,
  view: vec3f,
  diffuse: vec3f,
  // Both include the compensation for multiple scattering.
  f0: vec3f,
  f90: vec3f,
  // The directional albedo of the GGX lobe.
  glossy: vec3f,
  alpha: f32,
  glossyProbability: f32,
}

fn rtGgxAlbedo(cosine: f32, roughness: f32) -> vec2f {
  let place = min(vec2f(sqrt(cosine), roughness), vec2f(0.9999)) * f32(RT_ALBEDO_STEPS - 1u);
  let at = rtTables.albedo + 2u * (u32(place.y) * RT_ALBEDO_STEPS + u32(place.x));
  let next = at + 2u * RT_ALBEDO_STEPS;
  let fraction = fract(place);
  return mix(mix(rtTablePair(at), rtTablePair(at + 2u), fraction.x), mix(rtTablePair(next), rtTablePair(next + 2u), fraction.x), fraction.y);
}

fn rtLambert(normal: vec3f, albedo: vec3f) -> RtBsdf {
  return RtBsdf(normal, normal, albedo, vec3f(), vec3f(), vec3f(), 1.0, 0.0);
}

// The albedo of a Lambert surface that reflects as much light.
fn rtMatteAlbedo(hit: RtHit) -> vec3f {
  return mix(hit.base, vec3f(1.0), hit.f0 * (1.0 - hit.metallic));
}

// `albedo` is how much of f0 and of f90 one bounce in the GGX lobe returns.
fn rtCompensatedBsdf(hit: RtHit, view: vec3f, metalF0: vec3f, albedo: vec2f) -> RtBsdf {
  var bsdf = rtLambert(hit.normal, hit.base);
  let f0 = mix(hit.f0, metalF0, hit.metallic);
  let f90 = mix(hit.f90, 1.0, hit.metallic);
  bsdf.view = view;
  if (f90 + rtMax3(f0) <= 0.0) {
    return bsdf;
  }
  let lost = 1.0 / (albedo.x + albedo.y) - 1.0;
  let dielectric = (hit.f0 * albedo.x + hit.f90 * albedo.y) * (1.0 + hit.f0 * lost);
  bsdf.f0 = f0 * (1.0 + f0 * lost);
  bsdf.f90 = f90 * (1.0 + f0 * lost);
  bsdf.glossy = bsdf.f0 * albedo.x + bsdf.f90 * albedo.y;
  bsdf.diffuse = hit.base * (1.0 - hit.metallic) * saturate(1.0 - dielectric);
  bsdf.alpha = rtAlphaOf(hit.roughness);
  bsdf.glossyProbability = rtGlossyProbability(bsdf);
  return bsdf;
}

fn rtGlossyProbability(bsdf: RtBsdf) -> f32 {
  let glossy = rtLuminance(bsdf.glossy) + 1e-6;
  return max(glossy / (glossy + rtLuminance(bsdf.diffuse)), 0.1);
}

fn rtBsdfOf(hit: RtHit, view: vec3f) -> RtBsdf {
  return rtCompensatedBsdf(hit, view, hit.base, rtGgxAlbedo(saturate(dot(hit.normal, view)), hit.roughness));
}

fn rtOnlyLobes(whole: RtBsdf, lobes: u32) -> RtBsdf {
  var bsdf = whole;
  if ((lobes & RT_LOBE_DIFFUSE) == 0u) {
    bsdf.diffuse = vec3f();
    bsdf.glossyProbability = 1.0;
  }
  if ((lobes & (RT_LOBE_GLOSSY | RT_LOBE_SPECULAR)) == 0u) {
    bsdf.glossy = vec3f();
    bsdf.glossyProbability = 0.0;
  }
  bsdf.alpha = select(bsdf.alpha, RT_MIN_ALPHA, (lobes & RT_LOBE_SPECULAR) != 0u);
  return bsdf;
}

struct RtBsdfValue {
  // The BSDF times the cosine.
  value: vec3f,
  // Of rtSampleBsdf with the same lobes, per solid angle.
  pdf: f32,
}

// `anisotropy` is a tangent and the alpha along it, or zero.
fn rtGgxOf(bsdf: RtBsdf, anisotropy: vec4f) -> RtGgx {
  return RtGgx(bsdf.normal, bsdf.alpha, anisotropy.xyz, max(anisotropy.w, bsdf.alpha));
}

fn rtEvaluateAnisotropic(bsdf: RtBsdf, anisotropy: vec4f, direction: vec3f) -> RtBsdfValue {
  let cosine = dot(bsdf.normal, direction);
  if (cosine <= 0.0) {
    return RtBsdfValue();
  }
  var result = vec4f(bsdf.diffuse, 1.0 - bsdf.glossyProbability) * (cosine / RT_PI);
  if (bsdf.glossyProbability > 0.0) {
    let halfway = normalize(bsdf.view + direction);
    let facet = rtMicrofacet(rtGgxOf(bsdf, anisotropy), bsdf.view, halfway, direction);
    let fresnel = mix(bsdf.f0, bsdf.f90, rtSchlickWeight(dot(bsdf.view, halfway)));
    result += 0.25 * facet.x * vec4f(fresnel * facet.y, bsdf.glossyProbability);
  }
  return RtBsdfValue(result.rgb, result.a);
}

fn rtEvaluateBsdf(bsdf: RtBsdf, direction: vec3f, lobes: u32) -> RtBsdfValue {
  return rtEvaluateAnisotropic(rtOnlyLobes(bsdf, lobes), vec4f(), direction);
}

struct RtBsdfSample {
  direction: vec3f,
  // The value over the pdf.
  weight: vec3f,
  pdf: f32,
  // The lobe that was sampled.
  flags: u32,
}

// A sample with no weight or pdf yet.
fn rtSampleDirection(bsdf: RtBsdf, anisotropy: vec4f, u: vec2f, lobes: u32) -> RtBsdfSample {
  let split = bsdf.glossyProbability;
  if (u.x < split) {
    let halfway = rtSampleVisibleNormal(rtGgxOf(bsdf, anisotropy), bsdf.view, select(vec2f(u.x / split, u.y), vec2f(), (lobes & RT_LOBE_SPECULAR) != 0u));
    return RtBsdfSample(reflect(-bsdf.view, halfway), vec3f(), 0.0, lobes & ~RT_LOBE_DIFFUSE);
  }
  return RtBsdfSample(rtCosineDirection(bsdf.normal, vec2f(min((u.x - split) / (1.0 - split), 0.99999), u.y)), vec3f(), 0.0, RT_LOBE_DIFFUSE);
}

fn rtWeighSample(sample: RtBsdfSample, response: RtBsdfValue) -> RtBsdfSample {
  return RtBsdfSample(sample.direction, response.value / max(response.pdf, 1e-30), response.pdf, sample.flags);
}

fn rtSampleBsdf(bsdf: RtBsdf, u: vec2f, lobes: u32) -> RtBsdfSample {
  let sample = rtSampleDirection(rtOnlyLobes(bsdf, lobes), vec4f(), u, lobes);
  return rtWeighSample(sample, rtEvaluateBsdf(bsdf, sample.direction, lobes));
}
