import { MAX_DEPTH, PrimitiveKind } from "../../../bvh/layout.js";
import { isTopLevel, type StructureShape } from "../../../bvh/shape.js";
import { maxExtent, recordsOf } from "../codec/layout.js";
import type { Allocation } from "../memory/heap.js";
import type { KernelName } from "./buildKernels.js";
import { qualityOf, type Quality } from "./quality.js";
import {
  LEVEL_COUNTERS,
  CHUNK_SIZE,
  CLUSTER_BYTES,
  geometryRecord,
  jobRecord,
  KEY_BYTES,
  LEVEL_THREADS,
  LINK_BYTES,
  mergeRecord,
  RADIX,
  taskRecord,
  TILE_SIZE,
} from "./records.js";

/** A chunk's clusters are merged into this many times fewer in each pass. */
const REDUCTION = 4;
/** Up to this many primitives are not sorted: each simply looks at all the others. */
const MAX_UNSORTED = 16;
const TILES_PER_GROUP_SHIFT = 5;
const MAX_LEVEL_WORKGROUPS = 1024;
/** One workgroup refits a tree of up to this many primitives sooner than a dispatch for each level does. */
const MAX_REFIT_BY_ONE = 2 ** 14;
/** Of a larger tree it takes this many levels, none of which has more nodes than it has threads. */
const TOP_LEVELS = 5;

export type GeometryInput = Parameters<typeof geometryRecord.append>[1];

/** A build or an update whose inputs are in the arena. */
export interface PendingJob {
  allocation: Allocation;
  isUpdate: boolean;
  /** Whether an update may part vertices that coincide now. */
  mayDeform: boolean;
  geometries: GeometryInput[];
  /** The byte offset of a TLAS's descs. */
  instances: number;
}

/** A run of records in the plan, one for each workgroup. */
interface TaskList {
  first: number;
  count: number;
}

export interface Dispatch extends TaskList {
  kernel: KernelName;
  /** What they mean is up to the kernel. */
  arguments: [number, number];
  /** The two key buffers trade places after each sorting pass. */
  swapKeys: boolean;
}

export type ScratchSizes = Record<"keys" | "otherKeys" | "links" | "clusters" | "counters", number>;

interface PlacedJob extends PendingJob {
  shape: StructureShape;
  /** Its record in the plan. */
  at: number;
}

function isLarge({ allocation }: PendingJob): boolean {
  return allocation.shape.primitiveCount > MAX_REFIT_BY_ONE;
}

function sortPasses({ keyBytes }: Quality): number {
  return keyBytes.reduce((sum, bytes) => sum + bytes);
}

/** Rows of digit counts. A few tiles are summed directly, so each is its own group. */
function sortRows(primitiveCount: number): { tiles: number; groups: number; groupShift: number } {
  const tiles = Math.ceil(primitiveCount / TILE_SIZE);
  const groups = Math.ceil(tiles / 2 ** TILES_PER_GROUP_SHIFT);
  return groups > 1 ? { tiles, groups, groupShift: TILES_PER_GROUP_SHIFT } : { tiles, groups: 0, groupShift: 0 };
}

function counterWords(shape: StructureShape): number {
  const { tiles, groups } = sortRows(shape.primitiveCount);
  return LEVEL_COUNTERS + MAX_DEPTH + RADIX * (tiles + groups * sortPasses(qualityOf(shape)));
}

/** Upper bounds, in bytes, on what a build adds to each scratch buffer. */
export function scratchSizes(shape: StructureShape): ScratchSizes {
  const count = shape.primitiveCount;
  // The passes leave a quarter, a sixteenth... of the primitives, each rounded up.
  const clusters = Math.ceil(count / (REDUCTION - 1) + Math.log2(count + 1));
  return {
    keys: count * KEY_BYTES,
    otherKeys: count * KEY_BYTES,
    links: count * LINK_BYTES,
    clusters: clusters * CLUSTER_BYTES,
    counters: 4 * counterWords(shape),
  };
}

