// What a batch's rays make of a probe: its light, its distances, its place and how fast it learns.

import "../../render/scene/color.wgsl";
import "../../render/shading/finite.wgsl";
import "../../render/shading/random.wgsl";
import "./probeBatch.wgsl";

// The rays of the probe at hand, and `momentsOf` each.
extern ownRay, ownMoments;

// A probe that sees this fraction of backs is inside something.
const INSIDE_FRACTION: f32 = 0.3;
// In spacings.
const MAX_OFFSET: f32 = 0.45;
const CLEARANCE: f32 = 0.15;
const MAX_MOVES: f32 = 3.0;
// The change from frame to frame that noise may cause, as a fraction of the light.
const FLICKER: f32 = 0.004;
const MAX_RATE: f32 = 0.8;
// The fraction of an error that one full update removes; the rest comes back with the next bounce.
const CURE: f32 = 0.4;
const RECENT_RATE: f32 = 0.25;
const RESHAPED_DEPTH_RATE: f32 = 0.1;
// A ray's weight in a texel of distances halves at 8 degrees.
const SHARPNESS: f32 = 96.0;
// Near hits count for more, or a probe would see round every corner that some of its rays pass.
const NEARNESS: f32 = 5.0;
// Added to the sky's luminance, so that a black sky has a visibility too.
const FAINT_SKY: f32 = 1e-6;
// Filtering between texels widens their cosine lobes, so that a surface would shade itself. This much is cut off them.
const LOBE_RIM: f32 = 0.1;
// Distances have settled after this many updates.
const DEPTH_UPDATES: u32 = 64u;

fn texelDirection(texel: u32, side: u32) -> vec3f {
  let p = 2.0 * vec2f(vec2u(texel % side, texel / side)) / f32(side - 1u) - 1.0;
  let y = 1.0 - abs(p.x) - abs(p.y);
  let around = select(p, (1.0 - abs(p.yx)) * select(vec2f(1.0), vec2f(-1.0), p < vec2f()), y < 0.0);
  return normalize(vec3f(around.x, y, around.y));
}

struct Survey {
  // The fractions of the rays that hit backs: one-sided ones, and two-sided ones near and far.
  backs: vec3f,
  // A direction and a distance each.
  nearestBack: vec4f,
  nearestFront: vec4f,
  // The mean luminance that each half of the rays gives.
  halves: vec2f,
}

fn survey() -> Survey {
  let evenCount = evenRayCount();
  let count = u32(batch.raysPerProbe);
  var result = Survey(vec3f(), vec4f(MISSED), vec4f(MISSED), vec2f());
  for (var i = 0u; i < count; i++) {
    let ray = ownRay(i);
    let isEven = i < evenCount;
    let isFirstHalf = select(2u * i < count + evenCount, 2u * i < evenCount, isEven);
    result.halves += rtLuminance(ray.radiance) * select(0.5, 2.0 / f32(evenCount), isEven) * vec2f(vec2(isFirstHalf, !isFirstHalf));
    let isBack = ray.distance < 0.0;
    let kind = select(vec3f(0.0, vec2f(vec2(ray.distance > -1.0, ray.distance < -MAX_DISTANCE))), vec3f(1.0, 0.0, 0.0), hitsOneSided(ray));
    result.backs += kind * f32(isEven && isBack) / f32(evenCount);
    result.nearestBack = select(result.nearestBack, vec4f(ray.direction, -ray.distance), isBack && -ray.distance < result.nearestBack.w);
    result.nearestFront = select(result.nearestFront, vec4f(ray.direction, ray.distance), !isBack && ray.distance < result.nearestFront.w);
  }
  return result;
}

// Takes a noisy probe's light in slowly, and a stale one's quickly.
fn lightRate(probe: ptr<function, Probe>, halves: vec2f) -> f32 {
  let mean = 0.5 * (halves.x + halves.y);
  let error = 0.5 * (halves.x - halves.y);
  let first = 1.0 / f32((*probe).updates + 1u);
  let drift = (batch.drift - (*probe).drift + f32(RT_PROBE_DRIFT_RANGE)) % f32(RT_PROBE_DRIFT_RANGE);
  var staleness = min((*probe).staleness + drift + f32((*probe).updates == 0u), 1.0);
  (*probe).variance = mix((*probe).variance, error * error, max(max(first, 0.05), staleness));
  (*probe).recentMean = mix((*probe).recentMean, mean, max(max(first, RECENT_RATE), staleness));
  let size = max(max((*probe).mean, (*probe).recentMean), 1e-20);
  let noise = sqrt((*probe).variance) / size;
  if (batch.isWatchful > 0.0) {
    staleness = max(staleness, abs((*probe).recentMean - (*probe).mean) / size - noise);
  }
  let rate = max(first, min(max(staleness, FLICKER / max(noise, 1e-6)), MAX_RATE));
  (*probe).mean = mix((*probe).mean, mean, rate);
  (*probe).staleness = staleness * (1.0 - CURE * min(rate, staleness));
  (*probe).drift = batch.drift;
  return rate;
}

