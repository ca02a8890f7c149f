// One pass of PLOC (Meister and Bittner 2018) in workgroup memory: clusters that are each other's nearest neighbour
// along the Morton order merge, round after round, until a count that the host chose is left. Each merge also works out
// the cheapest way to collapse its subtree to four children a node (after Ylitie, Karras and Laine 2017).
// The first argument is the pass. The very first round merges the triangles that have been paired.

import "./boxes.wgsl";
import "./links.wgsl";
import "./tasks.wgsl";

var<storage, read> keys: array<vec2u>;
var<storage, read_write> links: array<Link>;
var<storage, read_write> clusters: array<Cluster>;

struct Cluster {
  low: vec3f,
  id: u32,
  high: vec3f,
  quadCount: u32,
  // The SAH cost of the subtree as one, two or three children of a node.
  costs: vec3f,
  // Its height and its records, as in a link.
  size: u32,
}

const OWN_AREA_WEIGHT = 0.5;
// Ordinary geometry needs a third of these.
const MAX_ROUNDS = 96u;
const MASK_WORDS = CHUNK_SIZE / 32u;
// The low bits of a distance hold the neighbour's offset.
const OFFSET_BITS = 0x1ffu;

// With the box's area in w.
var<workgroup> lows: array<vec4f, CHUNK_SIZE>;
var<workgroup> highs: array<vec4f, CHUNK_SIZE>;
var<workgroup> costs: array<vec4f, CHUNK_SIZE>;
var<workgroup> ids: array<vec2u, CHUNK_SIZE>;
var<workgroup> partners: array<u32, CHUNK_SIZE>;
// A bit for the earlier cluster of each pair that wants to merge.
var<workgroup> leaders: array<atomic<u32>, MASK_WORDS>;
var<workgroup> tallest: atomic<u32>;
var<workgroup> clustersLeft: u32;

fn boxAt(index: u32) -> Box {
  return Box(lows[index].xyz, highs[index].xyz);
}

fn clusterAt(index: u32) -> Cluster {
  return Cluster(lows[index].xyz, ids[index].x, highs[index].xyz, ids[index].y, costs[index].xyz, u32(costs[index].w));
}

fn setCluster(index: u32, cluster: Cluster) {
  lows[index] = vec4f(cluster.low, halfArea(Box(cluster.low, cluster.high)));
  highs[index] = vec4f(cluster.high, 0.0);
  costs[index] = vec4f(cluster.costs, f32(cluster.size));
  ids[index] = vec2u(cluster.id, cluster.quadCount);
  atomicMax(&tallest, cluster.size & LINK_HEIGHT);
}

fn oneRecord(box: Box, id: u32, quadCount: u32) -> Cluster {
  return Cluster(box.low, id, box.high, quadCount, vec3f(halfArea(box)), 1u << LINK_RECORDS);
}

fn pairClusters(job: Job, first: Cluster, second: Cluster, link: u32, turns: u32) -> Cluster {
  let pair = oneRecord(unite(Box(first.low, first.high), Box(second.low, second.high)), link, RT_PAIR_QUADS);
  links[job.firstKey + link] = Link(first.id, second.id, RT_PAIR_QUADS, pair.size | (turns << LINK_TURNS) | LINK_IS_LEAF);
  return pair;
}

// The area of the union, less part of what the two have anyway. PLOC's plain area leaves more overlap, and traces slower.
fn distanceTo(own: u32, other: u32) -> u32 {
  let distance = halfArea(unite(boxAt(own), boxAt(other))) - OWN_AREA_WEIGHT * (lows[own].w + lows[other].w);
  return bitcast<u32>(max(distance, 0.0)) & 0x7fffffffu & ~OFFSET_BITS;
}

// Ties go to the nearer in order, and between the two next to it by parity: otherwise identical boxes would all look
// the same way and merge one pair a round.
fn nearestNeighbor(own: u32, count: u32, radius: u32) -> u32 {
  let isEven = u32(own % 2u == 0u);
  var best = NONE;
  for (var offset = 1u; offset <= min(radius, count - 1u); offset++) {
    let leftRank = 2u * offset + select(0u, isEven, offset == 1u);
    if (offset <= own) {
      best = min(best, distanceTo(own, own - offset) | leftRank);
    }
    if (own + offset < count) {
      best = min(best, distanceTo(own, own + offset) | (leftRank ^ 1u));
    }
  }
  let offset = (best & OFFSET_BITS) / 2u;
  let isLeft = best % 2u == select(0u, isEven, offset == 1u);
  return select(own + offset, own - offset, isLeft);
}

struct Choice {
  cost: f32,
  leftChildren: u32,
}

// Whether an option is possible decides before its cost does, so that overflow cannot break the tree.
fn cheaper(best: Choice, isPossible: bool, cost: f32, leftChildren: u32) -> Choice {
  if (isPossible && (best.leftChildren == 0u || cost < best.cost)) {
    return Choice(cost, leftChildren);
  }
  return best;
}

// Rays that end at any hit take children in their order, so the likelier blocker goes first: the one with larger records.
fn goesFirst(a: u32, b: u32) -> bool {
  return lows[a].w * f32(ids[b].y) >= lows[b].w * f32(ids[a].y);
}

