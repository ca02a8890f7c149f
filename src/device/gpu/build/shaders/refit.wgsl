// Computes the boxes of a level's inner children from the level below. The first argument is the level. With the second
// set, one workgroup takes all of a job's top levels in turn.

import "./nodes.wgsl";
import "./tasks.wgsl";

// A leaf keeps the box that it has. Loading some node for it too lets all loads be in flight together.
fn childBox(job: Job, node: u32, child: u32, stored: Box) -> Box {
  let isLeaf = child >= RT_LEAF_BIT;
  let below = uniteAll(loadBoxes(rtNodeAt(job.records, select(child, node, isLeaf))));
  return Box(select(below.low, stored.low, isLeaf), select(below.high, stored.high, isLeaf));
}

fn refitNode(job: Job, index: u32) {
  let at = rtNodeAt(job.records, index);
  let children = rtHeapLoad(at + RT_NODE_CHILDREN);
  // Most nodes hold only leaves.
  if (all(children >= vec4u(RT_LEAF_BIT))) {
    return;
  }
  let stored = loadBoxes(at);
  storeBoxes(
    at,
    childBox(job, index, children.x, stored[0]),
    childBox(job, index, children.y, stored[1]),
    childBox(job, index, children.z, stored[2]),
    childBox(job, index, children.w, stored[3]),
  );
}

@compute @workgroup_size(CHUNK_SIZE)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) thread: u32) {
  if (!hasTask(workgroup)) {
    return;
  }
  let task = taskOf(workgroup);
  let job = loadJob(task.job);
  let top = dispatch.arguments.x;
  for (var below = select(top + 1u, job.topLevels, dispatch.arguments.y != 0u); below > top; below--) {
    let level = below - 1u;
    let start = select(levelEnd(job, max(level, 1u) - 1u), 0u, level == 0u);
    let end = levelEnd(job, level);
    for (var node = start + task.index * CHUNK_SIZE + thread; node < end; node += task.count * CHUNK_SIZE) {
      refitNode(job, node);
    }
    storageBarrier();
  }
}
