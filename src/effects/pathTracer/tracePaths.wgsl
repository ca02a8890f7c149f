// Adds samples to a run of pixels.

import "../../render/shading/fog.wgsl";
import "../../render/shading/integrator.wgsl";
import "./camera.wgsl";
import "./film.wgsl";
import "./guides.wgsl";

// Russian roulette starts after this many surfaces.
const SURE_BOUNCES: u32 = 3u;
// rtSkyLimit over the sky's mean, for the first sample. It grows with the root of their number, so the bias fades.
const SKY_LIMIT: f32 = 8.0;
const CONE_PIXELS: f32 = 0.35;

// The path tracer is unbiased, so it has no cache.
fn rtAmbient(hit: RtHit, toViewer: vec3f, distance: f32, retreat: vec3f) -> vec3f {
  return vec3f();
}

// What a path has found so far, besides its sample.
struct Trail {
  // The direction of the camera's ray, while the path has only gone through glass. Else zero.
  forward: vec3f,
  // The hits since the guides' surface; -1 until it is found.
  sinceGuide: i32,
  fog: f32,
  isGamma: bool,
}

// What the screen shows of the sky's light on a caustic path.
fn limitSky(light: vec3f, throughput: vec3f) -> vec3f {
  return light * min(rtSkyLimit * rtLuminance(throughput) / max(rtLuminance(light), 1e-20), 1.0);
}

// The share of the backdrop that a path shows which has left the scene through glass. The drawn backdrop cannot be bent.
fn backdropShare(path: RtPath, forward: vec3f) -> f32 {
  let bends = select(vec2f(0.002, 0.006), vec2f(0.05, 0.2), rtLayerSummary.backdrop.a > 0.0);
  return 1.0 - smoothstep(bends.x, bends.y, distance(path.ray.direction, forward));
}

fn addEscape(sample: ptr<function, PathSample>, trail: Trail, path: RtPath, sky: vec3f) {
  var light = sky;
  if (RT_HAS_GLASS && path.depth > 0u) {
    // The backdrop shows by the coverage, as far as all three channels pass. The colour of the glass is added to it.
    let share = backdropShare(path, trail.forward);
    let grey = min(min(path.throughput.r, path.throughput.g), path.throughput.b);
    let backdrop = select(sky / max(path.throughput, vec3f(1e-20)), rtLayerSummary.backdrop.rgb, rtLayerSummary.backdrop.a > 0.0);
    light = mix(sky, backdrop * (path.throughput - grey), share);
    (*sample).coverage -= share * grey;
  }
  light = rtFinite(light);
  let shown = select(light, limitSky(light, path.throughput), path.depth > 1u && !path.isUnbent && rtTables.hasEnvironment != 0u);
  (*sample).light += shown;
  (*sample).residual += light - shown;
  (*sample).direct += shown * f32(trail.sinceGuide <= 0);
  if (trail.sinceGuide < 0) {
    (*sample).albedo += skyAlbedo(light, path.throughput);
  }
}

// One loop runs through all samples, so that a thread whose path has ended does not wait for its neighbours' paths.
fn tracePixel(pixel: vec2u) {
  let pixelSeed = rtSeed(camera.corner + pixel, 0u);
  rtHasWholeSun = true;
  var integrator = RtIntegrator();
  integrator.maxBounces = camera.maxBounces;
  integrator.firstCasterSet = camera.seen;
  integrator.firstSkipsBacks = true;
  let cone = pixelCone(pixel);
  var result: PathSample;
  var trail: Trail;
  var path: RtPath;
  for (var sample = turn.firstSample; sample < turn.firstSample + turn.sampleCount;) {
    if (path.depth == 0u) {
      path = rtStartPath(cameraRay(pixel, rtSobol2(sample, pixelSeed), rtSobol2(sample, pixelSeed + 4u)));
      result = PathSample();
      trail = Trail(path.ray.direction, -1, 1.0, false);
      rtCone = cone;
      rtSpectrum = RtSpectrum(true, rtSobol2(sample, pixelSeed + 12u).x, false);
      rtSkyLimit = SKY_LIMIT * sqrt(f32(turn.samplesBefore + sample - turn.firstSample + 1u)) * rtMeanSkyLuminance();
    }
    let seed = rtHash(pixelSeed + path.depth);
    let vertex = rtTracePath(integrator, path, rtHash(seed + sample));
    var goesOn = false;
    if (!vertex.isHit) {
      addEscape(&result, trail, path, vertex.light);
    } else {
      if (path.depth == 0u) {
        result.coverage = 1.0;
        result.distance = vertex.distance;
      }
      if (any(trail.forward != vec3f())) {
        trail.fog = rtFogFactor(vertex.hit, distance(vertex.hit.position, camera.toWorld[3].xyz));
        trail.isGamma = vertex.hit.isGamma;
      }
      var light = rtFinite(vertex.light);
      result.direct += light * f32(trail.sinceGuide <= 0);
      let isGuiding = trail.sinceGuide < 0;
      var isMirror = false;
      if (isGuiding) {
        isMirror = guideAt(&result, path, vertex);
      }
      if (vertex.lobes != 0u) {
        let choices = rtSobol2(sample, seed + 8u);
        let u = RtVertexSamples(rtSobol2(sample, seed + 16u), choices.x, rtSobol2(sample, seed + 24u), rtSobol2(sample, seed + 32u).x);
        let scattered = rtScatterPath(integrator, path, vertex, RT_FROM_LIGHTS | RT_FROM_EMITTERS | RT_FROM_SKY, u);
        let sky = rtFinite(scattered.direct.sky);
        let shown = select(limitSky(sky, path.throughput), sky, path.isUnbent) + rtFinite(scattered.direct.unbentPeak);
        let direct = rtFinite(scattered.direct.light) + shown;
        light += direct;
        result.residual += sky - shown;
        result.direct += direct * f32(isGuiding);
        trail.forward *= f32(RT_HAS_GLASS && scattered.path.bounces == 0u);
        path = scattered.path;
        let survival = select(1.0, min(rtMax3(path.throughput), 1.0), path.bounces >= SURE_BOUNCES);
        goesOn = choices.y < survival && rtMax3(path.throughput) > 0.0;
        path.throughput /= max(survival, 1e-30);
      }
      result.light += light;
      trail.sinceGuide += i32(!(isMirror && isSharpRay(path)));
    }
    if (!goesOn) {
      if (trail.fog < 1.0) {
        let fogged = rtFogged(result.light, result.coverage, trail.fog, trail.isGamma);
        result.residual = rtFogged(result.light + result.residual, result.coverage, trail.fog, trail.isGamma) - fogged;
        result.direct = rtFogged(result.direct, result.coverage, trail.fog, trail.isGamma);
        result.light = fogged;
      }
      addSample(result);
    }
    path.depth = select(0u, path.depth, goesOn);
    sample += u32(!goesOn);
  }
}

// For rtCone. The samples' own spread filters a texture over the pixel, so the cone is narrower.
fn pixelCone(pixel: vec2u) -> vec2f {
  let first = cameraRay(pixel, vec2f(), vec2f());
  let second = cameraRay(pixel, vec2f(0.0, CONE_PIXELS), vec2f());
  return vec2f(distance(first.origin, second.origin), distance(first.direction, second.direction));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let item = itemOf(id, groups);
  if (!item.isDue) {
    return;
  }
  tracePixel(item.pixel);
}
