// What the passes of the denoiser for stills share. A signal is a colour, and the standard error of its brightness.

import "../../shading/half.wgsl";

// As in tuning.ts.
struct Tuning {
  albedoFloor: f32,
  fireflyRatio: f32,
  ownShare: f32,
  spatialShare: f32,
  stratification: f32,
  colorWeight: f32,
  slopeWeight: f32,
  albedoWeight: f32,
  normalWeight: f32,
  normalDecay: f32,
  outlierPower: f32,
  tolerance: f32,
}

struct Settings {
  size: vec2i,
  level: u32,
  sampleCount: f32,
  tunings: array<Tuning, 3>,
}

var<uniform> settings: Settings;
// Each with its standard error.
var albedos: texture_2d<f32>;
var normals: texture_2d<f32>;
// A layer for each signal.
var input: texture_2d_array<f32>;
var output: texture_storage_2d_array<rgba16float, write>;

// Of the thread's signal.
var<private> layer: u32;
var<private> tuning: Tuning;

// Chooses the thread's signal, and gives its texel. The signals' workgroups are stacked.
fn startThread(id: vec3u) -> vec2i {
  let rows = (u32(settings.size.y) + 7u) & ~7u;
  layer = id.y / rows;
  tuning = settings.tunings[layer];
  return vec2i(vec2u(id.x, id.y % rows));
}

const TINY: f32 = 1e-14;

fn isInside(at: vec2i) -> bool {
  return all(vec2u(at) < vec2u(settings.size));
}

fn inside(at: vec2i) -> vec2i {
  return clamp(at, vec2i(), settings.size - 1);
}

fn squared(v: vec3f) -> f32 {
  return dot(v, v);
}

// Light is divided by this while it is filtered, so that textures stay sharp.
fn modulationAt(at: vec2i) -> vec4f {
  let color = (textureLoad(albedos, at, 0).rgb + tuning.albedoFloor) / (0.5 + tuning.albedoFloor);
  return vec4f(color, dot(color, vec3f(1.0 / 3.0)));
}

struct Surface {
  albedo: vec3f,
  normal: vec3f,
}

fn surfaceAt(at: vec2i) -> Surface {
  return Surface(textureLoad(albedos, at, 0).rgb, textureLoad(normals, at, 0).xyz);
}

// How much differences from a texel's albedo and normal count. Noisy guides, as on glass, count less.
fn guideScalesAt(at: vec2i) -> vec2f {
  let albedo = textureLoad(albedos, at, 0);
  let errors = vec2f(albedo.a, textureLoad(normals, at, 0).a);
  let weights = vec2f(tuning.albedoWeight, tuning.normalWeight * pow(tuning.normalDecay, f32(settings.level)));
  return weights / (vec2f(squared(albedo.rgb) + 0.03, 1.0) + vec2f(0.65, 2.0) * weights * errors * errors);
}

fn guideDistance(a: Surface, b: Surface, scales: vec2f) -> f32 {
  return dot(scales, vec2f(squared(a.albedo - b.albedo), squared(a.normal - b.normal)));
}

// Some GPUs cut a float short to store it as a half, which would darken the signal in each pass.
fn store(at: vec2i, signal: vec4f) {
  let rounded = (bitcast<vec4u>(min(signal, vec4f(RT_MAX_HALF))) + 0x1000u) & vec4u(0xffffe000u);
  textureStore(output, at, layer, bitcast<vec4f>(rounded));
}
