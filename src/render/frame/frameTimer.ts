/** Engine frames that were seen to finish together. Times are in milliseconds, and are totals. */
export interface FrameSample {
  frames: number;
  /** How long they held up the GPU or the main thread, whichever is longer. Late notice can only lengthen it. */
  cost: number;
  /** The main thread's part. */
  script: number;
  /** From submission until they were seen to be done. */
  latency: number;
}

interface Frame<Tag> {
  tag: Tag;
  script: number;
  submitted: number;
  done?: number;
}

/** A loop that never yields hears of no frame's end. */
const MAX_PENDING = 256;

/** Times frames without timer queries. A frame has the GPU from its submission, or the end of the one before, to its end. */
export class FrameTimer<Tag> {
  private pending: Frame<Tag>[] = [];
  private lastDone: number = -Infinity;

  /** Returns what to call with the time at which the GPU has finished the frame, or null if too many are waiting. */
  submit(tag: Tag, began: number, now: number): ((now: number) => void) | null {
    if (this.pending.length >= MAX_PENDING) return null;
    const frame: Frame<Tag> = { tag, script: now - began, submitted: now };
    this.pending.push(frame);
    return (done) => void (frame.done = done);
  }

  /** The frames that have finished since the last call, as one sample, since notices may come in bursts. Null if tags differ. */
  collect(): [Tag, FrameSample] | null {
    const waiting = this.pending.findIndex(({ done }) => done === undefined);
    const frames = this.pending.splice(0, waiting < 0 ? Infinity : waiting);
    const sample = { frames: frames.length, cost: 0, script: 0, latency: 0 };
    for (const { script, submitted, done } of frames) {
      sample.cost += Math.max(0, done! - Math.max(submitted, this.lastDone));
      sample.script += script;
      sample.latency += done! - submitted;
      this.lastDone = Math.max(this.lastDone, done!);
    }
    sample.cost = Math.max(sample.cost, sample.script);
    return frames.length > 0 && frames.every(({ tag }) => tag === frames[0].tag) ? [frames[0].tag, sample] : null;
  }

  /** How long the GPU has had none of its frames. Call `collect` first. */
  idleTime(now: number): number {
    return this.pending.length > 0 ? 0 : now - this.lastDone;
  }

  /** For frames whose end will never be heard of. */
  clear(): void {
    this.pending = [];
  }
}

/** The mean for one frame. A hitch counts as no more than three usual frames. */
export function typical(samples: readonly FrameSample[], field: "cost" | "script" | "latency"): number {
  const sorted = samples.map((sample) => sample[field] / sample.frames).sort((a, b) => a - b);
  const most = 3 * sorted[(sorted.length - 1) >> 1];
  let [sum, frames] = [0, 0];
  for (const sample of samples) {
    sum += Math.min(sample[field], most * sample.frames);
    frames += sample.frames;
  }
  return sum / frames;
}
