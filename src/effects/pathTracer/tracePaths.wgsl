// Adds samples to a run of pixels.

import "../../render/shading/integrator.wgsl";
import "./camera.wgsl";
import "./film.wgsl";

// Russian roulette starts after this many surfaces.
const SURE_BOUNCES: u32 = 3u;

// The path tracer is unbiased, so it has no cache.
fn rtAmbient(hit: RtHit, toViewer: vec3f, distance: f32, retreat: vec3f) -> vec3f {
  return vec3f();
}

// One loop runs through all samples, so that a thread whose path has ended does not wait for its neighbours' paths.
fn tracePixel(pixel: vec2u) {
  let pixelSeed = rtSeed(camera.corner + pixel, 0u);
  rtHasWholeSun = true;
  var integrator = RtIntegrator();
  integrator.maxBounces = camera.maxBounces;
  integrator.firstCasterSet = camera.seen;
  integrator.firstSkipsBacks = true;
  var result: PathSample;
  var path: RtPath;
  for (var sample = u32(turn.firstSample); sample < u32(turn.firstSample + turn.sampleCount);) {
    if (path.depth == 0u) {
      path = rtStartPath(cameraRay(pixel, rtSobol2(sample, pixelSeed), rtSobol2(sample, pixelSeed + 4u)));
      result = PathSample();
    }
    let seed = rtHash(pixelSeed + path.depth);
    let vertex = rtTracePath(integrator, path, rtHash(seed + sample));
    let isFirst = path.depth == 0u;
    if (vertex.isHit && isFirst) {
      result = PathSample(vec3f(), 1.0, vec3f(), vertex.bsdf.diffuse + vertex.bsdf.glossy, vertex.hit.normal, vertex.distance);
    }
    let isSecond = path.depth == 1u;
    var light = vertex.light;
    var goesOn = false;
    if (vertex.lobes != 0u) {
      let choices = rtSobol2(sample, seed + 8u);
      let u = RtVertexSamples(rtSobol2(sample, seed + 16u), choices.x, rtSobol2(sample, seed + 24u));
      let scattered = rtScatterPath(integrator, path, vertex, RT_FROM_LIGHTS | RT_FROM_EMITTERS | RT_FROM_SKY, u);
      light += scattered.direct.light + scattered.direct.sky;
      path = scattered.path;
      let survival = select(1.0, min(rtMax3(path.throughput), 1.0), path.depth >= SURE_BOUNCES);
      goesOn = choices.y < survival && rtMax3(path.throughput) > 0.0;
      path.throughput /= max(survival, 1e-30);
    }
    result.light += rtFinite(light);
    result.direct += select(vec3f(), rtFinite(select(vertex.light, light, isFirst)), isFirst || isSecond);
    if (!goesOn) {
      addSample(result);
    }
    path.depth = select(0u, path.depth, goesOn);
    sample += u32(!goesOn);
  }
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let item = itemOf(id, groups);
  if (!item.isDue) {
    return;
  }
  tracePixel(item.pixel);
  endPixel(item);
}
