// The path integrator of the path tracer, the per-pixel gather and the probes. It knows no camera: a caller gives the
// first ray or the first vertex, and the random numbers, and then calls rtTracePath and rtScatterPath in turn.
// Light in the lobes that a path does not follow comes from the radiance cache, rtAmbient.

import "./path.wgsl";
extern rtAmbient;

// With a cache, a path goes on only from a surface that is this smooth and mostly glossy.
const RT_MIRROR_ROUGHNESS: f32 = 0.35;

// The most smooth glass that a path passes; and with a cache, the most hits.
const RT_MAX_PASSES: u32 = 64u;
const RT_MAX_CACHED_HITS: u32 = 6u;

// The options. All may be left zero, and those that are constant fold away.
struct RtIntegrator {
  // The number of hits from which a path may go on, not counting smooth glass that it passes.
  maxBounces: u32,
  endsOnCache: bool,
  // A direction from the first hit's origin into open space, for the cache's lookup.
  retreat: vec3f,
  // Hits are Lambert surfaces with flat normals, which absorb at least `minAbsorption`.
  isMatte: bool,
  minAbsorption: f32,
  // Widens the GGX lobe of every hit (path regularization).
  minAlpha: f32,
  // For a result that is not denoised: GGX lobes are followed as perfect mirrors, and more lights get a shadow ray.
  isSharp: bool,
  // Emitters are weighted by the balance heuristic in place of the power heuristic.
  isBalanced: bool,
  // No material sums its lights in gamma space.
  isLinear: bool,
  // The caster set that the first ray sees, and whether it skips culled back faces.
  firstCasterSet: u32,
  firstSkipsBacks: bool,
}

struct RtVertex {
  isHit: bool,
  distance: f32,
  hit: RtHit,
  bsdf: RtBsdf,
  // The lobes that the path follows from here; 0 if it ends.
  lobes: u32,
  // Emission and the cache's light, or the sky's after a miss, times the throughput.
  light: vec3f,
  // What the medium has left of the throughput.
  transmittance: vec3f,
}

// `seed` is for stochastic alpha.
fn rtFindHit(integrator: RtIntegrator, path: RtPath, seed: u32) -> RtFound {
  let isFirst = path.depth == 0u;
  let isSeen = select(isFirst, path.isUnbent, RT_HAS_GLASS);
  rtMedia = select(rtMedia, vec4u(), isFirst);
  rtUvFootprint = vec2f();
  rtShadesGlass = RT_HAS_GLASS;
  let found = rtTraceClosest(path.ray, seed, select(rtPathCasters, integrator.firstCasterSet, isSeen), isSeen && integrator.firstSkipsBacks);
  // In real time, shadow rays take glass for plain sheets.
  rtShadesGlass = RT_HAS_GLASS && !integrator.endsOnCache;
  rtDisplacedSide = 0u;
  return found;
}

// Finds the path's next vertex. The sky behind the first ray is left to the caller.
fn rtTracePath(integrator: RtIntegrator, path: RtPath, seed: u32) -> RtVertex {
  let found = rtFindHit(integrator, path, seed);
  var vertex = RtVertex();
  vertex.isHit = found.record != 0u;
  if (!vertex.isHit && path.depth > 0u) {
    vertex.light = rtEscaped(path);
  }
  if (!vertex.isHit || rtMax3(path.throughput) <= 0.0) {
    return vertex;
  }
  return rtShadeHit(integrator, path, found);
}

fn rtShadeHit(integrator: RtIntegrator, path: RtPath, found: RtFound) -> RtVertex {
  let direction = path.ray.direction;
  var hit = rtDescribeHit(found, direction, !integrator.isMatte);
  hit.isGamma = hit.isGamma && !integrator.isLinear;
  var bsdf: RtBsdf;
  if (integrator.isMatte) {
    hit.position = rtPulledBack(hit, path.ray, found.t);
    bsdf = rtLambert(hit.normal, min(rtMatteAlbedo(hit), vec3f(1.0 - integrator.minAbsorption)));
  } else {
    bsdf = rtLayeredBsdf(found, hit, -direction);
    bsdf.alpha = max(bsdf.alpha, integrator.minAlpha);
  }
  var light = hit.emission * rtMisWeight(path, rtEmitterHitPdf(hit, direction, path.passedDistance + found.t), integrator.isBalanced);
  var lobes = select(0u, RT_LOBE_ALL, path.bounces < integrator.maxBounces);
  let passes = RT_HAS_GLASS && rtMax3(rtLayerSummary.passed) > 0.0;
  if (integrator.endsOnCache) {
    lobes &= select(0u, RT_LOBE_GLOSSY, hit.roughness < RT_MIRROR_ROUGHNESS && bsdf.glossyProbability > 0.5);
    if (passes && path.depth < RT_MAX_CACHED_HITS && rtLuminance(rtLayerSummary.passed) > rtLuminance(bsdf.glossy) * f32(lobes != 0u)) {
      lobes = RT_LOBE_CLEAR;
    }
    let albedo = bsdf.diffuse + bsdf.glossy * f32(lobes != RT_LOBE_GLOSSY) + rtLayerSummary.albedo - rtLayerSummary.passed * f32(lobes == RT_LOBE_CLEAR);
    if (rtMax3(albedo) > 0.0) {
      light += albedo * rtAmbient(hit, -direction, found.t, integrator.retreat * f32(path.depth == 0u));
    }
  } else if (RT_HAS_GLASS) {
    lobes = select(lobes, RT_LOBE_CLEAR, lobes == 0u && passes && rtLayerSummary.isClear) * u32(path.depth - path.bounces < RT_MAX_PASSES);
  }
  let transmittance = select(vec3f(1.0), exp(-rtLayerSummary.absorption * found.t), RT_HAS_GLASS);
  return RtVertex(true, found.t, hit, bsdf, lobes, path.throughput * transmittance * light, transmittance);
}

