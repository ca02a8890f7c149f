// What the film keeps of a pixel's samples.

struct FilmPixel {
  // The sums of the light and of the coverage.
  total: vec4f,
  // The sum of the direct light.
  direct: vec3f,
  // The sums of squared deviations, in brightness, of the direct light and of the rest. See `packSums`.
  deviations: u32,
  // The means of the albedo and the normal. See `packGuides`.
  guides: vec3u,
  // The albedo's sum of squared deviations, and in the upper 16 bits those of the least distance to a surface.
  details: u32,
  // The sum of what the light lacks to be unbiased.
  residual: vec3f,
  // As of the last power of two of samples: the upper 24 bits of the direct light's mean brightness, and in the rest
  // half the difference between its halves, in `HALVES_UNIT`s of its standard error.
  halves: u32,
}

const HALVES_UNIT: f32 = 1.0 / 64.0;

struct Guides {
  albedo: vec3f,
  normal: vec3f,
}

fn packGuides(guides: Guides) -> vec3u {
  let albedo = vec3u(round(65535.0 * saturate(guides.albedo)));
  return albedo | (bitcast<vec3u>(vec3i(round(32767.0 * clamp(guides.normal, vec3f(-1.0), vec3f(1.0))))) << vec3u(16u));
}

fn unpackGuides(words: vec3u) -> Guides {
  return Guides(vec3f(words & vec3u(0xffffu)) / 65535.0, vec3f(bitcast<vec3i>(words) >> vec3u(16u)) / 32767.0);
}

// The upper halves of two floats. They are rounded by 16 random bits, so that small terms add up on average.
fn packSums(sums: vec2f, dither: u32) -> u32 {
  let halves = (bitcast<vec2u>(min(sums, vec2f(1e30))) + dither) >> vec2u(16u);
  return halves.x | (halves.y << 16u);
}

fn unpackSums(word: u32) -> vec2f {
  return bitcast<vec2f>(vec2u(word << 16u, word & 0xffff0000u));
}

// Of the direct light and of the rest.
fn brightnesses(light: vec3f, direct: vec3f) -> vec2f {
  return vec3f(1.0 / 3.0) * mat2x3f(direct, light - direct);
}
