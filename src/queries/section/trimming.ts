import { Ring } from "./ring.js";

/** The points of a plane at which `u * pu + v * pv + d` is below zero are kept. */
export interface Line {
  u: number;
  v: number;
  d: number;
}

/** What is kept of a ring between two crossings of the line. */
interface Arc {
  points: number[];
  next: Arc | null;
}

/** Cuts rings by a line. Loops are closed again along it, so that they bound what is left. */
export function trimRings(rings: readonly Ring[], line: Line): Ring[] {
  const kept: Ring[] = [];
  const arcs: Arc[] = [];
  for (const ring of rings) {
    const runs = splitRing(ring, line);
    if (!runs) kept.push(ring);
    else if (ring.isClosed) for (const points of runs) arcs.push({ points, next: null });
    else for (const points of runs) kept.push(new Ring(points, false));
  }
  joinArcs(arcs, line);
  for (let arc of arcs) {
    const points: number[] = [];
    for (let next = arc.next; next; arc = next, next = arc.next) {
      arc.next = null;
      for (let at = 0; at < arc.points.length; at += 2) addPoint(points, arc.points[at], arc.points[at + 1]);
    }
    if (points[0] === points.at(-2) && points[1] === points.at(-1)) points.length = Math.max(0, points.length - 2);
    if (points.length >= 6) kept.push(new Ring(points, true));
  }
  return kept;
}

function addPoint(points: number[], u: number, v: number): void {
  if (points.at(-2) !== u || points.at(-1) !== v) points.push(u, v);
}

/** The runs of a ring that are kept. Null if it is kept whole. */
function splitRing({ points, isClosed }: Ring, { u, v, d }: Line): number[][] | null {
  const count = points.length / 2;
  const heights = Array.from({ length: count }, (_, i) => u * points[2 * i] + v * points[2 * i + 1] + d);
  if (heights.every((height) => height <= 0)) return null;
  const first = isClosed ? heights.findIndex((height) => height > 0) : 0;
  const runs = heights[first] < 0 ? [points.slice(0, 2)] : [];
  for (let step = 1; step < count + +isClosed; step++) {
    const from = (first + step - 1) % count, to = (first + step) % count; // prettier-ignore
    if (heights[from] < 0 !== heights[to] < 0) {
      if (heights[to] < 0) runs.push([]);
      const share = heights[from] / (heights[from] - heights[to]);
      const mix = (axis: number): number => (1 - share) * points[2 * from + axis] + share * points[2 * to + axis];
      addPoint(runs.at(-1)!, mix(0), mix(1));
    }
    if (heights[to] < 0) addPoint(runs.at(-1)!, points[2 * to], points[2 * to + 1]);
  }
  return runs;
}

/** Going along the line with what is kept to the left, the end of an arc opens a stretch of solid, and a start closes it. */
function joinArcs(arcs: readonly Arc[], { u, v }: Line): void {
  const crossings = arcs.flatMap((arc) => [
    { arc, isEnd: false, along: u * arc.points[1] - v * arc.points[0] },
    { arc, isEnd: true, along: u * arc.points.at(-1)! - v * arc.points.at(-2)! },
  ]);
  const waiting: typeof crossings = [];
  for (const crossing of crossings.sort((a, b) => a.along - b.along || +a.isEnd - +b.isEnd)) {
    if (waiting.at(-1)?.isEnd !== !crossing.isEnd) waiting.push(crossing);
    else if (crossing.isEnd) crossing.arc.next = waiting.pop()!.arc;
    else waiting.pop()!.arc.next = crossing.arc;
  }
}
