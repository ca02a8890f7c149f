// Bounds the points that each job sorts. The counters start at zero, so the minimum is kept as a maximum of negatives.
// It also sums the logarithms of the areas, in pairs of octaves, and counts them.

import "./boxes.wgsl";
import "./tasks.wgsl";

var<storage, read_write> counters: array<atomic<u32>>;

var<workgroup> bounds: array<atomic<u32>, LEVEL_COUNTERS>;

@compute @workgroup_size(CHUNK_SIZE)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) thread: u32) {
  if (!hasTask(workgroup)) {
    return;
  }
  let task = taskOf(workgroup);
  let job = loadJob(task.job);
  let ordinal = min(task.index * CHUNK_SIZE + thread, job.primitiveCount - 1u);
  let box = inputBox(job, ordinal);
  if (!isEmpty(box)) {
    let point = sortingPoint(job, ordinal, box);
    let low = toOrdered(-point);
    let high = toOrdered(point);
    atomicMax(&bounds[0], low.x);
    atomicMax(&bounds[1], low.y);
    atomicMax(&bounds[2], low.z);
    atomicMax(&bounds[3], high.x);
    atomicMax(&bounds[4], high.y);
    atomicMax(&bounds[5], high.z);
    // A float's top bits are its logarithm, here in eighths of an octave.
    atomicAdd(&bounds[6], bitcast<u32>(abs(halfArea(box))) >> 20u);
    atomicAdd(&bounds[7], 1u);
  }
  workgroupBarrier();
  if (thread < BOUNDS_COUNTERS) {
    atomicMax(&counters[job.counters + thread], atomicLoad(&bounds[thread]));
  } else if (thread < LEVEL_COUNTERS) {
    atomicAdd(&counters[job.counters + thread], atomicLoad(&bounds[thread]) >> select(0u, 4u, thread == BOUNDS_COUNTERS));
  }
}
