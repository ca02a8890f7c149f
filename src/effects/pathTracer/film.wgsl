// Adds up a pixel's samples.

import "./picture.wgsl";

var<storage, read_write> sums: array<vec4f>;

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
  residual: vec3f,
}

var<private> film: vec4f;

fn addSample(sample: PathSample) {
  film += vec4f(sample.light + sample.residual, sample.coverage);
}

fn endPixel(item: Item) {
  let sum = film + select(sums[item.index], vec4f(), turn.firstSample == 0.0);
  sums[item.index] = sum;
  show(item, sum);
}
