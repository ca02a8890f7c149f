// Poses the vertices of many meshes in one dispatch.

import "./deform.wgsl";
extern TASK_VERTICES;

// The rigs' first quad.
@record(rtRigs0)
struct PoseBatch {
  // The quad from which the offsets of tasks and poses count.
  base: u32,
  tasks: u32,
  taskCount: u32,
}

// One workgroup's vertices.
@record(rtRigs0)
struct PoseTask {
  pose: u32,
  firstVertex: u32,
  vertexCount: u32,
  // The word of `posed` at which the mesh starts.
  output: u32,
}

var<storage, read_write> posed0: array<f32>;

@compute @workgroup_size(TASK_VERTICES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(num_workgroups) size: vec3u, @builtin(local_invocation_index) thread: u32) {
  let batch = loadPoseBatch(0u);
  for (var index = workgroup.x; index < batch.taskCount; index += size.x) {
    let task = loadPoseTask(batch.base + batch.tasks + index);
    let vertex = task.firstVertex + thread;
    if (vertex < task.vertexCount) {
      let position = rtDeform(batch.base + task.pose, vertex);
      let at = task.output + 3u * vertex;
      posed0[at] = position.x;
      posed0[at + 1u] = position.y;
      posed0[at + 2u] = position.z;
    }
  }
}
