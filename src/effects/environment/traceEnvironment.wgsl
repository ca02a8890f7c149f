// For each cell, the shares that arrive of the sky's bright part, of its dim part above and below the horizon, and of
// what the cell's specular lobe reflects. And the light of what is in that lobe's way.

import "../../render/gbuffer/surface.wgsl";
import "../../render/shading/bsdf.wgsl";
import "../../render/shading/sky.wgsl";
import "../shadows/shadowRay.wgsl";
import "./blockerLight.wgsl";
import "./roughLobe.wgsl";

struct Trace {
  stride: u32,
  lightsBlockers: u32,
}

var<uniform> trace: Trace;
var brightMap: texture_2d<f32>;
var brightSampler: sampler;
// What partSamples.wgsl writes.
var brightSamples: texture_2d<f32>;
var highSamples: texture_2d<f32>;
var lowSamples: texture_2d<f32>;
var output: texture_storage_2d<rgba16float, write>;
// What averageBlockers.wgsl reads.
var blockers: texture_storage_2d<rgba16float, write>;

// With fewer, directions that graze a surface are picked too often.
const CANDIDATES: u32 = 16u;
// A side of the horizon that has less of a surface's view than this gets no ray.
const MIN_VIEW: f32 = 0.005;

struct Pick {
  direction: vec3f,
  // The mean of the candidates' weights.
  weight: f32,
  // What is left of the random number.
  left: f32,
}

// The luminance of the whole sky in a direction, and of its bright part.
fn skyAt(direction: vec3f) -> vec2f {
  let uv = rtSphereToSquare(direction);
  return vec2f(rtLuminance(textureSampleLevel(rtSkyMap, rtSkySampler, uv, 0.0).rgb), textureSampleLevel(brightMap, brightSampler, uv, 0.0).a);
}

// Resamples candidates by their cosine (Talbot et al. 2005). Carrying `left` on keeps neighbouring cells' picks apart.
fn offer(pick: Pick, direction: vec3f, normal: vec3f) -> Pick {
  let weight = max(dot(normal, direction), 0.0) / f32(CANDIDATES);
  let probability = weight / max(pick.weight + weight, 1e-30);
  let isTaken = pick.left < probability;
  let left = select(pick.left - probability, pick.left, isTaken) / select(1.0 - probability, probability, isTaken);
  return Pick(select(pick.direction, direction, isTaken), pick.weight + weight, min(left, 0.9999));
}

// `side` is 1 above the horizon and -1 below it. A texel of a map may lie on both.
fn toSide(direction: vec3f, side: f32) -> vec3f {
  return vec3f(direction.x, side * max(abs(direction.y), 0.01), direction.z);
}

