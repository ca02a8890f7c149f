import { Containment, PolygonTree } from "../../math/polygonTree.js";

/** A tree of a ring's edges costs about as much as scanning them this many times. */
const SCANS_PER_TREE = 16;

/** What the triangles of a ring say of the side on which the solid is. */
export enum Facing {
  /** It is to the left. */
  Agreed,
  /** The surface is listed twice, and it is to the left by the first listing. */
  Doubled,
  /** They disagree. */
  Mixed,
}

/** A loop or an open chain, in the coordinates of a plane. */
export class Ring {
  /** Positive if it turns from u towards v. For an open chain, as if it were closed. */
  area: number = NaN;
  readonly length: number = NaN;
  readonly minU: number = NaN;
  readonly minV: number = NaN;
  readonly maxU: number = NaN;
  readonly maxV: number = NaN;
  /** Whether it was turned against its triangles, as the cut of a shell that is inside out. */
  isInverted: boolean = false;
  private scans: number = 0;
  private tree: PolygonTree | null = null;

  /**
   * @param points A u and a v for each. A loop does not repeat its first.
   * @param rank That of its first triangle in the mesh's list.
   */
  constructor(
    readonly points: number[],
    readonly isClosed: boolean,
    public facing: Facing = Facing.Agreed,
    readonly rank: number = 0,
  ) {
    const firstU = points[0], firstV = points[1]; // prettier-ignore
    let minU = firstU, minV = firstV, maxU = firstU, maxV = firstV, area = 0, length = 0, lastU = 0, lastV = 0; // prettier-ignore
    for (let at = 2; at < points.length; at += 2) {
      const u = points[at] - firstU, v = points[at + 1] - firstV; // prettier-ignore
      area += lastU * v - lastV * u;
      length += Math.sqrt((u - lastU) * (u - lastU) + (v - lastV) * (v - lastV));
      minU = points[at] < minU ? points[at] : minU;
      maxU = points[at] > maxU ? points[at] : maxU;
      minV = points[at + 1] < minV ? points[at + 1] : minV;
      maxV = points[at + 1] > maxV ? points[at + 1] : maxV;
      lastU = u;
      lastV = v;
    }
    this.area = area / 2;
    this.length = isClosed ? length + Math.sqrt(lastU * lastU + lastV * lastV) : length;
    this.minU = minU;
    this.minV = minV;
    this.maxU = maxU;
    this.maxV = maxV;
  }

  reverse(): void {
    reversePoints(this.points);
    this.area = -this.area;
    this.tree = null;
  }

  /** Whether another ring lies within this one, given that they do not cross. They may touch. */
  encloses({ points, area, length }: Ring): boolean {
    // By a point just inside the other's longest edge.
    let from = 0, alongU = 0, alongV = 0; // prettier-ignore
    for (let at = 0; at + 2 < points.length; at += 2) {
      const u = points[at + 2] - points[at], v = points[at + 3] - points[at + 1]; // prettier-ignore
      if (u * u + v * v <= alongU * alongU + alongV * alongV) continue;
      from = at;
      alongU = u;
      alongV = v;
    }
    const inwards = area / length / Math.sqrt(alongU * alongU + alongV * alongV) / 256;
    return this.contains(
      points[from] + alongU / 2 - inwards * alongV,
      points[from + 1] + alongV / 2 + inwards * alongU,
    );
  }

  private contains(u: number, v: number): boolean {
    const { points } = this;
    if (++this.scans > SCANS_PER_TREE)
      return (this.tree ??= new PolygonTree(points)).locatePoint(u, v) !== Containment.Outside;
    let isInside = false;
    for (let to = 0, from = points.length - 2; to < points.length; from = to, to += 2) {
      if (points[from + 1] > v === points[to + 1] > v) continue;
      const share = (v - points[from + 1]) / (points[to + 1] - points[from + 1]);
      if (points[from] + share * (points[to] - points[from]) > u) isInside = !isInside;
    }
    return isInside;
  }
}

export function reversePoints(points: number[]): void {
  for (let low = 0, high = points.length - 2; low < high; low += 2, high -= 2) {
    const u = points[low], v = points[low + 1]; // prettier-ignore
    points[low] = points[high];
    points[low + 1] = points[high + 1];
    points[high] = u;
    points[high + 1] = v;
  }
}
