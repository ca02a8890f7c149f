import { Observable } from "@babylonjs/core/Misc/observable.pure.js";
import { MAX_DEPTH, MAX_PRIMITIVES, PrimitiveKind } from "../bvh/layout.js";
import { allocateTree, buildNodes, prepareLists, sortByMortonCode, type Allocator } from "../device/cpu/buildStages.js";
import { SLICE_MILLISECONDS, type Steps } from "../device/cpu/steps.js";
import type { Tree } from "../bvh/tree.js";
import { BuildFlags } from "../dxr/enums.js";
import type { SceneModel } from "../scene/sceneModel.js";
import type { Shape } from "../scene/shape.js";
import type { SahTrees } from "./sahTrees.js";
import { primitivesOf } from "./shapePrimitives.js";

// A ray can also be answered by scanning every triangle. A BVH is made once the scans have cost about as much as
// making it would, so neither a single pick nor a million pays more than twice the best possible.
export const SCANS_PER_REFIT = 4;
export const SCANS_PER_BUILD = 32;
/** A good build of this many takes about a millisecond. */
export const SMALL_SHAPE = 2048;

/**
 * `PreferFastTrace` would take more than twice as long to build, for rays that are 3% faster. `AllowUpdate` would make
 * larger leaves, which are slow in the fragment shaders of WebGL2.
 */
export const GOOD = BuildFlags.None;
export const QUICK = BuildFlags.PreferFastBuild;

/** A shape's BVH, and what decides when it is made again. */
export class ShapeTree {
  /** Null before the first build. */
  tree: Tree | null = null;
  /** Of the shape, as the BVH holds it. */
  version: number = -1;
  flags: number = QUICK;
  /** The SAH cost before the first refit; 0 until then. */
  builtCost: number = 0;
  scans: number = 0;
  /** The version of the shape, and the frame, in which `scans` were counted. */
  scannedVersion: number = -1;
  scannedFrame: number = -1;
  /** A build of which each ray does a slice. */
  sliced: { steps: Steps<Tree>; version: number } | null = null;
  /** A good build that a worker is making. */
  job: { done: Promise<void>; abort: AbortController } | null = null;
}

/** The CPU's BVHs, which picks, spatial queries and CPU batches share. They need no device, so picks load none. */
export class ShapeTrees {
  /** Null until its code has loaded. Until then every build is a quick one, and stands in for a refit too. */
  sah: SahTrees | null = null;
  readonly byShape = new Map<Shape, ShapeTree>();
  /** After each build and refit. */
  readonly onChanged = new Observable<Shape>();
  /** The number of builds and refits so far. */
  revision: number = 0;

  constructor(readonly model: SceneModel) {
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
    if (++state.scans === 2 && !tree && !isSmall) this.improveLater(shape);
    if (state.scans <= (tree && this.sah ? SCANS_PER_REFIT : SCANS_PER_BUILD)) return null;
    if (!this.sah) this.improveLater(shape);
    else if (tree || isSmall) return this.sah.makeCurrent(shape, state, isSmall ? GOOD : QUICK);
    return this.buildSlice(shape, state);
  }

  dispose(): void {
    for (const shape of this.byShape.keys()) this.release(shape);
    this.sah?.scheduler.dispose();
  }

  stateOf(shape: Shape): ShapeTree {
    let state = this.byShape.get(shape);
    if (!state) this.byShape.set(shape, (state = new ShapeTree()));
    return state;
  }

  private release(shape: Shape): void {
    this.byShape.get(shape)?.job?.abort.abort();
    this.byShape.delete(shape);
  }

  /** Goes on with a quick build for about a frame. Null unless that gives a BVH of the shape as it is. */
  private buildSlice(shape: Shape, state: ShapeTree): Tree | null {
    const { steps, version } = (state.sliced ??= { steps: quickBuild(shape), version: shape.version });
    for (const end = performance.now() + 2 * SLICE_MILLISECONDS; performance.now() < end;) {
      // A build that throws cannot go on.
      state.sliced = null;
      const { done, value } = steps.next();
      if (done) {
        state.flags = QUICK;
        const tree = this.keep(shape, state, value, version);
        return version === shape.version ? tree : null;
      }
      state.sliced = { steps, version };
    }
    return null;
  }

  keep(shape: Shape, state: ShapeTree, tree: Tree, version: number): Tree {
    // A build reserves room for the most nodes that it can make, which is about three times what it does make.
    if (tree.usedWords < tree.words.length) tree = tree.copy(tree.usedWords);
    state.tree = tree;
    state.sliced = null;
    state.version = version;
    this.revision++;
    this.onChanged.notifyObservers(shape);
    return tree;
  }

  /** After the pick has returned, since handing over the triangles takes time too. */
  improveLater(shape: Shape): void {
    Promise.resolve(this.sah ?? import("./sahTrees.js").then(({ SahTrees }) => SahTrees.of(this)))
      .then((sah) => (shape.users > 0 ? sah.improve(shape) : undefined))
      // Picks stay right without it, and `whenReadyAsync` reports the failure to whoever asks.
      .catch(() => {});
  }
}

export function* quickBuild(shape: Shape, allocate?: Allocator): Steps<Tree> {
  const tree = unbuiltTree(shape, QUICK);
  const lists = yield* prepareLists(tree, null, allocate);
  yield* buildNodes(tree, lists, yield* sortByMortonCode(lists), QUICK, MAX_DEPTH);
  return tree;
}

export function unbuiltTree(shape: Shape, flags: number): Tree {
  return allocateTree(
    { kind: PrimitiveKind.Triangles, flags, primitiveCount: shape.triangleCount },
    primitivesOf(shape),
  );
}
