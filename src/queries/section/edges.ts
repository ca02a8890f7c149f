import type { Ring } from "./ring.js";

/** A side of a ring, from its lower end to its upper. */
export class Edge {
  readonly lowU: number = NaN;
  readonly lowV: number = NaN;
  readonly highU: number = NaN;
  readonly highV: number = NaN;
  /** What the winding number gains across it, from left to right. */
  readonly winding: number;

  /** @param at Where its start is in the ring's points. */
  constructor(
    readonly ring: Ring,
    readonly at: number,
  ) {
    const { points } = ring;
    const next = (at + 2) % points.length;
    this.winding = points[next + 1] < points[at + 1] ? 1 : -1;
    const low = this.winding > 0 ? next : at;
    this.lowU = points[low];
    this.lowV = points[low + 1];
    this.highU = points[at + next - low];
    this.highV = points[at + next - low + 1];
  }

  uAt(v: number): number {
    return v === this.highV
      ? this.highU
      : this.lowU + ((v - this.lowV) / (this.highV - this.lowV)) * (this.highU - this.lowU);
  }

  /** Twice the area of the triangle that it makes with a point; positive if that is to its left. */
  sideOf(u: number, v: number): number {
    return (this.highU - this.lowU) * (v - this.lowV) - (this.highV - this.lowV) * (u - this.lowU);
  }
}

/** Those of closed rings, from the lowest up. */
export function listEdges(rings: readonly Ring[]): Edge[] {
  const edges: Edge[] = [];
  for (const ring of rings) for (let at = 0; at < ring.points.length; at += 2) edges.push(new Edge(ring, at));
  return edges.sort((a, b) => a.lowV - b.lowV);
}

/** Visits the pairs of edges that cross or touch, other than neighbours. `v` is where they cross, or NaN if they are parallel. */
export function forEachContact(edges: readonly Edge[], visit: (a: Edge, b: Edge, v: number) => void): void {
  const passed: Edge[] = [];
  let count = 0;
  for (const a of edges) {
    const left = Math.min(a.lowU, a.highU), right = Math.max(a.lowU, a.highU); // prettier-ignore
    let kept = 0;
    for (let i = 0; i < count; i++) {
      const b = passed[i];
      if (b.highV < a.lowV) continue;
      passed[kept++] = b;
      if ((b.lowU < left && b.highU < left) || (b.lowU > right && b.highU > right)) continue;
      if (a.ring === b.ring && (Math.abs(a.at - b.at) === 2 || Math.abs(a.at - b.at) === a.ring.points.length - 2))
        continue;
      const atLow = b.sideOf(a.lowU, a.lowV), atHigh = b.sideOf(a.highU, a.highV); // prettier-ignore
      if (atLow * atHigh > 0 || a.sideOf(b.lowU, b.lowV) * a.sideOf(b.highU, b.highV) > 0) continue;
      visit(a, b, a.lowV + (atLow / (atLow - atHigh)) * (a.highV - a.lowV));
    }
    passed[kept] = a;
    count = kept + 1;
  }
}