// A smooth normal can send a direction into the triangle. It is mirrored back out, so that nothing shades itself.
fn above(direction: vec3f, face: vec3f) -> vec3f {
  return normalize(direction - 2.0 * min(dot(direction, face), 0.0) * face);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let cell = rtInBand(thread).xy;
  if (any(cell >= rtGridSize(trace.stride))) {
    return;
  }
  var surface = rtLoadSurface(rtPixelOf(cell, trace.stride));
  if (!surface.isPresent) {
    textureStore(output, cell, vec4f(1.0));
    textureStore(blockers, cell, vec4f());
    return;
  }
  // The side that is seen is the one that is shadowed, however it is shaded.
  let side = select(1.0, -1.0, dot(surface.faceNormal, surface.toEye) < -0.1);
  surface.faceNormal *= side;
  surface.normal *= side;
  let u = rtPattern(cell, 0u, 1u);
  // With the pattern's own step, a cell would only ever meet a slice of the three dimensions.
  let jitter = fract(rtBlueNoise2(cell, 0u, 0u).x + f32((rtView.frame * 0x6a09e667u) >> 8u) * 0x1p-24f);
  let level = surface.normal * vec3f(1.0, 0.0, 1.0);
  var bright = Pick(surface.normal, 0.0, u.x);
  var high = Pick(toSide(level, 1.0), 0.0, u.x);
  var low = Pick(toSide(level, -1.0), 0.0, u.x);
  for (var i = 0u; i < CANDIDATES; i++) {
    let place = vec2f(f32(i) + jitter, f32(7u * i)) / f32(CANDIDATES) + vec2f(0.0, u.y);
    let texel = vec2u(min(fract(place), vec2f(0.9999)) * vec2f(textureDimensions(brightSamples)));
    bright = offer(bright, textureLoad(brightSamples, texel, 0).xyz, surface.normal);
    high = offer(high, toSide(textureLoad(highSamples, texel, 0).xyz, 1.0), surface.normal);
    low = offer(low, toSide(textureLoad(lowSamples, texel, 0).xyz, -1.0), surface.normal);
  }
  bright.direction = normalize(bright.direction);
  let power = 4.0 * RT_PI * textureLoad(brightMap, vec2u(), textureNumLevels(brightMap) - 1u).a;
  let hasBright = power > 0.0 && bright.weight > 0.0;

  // The lobe's own ray and the bright one are weighted by the balance heuristic.
  let facing = normalize(surface.normal + surface.toEye * max(0.01 - dot(surface.normal, surface.toEye), 0.0));
  let lobe = RtBsdf(facing, surface.toEye, vec3f(), vec3f(1.0), vec3f(1.0), vec3f(1.0), rtAlphaOf(surface.roughness), 1.0);
  let reflected = rtSampleBsdf(lobe, u, RT_LOBE_GLOSSY);
  let toBright = rtEvaluateBsdf(lobe, bright.direction, RT_LOBE_GLOSSY);
  let skies = vec4f(skyAt(bright.direction), skyAt(reflected.direction));
  let cosines = max(surface.normal * mat2x3f(bright.direction, reflected.direction), vec2f());
  let brightPdfs = skies.yw * cosines * f32(hasBright) / max(power * bright.weight, 1e-30);
  let lobeWeights = vec2f(skies.x * toBright.value.x * f32(hasBright), skies.z * reflected.weight.x * reflected.pdf) /
    max(brightPdfs + vec2f(toBright.pdf, reflected.pdf), vec2f(1e-30)) + vec2f(0.0, 1e-9);

  let face = surface.faceNormal;
  let directions = mat4x3f(bright.direction, above(high.direction, face), above(low.direction, face), above(reflected.direction, face));
  let views = vec4f(f32(hasBright), 0.5 + vec2f(0.5, -0.5) * surface.normal.y, 1.0 - roughShare(surface.roughness));
  let hasRay = views >= vec4f(MIN_VIEW);
  // Counts up to each ray. A loop of four with a branch in it would take FXC ten times as long.
  let counts = vec4f(hasRay) * mat4x4f(1.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0, 1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 1.0);
  var open = vec4f();
  var blocker = RtFound();
  var toBlocker = vec3f();
  for (var ray = 1.0; ray <= counts.w; ray += 1.0) {
    let chosen = vec4f(hasRay) * vec4f(counts == vec4f(ray));
    let found = rtFinishSearch(rtBeginShadow(rtRayFrom(surface, directions * chosen, RT_FAR), RT_ALL_CASTERS), RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH);
    open += chosen * rtShadowOf(found).transmittance;
    // A lobe that has no ray of its own takes any other's blocker.
    if (found.record != 0u || chosen.w > 0.0) {
      blocker = found;
      toBlocker = rtFilter.ray.direction;
    }
  }
  open.w = saturate(dot(open.xw, lobeWeights) / (lobeWeights.x + lobeWeights.y));
  // What has no ray still weighs a little, and must not darken what is in the open.
  open = select(vec4f(max(open.y, open.z)), open, hasRay);
  textureStore(output, cell, open);
  var light = vec4f();
  if (trace.lightsBlockers != 0u && blocker.record != 0u) {
    // A surface that the bright part only grazes says little of what it lights.
    let brightShare = mix(open.y, open.x, smoothstep(0.0, 0.2, bright.weight));
    light = vec4f(blockerRadiance(blocker, toBlocker, brightShare, open.y), 1.0);
  }
  textureStore(blockers, cell, light);
}
