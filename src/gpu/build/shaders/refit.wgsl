// Computes the boxes of one level of nodes from the levels below; the first argument is the level.

fn levelEnd(header: u32, level: u32) -> u32 {
  return rtHeapLoad(header + RT_HEADER_LEVEL_ENDS + level / 4u)[level % 4u];
}

fn lowest(plane: u32) -> f32 {
  let v = rtLoadFloats(plane);
  return min(min(v.x, v.y), min(v.z, v.w));
}

fn highest(plane: u32) -> f32 {
  let v = rtLoadFloats(plane + 1u);
  return max(max(v.x, v.y), max(v.z, v.w));
}

fn childBox(job: Job, child: u32) -> Box {
  if (child < RT_LEAF_BIT) {
    let planes = job.nodes + child * RT_NODE_QUADS + vec3u(RT_NODE_X, RT_NODE_Y, RT_NODE_Z);
    return Box(vec3f(lowest(planes.x), lowest(planes.y), lowest(planes.z)), vec3f(highest(planes.x), highest(planes.y), highest(planes.z)));
  }
  var box = EMPTY_BOX;
  for (var i = 0u; i < rtLeafCount(child); i++) {
    box = unite(box, recordBox(job, (child & RT_LEAF_FIRST_MASK) + i));
  }
  return box;
}

fn storePlanes(at: u32, low: vec4f, high: vec4f) {
  rtHeapStore(at, bitcast<vec4u>(low));
  rtHeapStore(at + 1u, bitcast<vec4u>(high));
}

// Returns the box around all four children.
fn refitNode(job: Job, node: u32) -> Box {
  let at = job.nodes + node * RT_NODE_QUADS;
  let children = rtHeapLoad(at + RT_NODE_CHILDREN);
  let a = childBox(job, children.x);
  let b = childBox(job, children.y);
  let c = childBox(job, children.z);
  let d = childBox(job, children.w);
  let low = transpose(mat4x3f(a.low, b.low, c.low, d.low));
  let high = transpose(mat4x3f(a.high, b.high, c.high, d.high));
  storePlanes(at + RT_NODE_X, low[0], high[0]);
  storePlanes(at + RT_NODE_Y, low[1], high[1]);
  storePlanes(at + RT_NODE_Z, low[2], high[2]);
  return unite(unite(a, b), unite(c, d));
}

@compute @workgroup_size(LEVEL_THREADS)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) thread: u32) {
  if (!hasTask(workgroup)) {
    return;
  }
  let task = taskOf(workgroup);
  let job = loadJob(task.job);
  let level = dispatch.arguments.x;
  let header = job.records - RT_HEADER_QUADS;
  let start = select(levelEnd(header, max(level, 1u) - 1u), 0u, level == 0u);
  let end = levelEnd(header, level);
  for (var node = start + task.index * LEVEL_THREADS + thread; node < end; node += task.count * LEVEL_THREADS) {
    let box = refitNode(job, node);
    if (node == 0u) {
      rtHeapStore(header + RT_HEADER_MIN, vec4u(bitcast<vec3u>(box.low), job.primitiveCount));
      rtHeapStore(header + RT_HEADER_MAX, vec4u(bitcast<vec3u>(box.high), levelEnd(header, RT_MAX_DEPTH - 1u)));
    }
  }
}
