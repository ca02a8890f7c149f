import { BUILD_THREADS } from "../../common/gpuLimits.js";
import { PlanRecord } from "../../../shader/declarations.js";

// What the host tells the build kernels. The host knows every count in advance, so a build needs no read-back and no
// indirect dispatch.

/** Threads in a workgroup, and so primitives or clusters in a chunk. */
export const CHUNK_SIZE = BUILD_THREADS;
/** Keys that one workgroup sorts. */
export const TILE_SIZE = 8 * CHUNK_SIZE;
/** Values of an 8-bit digit, and so words in a row of digit counts. */
export const RADIX = 256;
/** Threads in a workgroup that goes through a level of nodes. */
export const LEVEL_THREADS = 64;
/** Dispatches are this many workgroups wide, and as tall as needed. */
export const DISPATCH_WIDTH = 32768;
export const CLUSTER_BYTES = 48;
export const LINK_BYTES = 16;
export const KEY_BYTES = 8;
/** A job's counters start with its centroid bounds. Two words for its primitives' areas follow, and one for each level. */
export const BOUNDS_COUNTERS = 6;
export const LEVEL_COUNTERS = BOUNDS_COUNTERS + 2;
export const NONE = 0xffffffff;

/** One structure that is built or updated. */
export const jobRecord = new PlanRecord("Job", [
  "kind",
  "primitiveCount",
  // In quads of the heap.
  "records",
  "levels",
  // Those that one workgroup refits.
  "topLevels",
  // The first Geometry in the plan, or the first word of the instance descs in the input arena.
  "inputs",
  "geometryCount",
  // Where its keys and links start; each primitive has room for one.
  "firstKey",
  // These two are 0 or 1.
  "isUpdate",
  "mayDeform",
  // In words of the counters: bounds and levels, the digit counts of each tile, and those of each group of tiles.
  "counters",
  "tileCounts",
  "groupCounts",
  "groupShift",
]);

/** One geometry. Offsets are bytes of the input arena, or NONE. */
export const geometryRecord = new PlanRecord("Geometry", [
  "firstOrdinal",
  "primitiveCount",
  "indexAndFlags",
  "elements",
  "stride",
  "vertexCount",
  "encoding",
  "bits",
  "components",
  "indices",
  "indexBits",
  "transform",
]);

/** What one workgroup does: part `index` of `count` of a job. */
export const taskRecord = new PlanRecord("Task", ["job", "index", "count"]);

/** One workgroup's share of a clustering pass: it merges `count` clusters into `remaining`. */
export const mergeRecord = new PlanRecord("Merge", [
  "job",
  // The first key in the first pass, the first cluster in later ones.
  "source",
  "destination",
  "count",
  "remaining",
  "firstLink",
  "maxHeight",
  "radius",
  "nodePrice",
]);
