import { Group } from "./group.js";
import { reversePoints } from "./ring.js";

/** A point at which segments end, fork, or meet head on. Junctions that are welded form a group. */
export class Junction extends Group {
  /** Each is listed once for each of its ends that is here. */
  strands: Strand[] = [];
  /** The strands that leave, less those that arrive. */
  balance: number = 0;
  /** Its place on the path that is being followed, or -1. */
  step: number = -1;

  constructor(
    readonly u: number,
    readonly v: number,
  ) {
    super();
  }
}

/** A run of segments from one junction to another. */
export class Strand {
  /** Those of one segment between the same two points, in either direction, itself included. Null if it is alone. */
  twins: Strand[] | null = null;
  /** Whether it stands for both sides of a surface. */
  isDoubled: boolean = false;
  /** Whether it runs against its triangles. */
  isReversed: boolean = false;
  /** Whether it is in a ring, has been dropped, or has been tried in the current pass. */
  state: StrandState = StrandState.Free;

  /**
   * @param points A u and a v for each, both ends included.
   * @param apex See `Segments`.
   */
  constructor(
    readonly points: number[],
    public from: Junction,
    public to: Junction,
    readonly rank: number,
    readonly apex: number,
  ) {
    from.strands.push(this);
    to.strands.push(this);
  }

  reverse(): void {
    [this.from, this.to] = [this.to, this.from];
    reversePoints(this.points);
    this.isReversed = !this.isReversed;
  }
}

export enum StrandState {
  Free,
  Tried,
  Used,
  Dropped,
}
