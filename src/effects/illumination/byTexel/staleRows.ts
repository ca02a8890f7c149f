import type { ProbeBatch } from "../probeSchedule.js";
import { PROBES_PER_ROW } from "../probeVolume.js";

/** Of two images that take turns, one lacks the last batch's results, and still has the rates of the batch before. */
const BATCHES_KEPT = 3;

function rowsOf({ room, cascades }: ProbeBatch): number[] {
  return [cascades, room].flatMap(({ first, count, total }, isRoom) => {
    const rows = new Set<number>();
    for (let i = 0; i < count; i++)
      rows.add(Math.floor((isRoom * cascades.total + ((first + i) % total)) / PROBES_PER_ROW));
    return [...rows];
  });
}

/** The rows of probes that a pass must draw. Drawing all would cost the same however small the batch. */
export class StaleRows {
  private batches: number[][] = [];

  /** Gives runs of rows, each as its first and its length. */
  add(batch: ProbeBatch): [number, number][] {
    this.batches = [rowsOf(batch), ...this.batches].slice(0, BATCHES_KEPT);
    const runs: [number, number][] = [];
    for (const row of [...new Set(this.batches.flat())].sort((a, b) => a - b)) {
      const last = runs.at(-1);
      if (last && last[0] + last[1] === row) last[1]++;
      else runs.push([row, 1]);
    }
    return runs;
  }
}
