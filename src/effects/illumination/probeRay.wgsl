// One ray of one probe. A hit is lit by the lights and by the probes' last light, which adds a bounce each time.

import "../../render/shading/integrator.wgsl";
import "../../render/shading/layers/none.wgsl";
import "./probeAmbient.wgsl";
import "./probeBatch.wgsl";

// In a closed room of pure white the bounces would add up without end.
const MIN_ABSORPTION: f32 = 0.1;
// A probe keeps a running mean of its square, which would never recover from an overflow.
const MAX_RADIANCE: f32 = 1e15;

// In spacings. A probe that is exactly in a wall's plane would see both sides of it.
const NUDGE = vec3f(0.0013, 0.0021, 0.0017);

// A ray that has all its light but the lights', and the matte surface that would reflect theirs.
struct ProbeHit {
  ray: ProbeRay,
  wantsLights: bool,
  hit: RtHit,
  albedo: vec3f,
  random: u32,
}

fn findProbeHit(at: Visit, index: u32) -> ProbeHit {
  let room = rtRoom();
  let rotation = select(vec4f(0.0, 0.0, 0.0, 1.0), room.rotation, at.isOfRoom);
  let origin = rtRotate(rotation, at.position + (at.probe.offset + NUDGE) * at.spacing) + room.center * f32(at.isOfRoom);
  let evenCount = evenRayCount();
  let aimedCount = u32(batch.raysPerProbe) - evenCount;
  let isAimed = index >= evenCount;
  // Each probe runs along one sequence, so that its updates together are stratified as well.
  let sample = select(at.probe.updates * evenCount + index, at.probe.updates * aimedCount + index - evenCount, isAimed);
  let seed = rtHash(2u * at.index + u32(isAimed));
  let u = rtSobol2(sample, seed);
  var aim = RtIncoming(rtSquareToSphere(u), 0.0, vec3f(), 0.0);
  if (isAimed) {
    aim = rtSampleEmitters(origin, u);
  }
  let state = seed + rtHash(sample);
  let evenPdf = f32(evenCount) / (4.0 * RT_PI);
  var integrator = RtIntegrator();
  // An aimed ray takes only its emitter's light. Both kinds of ray can find an emitter, so they are weighted by MIS.
  integrator.endsOnCache = !isAimed;
  integrator.isBalanced = true;
  integrator.isMatte = true;
  integrator.minAbsorption = MIN_ABSORPTION;
  var path = rtStartPath(RayDescriptor(origin, 0.0, aim.direction, RT_FAR));
  path.pdf = evenPdf / f32(max(aimedCount, 1u));
  let vertex = rtTracePath(integrator, path, state);
  let sky = rtSkyRadiance(aim.direction, 0.5 / evenPdf);
  var ray = ProbeRay(rtUnrotate(rotation, aim.direction), MISSED, vec3f(), packSky(sky, vertex.hit.isOneSided));
  if (vertex.isHit) {
    ray.distance = min(vertex.distance / at.spacing, 0.5 * MISSED) * select(-1.0, 1.0, vertex.hit.isFront);
    if (isAimed) {
      ray.radiance = select(vec3f(), vertex.light / (evenPdf * RT_PI), abs(vertex.distance - aim.distance) < 0.01 * aim.distance);
    } else {
      ray.radiance = vertex.light;
    }
  } else if (!isAimed) {
    ray.radiance = skyOf(ray);
  }
  return ProbeHit(ray, vertex.isHit && !isAimed, vertex.hit, vertex.bsdf.diffuse, state);
}

fn addLights(found: ProbeHit) -> ProbeRay {
  var ray = found.ray;
  if (found.wantsLights) {
    var state = found.random;
    let onLight = rtRandom2(&state);
    ray.radiance += rtTraceDirect(found.hit, rtLambert(found.hit.normal, found.albedo), RT_FROM_LIGHTS, onLight, rtRandom(&state), false).light;
  }
  ray.radiance = clamp(rtFinite(ray.radiance), vec3f(), vec3f(MAX_RADIANCE));
  return ray;
}
