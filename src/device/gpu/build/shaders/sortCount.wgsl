// The first half of a radix sorting pass: counts each digit in a tile, and adds the counts to the tile's group.

import "./tasks.wgsl";

var<storage, read_write> counters: array<atomic<u32>>;
var<storage, read> keys: array<vec2u>;

var<workgroup> digitCounts: array<atomic<u32>, RADIX>;

@compute @workgroup_size(RADIX)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) thread: u32) {
  if (!hasTask(workgroup)) {
    return;
  }
  let tile = taskOf(workgroup);
  let job = loadJob(tile.job);
  let end = min((tile.index + 1u) * TILE_SIZE, job.primitiveCount);
  for (var i = tile.index * TILE_SIZE + thread; i < end; i += RADIX) {
    atomicAdd(&digitCounts[digitOf(keys[job.firstKey + i])], 1u);
  }
  workgroupBarrier();
  let count = atomicLoad(&digitCounts[thread]);
  atomicStore(&counters[job.tileCounts + tile.index * RADIX + thread], count);
  if (job.groupShift != 0u && count != 0u) {
    atomicAdd(&counters[groupRow(job, tile.count, tile.index >> job.groupShift) + thread], count);
  }
}
