import { PrimitiveKind } from "../../../bvh/layout.js";
import { Primitives } from "../../../bvh/primitives.js";
import { RAY_FLOATS, type TraceOptions } from "../../../dxr/rays.js";
import { buildSteps } from "../build.js";
import { allocateTree } from "../buildStages.js";
import { inRanges, type Steps } from "../steps.js";
import { traceBatch } from "../traceBatch.js";
import { Tree } from "../../../bvh/tree.js";

const RAYS_PER_STEP = 512;
const PAGE_BYTES = 4096;

/** A tree as it crosses between threads. */
export interface TreeData {
  kind: PrimitiveKind;
  primitiveCount: number;
  words: Uint32Array<ArrayBuffer>;
  primitives: Primitives | null;
}

/** The primitives or instances of a tree in input order, and their loose boxes. */
export interface BuildInput {
  slots: Int32Array;
  boxes: Float32Array;
}

/** Builds a tree, and gives back its words. */
export interface BuildTask extends BuildInput, Pick<TreeData, "kind" | "primitiveCount"> {
  type: "build";
  flags: number;
  maxDepth: number;
}

/** One structure of a batch. `data` is left out if the previous batch had the same revision. */
export interface SceneEntry {
  slot: number;
  address: number;
  revision: number;
  data: TreeData | null;
}

/** Traces some rays of a batch. Gives back their hit records. */
export interface TraceTask {
  type: "trace";
  /** The TLAS and then its BLASes, or null for those of the previous trace task, and its options. */
  scene: SceneEntry[] | null;
  rays: Float32Array<ArrayBuffer>;
  options: Required<TraceOptions>;
}

/** Gives back zeros whose pages have all been written to. */
export interface AllocateTask {
  type: "allocate";
  byteLength: number;
}

export type Task = BuildTask | TraceTask | AllocateTask;

/** A worker's answer to each task, in order. Null if the task has failed. */
export interface Reply {
  buffer: ArrayBuffer | null;
}

/** A build reads no vertices. */
const noPrimitives = new Primitives(new Float32Array(0), 3, null, [], false);

/** A message keeps no classes. */
function toTree({ kind, primitiveCount, words, primitives: sent }: TreeData): Tree {
  const primitives = sent && new Primitives(sent.positions, sent.stride, sent.indices, sent.geometries, false);
  return new Tree(kind, primitiveCount, words, primitives);
}

/** Does a worker's tasks, and keeps the trees of the latest batch for the next. */
export class TaskRunner {
  private trees = new Map<number, Tree>();
  private table: { address: number; contents: Tree }[] = [];
  private tlas: Tree | null = null;
  private options: Required<TraceOptions> | null = null;

  /** @param mayPause Whether other work may run between the steps. */
  *steps(task: Task, mayPause: boolean): Steps<ArrayBuffer> {
    if (task.type === "allocate") {
      const bytes = new Uint8Array(task.byteLength);
      for (let at = 0; at < bytes.length; at += PAGE_BYTES) bytes[at] = 0;
      return bytes.buffer;
    }
    if (task.type === "build") {
      const tree = allocateTree(task, task.kind === PrimitiveKind.Instances ? null : noPrimitives);
      tree.slots.set(task.slots);
      yield* buildSteps(tree, task.boxes, task.flags, task.maxDepth, mayPause);
      return tree.words.buffer;
    }
    if (task.scene) {
      this.load(task.scene);
      this.options = task.options;
    }
    const options = this.options!;
    const { buffer } = task.rays;
    const trace = (first: number, end: number): void =>
      // A hit record is the size of a ray, and takes its place.
      traceBatch(this.tlas, this.table, task.rays.subarray(first, end), new Int32Array(buffer, 4 * first), options);
    yield* inRanges(task.rays.length, trace, RAYS_PER_STEP * RAY_FLOATS);
    return buffer;
  }

  private load(scene: SceneEntry[]): void {
    const known = this.trees;
    this.trees = new Map();
    this.table = [];
    for (const { slot, address, revision, data } of scene) {
      const contents = data ? toTree(data) : known.get(revision)!;
      this.trees.set(revision, contents);
      this.table[slot] = { address, contents };
    }
    this.tlas = this.trees.get(scene[0].revision)!;
  }
}
