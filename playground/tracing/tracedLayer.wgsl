struct View {
  clipToWorld: mat4x4f,
  eye: vec3f,
  left: f32,
  samplesBefore: u32,
  samplesToAdd: u32,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var picture: texture_storage_2d<rgba8unorm, write>;
@group(0) @binding(2) var<storage, read_write> sums: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> rayTotal: atomic<u32>;

// `radiance` adds one for each ray that it traces.
var<private> rayCount: u32;
var<workgroup> groupRayCount: atomic<u32>;

fn tracePixel(pixel: vec2u, size: vec2u) -> vec4f {
  if (f32(pixel.x) + 0.5 < view.left * f32(size.x)) {
    return vec4f(0.0);
  }
  let index = pixel.y * size.x + pixel.x;
  seedRandom(index, view.samplesBefore);
  var sum = select(vec4f(0.0), sums[index], view.samplesBefore > 0u);
  for (var i = 0u; i < view.samplesToAdd; i++) {
    // The R2 sequence, which starts at the pixel's centre.
    let offset = fract(0.5 + vec2f(0.7548777, 0.5698403) * sum.w);
    let screen = (vec2f(pixel) + offset) / vec2f(size) * 2.0 - 1.0;
    sum += vec4f(radiance(cameraRay(view.eye, view.clipToWorld, screen)), 1.0);
  }
  sums[index] = sum;
  return vec4f(toDisplay(sum.rgb / sum.w), 1.0);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
  let size = textureDimensions(picture);
  if (all(id.xy < size)) {
    textureStore(picture, id.xy, tracePixel(id.xy, size));
    atomicAdd(&groupRayCount, rayCount);
  }
  workgroupBarrier();
  if (lane == 0u) {
    atomicAdd(&rayTotal, atomicLoad(&groupRayCount));
  }
}
