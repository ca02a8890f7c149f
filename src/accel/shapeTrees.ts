import { Observable } from "@babylonjs/core/Misc/observable.pure.js";
import { MAX_DEPTH, MAX_PRIMITIVES, PrimitiveFlags, PrimitiveKind } from "../bvh/layout.js";
import { sahCost } from "../bvh/statistics.js";
import { allocateTree, buildSteps, buildTree } from "../device/cpu/build.js";
import { fitTree } from "../bvh/fit.js";
import { findSlots, writeTriangles } from "../bvh/records.js";
import { Scheduler } from "../device/cpu/scheduler.js";
import { finish, finishAsync, inRanges, SLICE_MILLISECONDS, type Steps } from "../device/cpu/steps.js";
import type { Tree } from "../bvh/tree.js";
import { BuildFlags } from "../dxr/enums.js";
import { CapacityError } from "../dxr/errors.js";
import type { SceneModel } from "../scene/sceneModel.js";
import type { Shape } from "../scene/shape.js";

// A ray can also be answered by scanning every triangle. A BVH is made once the scans have cost about as much as
// making it would, so neither a single pick nor a million pays more than twice the best possible.
const SCANS_PER_REFIT = 4;
const SCANS_PER_BUILD = 32;
/** A good build of this many takes about a millisecond. */
const SMALL_SHAPE = 2048;
/** How much slower than when it was built a refitted BVH may get. */
const MAX_DECAY = 1.5;

/** `PreferFastTrace` would take more than twice as long to build, for rays that are 3% faster. */
const GOOD = BuildFlags.AllowUpdate;
const QUICK = BuildFlags.AllowUpdate | BuildFlags.PreferFastBuild;

/** A shape's BVH, and what decides when it is made again. */
class ShapeTree {
  /** Null before the first build. */
  tree: Tree | null = null;
  /** Of the shape, as the BVH holds it. */
  version: number = -1;
  flags: number = 0;
  /** The SAH cost before the first refit; 0 until then. */
  builtCost: number = 0;
  scans: number = 0;
  /** The version of the shape, and the frame, in which `scans` were counted. */
  scannedVersion: number = -1;
  scannedFrame: number = -1;
  /** A first build of which each ray does a slice. */
  sliced: { steps: Steps<Tree>; version: number } | null = null;
  /** A good build that a worker is making. */
  job: { done: Promise<void>; abort: AbortController } | null = null;
}

/** The CPU's BVHs, which picks, spatial queries and CPU batches share. They need no device, so picks load none. */
export class ShapeTrees {
  readonly scheduler = new Scheduler();
  readonly byShape = new Map<Shape, ShapeTree>();
  /** After each build and refit. */
  readonly onChanged = new Observable<Shape>();
  /** The number of builds and refits so far. */
  revision: number = 0;

  constructor(private readonly model: SceneModel) {
    model.onShapeReleased.add((shape) => this.release(shape));
  }

  /** The BVH for one more ray, or null if scanning the triangles is cheaper than making it. */
  forRay(shape: Shape): Tree | null {
    const state = this.stateOf(shape);
    const { version } = shape;
    if (state.version === version) return state.tree;
    if (shape.triangleCount > MAX_PRIMITIVES) return null;
    // While a worker builds, scans are counted per frame, so a few picks never start a build here.
    const frame = state.job ? this.model.scene.getFrameId() : state.scannedFrame;
    const { tree } = state;
    if (frame !== state.scannedFrame || (tree && version !== state.scannedVersion)) state.scans = 0;
    state.scannedFrame = frame;
    state.scannedVersion = version;
    const isSmall = shape.triangleCount <= SMALL_SHAPE;
    if (++state.scans === 2 && !tree && !isSmall) this.improveLater(shape, state);
    if (state.scans <= (tree ? SCANS_PER_REFIT : SCANS_PER_BUILD)) return null;
    if (!tree && !isSmall) return this.buildSlice(shape, state);
    return this.makeCurrent(shape, state, isSmall ? GOOD : QUICK);
  }

  /** The BVH at once, for queries that cannot scan. */
  forQuery(shape: Shape): Tree {
    const state = this.stateOf(shape);
    if (state.version === shape.version) return state.tree!;
    const isSmall = shape.triangleCount <= SMALL_SHAPE;
    if (!state.tree && !isSmall) this.improveLater(shape, state);
    return this.makeCurrent(shape, state, isSmall ? GOOD : QUICK);
  }

  /** The BVH at once, and a good one if it has to be built. */
  forBatch(shape: Shape): Tree {
    const state = this.stateOf(shape);
    return state.version === shape.version ? state.tree! : this.makeCurrent(shape, state, GOOD);
  }

