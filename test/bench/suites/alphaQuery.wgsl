// A user's own shader: closest hits through RayQuery, with the leaves cut out by their texture.

@group(0) @binding(0) var<storage, read> rays: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> distances: array<f32>;
@group(0) @binding(2) var leafTexture: texture_2d<f32>;

// Each leaf is two triangles over the whole texture: (0,0) (0,1) (1,0), then (1,0) (0,1) (1,1).
fn isOnLeaf(primitive: u32, weights: vec2f) -> bool {
  let uv = select(weights.yx, vec2f(1.0 - weights.x, weights.x + weights.y), (primitive & 1u) == 1u);
  let size = textureDimensions(leafTexture);
  return textureLoad(leafTexture, min(vec2u(uv * vec2f(size)), size - 1u), 0).a > 0.5;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= arrayLength(&distances)) { return; }
  let start = rays[2u * id.x];
  let along = rays[2u * id.x + 1u];
  var query: RayQuery;
  rayQueryTraceRayInline(&query, RAY_FLAG_NONE, 0xffu, RayDescriptor(start.xyz, start.w, along.xyz, along.w));
  while (rayQueryProceed(&query)) {
    if (isOnLeaf(rayQueryCandidatePrimitiveIndex(&query), rayQueryCandidateTriangleBarycentrics(&query))) {
      rayQueryCommitNonOpaqueTriangleHit(&query);
    }
  }
  distances[id.x] = select(-1.0, rayQueryCommittedRayT(&query), rayQueryCommittedStatus(&query) != COMMITTED_NOTHING);
}
