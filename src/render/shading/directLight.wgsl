// Next-event estimation: shadow rays toward lights, emissive meshes and the environment.

import "./ambient.wgsl";
import "./lampTree.wgsl";
import "./layers/interface.wgsl";

const RT_FROM_LIGHTS: u32 = 1u;
const RT_FROM_EMITTERS: u32 = 2u;
const RT_FROM_SKY: u32 = 4u;
// Leaves out the lights behind the surface, whose shadow rays have already passed it on their way to an earlier vertex.
const RT_ONLY_IN_FRONT: u32 = 8u;

struct RtIncoming {
  direction: vec3f,
  distance: f32,
  // Radiance over pdf.
  light: vec3f,
  // Per solid angle; 0 for a light that no ray can hit.
  pdf: f32,
}

fn rtPowerHeuristic(pdf: f32, other: f32) -> f32 {
  let ratio = min(other / max(pdf, 1e-30), 1e15);
  return 1.0 / (1.0 + ratio * ratio);
}

// The pdf per solid angle with which rtSampleEmitters would have found a hit.
fn rtEmitterHitPdf(hit: RtHit, direction: vec3f, distance: f32) -> f32 {
  return hit.emitterPdf * distance * distance / max(-dot(hit.geometricNormal, direction), 1e-9);
}

fn rtEmitter(index: u32) -> RtEmitter {
  return loadRtEmitter(rtTables.emitters + index * RT_EMITTER_QUADS);
}

fn rtSampleEmitters(position: vec3f, u: vec2f) -> RtIncoming {
  var index = 0u;
  var below = 0.0;
  for (var last = rtTables.emitterCount - 1u; index < last;) {
    let middle = (index + last) / 2u;
    let emitterCdf = rtEmitter(middle).cdf;
    if (emitterCdf <= u.x) {
      index = middle + 1u;
      below = emitterCdf;
    } else {
      last = middle;
    }
  }
  let emitter = rtEmitter(index);
  let edges = mat2x3f(emitter.firstEdge, emitter.secondEdge);
  let root = sqrt(saturate((u.x - below) / max(emitter.cdf - below, 1e-12)));
  let barycentrics = root * vec2f(u.y, 1.0 - u.y);
  rtUvFootprint = vec2f();
  let onSurface = emitter.corner + edges * barycentrics;
  let normal = rtNormalizeOr(cross(edges[0], edges[1]), vec3f());
  let isBehind = dot(normal, position - onSurface) < 0.0;
  var group = rtGroup(emitter.group & 0x7fffffffu);
  group.flags &= ~select(0u, RT_GROUP_TRANSMISSIVE, rtShadesGlass);
  let error = 4.0 * (rtMax3(abs(onSurface)) + rtMax3(max(abs(edges[0]), abs(edges[1])))) * RT_ROUNDING;
  let offset = rtOffsetOrigin(onSurface, select(normal, -normal, isBehind), error) - position;
  let distance = max(length(offset), 1e-15);
  let cosine = abs(dot(normal, offset)) / distance;
  if (cosine < 1e-6 || ((group.flags & RT_GROUP_ONE_SIDED) != 0u && isBehind != (emitter.group > 0x7fffffffu))) {
    return RtIncoming();
  }
  let isLeftOut = rtPathCasters != RT_ALL_CASTERS && !rtIsCaster(emitter.group & 0x7fffffffu, group, rtPathCasters);
  if (isLeftOut || (RT_HAS_ALPHA && rtIsClipped(group, onSurface))) {
    return RtIncoming();
  }
  let material = rtMaterial(group.material);
  let thinIndex = emitter.primitive >> RT_EMITTER_THIN_SHIFT;
  let point = rtPointOf(group, emitter.primitive - (thinIndex << RT_EMITTER_THIN_SHIFT), barycentrics, material.maps != 0u);
  var radiance = rtEmission(material, point, rtTint(group, material, point, thinIndex));
  if (RT_HAS_ALPHA && (group.flags & RT_GROUP_SEE_THROUGH) != 0u) {
    radiance *= rtOpacity(group, point, rtThinColor(group, thinIndex).a);
  }
  let pdf = max(rtEmitterPdf(material) * distance * distance / cosine, 1e-30);
  return RtIncoming(offset / distance, distance, radiance / pdf, pdf);
}

fn rtSampleLight(id: u32, hit: RtHit, u: vec2f) -> RtIncoming {
  let light = rtLight(id);
  let sample = rtSampleLightShape(light, hit.position, u);
  let falloff = select(light.falloff, rtMaterial(hit.material).falloff, light.falloff == 0u || hit.isGamma);
  // A StandardMaterial's diffuse term is not divided by pi, except under an area light.
  let units = select(1.0, RT_PI, hit.isGamma && light.kind != RT_LIGHT_RECTANGLE);
  let scale = hit.lightScale * units * f32(rtReaches(light, hit.group));
  return RtIncoming(sample.direction, sample.distance, light.color * rtLightTextures(light, hit.position, u, hit.isGamma) * (scale * sample.weight * rtAttenuation(light, hit.position, falloff)), 0.0);
}