/** The dispatches that run a set of jobs together, and the records that tell each workgroup what to do. */
export class Plan {
  readonly words: number[] = [];
  readonly dispatches: Dispatch[] = [];
  private keyCount: number = 0;
  private counterCount: number = 0;
  private clusterCount: number = 0;

  constructor(jobs: readonly PendingJob[]) {
    // Deepest first, so that the jobs that reach a level are a prefix.
    const placed = jobs.map((job) => this.place(job)).sort((a, b) => b.allocation.levels - a.allocation.levels);
    // A TLAS reads the bounds of its BLASes.
    for (const top of [false, true]) {
      const ofType = placed.filter(({ shape }) => isTopLevel(shape) === top);
      const decode = top ? "decodeInstances" : "decodePrimitives";
      const builds = ofType.filter((job) => !job.isUpdate);
      for (const quality of new Set(builds.map(({ shape }) => qualityOf(shape)))) {
        const alike = builds.filter(({ shape }) => qualityOf(shape) === quality);
        const chunks = this.split(alike, CHUNK_SIZE);
        this.add(decode, chunks);
        this.sort(alike, chunks, quality);
        const meshes = alike.filter(({ shape }) => shape.kind === PrimitiveKind.Triangles);
        const pairs = meshes.length === alike.length ? chunks : this.split(meshes, CHUNK_SIZE);
        this.add("pairTriangles", pairs, quality.pairRadius);
        this.cluster(alike, quality);
      }
      this.byLevel(builds, LEVEL_THREADS).forEach((list, level) => this.add("collapse", list, level));
      // From here on, a build is an update of the tree that it has just laid out.
      const updates = ofType.filter((job) => job.isUpdate);
      if (top) this.add(decode, this.split(updates, CHUNK_SIZE));
      this.add("fitLeaves", this.split(ofType, CHUNK_SIZE, 1));
      this.refit(ofType);
    }
  }

  get scratchSizes(): ScratchSizes {
    return {
      keys: this.keyCount * KEY_BYTES,
      otherKeys: this.keyCount * KEY_BYTES,
      links: this.keyCount * LINK_BYTES,
      clusters: this.clusterCount * CLUSTER_BYTES,
      counters: this.counterCount * 4,
    };
  }

  private place(job: PendingJob): PlacedJob {
    const { shape, levels, offset, extent } = job.allocation;
    const inputs = isTopLevel(shape) ? job.instances / 4 : this.words.length;
    for (const geometry of job.geometries) geometryRecord.append(this.words, geometry);
    const { tiles, groupShift } = sortRows(shape.primitiveCount);
    const tileCounts = this.counterCount + LEVEL_COUNTERS + MAX_DEPTH;
    const at = jobRecord.append(this.words, {
      kind: shape.kind,
      primitiveCount: shape.primitiveCount,
      records: recordsOf(offset, extent),
      levels,
      topLevels: isLarge(job) ? TOP_LEVELS : levels,
      inputs,
      geometryCount: job.geometries.length,
      firstKey: this.keyCount,
      isUpdate: +job.isUpdate,
      mayDeform: +job.mayDeform,
      counters: this.counterCount,
      tileCounts,
      groupCounts: tileCounts + tiles * RADIX,
      groupShift,
    });
    if (!job.isUpdate) {
      this.keyCount += shape.primitiveCount;
      this.counterCount += counterWords(shape);
    }
    return { ...job, shape, at };
  }

  private add(kernel: KernelName, list: TaskList, first = 0, second = 0, swapKeys = false): void {
    if (list.count > 0) this.dispatches.push({ ...list, kernel, arguments: [first, second], swapKeys });
  }

  private addTasks(job: PlacedJob, count: number): void {
    taskRecord.appendRun(this.words, count, { job: job.at, index: 0, count }, { index: 1 });
  }

  /** One task for every `size` primitives, and `least` for a job with none. */
  private split(jobs: readonly PlacedJob[], size: number, least: number = 0): TaskList {
    const first = this.words.length;
    for (const job of jobs) this.addTasks(job, Math.max(least, Math.ceil(job.shape.primitiveCount / size)));
    return { first, count: (this.words.length - first) / taskRecord.words };
  }

