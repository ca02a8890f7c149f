// What a texel keeps of its samples.

struct Sums {
  // The light of the first ray and its shadow ray, and the rest. Each has the squares of its brightness.
  direct: vec4f,
  bounced: vec4f,
  // The directions that light came from, each times its luminance; and the samples that saw the sky.
  direction: vec3f,
  open: f32,
}

var<storage, read_write> sums: array<Sums>;

fn withSquare(light: vec3f) -> vec4f {
  let brightness = dot(light, vec3f(1.0 / 3.0));
  return vec4f(light, brightness * brightness);
}

fn addSums(index: u32, added: Sums) {
  let old = sums[index];
  sums[index] = Sums(old.direct + added.direct, old.bounced + added.bounced, old.direction + added.direction, old.open + added.open);
}