// A shadow ray, and the light that the surface reflects if nothing stops it.
struct RtDirect {
  ray: RayDescriptor,
  light: vec3f,
  isSky: bool,
  // Toward a light that no other ray can find.
  isLightRay: bool,
  // The share of its light that is of the sky, and above rtSkyLimit.
  peakShare: f32,
}

fn rtLampQueryOf(hit: RtHit, bsdf: RtBsdf) -> RtLampQuery {
  var query = RtLampQuery();
  query.position = hit.position;
  query.normal = bsdf.normal;
  query.isTranslucent = rtLayerSummary.isTranslucent;
  query.group = hit.group;
  query.falloff = rtMaterial(hit.material).falloff;
  query.isFalloffFixed = hit.isGamma;
  query.weights = vec4f(abs(bsdf.diffuse) + rtLayerSummary.albedo + 1e-3, dot(bsdf.glossy, vec3f(1.0)));
  query.mirror = reflect(-bsdf.view, bsdf.normal);
  query.alpha = bsdf.alpha;
  return query;
}

// The path tracer plays Russian roulette with a light that the BSDF takes less of than this. Most shadow rays from glass
// and mirrors are such.
const RT_FAINT_RESPONSE: f32 = 1e-3;

// Resamples by unshadowed contribution (Talbot et al. 2005). Emitters and the sky get their MIS weight against
// rtSampleBsdf. The lights are split into `parts` runs, of which only run `part` is a candidate: the listed ones in it
// each, and one pick from the lamps' trees for all the rest.
// `possible` has all of `sources`, and is constant, so that the code for the others folds away.
fn rtChooseLight(hit: RtHit, bsdf: RtBsdf, possible: u32, sources: u32, u: vec2f, choice: f32, part: u32, parts: u32) -> RtDirect {
  let first = part * rtTables.listedCount / parts;
  let listed = select(0u, (part + 1u) * rtTables.listedCount / parts - first, (sources & RT_FROM_LIGHTS) != 0u);
  var lamp = RtLampPick();
  lamp.u = choice;
  if ((possible & sources & RT_FROM_LIGHTS) != 0u && rtTables.lampNodeCount > 0u) {
    lamp = rtPickLamp(rtLampQueryOf(hit, bsdf), vec2u(0u, rtTables.lampNodeCount), (f32(part) + choice) / f32(parts));
  }
  let lights = listed + u32(lamp.probability > 0.0);
  let withEmitters = lights + u32((sources & RT_FROM_EMITTERS) != 0u && rtTables.emitterCount > 0u);
  let count = withEmitters + u32((sources & RT_FROM_SKY) != 0u && rtTables.hasEnvironment != 0u && hit.environmentScale > 0.0);
  var chosen = RtDirect(RayDescriptor(hit.position, 0.0, vec3f(), 0.0), vec3f(), false, false, 0.0);
  var total = 0.0;
  var survival = 1.0;
  var left = lamp.u;
  for (var i = 0u; i < count; i++) {
    var incoming = RtIncoming();
    if (i < lights) {
      var id = rtActiveLight(first + i);
      if (i == listed) {
        id = rtLampNode(lamp.node).light;
      }
      incoming = rtSampleLight(id, hit, u);
      incoming.light /= select(1.0, lamp.probability * f32(parts), i == listed);
    } else if ((possible & RT_FROM_EMITTERS) != 0u && i < withEmitters) {
      incoming = rtSampleEmitters(hit.position, u);
    } else if ((possible & RT_FROM_SKY) != 0u) {
      let sample = rtSampleSky(u);
      incoming = RtIncoming(sample.xyz, RT_FAR, vec3f(hit.environmentScale / sample.w), sample.w);
    }
    let isThrough = dot(incoming.direction, hit.geometricNormal) <= 0.0;
    if (isThrough && (!rtLayerSummary.isTranslucent || (i < lights && (sources & RT_ONLY_IN_FRONT) != 0u))) {
      continue;
    }
    let response = rtEvaluateLayered(bsdf, incoming.direction, isThrough);
    var peakShare = 0.0;
    if ((possible & RT_FROM_SKY) != 0u && i >= withEmitters) {
      let radiance = rtSampledEnvironment(incoming.direction, response.pdf);
      incoming.light *= radiance;
      peakShare = saturate(1.0 - rtSkyLimit / max(rtLuminance(radiance), 1e-20));
    }
    let light = incoming.light * response.value * select(1.0, rtPowerHeuristic(incoming.pdf, response.pdf), incoming.pdf > 0.0);
    let weight = rtLuminance(abs(light));
    if (weight > 0.0) {
      total += weight;
      let probability = weight / total;
      // The random number is rescaled to [0, 1) after each choice, and used again.
      if (left < probability || weight == total) {
        chosen = RtDirect(RayDescriptor(rtOriginToward(hit, isThrough), 0.0, incoming.direction, incoming.distance), light / weight, i >= withEmitters, i < lights, peakShare);
        left /= probability;
        survival = saturate(rtMax3(response.value) / RT_FAINT_RESPONSE);
      } else {
        left = (left - probability) / (1.0 - probability);
      }
    }
  }
  chosen.light *= select(total, select(0.0, total / survival, left < survival), rtHasWholeSun && survival < 1.0);
  return chosen;
}

