// Writes a BLAS's records from its inputs and computes the boxes of all leaves, on every level at once, with a thread for
// each child of a node.

import "./geometries.wgsl";
import "./nodes.wgsl";
import "./primitives.wgsl";
import "./tasks.wgsl";

const NODES_AT_ONCE = LEVEL_THREADS / 4u;

var<workgroup> boxes: array<Box, LEVEL_THREADS>;
var<workgroup> nodeCount: u32;

// One primitive of a record: its corners from the one that it does not share, and its two spare words.
struct Half {
  corners: mat3x3f,
  index: u32,
  flags: u32,
}

// In a record that collapsing has just placed, the index is still an ordinal.
fn readHalf(job: Job, given: u32, flags: u32) -> Half {
  var geometry = geometryAt(job, flags & RT_LOW_24);
  var index = given;
  if (job.isUpdate == 0u) {
    geometry = findGeometry(job, given);
    index -= geometry.firstOrdinal;
  }
  let read = readPrimitive(job, geometry, index);
  var corners = mat3x3f(read.a, read.b, read.c);
  if (rtTurnOf(flags) == 1u) {
    corners = mat3x3f(read.b, read.c, read.a);
  } else if (rtTurnOf(flags) == 2u) {
    corners = mat3x3f(read.c, read.a, read.b);
  }
  return Half(corners, index, (flags & ~((1u << RT_PRIMITIVE_TURN_SHIFT) - 1u)) | geometry.indexAndFlags | read.flags);
}

fn leafBox(job: Job, leaf: u32) -> Box {
  var box = EMPTY_BOX;
  let count = select(0u, rtLeafCount(leaf), leaf >= RT_LEAF_BIT);
  if (job.kind == RT_KIND_INSTANCES && count > 0u) {
    return inputBox(job, leaf & RT_LEAF_FIRST_MASK);
  }
  var at = job.records + (leaf & RT_LEAF_FIRST_MASK);
  var first = Half();
  // A primitive in each turn, so that there is one copy of the code that reads it.
  for (var done = 0u; done < count;) {
    let isSecond = (first.flags & RT_PRIMITIVE_HAS_SECOND) != 0u;
    let half = readHalf(job, rtHeapLoad(at + select(0u, 3u, isSecond)).w, rtLoadFlags(at + u32(isSecond)));
    let isActive = (half.flags & RT_PRIMITIVE_INACTIVE) == 0u;
    if (isActive) {
      box = unite(box, primitiveBox(half.corners[0], half.corners[1], half.corners[2]));
    }
    if (!isSecond) {
      first = half;
    } else {
      rtHeapStore(at + 3u, vec4u(bitcast<vec3u>(half.corners[0]), half.index));
    }
    // The shared corners come from a triangle that has them.
    if (isSecond && isActive) {
      first.corners = mat3x3f(first.corners[0], half.corners[2], half.corners[1]);
    }
    if ((half.flags & RT_PRIMITIVE_HAS_SECOND) == 0u) {
      rtHeapStore(at, vec4u(bitcast<vec3u>(first.corners[0]), first.index));
      rtHeapStore(at + 1u, vec4u(bitcast<vec3u>(first.corners[1]), first.flags));
      rtHeapStore(at + 2u, vec4u(bitcast<vec3u>(first.corners[2]), select(0u, half.flags, isSecond)));
      at += select(RT_PRIMITIVE_QUADS, RT_PAIR_QUADS, isSecond);
      first.flags = 0u;
      done++;
    }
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
      boxes[thread] = leafBox(job, rtHeapLoad(rtNodeAt(job.records, node) + RT_NODE_CHILDREN)[thread % 4u]);
    }
    workgroupBarrier();
    if (node < count && thread % 4u == 0u) {
      storeBoxes(rtNodeAt(job.records, node), boxes[thread], boxes[thread + 1u], boxes[thread + 2u], boxes[thread + 3u]);
    }
    workgroupBarrier();
  }
}
