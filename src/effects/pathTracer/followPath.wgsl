// Follows one path, and adds what it finds to its sample.

import "../../render/shading/fog.wgsl";
import "../../render/shading/integrator.wgsl";
import "./camera.wgsl";
import "./film.wgsl";
import "./guides.wgsl";
import "./wholePaths.wgsl";
extern RT_SCENE_HAS_GAMMA;

// What a path has found so far, besides its sample.
struct Trail {
  // The direction of the camera's ray.
  forward: vec3f,
  // The hits since the guides' surface; -1 until it is found.
  sinceGuide: i32,
  fog: f32,
  isGamma: bool,
}

// The share of the drawn backdrop that a path shows which has left the scene through glass; the rest is the environment.
// The backdrop cannot be bent, which shows less on a plain one. Rays pass a drawn ground, so it takes all that go down,
// and a plain sky over it the rest.
fn backdropShare(direction: vec3f, forward: vec3f) -> f32 {
  let bends = select(vec2f(0.002, 0.006), vec2f(0.05, 0.2), rtLayerSummary.isPlainAbove);
  return select(1.0 - smoothstep(bends.x, bends.y, distance(direction, forward)), 1.0, isTowardGround(direction) || (rtLayerSummary.isPlainAbove && rtLayerSummary.isPlainBelow));
}

fn isTowardGround(direction: vec3f) -> bool {
  return rtLayerSummary.isPlainBelow && direction.y < 0.0;
}

fn addEscape(sample: ptr<function, PathSample>, trail: Trail, path: RtPath) {
  let sky = rtEscaped(path);
  var light = sky;
  if (RT_HAS_GLASS && path.bounces == 0u) {
    // The backdrop shows by the coverage, as far as all three channels pass. The colour of the glass is added to it.
    let share = backdropShare(path.ray.direction, trail.forward);
    let grey = min(min(path.throughput.r, path.throughput.g), path.throughput.b);
    let backdrop = select(sky / max(path.throughput, vec3f(1e-20)), rtLayerSummary.backdrop, rtLayerSummary.isPlainAbove || isTowardGround(path.ray.direction));
    light = mix(sky, backdrop * (path.throughput - grey), share);
    (*sample).coverage -= share * grey;
  } else if (RT_HAS_GLASS && trail.sinceGuide < 0 && isTowardGround(path.ray.direction)) {
    light = rtLayerSummary.backdrop * path.throughput;
  }
  light = rtFinite(light);
  // Hemispheric lights and the backdrop are even, so they need no limit.
  let even = path.throughput * (path.hemisphereScale * rtHemispheres(path.ray.direction, path.group, RT_SHARP_HORIZON) + rtLayerSummary.backdrop * f32(trail.sinceGuide < 0));
  let limit = causticLimit(path.throughput, path.environmentScale, trail.sinceGuide < 0) + rtLuminance(even);
  let shown = select(light, limited(light, limit), path.depth > 1u && !path.isUnbent && rtTables.hasEnvironment != 0u);
  (*sample).light += shown;
  (*sample).residual += light - shown;
  (*sample).direct += shown * f32(trail.sinceGuide <= 0);
  if (trail.sinceGuide < 0) {
    (*sample).albedo += skyAlbedo(light, path.throughput);
  }
}

fn pathIntegrator() -> RtIntegrator {
  var integrator = RtIntegrator();
  integrator.maxBounces = camera.maxBounces;
  integrator.firstCasterSet = camera.seen;
  integrator.firstSkipsBacks = true;
  integrator.isLinear = RT_SCENE_HAS_GAMMA == 0u;
  return integrator;
}

// Adds a hit's light to the sample. Returns the path after it, which has no throughput if it ends.
fn addHit(sample: ptr<function, PathSample>, trail: ptr<function, Trail>, path: RtPath, found: RtFound, index: u32, seed: u32) -> RtPath {
  let vertex = rtShadeHit(pathIntegrator(), path, found);
  if (path.depth == 0u) {
    (*sample).coverage = 1.0;
    (*sample).distance = vertex.distance;
  }
  if (path.bounces == 0u) {
    (*trail).fog = rtFogFactor(vertex.hit, distance(vertex.hit.position, camera.toWorld[3].xyz));
    (*trail).isGamma = vertex.hit.isGamma;
  }
  let emitted = rtFinite(vertex.light);
  (*sample).light += emitted;
  (*sample).direct += emitted * f32((*trail).sinceGuide <= 0);
  let isGuiding = (*trail).sinceGuide < 0;
  var isMirror = false;
  if (isGuiding) {
    isMirror = guideAt(sample, path, vertex);
  }
  if (vertex.lobes == 0u) {
    return RtPath();
  }
  let u = vertexSamples(index, seed);
  let scattered = rtScatterPath(pathIntegrator(), path, vertex, RT_FROM_LIGHTS | RT_FROM_EMITTERS | RT_FROM_SKY, u);
  let sky = rtFinite(scattered.direct.sky);
  let shown = select(limited(sky, causticLimit(path.throughput, vertex.hit.environmentScale, isGuiding)), sky, path.isUnbent) + rtFinite(scattered.direct.unbentPeak);
  let direct = rtFinite(scattered.direct.light) + shown;
  (*sample).light += direct;
  (*sample).residual += sky - shown;
  (*sample).direct += direct * f32(isGuiding);
  var next = scattered.path;
  (*trail).sinceGuide += i32(!(isMirror && isSharpRay(next)));
  next.throughput = afterRoulette(next, index, seed);
  return next;
}

fn fogged(sample: PathSample, trail: Trail) -> PathSample {
  var result = sample;
  if (trail.fog < 1.0) {
    result.light = rtFogged(sample.light, sample.coverage, trail.fog, trail.isGamma);
    result.residual = rtFogged(sample.light + sample.residual, sample.coverage, trail.fog, trail.isGamma) - result.light;
    result.direct = rtFogged(sample.direct, sample.coverage, trail.fog, trail.isGamma);
  }
  return result;
}
