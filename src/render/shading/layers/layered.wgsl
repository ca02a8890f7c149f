// The layered BSDF of the vertex that is being shaded.

import "./crossing.wgsl";
import "./describe.wgsl";
import "./media.wgsl";

const RT_HAS_GLASS = (RT_SCENE_LAYERS & (RT_LAYER_GLASS | RT_LAYER_TRANSLUCENCY)) != 0u;
// A coat reflects little, but often of bright things.
const RT_MIN_COAT_PROBABILITY: f32 = 0.12;

struct RtLayerState {
  layers: RtLayers,
  // Of sampling the coat, the sheen, the glass and the diffuse transmission. The base has the rest.
  probabilities: vec4f,
  mediaBeyond: vec4u,
}

var<private> rtLayerState: RtLayerState;

fn rtIsPresent(layer: u32) -> bool {
  return rtHasLayer(rtLayerState.layers.present, layer);
}

fn rtClearLayers() {
  rtLayerState = RtLayerState();
  rtLayerState.mediaBeyond = rtMedia;
  rtLayerSummary = RtLayerSummary();
}

fn rtLayeredBsdf(found: RtFound, hit: RtHit, view: vec3f) -> RtBsdf {
  rtClearLayers();
  rtLayerSummary.absorption = rtMediumOf(rtMedia.x).absorption;
  let at = rtMaterial(hit.material).layers;
  if (at == 0u) {
    return rtBsdfOf(hit, view);
  }
  let source = RtLayerSource(at, loadRtLayerRecord(at), hit.uv);
  var eta = source.record.ior;
  if (rtHasLayer(source.record.layers, RT_LAYER_SOLID)) {
    rtLayerState.mediaBeyond = rtMediaBeyond(hit);
    let before = rtMediumOf(rtMediumBefore(hit));
    rtLayerSummary.absorption = before.absorption;
    eta = rtMediumOf(rtLayerState.mediaBeyond.x).ior / before.ior;
  }
  let layers = rtDescribeLayers(source, found, hit, view, eta);
  rtLayerState.layers = layers;
  let sheen = layers.sheenColor * layers.sheenAlbedo;
  var glass = vec3f();
  if (rtIsPresent(RT_LAYER_GLASS)) {
    rtLayerSummary.passed = rtPassedBy(layers.glass, layers.base);
    glass = rtLayerSummary.passed + layers.glass.weight * rtGlassReflectance(layers.glass, layers.base, hit.normal);
    rtLayerSummary.isClear = rtIsClear(layers.glass);
    rtLayerSummary.backdrop = source.record.backdrop;
    rtLayerSummary.isPlainAbove = (source.record.plainParts & RT_PLAIN_SKY) != 0u;
    rtLayerSummary.isPlainBelow = (source.record.plainParts & RT_PLAIN_GROUND) != 0u;
    rtLayerSummary.isThin = layers.glass.isThin;
    rtLayerSummary.isTranslucent = !rtIsClear(layers.glass);
  }
  rtLayerSummary.isTranslucent = rtLayerSummary.isTranslucent || rtIsPresent(RT_LAYER_TRANSLUCENCY);
  rtLayerSummary.albedo = layers.coat.glossy + sheen + glass + layers.translucency;
  rtLayerSummary.sharp = layers.coat.glossy * f32(layers.coat.alpha <= RT_SHARP_ALPHA) + glass * f32(layers.glass.alpha <= RT_SHARP_ALPHA);
  // Rough glass may pass light at an angle at which smooth glass would not, so it never has less than its weight's tenth.
  var weights = vec4f(rtLuminance(layers.coat.glossy), rtLuminance(sheen), rtLuminance(max(glass, 0.1 * layers.glass.weight)), rtLuminance(layers.translucency));
  let others = dot(weights.yzw, vec3f(1.0)) + rtLuminance(layers.base.diffuse + layers.base.glossy);
  weights.x = select(0.0, max(weights.x, others * RT_MIN_COAT_PROBABILITY), weights.x > 0.0);
  rtLayerState.probabilities = weights / max(others + weights.x, 1e-20);
  return layers.base;
}

// Charlie's distribution (Conty Estevez and Kulla 2017) with Ashikhmin's visibility, as Babylon has it, times the cosine.
fn rtSheen(bsdf: RtBsdf, alpha: f32, direction: vec3f) -> f32 {
  let cosines = max(vec2f(dot(bsdf.normal, bsdf.view), dot(bsdf.normal, direction)), vec2f(1e-4));
  let height = dot(bsdf.normal, normalize(bsdf.view + direction));
  let distribution = (2.0 + 1.0 / alpha) * pow(max(1.0 - height * height, 1e-12), 0.5 / alpha) / (2.0 * RT_PI);
  return distribution * cosines.y / (4.0 * (cosines.x + cosines.y - cosines.x * cosines.y));
}

fn rtWeighted(response: RtBsdfValue, probability: f32) -> vec4f {
  return vec4f(response.value, response.pdf * probability);
}

