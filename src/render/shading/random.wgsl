// Random numbers, and directions made from them.

const RT_PI: f32 = 3.14159265;

fn rtHash(value: u32) -> u32 {
  var x = value;
  x = (x ^ (x >> 16u)) * 0x21f0aaadu;
  x = (x ^ (x >> 15u)) * 0x735a2d97u;
  return x ^ (x >> 15u);
}

fn rtUnit(bits: u32) -> f32 {
  return f32(bits >> 8u) * 0x1p-24f;
}

fn rtSeed(pixel: vec2u, frame: u32) -> u32 {
  return rtHash(pixel.x + (pixel.y << 16u) + rtHash(frame + 1u));
}

fn rtRandom(state: ptr<function, u32>) -> f32 {
  *state += 0x9e3779b9u;
  return rtUnit(rtHash(*state));
}

fn rtRandom2(state: ptr<function, u32>) -> vec2f {
  return vec2f(rtRandom(state), rtRandom(state));
}

fn rtSpreadBits(value: u32) -> u32 {
  var x = value & 0xffu;
  x = (x | (x << 4u)) & 0x0f0fu;
  x = (x | (x << 2u)) & 0x3333u;
  return (x | (x << 1u)) & 0x5555u;
}

// Each bit depends only on itself and those below it, so on reversed bits this is an Owen scramble (Burley 2020).
fn rtScrambleUpward(value: u32, seed: u32) -> u32 {
  var x = value + seed;
  x ^= x * 0x6c50b47cu;
  x ^= x * 0xb82f1e52u;
  x ^= x * 0xc7afe638u;
  return x ^ (x * 0x8d22f6e6u);
}

// A point of Sobol's first two dimensions, shuffled and scrambled. Each aligned run of 2^n indices is stratified.
fn rtSobol2(index: u32, seed: u32) -> vec2f {
  let shuffled = reverseBits(rtScrambleUpward(reverseBits(index), rtHash(seed)));
  // The second dimension's matrix is Pascal's triangle, which takes five steps to apply.
  var y = shuffled ^ (shuffled >> 16u);
  y ^= (y & 0xff00ff00u) >> 8u;
  y ^= (y & 0xf0f0f0f0u) >> 4u;
  y ^= (y & 0xccccccccu) >> 2u;
  y ^= (y & 0xaaaaaaaau) >> 1u;
  let bits = reverseBits(vec2u(rtScrambleUpward(shuffled, rtHash(seed + 1u)), rtScrambleUpward(y, rtHash(seed + 2u))));
  return vec2f(rtUnit(bits.x), rtUnit(bits.y));
}

// Stratified over each block of pixels (Ahmed and Wonka 2020), and shifted each frame by a low-discrepancy step.
fn rtBlueNoise2(pixel: vec2u, frame: u32, dimension: u32) -> vec2f {
  let tile = (pixel.x >> 8u) + (pixel.y >> 8u) * 256u;
  let point = rtSobol2(rtSpreadBits(pixel.x) | (rtSpreadBits(pixel.y) << 1u) | (tile << 16u), rtHash(dimension + 1u));
  let bits = vec2u(point * 0x1p32f) + frame * vec2u(0xc13fa9a9u, 0x91e10da5u);
  return vec2f(rtUnit(bits.x), rtUnit(bits.y));
}

// Two tangents and the normal, as columns (Duff et al. 2017).
fn rtBasis(n: vec3f) -> mat3x3f {
  let side = select(1.0, -1.0, n.z < 0.0);
  let a = -1.0 / (side + n.z);
  let b = n.x * n.y * a;
  return mat3x3f(vec3f(1.0 + side * n.x * n.x * a, side * b, -side * n.x), vec3f(b, side + n.y * n.y * a, -n.y), n);
}

fn rtCircle(turns: f32) -> vec2f {
  let angle = 2.0 * RT_PI * (turns - 0.5);
  return vec2f(cos(angle), sin(angle));
}

fn rtCosineDirection(normal: vec3f, u: vec2f) -> vec3f {
  return rtBasis(normal) * vec3f(sqrt(u.x) * rtCircle(u.y), sqrt(1.0 - u.x));
}

// Evenly within a cone. `depth` is one minus the cosine of its half angle, which keeps narrow cones exact.
fn rtConeDirection(axis: vec3f, depth: f32, u: vec2f) -> vec3f {
  let drop = depth * u.x;
  return rtBasis(axis) * vec3f(sqrt(drop * (2.0 - drop)) * rtCircle(u.y), 1.0 - drop);
}
