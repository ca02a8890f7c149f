// The second half of a radix sorting pass: moves a tile's keys to their places, keeping equal digits in order.

import "./tasks.wgsl";

var<storage, read> counters: array<u32>;
var<storage, read> keys: array<vec2u>;
var<storage, read_write> otherKeys: array<vec2u>;

const MASK_WORDS = RADIX / 32u;

// Where the next key with each digit goes.
var<workgroup> offsets: array<u32, RADIX>;
// For each digit, a bit for each thread that holds it. This ranks keys without subgroups.
var<workgroup> holders: array<array<atomic<u32>, RADIX>, MASK_WORDS>;

// Sums the counts itself, which is cheaper than a scan in dispatches of its own.
fn firstOffset(job: Job, tile: Task, digit: u32) -> u32 {
  let ownGroup = tile.index >> job.groupShift;
  var total = 0u;
  var before = 0u;
  for (var group = 0u; (group << job.groupShift) < tile.count; group++) {
    let count = counters[groupRow(job, tile.count, group) + digit];
    total += count;
    before += select(0u, count, group < ownGroup);
  }
  for (var earlier = ownGroup << job.groupShift; earlier < tile.index; earlier++) {
    before += counters[job.tileCounts + earlier * RADIX + digit];
  }
  var sum = total;
  for (var reach = 1u; reach < RADIX; reach *= 2u) {
    offsets[digit] = sum;
    workgroupBarrier();
    if (digit >= reach) {
      sum += offsets[digit - reach];
    }
    workgroupBarrier();
  }
  return job.firstKey + sum - total + before;
}

@compute @workgroup_size(RADIX)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) thread: u32) {
  if (!hasTask(workgroup)) {
    return;
  }
  let tile = taskOf(workgroup);
  let job = loadJob(tile.job);
  let offset = firstOffset(job, tile, thread);
  offsets[thread] = offset;
  let end = min((tile.index + 1u) * TILE_SIZE, job.primitiveCount);
  let ownWord = thread / 32u;
  let ownBit = 1u << (thread % 32u);
  for (var start = tile.index * TILE_SIZE; start < end; start += RADIX) {
    let hasKey = start + thread < end;
    let key = keys[job.firstKey + min(start + thread, end - 1u)];
    let digit = digitOf(key);
    if (hasKey) {
      atomicOr(&holders[ownWord][digit], ownBit);
    }
    workgroupBarrier();
    if (hasKey) {
      var position = offsets[digit] + countOneBits(atomicLoad(&holders[ownWord][digit]) & (ownBit - 1u));
      for (var word = 0u; word < ownWord; word++) {
        position += countOneBits(atomicLoad(&holders[word][digit]));
      }
      otherKeys[position] = key;
    }
    workgroupBarrier();
    var placed = 0u;
    for (var word = 0u; word < MASK_WORDS; word++) {
      placed += countOneBits(atomicExchange(&holders[word][thread], 0u));
    }
    offsets[thread] += placed;
    workgroupBarrier();
  }
}
