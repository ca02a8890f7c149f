// A path kernel is larger than a GPU's instruction cache, so a workgroup's threads trace one ray each and then shade
// together, which fetches the code once. A thread whose path has ended takes a new sample or item at once.

extern PATH_GROUP_SIZE;

struct PathWork {
  // The turn's items that each workgroup takes.
  groupItems: u32,
}

var<uniform> work: PathWork;

var<workgroup> itemsTaken: atomic<u32>;
var<workgroup> threadsDone: atomic<u32>;
var<workgroup> isGroupDone: bool;

// The workgroup's next item of the turn, or one that is beyond any turn.
fn takeFromQueue(group: u32) -> u32 {
  let taken = atomicAdd(&itemsTaken, 1u);
  return select(0x7fffffffu, group * work.groupItems + taken, taken < work.groupItems);
}

fn noteThreadDone(isDone: bool) {
  atomicAdd(&threadsDone, u32(isDone));
}

// Returns whether all its threads are done.
fn waitForGroup(thread: u32) -> bool {
  workgroupBarrier();
  if (thread == 0u) {
    isGroupDone = atomicLoad(&threadsDone) == PATH_GROUP_SIZE;
  }
  return workgroupUniformLoad(&isGroupDone);
}
