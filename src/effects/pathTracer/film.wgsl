// Adds up a pixel's samples. They go straight to memory, since registers are what limits the path kernel.

import "./film/filmPixel.wgsl";
import "./turn.wgsl";

var<storage, read_write> film: array<FilmPixel>;

// What one path brings back. All of it is zero if the camera's ray meets nothing.
struct PathSample {
  light: vec3f,
  coverage: f32,
  // The part of the light that the guides' surface, or what lies before it, emits or has straight from a light or the sky.
  direct: vec3f,
  // The guides: of the first rough surface, seen through glass and mirrors. The normal is in the world.
  albedo: vec3f,
  normal: vec3f,
  // To the first surface.
  distance: f32,
  // What `light`, which is shown, lacks to be unbiased.
  residual: vec3f,
}

// A sum of squares of these cannot overflow. What is not a number counts as nothing.
fn bounded(value: vec3f) -> vec3f {
  let isNumber = (bitcast<vec3u>(value) & vec3u(0x7fffffffu)) <= vec3u(0x7f800000u);
  return clamp(select(vec3f(), value, isNumber), vec3f(-1e14), vec3f(1e14));
}

// Each power of two of samples is stratified, as both its halves are. So the halves differ by about the true error.
fn compareHalves(old: u32, count: u32, mean: f32, deviations: f32) -> u32 {
  if ((count & (count - 1u)) != 0u) {
    return old;
  }
  let ratio = abs(mean - bitcast<f32>(old & 0xffffff00u)) * f32(count) / max(sqrt(deviations), 1e-20);
  return (bitcast<u32>(mean) & 0xffffff00u) | u32(min(ratio / HALVES_UNIT + 0.5, 255.0));
}

fn addSample(sample: PathSample) {
  let before = turn.samplesBefore + samplesAdded;
  samplesAdded++;
  var old: FilmPixel;
  if (before > 0u) {
    old = film[itemIndex];
  }
  let share = 1.0 / f32(before + 1u);
  let guides = unpackGuides(old.guides);
  let albedo = saturate(bounded(sample.albedo));
  let light = bounded(sample.light);
  let direct = bounded(sample.direct);
  // Welford's method.
  let apart = brightnesses(light, direct) - brightnesses(old.total.rgb, old.direct) / max(f32(before), 1.0);
  let deviations = unpackSums(old.deviations) + (1.0 - share) * apart * apart;
  let details = unpackSums(old.details);
  let albedoDeviation = details.x + (1.0 - share) * dot(albedo - guides.albedo, albedo - guides.albedo);
  let isNearest = sample.coverage > 0.0 && (old.total.a == 0.0 || sample.distance < details.y);
  let dither = (before * 0x9e3779b9u) >> 16u;
  film[itemIndex] = FilmPixel(
    old.total + vec4f(light, sample.coverage),
    old.direct + direct,
    packSums(deviations, dither),
    packGuides(Guides(mix(guides.albedo, albedo, share), mix(guides.normal, bounded(sample.normal), share))),
    packSums(vec2f(albedoDeviation, select(details.y, sample.distance, isNearest)), dither),
    old.residual + bounded(sample.residual),
    compareHalves(old.halves, before + 1u, share * dot(old.direct + direct, vec3f(1.0 / 3.0)), deviations.x),
  );
}