// The uniform random numbers of one vertex.
struct RtVertexSamples {
  onLight: vec2f,
  lightChoice: f32,
  bsdf: vec2f,
  // Between the reflection and the refraction of glass.
  side: f32,
}

struct RtScattered {
  // Times the throughput.
  direct: RtDirectLight,
  // Its throughput is zero if the vertex has no lobes to follow.
  path: RtPath,
}

// The path after a sample of a vertex's lobes. `hasLightSamples` if the vertex samples emitters and the sky too.
fn rtContinuePath(integrator: RtIntegrator, path: RtPath, vertex: RtVertex, hasLightSamples: bool, u: RtVertexSamples) -> RtPath {
  let hit = vertex.hit;
  let sample = rtSampleLayered(vertex.bsdf, u.bsdf, u.side, select(vertex.lobes, RT_LOBE_SPECULAR, integrator.isSharp && vertex.lobes != RT_LOBE_CLEAR));
  let isThrough = RT_HAS_GLASS && (sample.flags & RT_LOBE_TRANSMISSION) != 0u;
  // A smooth normal can send the direction to the wrong side of the triangle. It is mirrored back, so that no light is lost.
  let outward = select(hit.geometricNormal, -hit.geometricNormal, isThrough);
  let sunk = min(dot(sample.direction, outward), 0.0);
  var next = path;
  next.ray = RayDescriptor(rtOriginToward(hit, isThrough), 0.0, sample.direction - 2.0 * sunk * outward, RT_FAR);
  next.throughput *= vertex.transmittance * sample.weight;
  next.depth += u32(vertex.isHit);
  rtCone.x += rtCone.y * vertex.distance;
  if (isThrough && (sample.flags & RT_LOBE_CLEAR) != 0u) {
    // The light still arrives at the surface before the glass, and shadow rays pass a sheet as this ray does.
    next.pdf *= f32(rtLayerSummary.isThin);
    next.passedDistance += vertex.distance;
    next.isUnbent = path.isUnbent && rtLayerSummary.isThin;
    return next;
  }
  let pdf = select(0.0, sample.pdf, sunk == 0.0 && sample.flags != RT_LOBE_SPECULAR && hasLightSamples);
  return RtPath(next.ray, next.throughput, pdf, hit.environmentScale, rtHemisphereScale(hit), hit.group, next.depth, path.bounces + u32(vertex.isHit), 0.0, true, false);
}

// Samples the path's next ray, and the direct light of `sources` at a vertex.
fn rtScatterPath(integrator: RtIntegrator, path: RtPath, vertex: RtVertex, sources: u32, u: RtVertexSamples) -> RtScattered {
  // The BSDF is sampled first, so that it need not be kept in registers while the shadow ray is traced.
  var next = RtPath();
  if (vertex.lobes != 0u) {
    next = rtContinuePath(integrator, path, vertex, (sources & RT_FROM_EMITTERS) != 0u, u);
  }
  // A path that has had all its bounces only passes glass.
  let scale = path.throughput * vertex.transmittance * f32(integrator.endsOnCache || vertex.lobes != RT_LOBE_CLEAR);
  let wanted = sources | select(0u, RT_ONLY_IN_FRONT, RT_HAS_GLASS && path.hasSampledLights);
  let direct = rtTraceDirect(vertex.hit, vertex.bsdf, wanted, u.onLight, u.lightChoice, integrator.isSharp);
  return RtScattered(RtDirectLight(scale * direct.light, scale * direct.sky, scale * direct.unshadowedSky, scale * direct.unbentPeak), next);
}