// Out of a solid by the nearest way, or back from a surface that hides half of its view.
fn relocate(probe: ptr<function, Probe>, at: Visit, seen: Survey) {
  // A two-sided surface may have a room behind it, which shows as backs that are far away.
  let isInside = seen.backs.x + select(0.0, seen.backs.y, seen.backs.z < 0.5 * INSIDE_FRACTION) > INSIDE_FRACTION;
  let step = select(seen.nearestFront.xyz * (seen.nearestFront.w - CLEARANCE), seen.nearestBack.xyz * (seen.nearestBack.w + CLEARANCE), isInside);
  let offset = (*probe).offset + step;
  // From inside, a room whose walls face outward looks like a solid.
  let leavesRoom = at.isOfRoom && any(abs(at.position + offset * at.spacing) > rtRoom().halfSides);
  (*probe).moves = max((*probe).moves - 0.05 * batch.isReshaped, 0.0);
  if ((isInside || seen.nearestFront.w < 0.5 * CLEARANCE) && (*probe).moves < MAX_MOVES && rtMax3(abs(offset)) < MAX_OFFSET && !leavesRoom) {
    (*probe).offset = offset;
    (*probe).moves += 1.0;
    (*probe).updates = 0u;
  }
}

fn takesDepth(at: Visit) -> bool {
  return at.probe.updates < DEPTH_UPDATES || batch.isReshaped > 0.0;
}

struct Update {
  probe: Probe,
  // Both are zero unless it was traced: its texel of state, and the weights of the new light and the new distances.
  state: vec4f,
  rates: vec2f,
}

fn updateProbe(at: Visit) -> Update {
  var probe = at.probe;
  var state = vec4f();
  var rates = vec2f();
  probe.turns++;
  if (at.isTraced) {
    let seen = survey();
    let depthRate = max(1.0 / f32(probe.updates + 1u), RESHAPED_DEPTH_RATE * batch.isReshaped);
    // Near the threshold, noise must not flip it to and fro.
    let slack = select(select(0.1, -0.1, probe.isInside != 0u), 0.0, probe.updates == 0u);
    let isInside = seen.backs.x > INSIDE_FRACTION + slack;
    if (isInside != (probe.isInside != 0u)) {
      probe.staleness = 1.0;
    }
    rates = vec2f(lightRate(&probe, seen.halves), depthRate);
    probe.isInside = u32(isInside);
    probe.isIdle = u32(isInside || min(seen.nearestBack.w, seen.nearestFront.w) > MAX_DISTANCE);
    probe.updates++;
    state = vec4f(probe.offset, select(probe.tag, -probe.tag, isInside));
    if (isInside || seen.backs.x <= INSIDE_FRACTION) {
      relocate(&probe, at, seen);
    }
  }
  return Update(probe, state, rates);
}

// As `RtProbeLight.value`. The sky that arrives and the whole sky come from the same rays, so that their ratio has no
// noise in the open.
fn gatherLight(texel: u32) -> vec4f {
  let normal = texelDirection(texel, RT_PROBE_LIGHT_SIDE);
  let evenCount = evenRayCount();
  // Walls and floors read the axes' texels with no filtering.
  let rim = select(LOBE_RIM, 0.0, rtMax3(abs(normal)) > 0.99);
  var light = vec3f();
  // The last lane is the sum of the cosines.
  var wholeSky = vec4f();
  var openSky = vec4f();
  for (var i = 0u; i < evenCount; i++) {
    let cosine = max(dot(normal, ownRay(i).direction) - rim, 0.0);
    let sky = cosine * vec4f(skyOf(ownRay(i)), 1.0);
    light += cosine * ownRay(i).radiance;
    wholeSky += sky;
    openSky += sky * f32(ownRay(i).distance == MISSED);
  }
  let skyVisibility = (rtLuminance(openSky.rgb) + FAINT_SKY * openSky.a) / (rtLuminance(wholeSky.rgb) + FAINT_SKY * wholeSky.a);
  light = (light - mix(openSky.rgb, skyVisibility * wholeSky.rgb, batch.addsSkyHue)) / wholeSky.a;
  for (var i = evenCount; i < u32(batch.raysPerProbe); i++) {
    light += max(dot(normal, ownRay(i).direction) - rim, 0.0) / ((1.0 - rim) * (1.0 - rim)) * ownRay(i).radiance;
  }
  return vec4f(clamp(light, vec3f(-RT_MAX_HALF), vec3f(RT_MAX_HALF)), skyVisibility);
}

fn momentsOf(ray: ProbeRay) -> vec3f {
  let distance = min(abs(ray.distance), MAX_DISTANCE);
  return exp(-NEARNESS * distance) * vec3f(1.0, distance, distance * distance);
}

fn depthTexel(sums: vec3f) -> vec4f {
  return vec4f(sums.yz / max(sums.x, 1e-30), 0.0, 0.0);
}

fn gatherDepth(texel: u32) -> vec3f {
  let axis = texelDirection(texel, RT_PROBE_DEPTH_SIDE);
  let evenCount = evenRayCount();
  var sums = vec3f();
  for (var i = 0u; i < evenCount; i++) {
    sums += exp2(SHARPNESS * (dot(axis, ownRay(i).direction) - 1.0)) * ownMoments(i);
  }
  return sums;
}
