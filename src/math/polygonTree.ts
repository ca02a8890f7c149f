/** Where a figure lies in relation to a polygon. One that touches the outline is across it. */
export enum Containment {
  Outside,
  Across,
  Inside,
}

/** A node holds the box of a run of edges, then the y at which the run starts and that at which it ends. */
enum Run {
  MinX,
  MinY,
  MaxX,
  MaxY,
  FirstY,
  LastY,
  Size,
}

/**
 * A polygon of any shape, filled by the even-odd rule, under a binary tree of runs of consecutive edges. A query opens
 * only the runs that come near it: how often any other crosses a ray to the right follows from its two ends.
 */
export class PolygonTree {
  /** The rectangle that `locate` is asked about: the least x and y, then the greatest. */
  readonly rectangle = new Float64Array(4);
  /** As a heap, with the root at 1. */
  private readonly runs: Float64Array;
  private readonly firstLeaf: number;

  /** @param points An x and a y for each corner. The last is joined to the first. */
  constructor(private readonly points: readonly number[]) {
    const { length } = points;
    const firstLeaf = (this.firstLeaf = 1 << (32 - Math.clz32(length / 2 - 1)));
    const runs = (this.runs = new Float64Array(2 * firstLeaf * Run.Size));
    for (let from = 0, at = firstLeaf * Run.Size; at < runs.length; from += 2, at += Run.Size) {
      const isEdge = from < length;
      const to = from + 2 < length ? from + 2 : 0;
      for (let axis = 0; axis < 2; axis++) {
        runs[at + Run.MinX + axis] = isEdge ? Math.min(points[from + axis], points[to + axis]) : Infinity;
        runs[at + Run.MaxX + axis] = isEdge ? Math.max(points[from + axis], points[to + axis]) : -Infinity;
      }
      runs[at + Run.FirstY] = points[isEdge ? from + 1 : 1];
      runs[at + Run.LastY] = points[to + 1];
    }
    for (let at = (firstLeaf - 1) * Run.Size; at > 0; at -= Run.Size) {
      const left = 2 * at;
      const right = left + Run.Size;
      for (let i = Run.MinX; i <= Run.MinY; i++) runs[at + i] = Math.min(runs[left + i], runs[right + i]);
      for (let i = Run.MaxX; i <= Run.MaxY; i++) runs[at + i] = Math.max(runs[left + i], runs[right + i]);
      runs[at + Run.FirstY] = runs[left + Run.FirstY];
      runs[at + Run.LastY] = runs[right + Run.LastY];
    }
  }

  locatePoint(x: number, y: number): Containment {
    const { rectangle } = this;
    rectangle[0] = rectangle[2] = x;
    rectangle[1] = rectangle[3] = y;
    return this.locate(null, 0);
  }

  /** Locates `rectangle`, or else a convex polygon of `count` corners that it bounds, which may be a segment or a point. */
  locate(corners: Float64Array | null, count: number): Containment {
    const { runs, points, firstLeaf, rectangle } = this;
    const minX = rectangle[0], minY = rectangle[1], maxX = rectangle[2], maxY = rectangle[3]; // prettier-ignore
    const x = corners ? corners[0] : minX;
    const y = corners ? corners[1] : minY;
    let parity = 0;
    let node = 1;
    do {
      const at = node * Run.Size;
      const spansRay = +(runs[at + Run.FirstY] > y) ^ +(runs[at + Run.LastY] > y);
      const isApart =
        +(runs[at + Run.MinX] > maxX) |
        +(runs[at + Run.MaxX] < minX) |
        +(runs[at + Run.MinY] > maxY) |
        +(runs[at + Run.MaxY] < minY);
      if (isApart) {
        parity ^= spansRay & +(runs[at + Run.MinX] > x);
      } else if (node < firstLeaf) {
        node *= 2;
        continue;
      } else {
        const from = 2 * (node - firstLeaf);
        const to = from + 2 < points.length ? from + 2 : 0;
        const alongX = points[to] - points[from];
        const alongY = points[to + 1] - points[from + 1];
        const twiceOffset = alongX * (minY + maxY - 2 * points[from + 1]) - alongY * (minX + maxX - 2 * points[from]);
        const twiceReach = Math.abs(alongX) * (maxY - minY) + Math.abs(alongY) * (maxX - minX);
        if (Math.abs(twiceOffset) <= twiceReach && (!corners || this.meets(from, to, corners, count)))
          return Containment.Across;
        parity ^= spansRay & +(alongX * (y - points[from + 1]) > alongY * (x - points[from]) === alongY > 0);
      }
      // On to the next node that is a right child.
      node++;
      node >>= 31 - Math.clz32(node & -node);
    } while (node > 1);
    return parity ? Containment.Inside : Containment.Outside;
  }

  /** By separating axes: the normals of the edge, and of each side of the convex polygon. */
  private meets(from: number, to: number, corners: Float64Array, count: number): boolean {
    const { points } = this;
    const x = points[from], y = points[from + 1], alongX = points[to] - x, alongY = points[to + 1] - y; // prettier-ignore
    for (let side = 2 * count, previous = 0; side >= 0; previous = side % (2 * count), side -= 2) {
      const axisX = side < 2 * count ? corners[previous + 1] - corners[side + 1] : alongY;
      const axisY = side < 2 * count ? corners[side] - corners[previous] : -alongX;
      const end = side < 2 * count ? alongX * axisX + alongY * axisY : 0;
      let below = 1;
      let above = 1;
      for (let at = 0; at < 2 * count; at += 2) {
        const height = (corners[at] - x) * axisX + (corners[at + 1] - y) * axisY;
        below &= +(height < 0) & +(height < end);
        above &= +(height > 0) & +(height > end);
      }
      if (below | above) return false;
    }
    return true;
  }
}
