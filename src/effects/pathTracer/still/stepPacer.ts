import type { Scene } from "@babylonjs/core/scene.pure.js";
import { submitPending } from "../../../babylon/gpuTextures.js";
import { gpuDeviceOf } from "../../../babylon/internals.js";

/** How long one step may hold the GPU, and so delay a frame. */
const STEP_MILLISECONDS = 12;
/** The most for a GPU on which even the smallest step takes longer. */
const SLOW_STEP_MILLISECONDS = 100;
/** Few enough for a software GPU. */
const FIRST_PATHS = 256;
const MIN_PATHS = 64;
/** For a step that covers only some rows, since the next rows may cost far more. */
const CAREFUL_GROWTH = 1.1;

/** Sizes the steps of one tile by how long they take. */
export class StepPacer {
  paths: number = FIRST_PATHS;
  /** The last three waits for the GPU with no step on it: for the page's frames, and for the browser to tell. */
  private waits: number[] = [0, 0, 0];
  /** A step lasts as long as its longest path, so steps that are not well above this leave the GPU idle. */
  private quickest: number = Infinity;
  private lastFitting: number = 0;
  /** The most paths that a step over the whole tile has allowed. */
  private proven: number = 0;
  /** For a caller that knows longer steps to do no harm. */
  minMilliseconds: number = 0;

  noteWait(milliseconds: number): void {
    this.waits = [...this.waits.slice(1), milliseconds];
  }

  /** @param isTypical Whether the step's paths were spread over the whole tile. */
  noteStep(paths: number, milliseconds: number, isTypical: boolean): void {
    const wait = [...this.waits].sort((a, b) => a - b)[1];
    const work = Math.max(milliseconds - wait, 0.1);
    // The quickest step may have been in an easier part of the tile.
    this.quickest = paths <= MIN_PATHS ? work : Math.min(this.quickest, work);
    // Beside long waits a short step could not be timed, and the still would hardly advance.
    const allowed = Math.max(
      STEP_MILLISECONDS,
      this.minMilliseconds,
      wait / 2,
      Math.min(3 * this.quickest, SLOW_STEP_MILLISECONDS),
    );
    const fitting = (paths * allowed) / work;
    const growth = isTypical || 2 * this.paths <= this.proven ? 2 : CAREFUL_GROWTH;
    // One slow step may only be a pause of the page.
    const next = Math.min(Math.max(fitting, this.lastFitting), growth * this.paths);
    this.lastFitting = Math.min(fitting, this.paths);
    this.paths = Math.ceil(Math.max(MIN_PATHS, this.paths / 4, next));
    if (isTypical) this.proven = Math.max(this.proven, this.paths);
  }
}

/** Submits what is recorded, and gives the milliseconds until the GPU has done it. */
export async function timeQueueAsync(scene: Scene): Promise<number> {
  submitPending(scene);
  const start = performance.now();
  await gpuDeviceOf(scene)!.queue.onSubmittedWorkDone();
  return performance.now() - start;
}