// One of two opposite directions around the normal, by the hemispheric lights' radiance there.
fn rtHemisphereRay(hit: RtHit, u: vec2f, choice: f32) -> RayDescriptor {
  let first = rtCosineDirection(hit.geometricNormal, u);
  let second = reflect(-first, hit.geometricNormal);
  let weights = vec2f(rtLuminance(rtHemispheres(first, hit.group, RT_SHARP_HORIZON)), rtLuminance(rtHemispheres(second, hit.group, RT_SHARP_HORIZON)));
  return RayDescriptor(hit.position, 0.0, select(first, second, choice * (weights.x + weights.y) > weights.x), RT_FAR);
}

struct RtDirectLight {
  // From lights and emitters.
  light: vec3f,
  sky: vec3f,
  unshadowedSky: vec3f,
  // What the sky has above rtSkyLimit, as far as it would come straight through solid glass.
  unbentPeak: vec3f,
}

// From a point on a facet to the smooth surface that it stands for (Hanika 2021). Shadow rays that graze start there.
var<private> rtTerminatorOffset: vec3f;

// Sums the directions of shadow rays, each times the luminance that it brings.
var<private> rtLightDirection: vec3f;

// The most shadow rays for one point's lights.
const RT_MAX_LIGHT_RAYS: u32 = 4u;

// Traces one shadow ray, or if `isThorough` one for each of a few runs of the lights. A material that sums in gamma space
// is not linear in its lights, so it is always thorough, with one more ray for emitters and one for hemispheric lights.
fn rtTraceDirect(hit: RtHit, bsdf: RtBsdf, sources: u32, u: vec2f, choice: f32, isThorough: bool) -> RtDirectLight {
  let isGamma = hit.isGamma && (sources & RT_FROM_LIGHTS) != 0u;
  let parts = select(1u, clamp(rtTables.lightCount, 1u, RT_MAX_LIGHT_RAYS), isGamma || isThorough);
  var result = RtDirectLight();
  var gammaSum = vec3f();
  var hemispheres = vec3f();
  var toHemispheres = RtDirect();
  if (isGamma) {
    toHemispheres = RtDirect(rtHemisphereRay(hit, u, choice), rtOwnHemispheres(hit), false, false, 0.0);
  }
  // All rays go through one loop, since compilers inline the traversal wherever it is called.
  for (var part = 0u; part < parts + select(0u, 2u, isGamma); part++) {
    let isTerm = isGamma && part < parts;
    var lobe = bsdf;
    var own = select(sources, sources & (RT_FROM_LIGHTS | RT_ONLY_IN_FRONT), part > 0u);
    if (isGamma) {
      lobe.diffuse = select(bsdf.diffuse, vec3f(1.0), isTerm);
      own = select(select(0u, sources & ~RT_FROM_LIGHTS, part == parts), RT_FROM_LIGHTS, isTerm);
    }
    var direct = rtChooseLight(hit, lobe, sources, own, u, choice, part, parts);
    if (part > parts && any(gammaSum != vec3f())) {
      direct = toHemispheres;
    }
    if (all(direct.light == vec3f())) {
      continue;
    }
    rtIsLightRay = direct.isLightRay;
    rtIsPeakRay = direct.peakShare > 0.0;
    if (any(rtTerminatorOffset != vec3f()) && (direct.isLightRay || direct.isSky)) {
      direct.ray.origin += rtTerminatorOffset * (1.0 - smoothstep(0.2, 0.5, dot(direct.ray.direction, hit.geometricNormal)));
    }
    let shadow = rtTraceShadow(direct.ray, rtPathCasters);
    var light = direct.light * shadow.transmittance * shadow.tint;
    if (RT_HAS_GLASS && rtShadesGlass && shadow.transmittance > 0.0) {
      let crossing = rtCrossGlass(direct.ray, dot(direct.ray.direction, hit.geometricNormal) <= 0.0);
      result.unbentPeak += light * crossing.unbent * direct.peakShare;
      light *= crossing.transmittance;
    }
    rtIsLightRay = false;
    rtLightDirection += rtLuminance(light) * direct.ray.direction;
    if (isTerm) {
      gammaSum += light;
    } else if (part > parts) {
      hemispheres = light;
    } else if (direct.isSky) {
      result.sky = light;
      result.unshadowedSky = direct.light;
    } else {
      result.light += light;
    }
  }
  if (isGamma) {
    result.light += bsdf.diffuse * (rtFromGammaSum(hit, gammaSum + hemispheres) - rtFromGammaSum(hit, hemispheres));
  }
  return result;
}
