import { finishAsync } from "../../device/cpu/slices.js";
import { SLICE_MILLISECONDS, type Steps } from "../../device/cpu/steps.js";
import type { SceneModel } from "../../scene/sceneModel.js";
import type { Shape } from "../../scene/shape.js";
import { MAX_DECAY } from "../sahTrees.js";
import { SCANS_PER_BUILD, SCANS_PER_REFIT, SMALL_SHAPE } from "../shapeTrees.js";
import { LineBvh, segmentCountOf } from "./lineBvh.js";

/** Scanning this many is as quick as walking a tree. */
const FEW_SEGMENTS = 32;

/** A shape's BVH, and what decides when it is made again. */
class LineTree {
  bvh: LineBvh | null = null;
  /** Of the shape, as the BVH holds it. */
  version: number = -1;
  /** The cost before the first refit; 0 until then. */
  builtCost: number = 0;
  scans: number = 0;
  /** The version of the shape, and the frame, in which `scans` were counted. */
  scannedVersion: number = -1;
  scannedFrame: number = -1;
  /** A build or refit, which rays and background slices both advance. */
  job: Steps | null = null;
  /** The segments that a build has got through. */
  progress: number = 0;
  isInBackground: boolean = false;
}

/** The BVHs of lines and points. As for triangles, one is made once scans have cost about as much as it will. */
export class LineTrees {
  private readonly byShape = new Map<Shape, LineTree>();

  constructor(private readonly model: SceneModel) {
    model.onShapeReleased.add((shape) => {
      const state = this.byShape.get(shape);
      if (state) state.job = null;
      this.byShape.delete(shape);
    });
  }

  get byteLength(): number {
    return [...this.byShape.values()].reduce((sum, { bvh }) => sum + (bvh?.byteLength ?? 0), 0);
  }

  /** The BVH for one more query, or null if the segments are to be scanned. */
  forQuery(shape: Shape): LineBvh | null {
    const { version } = shape;
    const state = this.stateOf(shape);
    if (!state || state.version === version) return state && state.bvh;
    // While slices run in the background, scans are counted per frame, so a few picks never work here.
    const frame = state.isInBackground ? this.model.scene.getFrameId() : state.scannedFrame;
    if (frame !== state.scannedFrame || (state.bvh && version !== state.scannedVersion)) state.scans = 0;
    state.scannedFrame = frame;
    state.scannedVersion = version;
    const isDue = ++state.scans > (state.bvh ? SCANS_PER_REFIT : SCANS_PER_BUILD);
    if (isDue || (state.scans > 1 && !state.bvh && segmentCountOf(shape) > SMALL_SHAPE)) {
      state.job ??= update(shape, state);
      const end = performance.now() + 2 * SLICE_MILLISECONDS;
      if (isDue) while (state.version !== version && advance(state) && performance.now() < end);
      if (state.job) finishLater(state);
    }
    return state.version === version ? state.bvh : null;
  }

  /** The BVH at once, or null if there are too few segments to need one. */
  now(shape: Shape): LineBvh | null {
    const state = this.stateOf(shape);
    while (state && state.version !== shape.version) {
      state.job ??= update(shape, state);
      advance(state);
    }
    return state && state.bvh;
  }

  /** Brings the shapes' BVHs up to date, in slices. Progress is in segments and points. */
  async prepareAsync(shapes: Iterable<Shape>, onProgress: (done: number) => void): Promise<void> {
    await finishAsync(this.prepare(shapes, onProgress));
  }

  private *prepare(shapes: Iterable<Shape>, onProgress: (done: number) => void): Steps {
    let done = 0;
    for (const shape of shapes) {
      const state = shape.users > 0 && this.stateOf(shape);
      // A job that is under way may be for older vertices. Vertices that keep moving are not waited for.
      for (
        let round = 0;
        state && round < 2 && shape.users > 0 && (state.job || state.version !== shape.version);
        round++
      ) {
        state.job ??= update(shape, state);
        while (advance(state)) {
          if (!state.bvh) onProgress(done + state.progress);
          yield;
        }
      }
      onProgress((done += segmentCountOf(shape)));
    }
  }

  /** Null for a shape that is too small to need a BVH. */
  private stateOf(shape: Shape): LineTree | null {
    let state = this.byShape.get(shape);
    if (!state && segmentCountOf(shape) > FEW_SEGMENTS) this.byShape.set(shape, (state = new LineTree()));
    return state ?? null;
  }
}

/** Returns whether there is more to do. */
function advance(state: LineTree): boolean {
  const { job } = state;
  // A job that throws cannot go on.
  state.job = null;
  if (job && !job.next().done) state.job = job;
  return state.job !== null;
}

function finishLater(state: LineTree): void {
  if (state.isInBackground) return;
  state.isInBackground = true;
  const next = (): IteratorResult<void, void> => ({ done: !advance(state), value: undefined });
  // After the query has returned. Queries stay right without it.
  Promise.resolve()
    .then(() => finishAsync({ next } as Steps))
    .catch(() => {})
    .finally(() => (state.isInBackground = false));
}

/** Vertices that move meanwhile leave boxes of mixed ages under an old version, so no query uses them. */
function* update(shape: Shape, state: LineTree): Steps {
  const { version } = shape;
  if (state.bvh) {
    state.builtCost ||= state.bvh.cost;
    yield* state.bvh.refit();
    state.version = version;
    if (!(state.bvh.cost > state.builtCost * MAX_DECAY)) return;
    // The refitted BVH serves until the new one is done.
    yield;
  }
  const bvh = new LineBvh(shape);
  for (const steps = bvh.build(); !steps.next().done; yield) state.progress = bvh.segmentCount;
  state.bvh = bvh;
  state.version = version;
  state.builtCost = 0;
}
