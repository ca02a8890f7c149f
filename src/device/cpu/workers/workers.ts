import { MAX_DEPTH } from "../../../bvh/layout.js";
import { RAY_FLOATS, type TraceOptions } from "../../../dxr/rays.js";
import type { PendingBatch } from "../pendingBatch.js";
import { untilAborted, type WorkOptions } from "../scheduler.js";
import { finishAsync } from "../slices.js";
import { Tree } from "../../../bvh/tree.js";
import { gatherPart, gatherWhole, joinParts, splitIntoParts } from "./parts.js";
import { WorkerPool, type RunnerState } from "./pool.js";
import type { SceneEntry } from "./tasks.js";

/** A BLAS from this size on is shared between workers. It never depends on their number, so neither does the tree. */
const MIN_SHARED_BUILD = 2 ** 16;
const RAYS_PER_TASK = 2 ** 13;

type Job = WorkOptions & { signal: AbortSignal };

/** The pool of every scene, and of every device that asks for no number of its own. */
let shared: { pool: WorkerPool; users: number } | null = null;

/** Divides a device's large jobs into tasks for workers. */
export class Workers {
  private readonly lease: { pool: WorkerPool; users: number };
  private readonly jobs = new Set<AbortController>();
  private disposal: Error | null = null;

  constructor(maxWorkers?: number) {
    const create = (): Workers["lease"] => ({ pool: new WorkerPool(maxWorkers), users: 0 });
    this.lease = maxWorkers === undefined ? (shared ??= create()) : create();
    this.lease.users++;
  }

  /** As `buildTree`, but it uses the tree up. Workers get boxes, and no vertices. */
  buildAsync(tree: Tree, instanceBoxes: Float32Array | null, flags: number, options: WorkOptions): Promise<Tree> {
    return this.runJob(options, (job) => this.build(tree, instanceBoxes, flags, job));
  }

  /** Replaces the batch's rays with their hit records. */
  traceAsync(batch: PendingBatch, options: Required<TraceOptions>, work: WorkOptions): Promise<void> {
    return this.runJob(work, (job) => this.trace(batch, options, job));
  }

  /** Rejects its jobs. The workers end with their last user. */
  dispose(): void {
    if (this.disposal) return;
    this.disposal = new Error("The ray tracing device has been disposed");
    for (const job of this.jobs) job.abort(this.disposal);
    if (--this.lease.users > 0) return;
    this.lease.pool.dispose();
    if (this.lease === shared) shared = null;
  }

  /** Runs a job under a signal that also aborts on disposal, and once any of its tasks has failed. */
  private async runJob<T>({ signal, onProgress }: WorkOptions, run: (job: Job) => Promise<T>): Promise<T> {
    if (this.disposal) throw this.disposal;
    signal?.throwIfAborted();
    const job = new AbortController();
    this.jobs.add(job);
    try {
      return await untilAborted(untilAborted(run({ signal: job.signal, onProgress }), job.signal), signal);
    } finally {
      job.abort();
      this.jobs.delete(job);
    }
  }

  private async build(tree: Tree, instanceBoxes: Float32Array | null, flags: number, options: Job): Promise<Tree> {
    const isShared = !instanceBoxes && tree.primitiveCount >= MIN_SHARED_BUILD;
    const maxDepth = isShared ? MAX_DEPTH - 1 : MAX_DEPTH;
    const advance = trackProgress(tree.primitiveCount, options);
    const { kind, primitives } = tree;
    const { signal } = options;
    const built = await Promise.all(
      (isShared ? await finishAsync(splitIntoParts(tree), signal) : [null]).map(async (part) => {
        const primitiveCount = part?.order.length ?? tree.primitiveCount;
        const buffer = await this.lease.pool.run({
          cost: primitiveCount,
          signal,
          prepare: () => {
            const input = part ? gatherPart(tree, part) : gatherWhole(tree, instanceBoxes);
            // Nothing is given away: after the first transfer, V8 checks every access to every typed array of the page.
            return { task: { type: "build", kind, primitiveCount, flags, maxDepth, ...input }, transfer: [] };
          },
        });
        advance(primitiveCount);
        return new Tree(kind, primitiveCount, new Uint32Array(buffer), primitives);
      }),
    );
    if (!isShared) return built[0];
    await finishAsync(joinParts(tree, built), signal);
    return tree;
  }

  private async trace(batch: PendingBatch, options: Required<TraceOptions>, work: Job): Promise<void> {
    const { rays } = batch;
    const words = new Int32Array(rays.buffer);
    const advance = trackProgress(rays.length, work);
    const taskFloats = RAYS_PER_TASK * RAY_FLOATS;
    await Promise.all(
      Array.from({ length: Math.ceil(rays.length / taskFloats) }, async (_, index) => {
        const start = index * taskFloats;
        const buffer = await this.lease.pool.run({
          cost: RAYS_PER_TASK,
          signal: work.signal,
          prepare: (state) => {
            const scene = state.batch === batch.key ? null : describeScene(batch, state);
            const part = rays.slice(start, start + taskFloats);
            const sent = scene ? options : { ...options, filters: null };
            return { task: { type: "trace", scene, rays: part, options: sent }, transfer: [part.buffer] };
          },
        });
        words.set(new Int32Array(buffer), start);
        advance(buffer.byteLength / 4);
      }),
    );
  }
}

/** The batch's structures, with the words of those that the runner lacks. Notes that it will then have them. */
function describeScene(batch: PendingBatch, state: RunnerState): SceneEntry[] {
  const scene = batch.structures.map(({ slot, address, tree }): SceneEntry => {
    const { kind, primitiveCount, words, revision, primitives } = tree;
    const data = state.revisions.has(revision) ? null : { kind, primitiveCount, words, primitives };
    return { slot, address, revision, data };
  });
  state.batch = batch.key;
  state.revisions = new Set(scene.map(({ revision }) => revision));
  return scene;
}

/** Reports all steps but the last, which is the caller's once the result is in place. */
function trackProgress(total: number, { onProgress, signal }: WorkOptions): (amount: number) => void {
  let done = 0;
  return (amount) => {
    done += amount;
    if (done < total && !signal?.aborted) onProgress?.(done / total);
  };
}
