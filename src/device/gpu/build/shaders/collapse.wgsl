// Turns one level of the binary tree into four-wide nodes, from the top; the first argument is the level. It writes each
// node's children and the ordinals of its leaves' records, and leaves a note in each child node for the next level.
// Which index a node gets depends on timing, but the order of children, and so of traversal, does not.

import "./links.wgsl";
import "./tasks.wgsl";
import { layoutConstants } from "../../shaderConstants.js";
extern rtHeapStore, rtHeapLoad;

var<storage, read> links: array<Link>;
var<storage, read_write> counters: array<atomic<u32>>;

fn linkOf(job: Job, id: u32) -> Link {
  if (id >= PRIMITIVE_ID) {
    return Link(id, NONE, 1u, LINK_IS_LEAF);
  }
  return links[job.firstKey + id];
}

fn rootId(job: Job) -> u32 {
  let units = unitsIn(job, job.primitiveCount);
  if (units > 1u) {
    return units - 2u;
  }
  return select(PRIMITIVE_ID, pairLink(job, 0u), job.primitiveCount == 2u);
}

fn levelCounter(job: Job, level: u32) -> u32 {
  return job.counters + BOUNDS_COUNTERS + level;
}

// The root is not counted, because the counters start at zero.
fn levelSize(job: Job, level: u32) -> u32 {
  return select(atomicLoad(&counters[levelCounter(job, level)]), 1u, level == 0u);
}

// With no depth to spare, a node must take two binary levels on both sides.
fn leftShare(link: Link, children: u32, isTight: bool) -> u32 {
  if (children == 2u) {
    return 1u;
  }
  if (children == 4u && isTight && (link.choices & LINK_SPLITS_EVENLY) != 0u) {
    return 2u;
  }
  return (link.choices >> select(LINK_LEFT_OF_FOUR, LINK_LEFT_OF_THREE, children == 3u)) & 3u;
}

fn placePrimitives(job: Job, subtree: u32, firstRecord: u32) {
  var waiting: array<u32, 2u * MAX_LEAF_UNITS>;
  waiting[0] = subtree;
  var record = firstRecord;
  for (var top = 1u; top > 0u;) {
    top--;
    var id = waiting[top];
    while (id < PRIMITIVE_ID) {
      let link = links[job.firstKey + id];
      waiting[top] = link.right;
      top++;
      id = link.left;
    }
    rtHeapStore(job.records + record * RT_PRIMITIVE_QUADS + 2u, vec4u(id - PRIMITIVE_ID));
    record++;
  }
}

fn collapseNode(job: Job, level: u32, node: u32, nextLevelStart: u32) {
  let at = job.nodes + node * RT_NODE_QUADS;
  // The subtree below the node, and its first record.
  let note = select(rtHeapLoad(at).xy, vec2u(rootId(job), 0u), level == 0u);
  var ids = array(note.x, 0u, 0u, 0u);
  var subtrees: array<Link, 4>;
  subtrees[0] = linkOf(job, note.x);
  let childCount = min(4u, unitsIn(job, min(subtrees[0].primitiveCount, job.primitiveCount)));
  let isTight = (subtrees[0].choices & LINK_HEIGHT) > 2u * (job.levels - level - 1u);

  var shares = array(childCount, 0u, 0u, 0u);
  var innerCount = 0u;
  for (var i = 0u; i < childCount; i++) {
    while (shares[i] > 1u) {
      let link = subtrees[i];
      let left = leftShare(link, shares[i], isTight);
      ids[i + left] = link.right;
      subtrees[i + left] = linkOf(job, link.right);
      shares[i + left] = shares[i] - left;
      ids[i] = link.left;
      subtrees[i] = linkOf(job, link.left);
      shares[i] = left;
    }
    innerCount += u32((subtrees[i].choices & LINK_IS_LEAF) == 0u);
  }

  var nextNode = nextLevelStart;
  if (innerCount > 0u) {
    nextNode += atomicAdd(&counters[levelCounter(job, level + 1u)], innerCount);
  }
  var children = array(RT_EMPTY_CHILD, RT_EMPTY_CHILD, RT_EMPTY_CHILD, RT_EMPTY_CHILD);
  var record = note.y;
  for (var i = 0u; i < childCount; i++) {
    let leaf = RT_LEAF_BIT | (subtrees[i].primitiveCount << RT_LEAF_COUNT_SHIFT);
    if ((subtrees[i].choices & LINK_IS_LEAF) == 0u) {
      rtHeapStore(job.nodes + nextNode * RT_NODE_QUADS, vec4u(ids[i], record, 0u, 0u));
      children[i] = nextNode;
      nextNode++;
    } else if (job.kind == RT_KIND_INSTANCES) {
      children[i] = leaf | (ids[i] - PRIMITIVE_ID);
    } else {
      placePrimitives(job, ids[i], record);
      children[i] = leaf | record;
    }
    record += subtrees[i].primitiveCount;
  }
  rtHeapStore(at + RT_NODE_CHILDREN, vec4u(children[0], children[1], children[2], children[3]));
}

fn writeHeader(job: Job) {
  let header = job.records - RT_HEADER_QUADS;
  var total = 0u;
  for (var level = 0u; level < RT_MAX_DEPTH; level += 4u) {
    let first = total + levelSize(job, level);
    let second = first + levelSize(job, level + 1u);
    let third = second + levelSize(job, level + 2u);
    total = third + levelSize(job, level + 3u);
    rtHeapStore(header + RT_HEADER_LEVEL_ENDS + level / 4u, vec4u(first, second, third, total));
  }
}

@compute @workgroup_size(LEVEL_THREADS)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) thread: u32) {
  if (!hasTask(workgroup)) {
    return;
  }
  let task = taskOf(workgroup);
  let job = loadJob(task.job);
  let level = dispatch.arguments.x;
  let first = task.index * LEVEL_THREADS + thread;
  // The deepest level that is allowed makes no nodes, so the counts are final.
  if (first == 0u && level == job.levels - 1u) {
    writeHeader(job);
  }
  let size = levelSize(job, level);
  if (first >= size) {
    return;
  }
  var start = 0u;
  for (var above = 0u; above < level; above++) {
    start += levelSize(job, above);
  }
  for (var i = first; i < size; i += task.count * LEVEL_THREADS) {
    collapseNode(job, level, start + i, start + size);
  }
}
