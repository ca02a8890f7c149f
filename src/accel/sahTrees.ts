import { MAX_PRIMITIVES } from "../bvh/layout.js";
import { sahCost } from "../bvh/sahCost.js";
import type { Tree } from "../bvh/tree.js";
import { buildTree } from "../device/cpu/build.js";
import { refitTree } from "../device/cpu/refitter.js";
import { Scheduler } from "../device/cpu/scheduler.js";
import { allocateScratch } from "../device/cpu/scratch.js";
import { runInSliceAsync } from "../device/cpu/slices.js";
import { finish } from "../device/cpu/steps.js";
import { CapacityError } from "../dxr/errors.js";
import type { Shape } from "../scene/shape.js";
import { primitivesOf } from "./shapePrimitives.js";
import { GOOD, QUICK, quickBuild, SMALL_SHAPE, unbuiltTree, type ShapeTree, type ShapeTrees } from "./shapeTrees.js";

/** How much slower than when it was built a refitted BVH may get. */
export const MAX_DECAY = 1.5;
/** The whole cost would take a third as long as the refit. */
const COST_STEP = 15;

function checkCapacity({ triangleCount, data, key }: Shape): void {
  if (triangleCount <= MAX_PRIMITIVES) return;
  const { name } = [...data.sources].find((source) => source.shape?.key === key)!.mesh;
  throw new CapacityError(
    `The mesh "${name}" has ${triangleCount} triangles, but a tree holds at most ${MAX_PRIMITIVES}; split it up`,
  );
}

/** What a first pick can do without: refits, good BVHs, large ones in workers, and BVHs that are needed at once. */
export class SahTrees {
  readonly scheduler = new Scheduler();

  private constructor(private readonly trees: ShapeTrees) {}

  static of(trees: ShapeTrees): SahTrees {
    return (trees.sah ??= new SahTrees(trees));
  }

  /** The BVH at once, for queries that cannot scan. */
  forQuery(shape: Shape): Tree {
    const state = this.trees.stateOf(shape);
    if (state.version === shape.version) return state.tree!;
    const isSmall = shape.triangleCount <= SMALL_SHAPE;
    if (!state.tree && !isSmall) this.trees.improveLater(shape);
    return this.makeCurrent(shape, state, isSmall ? GOOD : QUICK);
  }

  /** The BVH at once, and a good one if it has to be built. */
  forBatch(shape: Shape): Tree {
    const state = this.trees.stateOf(shape);
    return state.version === shape.version ? state.tree! : this.makeCurrent(shape, state, GOOD);
  }

  /** Whether a first build of the shape would stall. */
  needsWorker(shape: Shape): boolean {
    return shape.triangleCount > SMALL_SHAPE && !this.trees.byShape.get(shape)?.tree;
  }

  /** Refits the BVH, or else builds one with these flags. */
  makeCurrent(shape: Shape, state: ShapeTree, buildFlags: number): Tree {
    let tree = state.tree && this.refit(shape, state);
    if (!tree) {
      checkCapacity(shape);
      // What deforms this much will do so again, so a large shape gets the quick build.
      const isQuick = buildFlags === QUICK || (state.tree && shape.triangleCount > SMALL_SHAPE);
      if (isQuick) tree = finish(quickBuild(shape, allocateScratch));
      else buildTree((tree = unbuiltTree(shape, GOOD)), null, GOOD);
      state.flags = isQuick ? QUICK : GOOD;
      state.builtCost = 0;
    }
    return this.trees.keep(shape, state, tree, shape.version);
  }

  /** Fits a shape's BVH to its vertices. Null if it is then too slow to keep. */
  private refit(shape: Shape, state: ShapeTree): Tree | null {
    state.builtCost ||= sahCost(state.tree!, COST_STEP);
    const tree = state.tree!.edit();
    tree.primitives = primitivesOf(shape, tree.primitives);
    refitTree(tree, state.tree);
    return sahCost(tree, COST_STEP) > state.builtCost * MAX_DECAY ? null : tree;
  }

  /** Gives every shape a good BVH, large ones in workers. Progress is in triangles. */
  async prepareAsync(shapes: readonly Shape[], onProgress?: (done: number, total: number) => void): Promise<void> {
    const total = shapes.reduce((sum, shape) => sum + shape.triangleCount, 0);
    let done = 0;
    const prepareOne = async (shape: Shape): Promise<void> => {
      let counted = 0;
      const report = (fraction: number): void => {
        done += Math.floor(fraction * shape.triangleCount) - counted;
        counted = Math.floor(fraction * shape.triangleCount);
        onProgress?.(done, total);
      };
      await this.improve(shape, report);
      report(1);
    };
    await Promise.all(shapes.map(prepareOne));
  }

  async improve(shape: Shape, onProgress?: (fraction: number) => void): Promise<void> {
    const { trees } = this;
    const state = trees.stateOf(shape);
    if (state.flags === GOOD) return;
    if (state.job) return state.job.done;
    const abort = new AbortController();
    const { signal } = abort;
    const { version } = shape;
    const run = async (): Promise<void> => {
      try {
        checkCapacity(shape);
        // Vertices that move meanwhile leave boxes of mixed ages, which the refit for the new version overwrites.
        const start = (): Tree => unbuiltTree(shape, GOOD);
        const unbuilt = shape.triangleCount <= SMALL_SHAPE ? start() : await runInSliceAsync(start, signal);
        signal.throwIfAborted();
        const tree = await this.scheduler.build(unbuilt, null, GOOD, { signal, onProgress });
        // A BVH that is current and good already may be in a TLAS that someone holds.
        if (signal.aborted || state.flags === GOOD) return;
        state.flags = GOOD;
        state.builtCost = 0;
        trees.keep(shape, state, tree, version);
        // The BVH that this replaces may have been refitted since, so a TLAS has to ask for that again.
        if (version !== shape.version) for (const source of shape.data.sources) trees.model.markEntries(source);
      } catch (error) {
        if (!signal.aborted) throw error;
      }
    };
    state.job = { abort, done: run().finally(() => (state.job = null)) };
    return state.job.done;
  }
}
