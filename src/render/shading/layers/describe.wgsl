// From a hit to its stack of layers: a coat, over sheen, over the base, which is metal, glass or diffuse.
// Each layer takes its albedo out of the light, and leaves the rest to those below.

import "./film.wgsl";
import "./glass.wgsl";
import "./record.wgsl";

struct RtLayers {
  // `Layer`s.
  present: u32,
  base: RtBsdf,
  anisotropy: vec4f,
  coat: RtBsdf,
  // With what the coat leaves of the light.
  sheenColor: vec3f,
  sheenAlpha: f32,
  sheenAlbedo: f32,
  // The albedo of diffuse transmission.
  translucency: vec3f,
  glass: RtGlass,
}

fn rtDescribeCoat(source: RtLayerSource, found: RtFound, hit: RtHit, view: vec3f, weight: f32) -> RtBsdf {
  var coat = RtHit();
  coat.normal = hit.smoothNormal;
  if (rtHasLayerMap(source, RT_SLOT_COAT_NORMAL)) {
    coat.normal = rtMappedNormal(rtTriangleOf(found), hit, rtLayerMap(source, RT_SLOT_COAT_NORMAL), source.record.coatNormalScale);
  }
  coat.normal = rtFacing(coat.normal, view);
  coat.roughness = saturate(source.record.coatRoughness * rtLayerValue(source, RT_SLOT_COAT_ROUGHNESS));
  let amplitude = (source.record.coatIor - 1.0) / (source.record.coatIor + 1.0);
  coat.f0 = vec3f(amplitude * amplitude);
  coat.f90 = saturate(2.0 * (source.record.coatIor - 1.0));
  var bsdf = rtScaledBsdf(rtBsdfOf(coat, view), vec3f(weight));
  bsdf.glossyProbability = 1.0;
  return bsdf;
}

fn rtScaledBsdf(bsdf: RtBsdf, scale: vec3f) -> RtBsdf {
  return RtBsdf(bsdf.normal, bsdf.view, bsdf.diffuse * scale, bsdf.f0 * scale, bsdf.f90 * scale, bsdf.glossy * scale, bsdf.alpha, bsdf.glossyProbability);
}

// What the coat's colour leaves of light that goes in and comes out again.
fn rtCoatTint(source: RtLayerSource, coat: RtBsdf) -> vec3f {
  let color = clamp(source.record.coatColor * rtLayerColor(source, RT_SLOT_COAT_COLOR), vec3f(1e-9), vec3f(1.0));
  let depth = source.record.coatThickness * rtLayerValue(source, RT_SLOT_COAT_THICKNESS);
  let slant = 1.0 / max(rtRefractedCosine(dot(coat.normal, coat.view), source.record.coatIor), 1e-3);
  return select(pow(color, vec3f(2.0 * depth * slant)), color, rtHasLayerFlag(source, RT_LAYER_FLAG_OPEN_PBR));
}

// The f0 that a surface has against a coat in place of air.
fn rtF0Under(f0: vec3f, ior: f32) -> vec3f {
  let amplitude = (1.0 - ior + (1.0 + ior) * sqrt(f0)) / (1.0 + ior + (1.0 - ior) * sqrt(f0));
  return amplitude * amplitude;
}

// The tangent along which the base is rougher, the alpha along it, and that across it.
struct RtAnisotropy {
  along: vec4f,
  across: f32,
}

fn rtDescribeAnisotropy(source: RtLayerSource, found: RtFound, hit: RtHit) -> RtAnisotropy {
  var direction = source.record.anisotropyDirection;
  if (rtHasLayerMap(source, RT_SLOT_ANISOTROPY_DIRECTION)) {
    let turn = 2.0 * rtLayerColor(source, RT_SLOT_ANISOTROPY_DIRECTION).xy - 1.0;
    direction = mat2x2f(direction, vec2f(-direction.y, direction.x)) * turn;
  }
  let triangle = rtTriangleOf(found);
  var map = RtMap();
  map.toU.x = 1.0;
  map.toV.y = 1.0;
  if ((rtMaterial(hit.material).maps & (1u << RT_MAP_NORMAL)) != 0u) {
    map = rtMap(rtMaterial(hit.material), RT_MAP_NORMAL);
  }
  let frame = rtTangentFrame(triangle, hit, map, source.record.anisotropyAxes);
  let axis = mat2x3f(rtNormalizeOr(frame[0], vec3f()), rtNormalizeOr(frame[1], vec3f())) * direction;
  let tangent = rtNormalizeOr(axis - hit.normal * dot(axis, hit.normal), rtBasis(hit.normal)[0]);
  let strength = clamp(source.record.anisotropy * rtLayerValue(source, RT_SLOT_ANISOTROPY), -1.0, 1.0);
  let alpha = hit.roughness * hit.roughness;
  var alphas = vec2f(mix(alpha, 1.0, strength * strength), alpha);
  if (rtHasLayerFlag(source, RT_LAYER_FLAG_OPEN_PBR_ANISOTROPY)) {
    alphas = alpha * vec2f(1.0, 1.0 - strength) * sqrt(2.0 / (1.0 + (1.0 - strength) * (1.0 - strength)));
  } else if (rtHasLayerFlag(source, RT_LAYER_FLAG_LEGACY_ANISOTROPY)) {
    alphas = alpha * vec2f(1.0 + strength, 1.0 - strength);
  }
  alphas = clamp(alphas, vec2f(RT_MIN_ALPHA), vec2f(1.0));
  if (alphas.x < alphas.y) {
    return RtAnisotropy(vec4f(cross(hit.normal, tangent), alphas.y), alphas.x);
  }
  return RtAnisotropy(vec4f(tangent, alphas.x), alphas.y);
}

