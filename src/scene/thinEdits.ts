import { MeshEntry } from "./meshEntry.js";

const EDITS_KEPT = 64;

export function enableThinEdits(): void {
  MeshEntry.createThinEdits = (version) => new ThinEdits(version);
}

/** The latest edits of one host's thin instances. Each is numbered by the version that it ends. */
export class ThinEdits {
  /** The first and the end of each, as a ring. */
  private readonly ring: number[] = [];

  /** @param since The number of the first edit that it will be told of. */
  constructor(private readonly since: number) {}

  note(edit: number, first: number, end: number): void {
    const at = ((edit - this.since) % EDITS_KEPT) * 2;
    this.ring[at] = first;
    this.ring[at + 1] = end;
  }

  /** Visits the edits from `from` to `to`, unless some are not known or they add up to all `count`. Returns whether it did. */
  forEach(from: number, to: number, count: number, visit: (first: number, end: number) => void): boolean {
    if (from < Math.max(this.since, to - EDITS_KEPT)) return false;
    const ranges: [number, number][] = [];
    let total = 0;
    for (let edit = from; edit < to; edit++) {
      const at = ((edit - this.since) % EDITS_KEPT) * 2;
      const range: [number, number] = [Math.max(0, this.ring[at]), Math.min(count, this.ring[at + 1])];
      total += Math.max(0, range[1] - range[0]);
      ranges.push(range);
    }
    if (total >= count) return false;
    for (const [first, end] of ranges) visit(first, end);
    return true;
  }
}
