import { MAX_DEPTH } from "../../bvh/layout.js";
import { buildSteps, buildTree } from "./build.js";
import { finishAsync } from "./slices.js";
import type { Tree } from "../../bvh/tree.js";
import type { Workers } from "./workers/workers.js";

/** Builds of one turn stay on the calling thread up to this many primitives in all: a few milliseconds. */
const MAX_LOCAL_PRIMITIVES = 2 ** 13;

/** Follows and cancels work that may run in workers. */
export interface WorkOptions {
  /** Called with the fraction that is done, rising to 1. */
  onProgress?: (fraction: number) => void;
  /** Aborting rejects the promise with the signal's reason, and changes nothing. */
  signal?: AbortSignal;
}

/** Decides which thread builds, and loads the workers' code when one is first needed. */
export class Scheduler {
  private workers: Promise<Workers | null> | null = null;
  private localPrimitives: number = 0;

  constructor(readonly maxWorkers?: number) {}

  /** As `buildTree`, but a large tree is used up, and its replacement comes later. */
  build(tree: Tree, instanceBoxes: Float32Array | null, flags: number, options: WorkOptions): Tree | Promise<Tree> {
    if (this.buildsHere(tree)) return (buildTree(tree, instanceBoxes, flags), tree);
    const built = this.loadWorkers().then(
      (workers) =>
        workers?.buildAsync(tree, instanceBoxes, flags, options) ??
        finishAsync(buildSteps(tree, instanceBoxes, flags, MAX_DEPTH, true), options.signal).then(() => tree),
    );
    return untilAborted(built, options.signal);
  }

  /** Null if their code cannot be loaded. */
  loadWorkers(): Promise<Workers | null> {
    return (this.workers ??= import("./workers/workers.js").then(
      ({ Workers }) => new Workers(this.maxWorkers),
      () => null,
    ));
  }

  dispose(): void {
    void this.workers?.then((workers) => workers?.dispose());
  }

  private buildsHere({ primitiveCount }: Tree): boolean {
    if (this.maxWorkers === 0) return true;
    if (this.localPrimitives + primitiveCount > MAX_LOCAL_PRIMITIVES) return false;
    if (this.localPrimitives === 0) queueMicrotask(() => (this.localPrimitives = 0));
    this.localPrimitives += primitiveCount;
    return true;
  }
}

/** Settles as `work` does, or as soon as `signal` aborts. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
