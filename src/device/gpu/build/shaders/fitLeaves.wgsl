// Computes the boxes of all leaves, on every level at once, with a thread for each child of a node.

import "./nodes.wgsl";
import "./tasks.wgsl";

const NODES_AT_ONCE = LEVEL_THREADS / 4u;

var<workgroup> boxes: array<Box, LEVEL_THREADS>;
var<workgroup> nodeCount: u32;

fn leafBox(job: Job, child: u32) -> Box {
  var box = EMPTY_BOX;
  for (var i = 0u; i < rtLeafCount(child); i++) {
    box = unite(box, recordBox(job, (child & RT_LEAF_FIRST_MASK) + i));
  }
  return box;
}

@compute @workgroup_size(LEVEL_THREADS)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) thread: u32) {
  if (!hasTask(workgroup)) {
    return;
  }
  let task = taskOf(workgroup);
  let job = loadJob(task.job);
  if (thread == 0u) {
    nodeCount = levelEnd(job, RT_MAX_DEPTH - 1u);
  }
  let count = workgroupUniformLoad(&nodeCount);
  for (var first = task.index * NODES_AT_ONCE; first < count; first += task.count * NODES_AT_ONCE) {
    let node = first + thread / 4u;
    if (node < count) {
      boxes[thread] = leafBox(job, rtHeapLoad(nodeAt(job, node) + RT_NODE_CHILDREN)[thread % 4u]);
    }
    workgroupBarrier();
    if (node < count && thread % 4u == 0u) {
      storeBoxes(nodeAt(job, node), boxes[thread], boxes[thread + 1u], boxes[thread + 2u], boxes[thread + 3u]);
    }
    workgroupBarrier();
  }
}
