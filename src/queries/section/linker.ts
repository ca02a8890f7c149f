import type { Segments } from "./cutter.js";
import { Facing, Ring } from "./ring.js";
import { Junction, Strand } from "./strands.js";

/** What the degree of a point gains for a segment that starts there. One that ends there adds 1. */
const LEAVES = 1 << 16;

/** The cut of one mesh, as far as there is only one way to follow it. */
export interface Links {
  loops: Ring[];
  strands: Strand[];
  junctions: Junction[];
}

/**
 * Joins segments whose ends are the same point. It goes by the point and not by indices, so split vertices and unindexed
 * triangles make no difference.
 */
export class Linker {
  private table = new Int32Array(0);
  /** For each end of each segment, one end that is at the same point. That names the point. */
  private pointOf = new Int32Array(0);
  /** By point. */
  private degrees = new Int32Array(0);
  private leaving = new Int32Array(0);
  private junctionOf = new Int32Array(0);
  /** By segment: the one after it, -1 at a junction, and -2 once it has been followed. */
  private next = new Int32Array(0);
  private path = new Int32Array(0);
  /** Of the segments that were followed last. */
  private rank: number = 0;
  private last: number = 0;
  private words = new Int32Array(0);

  link(segments: Segments): Links {
    const { count, ends, apexes } = segments;
    if (this.words.buffer !== ends.buffer) this.makeRoom(ends);
    this.namePoints(ends, count);
    const { pointOf, degrees, leaving, next, junctionOf } = this;
    const links: Links = { loops: [], strands: [], junctions: [] };
    const { junctions } = links;
    const markJunction = (point: number): void => {
      if (junctionOf[point] < 0)
        junctionOf[point] = junctions.push(new Junction(ends[2 * point], ends[2 * point + 1])) - 1;
    };
    for (let segment = 0; segment < count; segment++) {
      const from = pointOf[2 * segment], to = pointOf[2 * segment + 1]; // prettier-ignore
      if (degrees[from] !== LEAVES + 1) markJunction(from);
      // At the rim of a double-sided sheet the only way on is straight back.
      const goesOn = degrees[to] === LEAVES + 1 && pointOf[2 * leaving[to] + 1] !== from;
      next[segment] = goesOn ? leaving[to] : -1;
      if (!goesOn) markJunction(to);
    }
    for (let segment = 0; junctions.length > 0 && segment < count; segment++) {
      const from = junctionOf[pointOf[2 * segment]];
      if (from < 0) continue;
      const points = this.follow(segments, segment, false);
      const to = junctionOf[pointOf[2 * this.last + 1]];
      links.strands.push(new Strand(points, junctions[from], junctions[to], this.rank, apexes[segment]));
    }
    for (let segment = 0; segment < count; segment++) {
      if (next[segment] >= 0)
        links.loops.push(new Ring(this.follow(segments, segment, true), true, Facing.Agreed, this.rank));
    }
    return links;
  }

  /** The points from a segment on, up to a junction or back to the start. */
  private follow({ ends, ranks }: Segments, first: number, isLoop: boolean): number[] {
    const { next, path } = this;
    let count = 0;
    let rank = ranks[first];
    let segment = first;
    do {
      path[count++] = segment;
      rank = Math.min(rank, ranks[segment]);
      const following = next[segment];
      next[segment] = -2;
      segment = following;
    } while (segment >= 0 && segment !== first);
    this.rank = rank;
    const last = (this.last = path[count - 1]);
    const points = new Array<number>(2 * (isLoop ? count : count + 1));
    for (let i = 0; 2 * i < points.length; i++) {
      const at = i < count ? 4 * path[i] : 4 * last + 2;
      points[2 * i] = ends[at];
      points[2 * i + 1] = ends[at + 1];
    }
    return points;
  }

  /** Through a hash table with open addressing. */
  private namePoints(ends: Float64Array, count: number): void {
    const { table, words, pointOf, degrees, leaving } = this;
    const shift = Math.clz32(4 * count);
    const mask = -1 >>> shift;
    table.fill(-1, 0, mask + 1);
    degrees.fill(0, 0, 2 * count);
    this.junctionOf.fill(-1, 0, 2 * count);
    // All starts go first. Nearly each is new and nearly each end is known, so the processor predicts the search.
    for (let i = 0; i < 2 * count; i++) {
      const end = i < count ? 2 * i : 2 * (i - count) + 1;
      const u = ends[2 * end], v = ends[2 * end + 1]; // prettier-ignore
      let hash = Math.imul(words[4 * end] ^ Math.imul(words[4 * end + 1], 0x27d4eb2f), 0x9e3779b1);
      hash = Math.imul(
        (hash >>> 15) ^ hash ^ words[4 * end + 2] ^ Math.imul(words[4 * end + 3], 0x165667b1),
        0x85ebca6b,
      );
      let at = Math.imul(hash ^ (hash >>> 15), 0xc2b2ae35) >>> shift;
      let point = table[at];
      while (point >= 0 && (ends[2 * point] !== u || ends[2 * point + 1] !== v)) point = table[(at = (at + 1) & mask)];
      if (point < 0) point = table[at] = end;
      pointOf[end] = point;
      degrees[point] += end & 1 ? 1 : LEAVES;
      if ((end & 1) === 0) leaving[point] = end >> 1;
    }
  }

  private makeRoom(ends: Float64Array): void {
    const room = ends.length / 4;
    const all = new Int32Array(18 * room);
    let end = 0;
    const take = (size: number): Int32Array<ArrayBuffer> => all.subarray(end, (end += size * room));
    this.words = new Int32Array(ends.buffer as ArrayBuffer);
    this.table = take(8);
    [this.pointOf, this.degrees, this.leaving, this.junctionOf] = [take(2), take(2), take(2), take(2)];
    [this.next, this.path] = [take(1), take(1)];
  }
}