  /** For each level, tasks that share out its nodes, however many there turn out to be. */
  private byLevel(jobs: readonly PlacedJob[], threads: number): TaskList[] {
    const first = this.words.length;
    const lists: TaskList[] = [];
    for (const job of jobs) {
      // The widest level seldom holds more than a quarter of the nodes that there is room for.
      this.addTasks(job, Math.min(Math.ceil(maxExtent(job.shape).nodeCount / 4 / threads), MAX_LEVEL_WORKGROUPS));
      const list = { first, count: (this.words.length - first) / taskRecord.words };
      for (let level = 0; level < job.allocation.levels; level++) lists[level] = list;
    }
    return lists;
  }

  /** A dispatch for each of the lower levels of the large trees, and then one for all the rest. */
  private refit(jobs: readonly PlacedJob[]): void {
    const levels = this.byLevel(jobs.filter(isLarge), CHUNK_SIZE);
    for (let level = levels.length - 1; level >= TOP_LEVELS; level--) this.add("refit", levels[level], level);
    this.add("refit", this.split(jobs, Infinity, 1), 0, 1);
  }

  /** A stable radix sort of each job's primitives by Morton code, least significant word first. */
  private sort(jobs: readonly PlacedJob[], chunks: TaskList, { keyBytes }: Quality): void {
    const sorted = jobs.filter(({ shape }) => shape.primitiveCount > MAX_UNSORTED);
    if (sorted.length === 0) return this.add("mortonKeys", chunks);
    const tiles = this.split(sorted, TILE_SIZE);
    this.add("centroidBounds", chunks);
    let pass = 0;
    keyBytes.forEach((bytes, word) => {
      this.add("mortonKeys", chunks, 32 * (keyBytes.length - 1 - word) + 8 * bytes, word);
      for (let byte = 0; byte < bytes; byte++, pass++) {
        this.add("sortCount", tiles, 8 * byte, pass, byte % 2 === 1);
        this.add("sortScatter", tiles, 8 * byte, pass, byte % 2 === 1);
      }
    });
  }

  private cluster(jobs: readonly PlacedJob[], quality: Quality): void {
    const passes: number[][] = [];
    for (const job of jobs) {
      const { primitiveCount } = job.shape;
      const counts = primitiveCount > 0 ? [primitiveCount] : [];
      while (counts.at(-1)! > CHUNK_SIZE) counts.push(Math.ceil(counts.at(-1)! / REDUCTION));
      // Collapsing can always take two binary levels at a time. What a balanced tree leaves of that height is shared
      // out among the passes, so that bad geometry at the bottom cannot spoil the top.
      const height = 2 * job.allocation.levels;
      const spare = height - Math.ceil(Math.log2(primitiveCount));
      let source = 0;
      counts.forEach((total, pass) => {
        const isLast = pass === counts.length - 1;
        const share = Math.floor((spare * (pass + 2)) / (counts.length + 2));
        const destination = this.clusterCount;
        // The full chunks, and then the rest.
        for (let start = 0; start < total;) {
          const count = Math.min(total - start, CHUNK_SIZE);
          const chunks = Math.floor((total - start) / count);
          const remaining = isLast ? 1 : Math.ceil(count / REDUCTION);
          const first = {
            job: job.at,
            source: source + start,
            destination: this.clusterCount,
            count,
            remaining,
            firstLink: primitiveCount - total + start - start / REDUCTION,
            maxHeight: isLast ? height : Math.log2(REDUCTION) * (pass + 1) + share,
            radius: total <= MAX_UNSORTED ? total : pass === 0 ? quality.radius : quality.upperRadius,
            nodePrice: quality.nodePrice,
          };
          const steps = { source: count, destination: remaining, firstLink: count - remaining };
          mergeRecord.appendRun((passes[pass] ??= []), chunks, first, steps);
          this.clusterCount += chunks * remaining;
          start += chunks * count;
        }
        source = destination;
      });
    }
    passes.forEach((merges, pass) => {
      this.add("cluster", { first: this.words.length, count: merges.length / mergeRecord.words }, pass);
      for (let i = 0; i < merges.length; i++) this.words.push(merges[i]);
    });
  }
}
