// The BSDF: Lambert under GGX. The GGX lobe is compensated for multiple scattering (Turquin 2019) and the diffuse lobe
// gets the remaining energy, so that a white surface loses no light.

import "./hit.wgsl";

// Lobe flags, as in pbrt.
const RT_LOBE_DIFFUSE: u32 = 1u;
const RT_LOBE_GLOSSY: u32 = 2u;
// The GGX lobe narrowed to a perfect mirror. It is asked for in place of RT_LOBE_GLOSSY.
const RT_LOBE_SPECULAR: u32 = 4u;
const RT_LOBE_ALL: u32 = RT_LOBE_DIFFUSE | RT_LOBE_GLOSSY;

const RT_MIN_ALPHA: f32 = 1e-3;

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

fn rtBsdfOf(hit: RtHit, view: vec3f) -> RtBsdf {
  var bsdf = rtLambert(hit.normal, hit.base);
  let f0 = mix(hit.f0, hit.base, hit.metallic);
  let f90 = mix(hit.f90, 1.0, hit.metallic);
  if (f90 + rtMax3(f0) <= 0.0) {
    return bsdf;
  }
  let albedo = rtGgxAlbedo(saturate(dot(hit.normal, view)), hit.roughness);
  let lost = 1.0 / (albedo.x + albedo.y) - 1.0;
  let coat = (hit.f0 * albedo.x + hit.f90 * albedo.y) * (1.0 + hit.f0 * lost);
  bsdf.view = view;
  bsdf.f0 = f0 * (1.0 + f0 * lost);
  bsdf.f90 = f90 * (1.0 + f0 * lost);
  bsdf.glossy = bsdf.f0 * albedo.x + bsdf.f90 * albedo.y;
  bsdf.diffuse = hit.base * (1.0 - hit.metallic) * saturate(1.0 - coat);
  bsdf.alpha = max(hit.roughness * hit.roughness, RT_MIN_ALPHA);
  let glossy = rtLuminance(bsdf.glossy) + 1e-6;
  bsdf.glossyProbability = max(glossy / (glossy + rtLuminance(bsdf.diffuse)), 0.1);
  return bsdf;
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

fn rtEvaluateBsdf(whole: RtBsdf, direction: vec3f, lobes: u32) -> RtBsdfValue {
  let bsdf = rtOnlyLobes(whole, lobes);
  let cosine = dot(bsdf.normal, direction);
  if (cosine <= 0.0) {
    return RtBsdfValue();
  }
  var result = vec4f(bsdf.diffuse, 1.0 - bsdf.glossyProbability) * (cosine / RT_PI);
  if (bsdf.glossyProbability > 0.0) {
    let halfway = normalize(bsdf.view + direction);
    let squared = bsdf.alpha * bsdf.alpha;
    // The sine comes from a cross product, because one minus the cosine rounds to nothing on a mirror.
    let across = cross(bsdf.normal, halfway);
    let spread = dot(across, across) * (1.0 - squared) + squared;
    let distribution = squared / (RT_PI * spread * spread);
    let cosines = vec2f(max(dot(bsdf.normal, bsdf.view), 1e-4), cosine);
    let stretched = sqrt(squared + (1.0 - squared) * cosines * cosines);
    let fresnel = mix(bsdf.f0, bsdf.f90, pow(max(1.0 - dot(bsdf.view, halfway), 1e-6), 5.0));
    let visibility = 0.5 / dot(cosines, stretched.yx);
    result += distribution * vec4f(fresnel * visibility * cosine, bsdf.glossyProbability * 0.5 / (cosines.x + stretched.x));
  }
  return RtBsdfValue(result.rgb, result.a);
}

// Samples the distribution of visible normals (Dupuy and Benyoub 2023).
fn rtSampleGgx(normal: vec3f, view: vec3f, alpha: f32, u: vec2f) -> vec3f {
  let basis = rtBasis(normal);
  let scale = vec3f(alpha, alpha, 1.0);
  let stretched = normalize((view * basis) * scale);
  let z = (1.0 - u.x) * (1.0 + stretched.z) - stretched.z;
  let halfway = (vec3f(sqrt(saturate(1.0 - z * z)) * rtCircle(u.y), z) + stretched) * scale;
  return reflect(-view, basis * normalize(halfway));
}

struct RtBsdfSample {
  direction: vec3f,
  // The value over the pdf.
  weight: vec3f,
  pdf: f32,
  // The lobe that was sampled.
  flags: u32,
}

fn rtSampleBsdf(whole: RtBsdf, u: vec2f, lobes: u32) -> RtBsdfSample {
  let bsdf = rtOnlyLobes(whole, lobes);
  let split = bsdf.glossyProbability;
  var direction: vec3f;
  if (u.x < split) {
    direction = rtSampleGgx(bsdf.normal, bsdf.view, bsdf.alpha, select(vec2f(u.x / split, u.y), vec2f(), (lobes & RT_LOBE_SPECULAR) != 0u));
  } else {
    direction = rtCosineDirection(bsdf.normal, vec2f(min((u.x - split) / (1.0 - split), 0.99999), u.y));
  }
  let response = rtEvaluateBsdf(whole, direction, lobes);
  let flags = select(RT_LOBE_DIFFUSE, lobes & ~RT_LOBE_DIFFUSE, u.x < split);
  return RtBsdfSample(direction, response.value / max(response.pdf, 1e-30), response.pdf, flags);
}