fn mergeClusters(job: Job, left: Cluster, right: Cluster, link: u32, nodePrice: f32, typicalArea: f32) -> Cluster {
  let box = unite(Box(left.low, left.high), Box(right.low, right.high));
  let quadCount = left.quadCount + right.quadCount;
  let leftRecords = recordsIn(left.size);
  let rightRecords = recordsIn(right.size);
  let recordCount = min(leftRecords + rightRecords, MAX_LEAF_RECORDS + 1u);
  let splitsEvenly = leftRecords >= 2u && rightRecords >= 2u;

  let two = left.costs.x + right.costs.x;
  var three = cheaper(Choice(two, 0u), rightRecords >= 2u, left.costs.x + right.costs.y, 1u);
  three = cheaper(three, leftRecords >= 2u, left.costs.y + right.costs.x, 2u);
  var four = cheaper(Choice(three.cost, 0u), splitsEvenly, left.costs.y + right.costs.y, 2u);
  four = cheaper(four, rightRecords >= 3u, left.costs.x + right.costs.z, 1u);
  four = cheaper(four, leftRecords >= 3u, left.costs.z + right.costs.x, 3u);

  // A visit costs as much as a record's test. Pricing a node's memory too spends it where most rays gain: on large boxes.
  let asNode = halfArea(box) + nodePrice * min(typicalArea, 0.25 * halfArea(box)) + four.cost;
  let asLeaf = halfArea(box) * f32(recordCount);
  // A record has two quads more than it has primitives. The node capacity allows no node above fewer than four primitives.
  let isTooFew = recordCount < 4u && quadCount - 2u * recordCount < 4u;
  let isLeaf = job.kind != RT_KIND_INSTANCES && (isTooFew || (recordCount <= MAX_LEAF_RECORDS && asLeaf <= asNode));
  let size = (max(left.size & LINK_HEIGHT, right.size & LINK_HEIGHT) + 1u) | (recordCount << LINK_RECORDS);
  let choices = size | (three.leftChildren << LINK_LEFT_OF_THREE) | (four.leftChildren << LINK_LEFT_OF_FOUR) |
    select(0u, LINK_IS_LEAF, isLeaf) | select(0u, LINK_SPLITS_EVENLY, splitsEvenly);
  links[job.firstKey + link] = Link(left.id, right.id, quadCount, choices);
  return Cluster(box.low, link, box.high, quadCount, vec3f(select(asNode, asLeaf, isLeaf), two, three.cost), size);
}

fn leadersBefore(index: u32) -> u32 {
  var count = countOneBits(atomicLoad(&leaders[index / 32u]) & ((1u << (index % 32u)) - 1u));
  for (var word = 0u; word < index / 32u; word++) {
    count += countOneBits(atomicLoad(&leaders[word]));
  }
  return count;
}

// Pairing every cluster with the next halves their number, so it is the way out when height or rounds run short.
fn mustHalve(task: Merge, count: u32, round: u32) -> bool {
  let halvings = 32u - countLeadingZeros((count - 1u) / task.remaining);
  return round >= MAX_ROUNDS || atomicLoad(&tallest) + halvings >= task.maxHeight;
}

@compute @workgroup_size(CHUNK_SIZE)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) own: u32) {
  if (!hasTask(workgroup)) {
    return;
  }
  let task = loadMerge(dispatch.firstTask + taskIndex(workgroup) * MERGE_WORDS);
  let job = loadJob(task.job);
  let typicalArea = select(0.0, bitcast<f32>(keys[job.firstKey].x & KEY_AREA), job.kind == RT_KIND_TRIANGLES);
  var count = task.count;
  var key = vec2u();
  if (own < count && dispatch.arguments.x == 0u) {
    key = keys[job.firstKey + task.source + own];
    setCluster(own, oneRecord(inputBox(job, key.y), PRIMITIVE_ID | key.y, RT_PRIMITIVE_QUADS));
  } else if (own < count) {
    setCluster(own, clusters[task.source + own]);
  }
  workgroupBarrier();

  for (var round = 0u; count > task.remaining; round++) {
    var partner = min(own ^ 1u, count - 1u);
    let takesPairs = round == 0u && dispatch.arguments.x == 0u && job.kind == RT_KIND_TRIANGLES;
    if (takesPairs) {
      partner = key.x % CHUNK_SIZE;
    } else if (own < count && !mustHalve(task, count, round)) {
      partner = nearestNeighbor(own, count, task.radius);
    }
    partners[own] = partner;
    if (own < MASK_WORDS) {
      atomicStore(&leaders[own], 0u);
    }
    workgroupBarrier();

    let isPaired = own < count && partner != own && partners[partner] == own;
    if (isPaired && own < partner) {
      atomicOr(&leaders[own / 32u], 1u << (own % 32u));
    }
    workgroupBarrier();

    // A merged cluster takes the place of the later of its two, so that one count both numbers the links and closes the gaps.
    let allowed = count - task.remaining;
    var cluster = Cluster();
    var position = NONE;
    if (own < count) {
      cluster = clusterAt(own);
      let removed = min(leadersBefore(own), allowed);
      position = select(own - removed, NONE, isPaired && own < partner && removed < allowed);
      if (isPaired && partner < own) {
        let rank = leadersBefore(partner);
        let link = task.firstLink + task.count - count + rank;
        if (takesPairs) {
          cluster = pairClusters(job, clusterAt(partner), cluster, link, (key.x & ~KEY_AREA) >> KEY_TURNS);
        } else if (rank < allowed) {
          let first = select(own, partner, goesFirst(partner, own));
          cluster = mergeClusters(job, clusterAt(first), clusterAt(own + partner - first), link, f32(task.nodePrice), typicalArea);
        }
      }
      if (own == count - 1u) {
        clustersLeft = position + 1u;
      }
    }
    workgroupBarrier();
    if (position != NONE) {
      setCluster(position, cluster);
    }
    count = workgroupUniformLoad(&clustersLeft);
  }

  if (own < count) {
    clusters[task.destination + own] = clusterAt(own);
  }
}