// `hit` has the base's f0 with all maps.
fn rtDescribeGlass(source: RtLayerSource, hit: RtHit, view: vec3f, eta: f32) -> RtGlass {
  let record = source.record;
  var glass = RtGlass();
  glass.isThin = !rtHasLayer(record.layers, RT_LAYER_SOLID);
  glass.eta = eta;
  glass.specular = select(vec3f(1.0), hit.f0 / record.plainF0, record.plainF0 > 0.0);
  let color = record.glassColor * rtLayerColor(source, RT_SLOT_GLASS_COLOR);
  let base = pow(max(hit.base, vec3f(1e-12)), vec3f(record.glassBasePower));
  glass.tint = saturate(select(sqrt(max(color, vec3f())), color, glass.isThin) * base);
  // Between equal media there is no surface to be rough.
  glass.alpha = select(rtAlphaOf(hit.roughness), RT_MIN_ALPHA, abs(eta - 1.0) < 1e-3 || !rtHasLayer(record.layers, RT_LAYER_ROUGH_GLASS));
  glass.gain = 1.0;
  if (rtHasLayer(record.layers, RT_LAYER_ROUGH_GLASS) && !rtIsClear(glass)) {
    let cosine = saturate(dot(hit.normal, view));
    if (glass.isThin) {
      glass.gain = 1.0 / dot(rtGgxAlbedo(cosine, hit.roughness), vec2f(1.0));
    } else {
      let contrast = (eta - 1.0) / ((eta + 1.0) * RT_MAX_CONTRAST);
      let albedo = rtLookUp(record.glassTable, RT_GLASS_STEPS, 3u, vec4f(sqrt(cosine), hit.roughness, 0.5 + 0.5 * sign(contrast) * sqrt(abs(contrast)), 0.0));
      glass.gain = 1.0 / mix(albedo.y, albedo.x, rtLuminance(glass.specular));
    }
  }
  return glass;
}

