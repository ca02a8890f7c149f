// Pairs triangles that share an edge and are near each other in one chunk of the Morton order. Each key becomes the
// triangle's partner in the chunk, which is itself if it has none, and above that the turns of the two.
// Clustering has no binding left for the counters, so the keys also take it the job's typical area.

import "./boxes.wgsl";
import "./geometries.wgsl";
import "./links.wgsl";
import "./tasks.wgsl";

var<storage, read> counters: array<u32>;
var<storage, read_write> keys: array<vec2u>;

// Each round pairs those that are each other's best choice among the triangles that are left.
const ROUNDS = 4u;
// A pair's box may have this many times the area of its triangles' two together.
const MAX_GROWTH = 1.5;

// A hash of the edge opposite each corner, which is negated if the edge is reversed. Then the triangle's ordinal.
var<workgroup> edges: array<vec4u, CHUNK_SIZE>;
var<workgroup> wishes: array<u32, CHUNK_SIZE>;
var<workgroup> isTaken: array<bool, CHUNK_SIZE>;

fn hashCorner(quad: vec4u) -> u32 {
  var hash = quad.w;
  for (var i = 0u; i < 3u; i++) {
    hash = (hash ^ quad[i]) * 0x9e3779b1u;
    hash ^= hash >> 15u;
  }
  return hash;
}

// For each edge, the nearest triangle in the order that seems to have it reversed, with its turn above. Else NONE.
fn findNeighbors(own: u32, count: u32, radius: u32) -> vec3u {
  let wanted = vec3u() - edges[own].xyz;
  var found = vec3u(NONE);
  for (var i = 2u * radius; i > 0u; i--) {
    let other = select(own + (i + 1u) / 2u, own - i / 2u, i % 2u == 0u);
    if (other < count) {
      let theirs = edges[other];
      found = select(found, vec3u(other), wanted == theirs.xxx);
      found = select(found, vec3u(other | (1u << KEY_TURNS)), wanted == theirs.yyy);
      found = select(found, vec3u(other | (2u << KEY_TURNS)), wanted == theirs.zzz);
    }
  }
  return found;
}

// Lower is better, and the same from both sides. NONE if the hashes have misled, or the pair would be a bad one.
fn rankPair(job: Job, own: u32, turn: u32, neighbor: u32) -> u32 {
  if (neighbor == NONE) {
    return NONE;
  }
  let other = neighbor % CHUNK_SIZE;
  let ordinals = vec2u(edges[own].w, edges[other].w);
  let ours = cornersAt(job, ordinals.x) + (turn + vec2u(1u, 2u)) % 3u;
  let theirs = cornersAt(job, ordinals.y) + ((neighbor >> KEY_TURNS) + vec2u(2u, 1u)) % 3u;
  let isShared = all(rtHeapLoad(ours.x) == rtHeapLoad(theirs.x)) & all(rtHeapLoad(ours.y) == rtHeapLoad(theirs.y));
  let a = inputBox(job, min(ordinals.x, ordinals.y));
  let b = inputBox(job, max(ordinals.x, ordinals.y));
  // In units of the pair's size, so that no area overflows or vanishes.
  let both = unite(a, b);
  let scale = rtUnitScale(both.high - both.low);
  let apart = halfArea(Box(vec3f(), (a.high - a.low) * scale)) + halfArea(Box(vec3f(), (b.high - b.low) * scale));
  let together = halfArea(Box(vec3f(), (both.high - both.low) * scale));
  if (!isShared || isEmpty(a) || isEmpty(b) || !(together < MAX_GROWTH * apart)) {
    return NONE;
  }
  return (u32(together / apart * 4096.0) << 16u) | ((max(own, other) - min(own, other)) << 8u) | min(own, other);
}

// The geometric mean, as the top bits of a float.
fn typicalArea(job: Job) -> u32 {
  let at = job.counters + BOUNDS_COUNTERS;
  return u32(16.0 * f32(counters[at]) / f32(max(counters[at + 1u], 1u))) << 20u;
}

@compute @workgroup_size(CHUNK_SIZE)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) own: u32) {
  if (!hasTask(workgroup)) {
    return;
  }
  let task = taskOf(workgroup);
  let job = loadJob(task.job);
  let count = min(job.primitiveCount - task.index * CHUNK_SIZE, CHUNK_SIZE);
  let key = job.firstKey + task.index * CHUNK_SIZE + min(own, count - 1u);
  let ordinal = keys[key].y;
  let at = cornersAt(job, ordinal);
  let hashes = vec3u(hashCorner(rtHeapLoad(at)), hashCorner(rtHeapLoad(at + 1u)), hashCorner(rtHeapLoad(at + 2u)));
  edges[own] = vec4u(hashes.yzx - hashes.zxy, ordinal);
  workgroupBarrier();

  let neighbors = findNeighbors(own, count, dispatch.arguments.x);
  let geometry = findGeometry(job, ordinal);
  var ranks = vec3u(NONE);
  for (var turn = 0u; turn < 3u && own < count; turn++) {
    // A vertex's index means something only within its geometry.
    if (edges[neighbors[turn] % CHUNK_SIZE].w - geometry.firstOrdinal < geometry.primitiveCount) {
      ranks[turn] = rankPair(job, own, turn, neighbors[turn]);
    }
  }

  let others = neighbors % CHUNK_SIZE;
  var result = own;
  for (var round = 0u; round < ROUNDS; round++) {
    ranks = select(ranks, vec3u(NONE), vec3(isTaken[others.x], isTaken[others.y], isTaken[others.z]));
    let best = min(min(ranks.x, ranks.y), ranks.z);
    let turn = select(select(2u, 1u, ranks.y == best), 0u, ranks.x == best);
    let isWishing = best != NONE && result == own;
    wishes[own] = select(NONE, others[turn], isWishing);
    workgroupBarrier();
    if (isWishing && wishes[others[turn]] == own) {
      result = neighbors[turn] | (turn << (KEY_TURNS + 2u));
      isTaken[own] = true;
    }
    workgroupBarrier();
  }
  if (own < count) {
    keys[key].x = result | typicalArea(job);
  }
}