// Of the lobes that reflect, or if `isThrough` of those that transmit.
fn rtEvaluateLayered(bsdf: RtBsdf, direction: vec3f, isThrough: bool) -> RtBsdfValue {
  let probabilities = rtLayerState.probabilities;
  let cosine = dot(bsdf.normal, direction);
  var sum = vec4f();
  if (!isThrough) {
    sum = rtWeighted(rtEvaluateAnisotropic(bsdf, rtLayerState.layers.anisotropy, direction), saturate(1.0 - dot(probabilities, vec4f(1.0))));
    if (rtIsPresent(RT_LAYER_COAT)) {
      sum += rtWeighted(rtEvaluateBsdf(rtLayerState.layers.coat, direction, RT_LOBE_GLOSSY), probabilities.x);
    }
    if (rtIsPresent(RT_LAYER_SHEEN) && cosine > 0.0) {
      sum += vec4f(rtLayerState.layers.sheenColor * rtSheen(bsdf, rtLayerState.layers.sheenAlpha, direction), probabilities.y / (2.0 * RT_PI));
    }
  } else if (rtIsPresent(RT_LAYER_TRANSLUCENCY)) {
    sum = vec4f(rtLayerState.layers.translucency, probabilities.w) * (max(-cosine, 0.0) / RT_PI);
  }
  if (rtIsPresent(RT_LAYER_GLASS)) {
    sum += rtWeighted(rtEvaluateGlass(rtLayerState.layers.glass, bsdf, direction, isThrough), probabilities.z);
  }
  return RtBsdfValue(sum.rgb, sum.a);
}

// `choice` decides between reflection and refraction. RT_LOBE_CLEAR asks for the way through glass alone, RT_LOBE_ALL
// for every lobe, and anything else for those of the base.
fn rtSampleLayered(bsdf: RtBsdf, u: vec2f, choice: f32, lobes: u32) -> RtBsdfSample {
  var sample: RtBsdfSample;
  if (RT_HAS_GLASS && lobes == RT_LOBE_CLEAR) {
    sample = rtPassGlass(rtLayerState.layers.glass, bsdf);
  } else if (lobes != RT_LOBE_ALL) {
    let narrowed = rtOnlyLobes(bsdf, lobes);
    let anisotropy = select(rtLayerState.layers.anisotropy, vec4f(), lobes == RT_LOBE_SPECULAR);
    sample = rtSampleDirection(narrowed, anisotropy, u, lobes);
    sample = rtWeighSample(sample, rtEvaluateAnisotropic(narrowed, anisotropy, sample.direction));
  } else {
    sample = rtSampleAllLobes(bsdf, u, choice);
  }
  if ((sample.flags & RT_LOBE_TRANSMISSION) != 0u) {
    rtMedia = rtLayerState.mediaBeyond;
    if (rtIsPresent(RT_LAYER_DISPERSION) && rtSpectrum.isSampled && !rtSpectrum.isSplit) {
      sample.weight *= rtWavelengthColor(rtSpectrum.wavelength);
      rtSpectrum.isSplit = true;
    }
  }
  return sample;
}

fn rtSampleAllLobes(bsdf: RtBsdf, u: vec2f, choice: f32) -> RtBsdfSample {
  let p = rtLayerState.probabilities;
  let ends = vec4f(p.x, p.x + p.y, p.x + p.y + p.z, p.x + p.y + p.z + p.w);
  let isPast = vec4f(u.x) >= ends;
  let index = dot(vec4u(isPast), vec4u(1u));
  let start = dot(select(vec4f(), p, isPast), vec4f(1.0));
  let probability = select(dot(p, vec4f(vec4u(index) == vec4u(0u, 1u, 2u, 3u))), 1.0 - start, index == 4u);
  let rest = vec2f(clamp((u.x - start) / max(probability, 1e-20), 0.0, 0.99999), u.y);
  var sample: RtBsdfSample;
  var normal = bsdf.normal;
  if (rtIsPresent(RT_LAYER_COAT) && index == 0u) {
    sample = rtSampleDirection(rtLayerState.layers.coat, vec4f(), rest, RT_LOBE_GLOSSY);
    normal = rtLayerState.layers.coat.normal;
  } else if (rtIsPresent(RT_LAYER_SHEEN) && index == 1u) {
    sample = RtBsdfSample(rtConeDirection(normal, 1.0, rest), vec3f(), 0.0, RT_LOBE_DIFFUSE);
  } else if (rtIsPresent(RT_LAYER_GLASS) && index == 2u) {
    sample = rtSampleGlass(rtLayerState.layers.glass, bsdf, rest, choice);
    if ((sample.flags & RT_LOBE_CLEAR) != 0u) {
      sample.weight /= probability;
      return sample;
    }
  } else if (rtIsPresent(RT_LAYER_TRANSLUCENCY) && index == 3u) {
    sample = RtBsdfSample(rtCosineDirection(-normal, rest), vec3f(), 0.0, RT_LOBE_DIFFUSE | RT_LOBE_TRANSMISSION);
  } else {
    sample = rtSampleDirection(bsdf, rtLayerState.layers.anisotropy, rest, RT_LOBE_ALL);
  }
  // A microfacet can send a ray to the wrong side, where the lobe's own pdf does not count it.
  let isThrough = (sample.flags & RT_LOBE_TRANSMISSION) != 0u;
  if ((dot(sample.direction, normal) < 0.0) != isThrough) {
    return sample;
  }
  return rtWeighSample(sample, rtEvaluateLayered(bsdf, sample.direction, isThrough));
}

fn rtCrossGlass(ray: RayDescriptor, isThrough: bool) -> RtCrossing {
  return rtCrossDeferred(ray, select(rtLayerSummary.absorption, rtMediumOf(rtLayerState.mediaBeyond.x).absorption, isThrough));
}