  /** Whether a first build of the shape would stall. */
  needsWorker(shape: Shape): boolean {
    return shape.triangleCount > SMALL_SHAPE && !this.byShape.get(shape)?.tree;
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
      const state = this.stateOf(shape);
      if (state.flags !== GOOD) await this.improve(shape, state, report);
      report(1);
    };
    await Promise.all(shapes.map(prepareOne));
  }

  dispose(): void {
    for (const shape of this.byShape.keys()) this.release(shape);
    this.scheduler.dispose();
  }

  private stateOf(shape: Shape): ShapeTree {
    let state = this.byShape.get(shape);
    if (!state) this.byShape.set(shape, (state = new ShapeTree()));
    return state;
  }

  private release(shape: Shape): void {
    this.byShape.get(shape)?.job?.abort.abort();
    this.byShape.delete(shape);
  }

  /** Goes on with a quick first build for about a frame. Null unless that gives a BVH of the shape as it is. */
  private buildSlice(shape: Shape, state: ShapeTree): Tree | null {
    const { steps, version } = (state.sliced ??= { steps: quickBuild(shape), version: shape.version });
    for (const end = performance.now() + 2 * SLICE_MILLISECONDS; performance.now() < end;) {
      // A build that throws cannot go on.
      state.sliced = null;
      const { done, value } = steps.next();
      if (done) {
        state.flags = QUICK;
        this.keep(shape, state, value, version);
        return version === shape.version ? value : null;
      }
      state.sliced = { steps, version };
    }
    return null;
  }

  private makeCurrent(shape: Shape, state: ShapeTree, buildFlags: number): Tree {
    let { tree } = state;
    if (tree) {
      state.builtCost ||= sahCost(tree);
      const slots = (tree.slots ??= findSlots(tree));
      tree = Object.assign(tree.edit(), { slots });
      fitTree(finish(writeRecords(shape, tree)), null);
    }
    if (!tree || sahCost(tree) > state.builtCost * MAX_DECAY) {
      // What deforms this much will do so again, so a large shape gets the quick build.
      const flags = tree && shape.triangleCount > SMALL_SHAPE ? QUICK : buildFlags;
      tree = finish(unbuiltTree(shape, flags, tree));
      buildTree(tree, null, flags);
      state.flags = flags;
      state.builtCost = 0;
    }
    this.keep(shape, state, tree, shape.version);
    return tree;
  }

  private keep(shape: Shape, state: ShapeTree, tree: Tree, version: number): void {
    state.tree = tree;
    state.sliced = null;
    state.version = version;
    this.revision++;
    this.onChanged.notifyObservers(shape);
  }

  /** After the pick has returned, since handing over the triangles takes time too. */
  private improveLater(shape: Shape, state: ShapeTree): void {
    queueMicrotask(() => {
      // Picks stay right without it, and `whenReadyAsync` reports the failure to whoever asks.
      if (shape.users > 0 && state.flags !== GOOD) this.improve(shape, state).catch(() => {});
    });
  }

  private improve(shape: Shape, state: ShapeTree, onProgress?: (fraction: number) => void): Promise<void> {
    if (state.job) return state.job.done;
    const abort = new AbortController();
    const { signal } = abort;
    const { version } = shape;
    const run = async (): Promise<void> => {
      try {
        // Vertices that move meanwhile leave records of mixed ages, which the refit for the new version overwrites.
        const steps = unbuiltTree(shape, GOOD, null);
        const unbuilt = shape.triangleCount <= SMALL_SHAPE ? finish(steps) : await finishAsync(steps, signal);
        signal.throwIfAborted();
        const tree = await this.scheduler.build(unbuilt, null, GOOD, { signal, onProgress });
        // A BVH that is current and good already may be in a TLAS that someone holds.
        if (signal.aborted || state.flags === GOOD) return;
        state.flags = GOOD;
        state.builtCost = 0;
        this.keep(shape, state, tree, version);
        // The BVH that this replaces may have been refitted since, so a TLAS has to ask for that again.
        if (version !== shape.version) for (const source of shape.data.sources) this.model.markEntries(source);
      } catch (error) {
        if (!signal.aborted) throw error;
      }
    };
    state.job = { abort, done: run().finally(() => (state.job = null)) };
    return state.job.done;
  }
}

function* quickBuild(shape: Shape): Steps<Tree> {
  const tree = yield* unbuiltTree(shape, QUICK, null);
  yield* buildSteps(tree, null, QUICK, MAX_DEPTH, true);
  return tree;
}

function unbuiltTree(shape: Shape, flags: number, replaced: Tree | null): Steps<Tree> {
  const primitiveCount = shape.triangleCount;
  if (primitiveCount > MAX_PRIMITIVES) {
    const { name } = [...shape.data.sources].find((source) => source.shape?.key === shape.key)!.mesh;
    throw new CapacityError(
      `The mesh "${name}" has ${primitiveCount} triangles, but a tree holds at most ${MAX_PRIMITIVES}; split it up`,
    );
  }
  const tree = allocateTree({ kind: PrimitiveKind.Triangles, flags, primitiveCount, geometries: [] }, replaced);
  return writeRecords(shape, tree);
}

/** A geometry for each part, all opaque, as `InputDescriber` describes them. */
function* writeRecords(shape: Shape, tree: Tree): Steps<Tree> {
  const { positions } = shape;
  let first = 0;
  for (const [partIndex, { start }] of shape.parts.entries()) {
    const { indices, count } = shape.triangles(partIndex);
    const vertices = { positions: indices ? positions : positions.subarray(3 * start), stride: 3, indices };
    const geometry = partIndex | PrimitiveFlags.Opaque;
    yield* inRanges(count, (from, end) => writeTriangles(tree, vertices, geometry, first, from, end));
    first += count;
    yield;
  }
  return tree;
}
