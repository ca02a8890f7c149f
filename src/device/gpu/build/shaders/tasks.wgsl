// How a workgroup finds its work. No workgroup waits for another or reads what another wrote in the same dispatch:
// some GPUs promise no progress across workgroups, and WGSL has no fence that spans them.

import { planRecords } from "./plan.js";

struct Dispatch {
  firstTask: u32,
  taskCount: u32,
  arguments: vec2u,
}

fn taskIndex(workgroup: vec3u) -> u32 {
  return workgroup.x + workgroup.y * DISPATCH_WIDTH;
}

// The last row of a dispatch may have more workgroups than tasks.
fn hasTask(workgroup: vec3u) -> bool {
  return taskIndex(workgroup) < dispatch.taskCount;
}

fn taskOf(workgroup: vec3u) -> Task {
  return loadTask(dispatch.firstTask + taskIndex(workgroup) * TASK_WORDS);
}

// The row of digit counts that sums a group of tiles, in the sorting pass that the second argument numbers.
fn groupRow(job: Job, tileCount: u32, group: u32) -> u32 {
  if (job.groupShift == 0u) {
    return job.tileCounts + group * RADIX;
  }
  let groupCount = ((tileCount - 1u) >> job.groupShift) + 1u;
  return job.groupCounts + (dispatch.arguments.y * groupCount + group) * RADIX;
}

// The first argument of a sorting pass is its shift.
fn digitOf(key: vec2u) -> u32 {
  return (key.x >> dispatch.arguments.x) % RADIX;
}
