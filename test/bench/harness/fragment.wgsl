// One ray for each fragment, as the effects trace on WebGL2.

@group(0) @binding(0) var<storage, read> rays: array<vec4f>;

override flags: u32;
override width: u32;

@vertex
fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
  return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

// Rays come in tiles of 8 by 4.
@fragment
fn trace(@builtin(position) position: vec4f) -> @location(0) f32 {
  let pixel = vec2u(position.xy);
  let ray = 4u * width * (pixel.y >> 2u) + 32u * (pixel.x >> 3u) + 8u * (pixel.y & 3u) + (pixel.x & 7u);
  if (2u * ray >= arrayLength(&rays)) { return -1.0; }
  let start = rays[2u * ray];
  let along = rays[2u * ray + 1u];
  return traceRay(flags, 0xffu, RayDescriptor(start.xyz, start.w, along.xyz, along.w)).t;
}
