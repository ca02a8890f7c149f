// The path integrator of the path tracer, the per-pixel gather and the probes. It knows no camera: a caller gives the
// first ray or the first vertex, and the random numbers, and then calls rtTracePath and rtScatterPath in turn.
// Light in the lobes that a path does not follow comes from the radiance cache, rtAmbient.

import "./path.wgsl";
extern rtAmbient;

// With a cache, a path goes on only from a surface that is this smooth and mostly glossy.
const RT_MIRROR_ROUGHNESS: f32 = 0.35;

// The options. All may be left zero, and those that are constant fold away.
struct RtIntegrator {
  // The number of hits from which a path may go on.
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
}

// Finds the path's next vertex. The sky behind the first ray is left to the caller. `seed` is for stochastic alpha.
fn rtTracePath(integrator: RtIntegrator, path: RtPath, seed: u32) -> RtVertex {
  let isFirst = path.depth == 0u;
  let direction = path.ray.direction;
  let found = rtTraceClosest(path.ray, seed, select(RT_ALL_CASTERS, integrator.firstCasterSet, isFirst), isFirst && integrator.firstSkipsBacks);
  rtDisplacedSide = 0u;
  var vertex = RtVertex();
  vertex.isHit = found.record != 0u;
  if (!vertex.isHit && !isFirst) {
    vertex.light = rtEscaped(path);
  }
  if (!vertex.isHit || rtMax3(path.throughput) <= 0.0) {
    return vertex;
  }
  var hit = rtDescribeHit(found, direction, !integrator.isMatte);
  var bsdf: RtBsdf;
  if (integrator.isMatte) {
    hit.position = rtPulledBack(hit, path.ray, found.t);
    bsdf = rtLambert(hit.normal, min(rtMatteAlbedo(hit), vec3f(1.0 - integrator.minAbsorption)));
  } else {
    bsdf = rtBsdfOf(hit, -direction);
    bsdf.alpha = max(bsdf.alpha, integrator.minAlpha);
  }
  var light = hit.emission * rtMisWeight(path, rtEmitterHitPdf(hit, direction, found.t), integrator.isBalanced);
  var lobes = select(0u, RT_LOBE_ALL, path.depth < integrator.maxBounces);
  if (integrator.endsOnCache) {
    lobes &= select(0u, RT_LOBE_GLOSSY, hit.roughness < RT_MIRROR_ROUGHNESS && bsdf.glossyProbability > 0.5);
    let albedo = bsdf.diffuse + select(vec3f(), bsdf.glossy, lobes == 0u);
    if (rtMax3(albedo) > 0.0) {
      light += albedo * rtAmbient(hit, -direction, found.t, integrator.retreat * f32(isFirst));
    }
  }
  return RtVertex(true, found.t, hit, bsdf, lobes, path.throughput * light);
}

// The uniform random numbers of one vertex.
struct RtVertexSamples {
  onLight: vec2f,
  lightChoice: f32,
  bsdf: vec2f,
}

struct RtScattered {
  // Times the throughput.
  direct: RtDirectLight,
  // Its throughput is zero if the vertex has no lobes to follow.
  path: RtPath,
}

// Samples the direct light of `sources` at a vertex, and the path's next ray.
fn rtScatterPath(integrator: RtIntegrator, path: RtPath, vertex: RtVertex, sources: u32, u: RtVertexSamples) -> RtScattered {
  let hit = vertex.hit;
  let direct = rtTraceDirect(hit, vertex.bsdf, sources, u.onLight, u.lightChoice, integrator.isSharp);
  let scale = path.throughput;
  var result = RtScattered(RtDirectLight(scale * direct.light, scale * direct.sky, scale * direct.unshadowedSky), RtPath());
  if (vertex.lobes != 0u) {
    let sample = rtSampleBsdf(vertex.bsdf, u.bsdf, select(vertex.lobes, RT_LOBE_SPECULAR, integrator.isSharp));
    // A smooth normal can send the direction into the triangle. It is mirrored back out, so that no light is lost.
    let sunk = min(dot(sample.direction, hit.geometricNormal), 0.0);
    let ray = RayDescriptor(hit.position, 0.0, sample.direction - 2.0 * sunk * hit.geometricNormal, RT_FAR);
    let needsMis = sunk == 0.0 && sample.flags != RT_LOBE_SPECULAR && (sources & RT_FROM_EMITTERS) != 0u;
    let depth = path.depth + u32(vertex.isHit);
    result.path = RtPath(ray, scale * sample.weight, select(0.0, sample.pdf, needsMis), hit.environmentScale, rtHemisphereScale(hit), hit.group, depth);
  }
  return result;
}
