// Traces a buffer of rays into a buffer of hit records.

struct Batch {
  tlas: RtStructure,
  mask: u32,
  count: u32,
  // In quads, from the start of each binding.
  firstRay: u32,
  firstHit: u32,
}

fn rtTlas() -> RtStructure {
  return batch.tlas;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= batch.count) {
    return;
  }
  let start = rays[batch.firstRay + 2u * id.x];
  let end = rays[batch.firstRay + 2u * id.x + 1u];
  let hit = traceRay(FLAGS, batch.mask, RayDescriptor(start.xyz, start.w, end.xyz, end.w));
  hits[batch.firstHit + 2u * id.x] = vec4u(bitcast<vec3u>(vec3f(hit.t, hit.u, hit.v)), hit.primitiveIndex);
  hits[batch.firstHit + 2u * id.x + 1u] = vec4u(hit.geometryIndex, hit.instanceIndex, hit.instanceID, hit.contributionAndKind);
}
