// Computes the boxes of a level's inner children from the level below. The first argument is the level. With the second
// set, one workgroup takes all of a job's top levels in turn.

import "./nodes.wgsl";
import "./tasks.wgsl";

fn boundsOf(boxes: NodeBoxes) -> Box {
  let low = transpose(boxes.low);
  let high = transpose(boxes.high);
  return Box(min(min(low[0], low[1]), min(low[2], low[3])), max(max(high[0], high[1]), max(high[2], high[3])));
}

// A leaf keeps the box that it has. Loading some node for it too lets all loads be in flight together.
fn childBox(job: Job, node: u32, child: u32, stored: Box) -> Box {
  let isLeaf = child >= RT_LEAF_BIT;
  let below = boundsOf(loadBoxes(nodeAt(job, select(child, node, isLeaf))));
  return Box(select(below.low, stored.low, isLeaf), select(below.high, stored.high, isLeaf));
}

// Returns the box around all four children.
fn refitNode(job: Job, node: u32) -> Box {
  let children = rtHeapLoad(nodeAt(job, node) + RT_NODE_CHILDREN);
  let stored = loadBoxes(nodeAt(job, node));
  let low = transpose(stored.low);
  let high = transpose(stored.high);
  let a = childBox(job, node, children.x, Box(low[0], high[0]));
  let b = childBox(job, node, children.y, Box(low[1], high[1]));
  let c = childBox(job, node, children.z, Box(low[2], high[2]));
  let d = childBox(job, node, children.w, Box(low[3], high[3]));
  storeBoxes(nodeAt(job, node), a, b, c, d);
  return unite(unite(a, b), unite(c, d));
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
      let box = refitNode(job, node);
      if (node == 0u) {
        let header = job.records - RT_HEADER_QUADS;
        rtHeapStore(header + RT_HEADER_MIN, vec4u(bitcast<vec3u>(box.low), job.primitiveCount));
        rtHeapStore(header + RT_HEADER_MAX, vec4u(bitcast<vec3u>(box.high), levelEnd(job, RT_MAX_DEPTH - 1u)));
      }
    }
    storageBarrier();
  }
}
