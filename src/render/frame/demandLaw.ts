// How much a frame that is drawn on demand may trace. It reads no clock.

/** A frame that starts so many milliseconds after the GPU has finished the last one is not part of an animation. */
export const IDLE_GAP = 100;
/** In milliseconds. It is also the delay at the start of a drag. */
const TIME_ALLOWED = 200;
/** In frames of samples at the whole budgets. */
const [START_WORK, MIN_WORK, MAX_WORK] = [4, 1 / 1024, 32];
/** One frame may have waited for the compiler, or have had little to trace. */
const [MAX_FALL, MAX_RISE] = [4, 8];

/** What one frame traces: so many frames of samples, each at a share of the budgets. */
export interface Demand {
  readonly share: number;
  readonly samples: number;
}

/** Learns from each such frame how much of the next fits the time allowed. */
export class DemandLaw {
  private work: number = START_WORK;

  get demand(): Demand {
    return { share: Math.min(this.work, 1), samples: Math.max(Math.floor(this.work), 1) };
  }

  /** @param done It may be less than was on offer, since hard shadows need only one sample. */
  observe(done: Demand, milliseconds: number): void {
    const { work } = this;
    const fits = (done.share * done.samples * TIME_ALLOWED) / milliseconds;
    const least = milliseconds <= TIME_ALLOWED ? work : Math.max(work / MAX_FALL, MIN_WORK);
    this.work = Math.min(Math.max(fits, least), MAX_RISE * work, MAX_WORK);
  }
}