// `eta` is that of its glass. Seen from inside a solid, it has no coat or sheen.
fn rtDescribeLayers(source: RtLayerSource, found: RtFound, given: RtHit, view: vec3f, eta: f32) -> RtLayers {
  let record = source.record;
  var hit = given;
  var layers = RtLayers();
  let isInside = rtHasLayer(record.layers, RT_LAYER_SOLID) && !hit.isFront;
  layers.present = record.layers & ~select(0u, RT_LAYER_COAT | RT_LAYER_SHEEN, isInside);
  let cosine = saturate(dot(hit.normal, view));
  var metalF0 = hit.base;
  if (rtHasLayer(layers.present, RT_LAYER_SPECULAR)) {
    let weight = rtLayerValue(source, RT_SLOT_SPECULAR_WEIGHT);
    hit.f0 = saturate(record.f0 * weight * rtLayerColor(source, RT_SLOT_SPECULAR_COLOR) * rtLayerColor(source, RT_SLOT_SPECULAR_TINT));
    hit.f90 *= weight;
  }

  var left = vec3f(1.0);
  if (rtHasLayer(layers.present, RT_LAYER_COAT)) {
    let weight = saturate(record.coatWeight * rtLayerValue(source, RT_SLOT_COAT_WEIGHT));
    layers.coat = rtDescribeCoat(source, found, hit, view, weight);
    left = saturate(1.0 - layers.coat.glossy) * mix(vec3f(1.0), rtCoatTint(source, layers.coat), weight);
    if (rtHasLayerFlag(source, RT_LAYER_FLAG_REMAPS_F0)) {
      hit.f0 = mix(hit.f0, min(hit.f0, rtF0Under(hit.f0, record.coatIor)), weight);
      metalF0 = mix(metalF0, min(metalF0, rtF0Under(metalF0, record.coatIor)), select(weight, 0.0, rtHasLayerFlag(source, RT_LAYER_FLAG_OPEN_PBR)));
    }
  }

  if (rtHasLayer(layers.present, RT_LAYER_SHEEN)) {
    var color = record.sheenColor * rtLayerColor(source, RT_SLOT_SHEEN_COLOR) * rtLayerValue(source, RT_SLOT_SHEEN_WEIGHT);
    var roughness = select(record.sheenRoughness * rtLayerValue(source, RT_SLOT_SHEEN_ROUGHNESS), hit.roughness, record.sheenRoughness < 0.0);
    if (rtHasLayerFlag(source, RT_LAYER_FLAG_SHEEN_OF_BASE)) {
      color *= hit.base;
      hit.base *= rtSchlickWeight(record.sheenRoughness);
    }
    roughness = clamp(roughness, RT_MIN_SHEEN_ROUGHNESS, 1.0);
    let place = vec4f(sqrt(cosine), (roughness - RT_MIN_SHEEN_ROUGHNESS) / (1.0 - RT_MIN_SHEEN_ROUGHNESS), 0.0, 0.0);
    layers.sheenAlbedo = rtLookUp(record.sheenTable, RT_SHEEN_STEPS, 2u, place).x;
    // At grazing angles the lobe would return more light than it gets.
    color = saturate(color) / max(layers.sheenAlbedo, 1.0);
    layers.sheenColor = color * left;
    layers.sheenAlpha = roughness * roughness;
    left *= saturate(1.0 - rtMax3(color) * layers.sheenAlbedo);
  }

  let hasGlass = rtHasLayer(layers.present, RT_LAYER_GLASS);
  if (hasGlass) {
    layers.glass = rtDescribeGlass(source, hit, view, eta);
  }
  if (rtHasLayer(layers.present, RT_LAYER_FILM)) {
    let weight = saturate(record.filmWeight * rtLayerValue(source, RT_SLOT_FILM_WEIGHT));
    let thickness = mix(record.filmThickness.x, record.filmThickness.y, rtLayerValue(source, RT_SLOT_FILM_THICKNESS));
    // The film is on the outside of a solid.
    let outside = select(cosine, rtRefractedCosine(cosine, eta), isInside && eta < 1.0);
    let overDielectric = rtFilmReflectance(outside, record.filmIor, thickness, hit.f0);
    layers.glass.film = vec4f(overDielectric, weight);
    hit.f0 = mix(hit.f0, rtF0Of(overDielectric, hit.f90, outside), weight);
    if (hit.metallic > 0.0) {
      metalF0 = mix(metalF0, rtF0Of(rtFilmReflectance(outside, record.filmIor, thickness, metalF0), 1.0, outside), weight);
    }
  }
  if (hasGlass) {
    let material = rtMaterial(hit.material);
    let share = saturate(material.transmission * rtSampleChannel(material, RT_MAP_TRANSMISSION, hit.uv)) * (1.0 - hit.metallic);
    layers.glass.weight = left * share;
    left *= 1.0 - share;
    hit.metallic = saturate(hit.metallic / max(1.0 - share, 1e-6));
  }

  var albedo = rtGgxAlbedo(cosine, hit.roughness);
  if (rtHasLayer(layers.present, RT_LAYER_ANISOTROPY)) {
    let anisotropy = rtDescribeAnisotropy(source, found, hit);
    layers.anisotropy = anisotropy.along;
    hit.roughness = sqrt(anisotropy.across);
    let azimuth = abs(dot(anisotropy.along.xyz, view)) / sqrt(max(1.0 - cosine * cosine, 1e-8));
    albedo = rtLookUp(record.anisotropyTable, RT_ANISOTROPY_STEPS, 4u, vec4f(sqrt(cosine), sqrt(anisotropy.along.w), anisotropy.across / anisotropy.along.w, sqrt(azimuth)));
  }
  let color = hit.base;
  hit.base = vec3f(1.0);
  layers.base = rtScaledBsdf(rtCompensatedBsdf(hit, view, metalF0, albedo), left);
  var reflected = color;
  if (rtHasLayer(layers.present, RT_LAYER_TRANSLUCENCY)) {
    let weight = saturate(record.translucency * rtLayerValue(source, RT_SLOT_TRANSLUCENCY_WEIGHT));
    let tint = select(vec3f(1.0), color, rtHasLayerFlag(source, RT_LAYER_FLAG_TRANSLUCENCY_OF_BASE));
    layers.translucency = layers.base.diffuse * weight * saturate(tint * record.translucencyColor * rtLayerColor(source, RT_SLOT_TRANSLUCENCY_COLOR));
    reflected *= 1.0 - weight;
  }
  layers.base.diffuse *= reflected;
  layers.base.glossyProbability = select(0.0, rtGlossyProbability(layers.base), layers.base.glossyProbability > 0.0);
  return layers;
}
