// Writes a BLAS's corners in input order, where its records will be. Two corners are the same if their quads are: the
// spare lane holds the vertex's index if an update may part vertices that now coincide. An inactive primitive has NONE.

import "./boxes.wgsl";
import "./geometries.wgsl";
import "./primitives.wgsl";
import "./tasks.wgsl";
extern rtHeapStore;

@compute @workgroup_size(CHUNK_SIZE)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) thread: u32) {
  let task = taskOf(workgroup);
  let job = loadJob(task.job);
  let ordinal = task.index * CHUNK_SIZE + thread;
  if (!hasTask(workgroup) || ordinal >= job.primitiveCount) {
    return;
  }
  let geometry = findGeometry(job, ordinal);
  let corners = readPrimitive(job, geometry, ordinal - geometry.firstOrdinal);
  let names = select(corners.vertices * job.mayDeform, vec3u(NONE), corners.flags == RT_PRIMITIVE_INACTIVE);
  let at = cornersAt(job, ordinal);
  rtHeapStore(at, vec4u(bitcast<vec3u>(corners.a), names.x));
  rtHeapStore(at + 1u, vec4u(bitcast<vec3u>(corners.b), names.y));
  rtHeapStore(at + 2u, vec4u(bitcast<vec3u>(corners.c), names.z));
}
