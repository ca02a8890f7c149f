// Turns one level of the binary tree into four-wide nodes, from the top; the first argument is the level. It writes each
// node's children and the ordinals of its leaves' records, and leaves a note in each child node for the next level.
// Which index a node gets depends on timing, but the order of children, and so of traversal, does not.

import "../../layout.wgsl";
import "./links.wgsl";
import "./tasks.wgsl";
extern rtHeapStore;

var<storage, read> links: array<Link>;
var<storage, read_write> counters: array<atomic<u32>>;

fn linkOf(job: Job, id: u32) -> Link {
  if (id >= PRIMITIVE_ID) {
    return Link(id, NONE, RT_PRIMITIVE_QUADS, (1u << LINK_RECORDS) | LINK_IS_LEAF);
  }
  return links[job.firstKey + id];
}

fn rootId(job: Job) -> u32 {
  return select(PRIMITIVE_ID, job.primitiveCount - 2u, job.primitiveCount > 1u);
}

fn levelCounter(job: Job, level: u32) -> u32 {
  return job.counters + LEVEL_COUNTERS + level;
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

// Writes the spare lanes of a leaf's records, with ordinals in place of primitive indices.
fn placeRecords(job: Job, subtree: u32, firstQuad: u32) {
  var waiting: array<u32, MAX_LEAF_RECORDS>;
  waiting[0] = subtree;
  var at = job.records + firstQuad;
  for (var top = 1u; top > 0u;) {
    top--;
    var link = linkOf(job, waiting[top]);
    while (recordsIn(link.choices) > 1u) {
      waiting[top] = link.right;
      top++;
      link = linkOf(job, link.left);
    }
    let isPair = link.quadCount == RT_PAIR_QUADS;
    let turns = ((vec2u(link.choices) >> vec2u(LINK_TURNS, LINK_TURNS + 2u)) & vec2u(3u)) << vec2u(RT_PRIMITIVE_TURN_SHIFT);
    rtHeapStore(at, vec4u(link.left - PRIMITIVE_ID));
    rtHeapStore(at + 1u, vec4u(select(0u, turns.x | RT_PRIMITIVE_HAS_SECOND, isPair)));
    if (isPair) {
      rtHeapStore(at + 2u, vec4u(turns.y | RT_PRIMITIVE_IS_SECOND));
      rtHeapStore(at + 3u, vec4u(link.right - PRIMITIVE_ID));
    }
    at += link.quadCount;
  }
}

fn collapseNode(job: Job, level: u32, node: u32, nextLevelStart: u32) {
  let at = rtNodeAt(job.records, node);
  // The subtree below the node, and the first quad of its records.
  let note = select(rtHeapLoad(at).xy, vec2u(rootId(job), 0u), level == 0u);
  var ids = array(note.x, 0u, 0u, 0u);
  var subtrees: array<Link, 4>;
  subtrees[0] = linkOf(job, note.x);
  let childCount = min(4u, min(recordsIn(subtrees[0].choices), job.primitiveCount));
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
    let leaf = RT_LEAF_BIT | (recordsIn(subtrees[i].choices) << RT_LEAF_COUNT_SHIFT);
    if ((subtrees[i].choices & LINK_IS_LEAF) == 0u) {
      rtHeapStore(rtNodeAt(job.records, nextNode), vec4u(ids[i], record, 0u, 0u));
      children[i] = nextNode;
      nextNode++;
    } else if (job.kind == RT_KIND_INSTANCES) {
      children[i] = leaf | (ids[i] - PRIMITIVE_ID);
    } else {
      placeRecords(job, ids[i], record);
      children[i] = leaf | record;
    }
    record += subtrees[i].quadCount;
  }
  rtHeapStore(at + RT_NODE_CHILDREN, vec4u(children[0], children[1], children[2], children[3]));
}

fn writeHeader(job: Job) {
  let header = job.records - RT_HEADER_QUADS;
  var recordQuads = job.primitiveCount * RT_INSTANCE_QUADS;
  if (job.kind != RT_KIND_INSTANCES && job.primitiveCount > 0u) {
    recordQuads = linkOf(job, rootId(job)).quadCount;
  }
  var total = 0u;
  for (var level = 0u; level < RT_MAX_DEPTH; level += 4u) {
    let first = total + levelSize(job, level);
    let second = first + levelSize(job, level + 1u);
    let third = second + levelSize(job, level + 2u);
    total = third + levelSize(job, level + 3u);
    rtHeapStore(header + RT_HEADER_LEVEL_ENDS + level / 4u, vec4u(first, second, third, total));
  }
  rtHeapStore(header, vec4u(total, recordQuads, 0u, 0u));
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
