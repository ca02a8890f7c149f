// D3D12_RAYTRACING_INSTANCE_DESC.
struct InstanceDesc {
  rows: mat3x4f,
  idAndMask: u32,
  contributionAndFlags: u32,
  blas: vec2u,
}

struct Motion {
  blas: vec2u,
  seconds: f32,
}

@group(0) @binding(0) var<storage, read_write> descs: array<InstanceDesc>;
@group(0) @binding(1) var<storage, read> motion: Motion;

const TAU = 6.2831853;
const STRANDS = 5u;

// Spreads indices evenly over [0, 1) when `step` is an irrational fraction of 2^32.
fn scatter(index: u32, step: u32) -> f32 {
  return f32((index * step) >> 8u) / 16777216.0;
}

// Cubes stream along five strands that wind around a ring.
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let count = arrayLength(&descs);
  if (id.x >= count) {
    return;
  }
  let strand = id.x % STRANDS;
  let depth = sqrt(scatter(id.x, 3518319155u));
  let around = TAU * scatter(id.x, 2882110345u) + motion.seconds * (0.22 - 0.1 * depth);
  let winding = TAU * f32(strand) / f32(STRANDS) + 2.0 * around - 0.5 * motion.seconds;
  let swirl = TAU * scatter(id.x, 2360945575u) + motion.seconds;
  let thickness = 0.62 * depth + 1.1 * pow(depth, 160.0);
  let section = 1.65 * vec2f(cos(winding), sin(winding)) + thickness * vec2f(cos(swirl), sin(swirl));
  let outward = vec3f(cos(around), 0.0, sin(around));
  let centre = outward * (5.6 + section.x) + vec3f(0.0, 3.0 + section.y, 0.0);

  let size = 1.75 / pow(f32(count), 1.0 / 3.0);
  let x = outward * cos(swirl) + vec3f(0.0, sin(swirl), 0.0);
  let z = vec3f(-outward.z, 0.0, outward.x);
  let rows = transpose(mat4x3f(x * size, cross(z, x) * size, z * size, centre));
  descs[id.x] = InstanceDesc(rows, strand | (0xffu << 24u), 0u, motion.blas);
}
