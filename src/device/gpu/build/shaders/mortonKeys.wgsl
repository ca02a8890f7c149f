// Writes (key, ordinal) pairs. The key is the last 32 bits of a Morton code as long as the first argument; with the
// second set, the pairs are already sorted by a less significant word and keep their order.

import "./boxes.wgsl";
import "./tasks.wgsl";

var<storage, read> counters: array<u32>;
var<storage, read_write> keys: array<vec2u>;

fn readBound(at: u32) -> vec3f {
  return fromOrdered(vec3u(counters[at], counters[at + 1u], counters[at + 2u]));
}

// Each bit halves the cell's longest side. Cells stay near cubes, and a flat mesh spends no bits on its thickness.
fn mortonCode(point: vec3f, low: vec3f, high: vec3f, bits: u32) -> u32 {
  var cell = 0.5 * high - 0.5 * low;
  var offset = 0.5 * point - 0.5 * low;
  var code = 0u;
  for (var i = 0u; i < bits; i++) {
    let isX = cell.x >= max(cell.y, cell.z);
    let isY = !isX && cell.y >= cell.z;
    let axis = vec3(isX, isY, !isX && !isY);
    cell = select(cell, 0.5 * cell, axis);
    let isUpper = axis & (offset >= cell);
    offset = select(offset, offset - cell, isUpper);
    code = (code << 1u) | u32(any(isUpper));
  }
  return code;
}

@compute @workgroup_size(CHUNK_SIZE)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) thread: u32) {
  let task = taskOf(workgroup);
  let job = loadJob(task.job);
  let index = task.index * CHUNK_SIZE + thread;
  if (!hasTask(workgroup) || index >= job.primitiveCount) {
    return;
  }
  let ordinal = select(index, keys[job.firstKey + index].y, dispatch.arguments.y != 0u);
  let box = inputBox(job, ordinal);
  // Inactive primitives go last, where they end up under one empty box.
  var key = NONE;
  if (!isEmpty(box)) {
    key = mortonCode(sortingPoint(job, ordinal, box), -readBound(job.counters), readBound(job.counters + 3u), dispatch.arguments.x);
  }
  keys[job.firstKey + index] = vec2u(key, ordinal);
}
