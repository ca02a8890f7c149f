// Traces a buffer of rays into a buffer of hit records.

import "./traceRay.wgsl";
extern WORKGROUP_SIZE, FLAGS, IS_FLAT;

struct Batch {
  // Of the TLAS.
  records: u32,
  primitiveCount: u32,
  mask: u32,
  count: u32,
  // In quads, from the start of each binding.
  firstRay: u32,
  firstHit: u32,
  // Of the table of filters, if there is one.
  firstGroupWord: u32,
}

var<uniform> batch: Batch;
var<storage, read> rays: array<vec4f>;
var<storage, read_write> hits: array<vec4u>;

var<private> filteredRay: RayDescriptor;

fn firstGroupWord() -> u32 {
  return batch.firstGroupWord;
}

fn rtTlas() -> RtStructure {
  return RtStructure(batch.records, 0u, batch.primitiveCount);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= batch.count) {
    return;
  }
  let start = rays[batch.firstRay + 2u * id.x];
  let end = rays[batch.firstRay + 2u * id.x + 1u];
  let ray = RayDescriptor(start.xyz, start.w, end.xyz, end.w);
  filteredRay = ray;
  let hit = rtTraceTriangles(FLAGS, batch.mask, ray, IS_FLAT != 0u);
  hits[batch.firstHit + 2u * id.x] = vec4u(bitcast<vec3u>(vec3f(hit.t, hit.u, hit.v)), hit.primitiveIndex);
  hits[batch.firstHit + 2u * id.x + 1u] = vec4u(hit.geometryIndex, hit.instanceIndex, hit.instanceID, hit.contributionAndKind);
}
