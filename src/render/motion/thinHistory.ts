import type { MeshEntry } from "../../scene/meshEntry.js";

/** More thin instances than this are mostly scenery, so they are copied only from their first edit on. */
const MAX_COPIED_AT_ONCE = 2 ** 14;

/** The thin instances of a mesh as one view last saw them. */
export class ThinHistory {
  matrices: Float32Array | null;
  count: number;
  private version: number;

  constructor({ thinVersion }: MeshEntry, matrices: Float32Array) {
    this.version = thinVersion;
    this.count = matrices.length / 16;
    this.matrices = this.count <= MAX_COPIED_AT_ONCE ? matrices.slice() : null;
  }

  /** The first and the end of a range that holds all that have moved. */
  findEdits(entry: MeshEntry, matrices: Float32Array): [number, number] {
    const seen = this.matrices;
    if (!seen) return [0, 0];
    let [from, to] = [Infinity, 0];
    entry.forEachThinEdit(this.version, Math.min(this.count, matrices.length / 16), (first, end) => {
      if (first < end) [from, to] = [Math.min(from, 16 * first), Math.max(to, 16 * end)];
    });
    // Babylon sends the whole buffer again for one edit, unless it is told not to.
    while (from < to && seen[from] === matrices[from]) from++;
    while (from < to && seen[to - 1] === matrices[to - 1]) to--;
    return from < to ? [Math.floor(from / 16), Math.ceil(to / 16)] : [0, 0];
  }

  /** Takes the range that `findEdits` gave, and the instances that are new. */
  catchUp({ thinVersion }: MeshEntry, matrices: Float32Array, first: number, end: number): void {
    const seen = this.matrices;
    if (seen && seen.length >= matrices.length) {
      seen.set(matrices.subarray(16 * first, 16 * end), 16 * first);
      seen.set(matrices.subarray(16 * this.count), 16 * this.count);
    } else if (thinVersion !== this.version) this.matrices = matrices.slice();
    this.version = thinVersion;
    this.count = matrices.length / 16;
  }
}
