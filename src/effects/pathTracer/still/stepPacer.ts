/** How long one step may hold the GPU, and so delay a frame. */
const STEP_MILLISECONDS = 12;
/** The most for a GPU on which even the smallest step takes longer. */
const SLOW_STEP_MILLISECONDS = 100;
/** Few enough for a software GPU. */
const FIRST_PATHS = 256;
const MIN_PATHS = 64;
/** For a step that covers only some rows, since the next rows may cost far more. */
const CAREFUL_GROWTH = 1.05;

/** Sizes the steps of one tile by how long they take. */
export class StepPacer {
  paths: number = FIRST_PATHS;
  /** The usual wait for the GPU with no step on it: the page's own frames, and the browser's delay in telling. */
  private wait: number = 0;
  /** A step lasts as long as its longest path, so steps that are not well above this leave the GPU idle. */
  private quickest: number = Infinity;

  noteWait(milliseconds: number): void {
    this.wait += (Math.min(milliseconds, 2 * this.wait + STEP_MILLISECONDS) - this.wait) / 4;
  }

  /** @param isTypical Whether the step's paths were spread over the whole tile. */
  noteStep(paths: number, milliseconds: number, isTypical: boolean): void {
    const work = Math.max(milliseconds - this.wait, 0.1);
    this.quickest = Math.min(this.quickest, work);
    const fitting = (paths * Math.max(STEP_MILLISECONDS, Math.min(3 * this.quickest, SLOW_STEP_MILLISECONDS))) / work;
    const most = this.paths * (isTypical ? 2 : CAREFUL_GROWTH);
    // A pause of the page looks like a slow step.
    this.paths = Math.ceil(Math.max(MIN_PATHS, this.paths / 4, Math.min(fitting, most)));
  }
}
