// A dielectric interface (Walter et al. 2007), compensated for multiple scattering. A sheet does not bend light: its
// transmission is its reflection, mirrored.

import "../bsdf.wgsl";
import { layerConstants } from "../../scene/layerTable.js";

// Reflections are faint but often of bright things, so they get at least this share of the samples.
const RT_MIN_REFLECTED: f32 = 0.1;

struct RtGlass {
  // What the other layers leave of the light, and what then passes besides.
  weight: vec3f,
  tint: vec3f,
  // Scales the Fresnel term.
  specular: vec3f,
  // The reflectance of a thin film, and its weight.
  film: vec4f,
  // The index of refraction beyond it over that of the viewer's side.
  eta: f32,
  alpha: f32,
  isThin: bool,
  // Makes up for the light that microfacets mask.
  gain: f32,
}

fn rtIsClear(glass: RtGlass) -> bool {
  return glass.alpha <= RT_CLEAR_ALPHA;
}

// Of unpolarised light.
fn rtFresnel(cosine: f32, eta: f32) -> f32 {
  let cosines = vec2f(clamp(cosine, 1e-4, 1.0), rtRefractedCosine(cosine, eta));
  let amplitudes = (cosines - eta * cosines.yx) / (cosines + eta * cosines.yx);
  return 0.5 * dot(amplitudes, amplitudes);
}

// Smooth glass takes one Fresnel term for all of its narrow lobe.
fn rtGlassReflectance(glass: RtGlass, bsdf: RtBsdf, halfway: vec3f) -> vec3f {
  let cosine = clamp(dot(bsdf.view, select(halfway, bsdf.normal, rtIsClear(glass))), 1e-4, 1.0);
  let reflectance = mix(saturate(rtFresnel(cosine, glass.eta) * glass.specular), glass.film.rgb, glass.film.a);
  return select(reflectance, vec3f(1.0), rtRefractedCosine(cosine, glass.eta) <= 0.0);
}

fn rtReflectionProbability(glass: RtGlass, reflectance: vec3f) -> f32 {
  let reflected = rtLuminance(reflectance);
  let probability = reflected / max(reflected + rtLuminance((1.0 - reflectance) * glass.tint), 1e-9);
  return select(0.0, max(probability, RT_MIN_REFLECTED), reflected > 1e-6);
}

fn rtEvaluateGlass(glass: RtGlass, bsdf: RtBsdf, direction: vec3f, isThrough: bool) -> RtBsdfValue {
  let cosine = dot(bsdf.normal, direction);
  if (select(cosine <= 0.0, cosine >= 0.0 || rtIsClear(glass), isThrough)) {
    return RtBsdfValue();
  }
  let isRefracted = isThrough && !glass.isThin;
  let sum = bsdf.view + select(direction - 2.0 * min(cosine, 0.0) * bsdf.normal, glass.eta * direction, isRefracted);
  let halfway = rtNormalizeOr(sum * sign(dot(sum, bsdf.normal)), bsdf.normal);
  var jacobian = 0.25;
  if (isRefracted) {
    jacobian = max(dot(bsdf.view, halfway), 0.0) * max(-dot(direction, halfway), 0.0) * glass.eta * glass.eta / max(dot(sum, sum), 1e-12);
  }
  let facet = rtMicrofacet(rtIsotropic(bsdf.normal, glass.alpha), bsdf.view, halfway, direction);
  let reflectance = rtGlassReflectance(glass, bsdf, halfway);
  let probability = rtReflectionProbability(glass, reflectance);
  let side = select(vec4f(reflectance, probability), vec4f((1.0 - reflectance) * glass.tint, 1.0 - probability), isThrough) * (facet.x * jacobian);
  return RtBsdfValue(side.rgb * glass.weight * (facet.y * glass.gain), side.a);
}

// What goes straight on, or is refracted, if it is taken to be smooth.
fn rtPassedBy(glass: RtGlass, bsdf: RtBsdf) -> vec3f {
  return glass.weight * glass.tint * (1.0 - rtGlassReflectance(glass, bsdf, bsdf.normal));
}

fn rtPassGlass(glass: RtGlass, bsdf: RtBsdf) -> RtBsdfSample {
  let direction = select(rtNormalizeOr(refract(-bsdf.view, bsdf.normal, 1.0 / glass.eta), -bsdf.view), -bsdf.view, glass.isThin);
  return RtBsdfSample(direction, rtPassedBy(glass, bsdf), 0.0, RT_LOBE_CLEAR | RT_LOBE_TRANSMISSION);
}

// Only a sample through smooth glass comes with its weight.
fn rtSampleGlass(glass: RtGlass, bsdf: RtBsdf, u: vec2f, choice: f32) -> RtBsdfSample {
  let halfway = rtSampleVisibleNormal(rtIsotropic(bsdf.normal, glass.alpha), bsdf.view, u);
  let probability = rtReflectionProbability(glass, rtGlassReflectance(glass, bsdf, halfway));
  let reflected = reflect(-bsdf.view, halfway);
  if (choice < probability) {
    return RtBsdfSample(reflected, vec3f(), 0.0, RT_LOBE_GLOSSY);
  }
  if (rtIsClear(glass)) {
    var sample = rtPassGlass(glass, bsdf);
    sample.weight /= 1.0 - probability;
    return sample;
  }
  let direction = select(refract(-bsdf.view, halfway, 1.0 / glass.eta), reflect(reflected, bsdf.normal), glass.isThin);
  return RtBsdfSample(rtNormalizeOr(direction, bsdf.normal), vec3f(), 0.0, RT_LOBE_GLOSSY | RT_LOBE_TRANSMISSION);
}
