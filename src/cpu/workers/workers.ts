import { MAX_DEPTH } from "../../bvh/layout.js";
import { RAY_FLOATS, type TraceOptions } from "../../dxr/rays.js";
import type { PendingBatch } from "../pendingBatch.js";
import type { WorkOptions } from "../scheduler.js";
import { Tree } from "../tree.js";
import { joinParts, makePart, splitIntoParts } from "./parts.js";
import { WorkerPool, type RunnerState } from "./pool.js";
import type { BuildTask, SceneEntry } from "./tasks.js";

/** A BLAS from this size on is shared between workers. It never depends on their number, so neither does the tree. */
const MIN_SHARED_BUILD = 2 ** 16;
const RAYS_PER_TASK = 2 ** 13;

/** Divides a device's large jobs into tasks for its workers. */
export class Workers extends WorkerPool {
  /** Finishes a tree whose records are written, and uses it up. */
  async buildAsync(tree: Tree, instanceBoxes: Float32Array | null, flags: number, options: WorkOptions): Promise<Tree> {
    const isShared = !instanceBoxes && tree.primitiveCount >= MIN_SHARED_BUILD;
    const maxDepth = isShared ? MAX_DEPTH - 1 : MAX_DEPTH;
    const advance = trackProgress(tree.primitiveCount, options);
    const { kind } = tree;
    const built = await Promise.all(
      (isShared ? splitIntoParts(tree) : [null]).map(async (records) => {
        const primitiveCount = records?.length ?? tree.primitiveCount;
        const buffer = await this.run({
          cost: primitiveCount,
          signal: options.signal,
          prepare: () => {
            const { words } = records ? makePart(tree, records, flags) : tree;
            const task: BuildTask = { type: "build", kind, primitiveCount, words, instanceBoxes, flags, maxDepth };
            return { task, transfer: [words.buffer] };
          },
        });
        advance(primitiveCount);
        return new Tree(kind, primitiveCount, new Uint32Array(buffer));
      }),
    );
    if (!isShared) return built[0];
    joinParts(tree, built);
    return tree;
  }

  /** Replaces the batch's rays with their hit records. */
  async traceAsync(batch: PendingBatch, options: Required<TraceOptions>, work: WorkOptions): Promise<void> {
    const { rays } = batch;
    const words = new Int32Array(rays.buffer);
    const advance = trackProgress(rays.length, work);
    const taskFloats = RAYS_PER_TASK * RAY_FLOATS;
    await Promise.all(
      Array.from({ length: Math.ceil(rays.length / taskFloats) }, async (_, index) => {
        const start = index * taskFloats;
        const buffer = await this.run({
          cost: RAYS_PER_TASK,
          signal: work.signal,
          prepare: (state) => {
            const scene = state.batch === batch.key ? null : describeScene(batch, state);
            const share = rays.slice(start, start + taskFloats);
            return { task: { type: "trace", scene, rays: share, options }, transfer: [share.buffer] };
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
    const { kind, primitiveCount, words, revision } = tree;
    return { slot, address, revision, data: state.revisions.has(revision) ? null : { kind, primitiveCount, words } };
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
