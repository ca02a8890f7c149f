// For each cell, the shares that arrive of the sky's bright part, of the rest, and of what its specular lobe reflects.

import "../../render/gbuffer/surface.wgsl";
import "../../render/shading/bsdf.wgsl";
import "../../render/shading/sky.wgsl";
import "../shadows/shadowRay.wgsl";

struct Trace {
  stride: u32,
}

var<uniform> trace: Trace;
var brightMap: texture_2d<f32>;
var brightSampler: sampler;
// What brightSamples.wgsl writes.
var samples: texture_2d<f32>;
var output: texture_storage_2d<rgba16float, write>;

const BRIGHT_CANDIDATES: u32 = 8u;
const DIM_CANDIDATES: u32 = 4u;

struct Pick {
  direction: vec3f,
  // The mean of the candidates' weights.
  weight: f32,
}

// The luminance of the whole sky in a direction, of its diffuse light, and of the bright part of that.
fn skyAt(direction: vec3f, level: f32) -> vec3f {
  let uv = rtSphereToSquare(direction);
  let texel = textureSampleLevel(rtSkyMap, rtSkySampler, uv, level);
  return vec3f(rtLuminance(texel.rgb), texel.a, textureSampleLevel(brightMap, brightSampler, uv, level).a);
}

// Resamples stratified candidates (Talbot et al. 2005). Carrying `left` on keeps neighbouring cells' picks apart.
fn offer(pick: ptr<function, Pick>, left: ptr<function, f32>, direction: vec3f, weight: f32) {
  (*pick).weight += weight;
  let probability = weight / max((*pick).weight, 1e-30);
  if (*left < probability) {
    (*pick).direction = direction;
    *left /= probability;
  } else {
    *left = min((*left - probability) / (1.0 - probability), 0.9999);
  }
}

// By the sky's luminance times the cosine.
fn pickBright(normal: vec3f, u: vec2f, jitter: f32) -> Pick {
  var pick = Pick(normal, 0.0);
  var left = u.x;
  for (var i = 0u; i < BRIGHT_CANDIDATES; i++) {
    let place = vec2f((f32(i) + jitter) / f32(BRIGHT_CANDIDATES), fract(u.y + 0.375 * f32(i)));
    let direction = normalize(textureLoad(samples, vec2u(min(place, vec2f(0.9999)) * vec2f(textureDimensions(samples))), 0).xyz);
    offer(&pick, &left, direction, max(dot(normal, direction), 0.0) / f32(BRIGHT_CANDIDATES));
  }
  return pick;
}

fn pickDim(normal: vec3f, u: vec2f, jitter: f32) -> vec3f {
  var pick = Pick(normal, 0.0);
  var left = u.y;
  // A blurred sky makes the few candidates nearer alike, and so their ratio less biased.
  let level = f32(textureNumLevels(rtSkyMap)) - 5.0;
  for (var i = 0u; i < DIM_CANDIDATES; i++) {
    let direction = rtCosineDirection(normal, vec2f(fract(u.x + 0.25 * f32(3u * i)), (f32(i) + jitter) / f32(DIM_CANDIDATES)));
    let sky = skyAt(direction, level);
    offer(&pick, &left, direction, max(sky.y - sky.z, 0.02 * sky.y) + 1e-9);
  }
  return pick.direction;
}

// A smooth normal can send a direction into the triangle. It is mirrored back out, so that nothing shades itself.
fn above(direction: vec3f, face: vec3f) -> vec3f {
  return direction - 2.0 * min(dot(direction, face), 0.0) * face;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let cell = rtInBand(thread).xy;
  if (any(cell >= rtGridSize(trace.stride))) {
    return;
  }
  var surface = rtLoadSurface(rtPixelOf(cell, trace.stride));
  if (!surface.isPresent) {
    return;
  }
  // The side that is seen is the one that is shadowed, however it is shaded.
  let side = select(1.0, -1.0, dot(surface.faceNormal, surface.toEye) < -0.1);
  surface.faceNormal *= side;
  surface.normal *= side;
  let u = rtPattern(cell, 0u, 1u);
  let jitter = rtBlueNoise2(cell, rtView.frame, 0u);
  let power = 4.0 * RT_PI * textureLoad(brightMap, vec2u(), textureNumLevels(brightMap) - 1u).a;
  let bright = pickBright(surface.normal, u, jitter.x);
  let hasBright = power > 0.0 && bright.weight > 0.0;

  // The lobe's own ray and the bright one are weighted by the balance heuristic.
  let facing = normalize(surface.normal + surface.toEye * max(0.01 - dot(surface.normal, surface.toEye), 0.0));
  let lobe = RtBsdf(facing, surface.toEye, vec3f(), vec3f(1.0), vec3f(1.0), vec3f(1.0), max(surface.roughness * surface.roughness, RT_MIN_ALPHA), 1.0);
  let reflected = rtSampleBsdf(lobe, u, RT_LOBE_GLOSSY);
  let toBright = rtEvaluateBsdf(lobe, bright.direction, RT_LOBE_GLOSSY);
  let skies = mat2x3f(skyAt(bright.direction, 0.0), skyAt(reflected.direction, 0.0));
  let cosines = max(surface.normal * mat2x3f(bright.direction, reflected.direction), vec2f());
  let brightPdfs = vec2f(skies[0].z, skies[1].z) * cosines * f32(hasBright) / max(power * bright.weight, 1e-30);
  let lobeWeights = vec2f(skies[0].x * toBright.value.x * f32(hasBright), skies[1].x * reflected.weight.x * reflected.pdf) /
    max(brightPdfs + vec2f(toBright.pdf, reflected.pdf), vec2f(1e-30)) + vec2f(0.0, 1e-9);

  let directions = mat3x3f(bright.direction, above(pickDim(surface.normal, u, jitter.y), surface.faceNormal), above(reflected.direction, surface.faceNormal));
  var open = vec3f();
  for (var i = select(1u, 0u, hasBright); i < 3u; i++) {
    let shadow = rtTraceShadow(rtRayFrom(surface, directions[i], RT_FAR), RT_ALL_CASTERS);
    open = select(open, vec3f(shadow.transmittance), vec3u(i) == vec3u(0u, 1u, 2u));
  }
  let specular = dot(open.xz, lobeWeights) / (lobeWeights.x + lobeWeights.y);
  textureStore(output, cell, vec4f(select(open.y, open.x, hasBright), open.y, saturate(specular), 1.0));
}
