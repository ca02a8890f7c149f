// Follows strands through their junctions, into loops where they close and open chains where they do not.
import { Facing, Ring } from "./ring.js";
import { StrandState, type Junction, type Strand } from "./strands.js";

/** @param hairline Ends that are welded across no more than this become one point. */
export function traceRings(junctions: readonly Junction[], strands: readonly Strand[], hairline: number): Ring[] {
  const rings: Ring[] = [];
  const keep = (path: Strand[], isClosed: boolean): void => {
    // A shell that is listed twice gives its loops once.
    const isRepeat = path.every(({ twins, from }) =>
      twins?.some((twin) => twin.state === StrandState.Used && twin.from === from),
    );
    for (const strand of path) strand.state = StrandState.Used;
    const ring = isRepeat ? null : toRing(path, isClosed, hairline);
    if (ring) rings.push(ring);
  };
  peelLoops(strands, true, keep);
  let rest = strands.filter(({ state }) => state === StrandState.Tried);
  if (rest.length === 0) return rings;

  // What is left has faces that are the wrong way round, or is open. One of its twins is enough.
  for (const strand of rest) {
    const isCovered = strand.twins?.some(({ state }) => state === StrandState.Used || state === StrandState.Free);
    strand.state = isCovered ? StrandState.Dropped : StrandState.Free;
  }
  peelLoops(rest, false, keep);
  rest = rest.filter(({ state }) => state === StrandState.Tried);
  for (const strand of rest) strand.state = StrandState.Free;

  // What is left now is a forest. A chain that starts where an odd number of strands meet ends at another such place.
  for (const junction of junctions) {
    if (junction.root !== junction || countFree(junction) % 2 === 0) continue;
    const path: Strand[] = [];
    for (let next = takeNext(junction, null, false); next; next = takeNext(next.to, next, false)) path.push(next);
    keep(path, false);
  }
  return rings;
}

function countFree({ strands }: Junction): number {
  let count = 0;
  for (const { state } of strands) count += +(state === StrandState.Free);
  return count;
}

/** Walks depth first. Where the path meets itself, that loop is taken off it; from a dead end it backs out. */
export function peelLoops(
  strands: readonly Strand[],
  isDirected: boolean,
  keep: (path: Strand[], isClosed: true) => void,
): void {
  const path: Strand[] = [];
  for (const first of strands) {
    if (first.state !== StrandState.Free) continue;
    first.state = StrandState.Tried;
    first.from.step = 0;
    path.push(first);
    while (path.length > 0) {
      const last = path[path.length - 1];
      const { to } = last;
      if (to.step >= 0) {
        const loop = path.splice(to.step);
        for (const { from } of loop) from.step = -1;
        keep(loop, true);
        continue;
      }
      const next = takeNext(to, last, isDirected);
      if (next) to.step = path.push(next) - 1;
      else path.pop()!.from.step = -1;
    }
  }
}

/**
 * Takes a strand that leaves a junction, and turns it round if it must. At a fork the sharpest turn to the left keeps to
 * the same solid. Where sides are unknown, the straightest way is the likeliest.
 */
function takeNext(junction: Junction, last: Strand | null, isDirected: boolean): Strand | null {
  let best: Strand | null = null;
  for (const strand of junction.strands) {
    if (strand.state !== StrandState.Free || (isDirected && strand.from !== junction)) continue;
    if (last?.twins && strand.twins === last.twins) continue;
    if (best && last) {
      const turn = turnOf(last, strand), bestTurn = turnOf(last, best); // prettier-ignore
      if (isDirected ? turn > bestTurn : Math.abs(turn) < Math.abs(bestTurn)) best = strand;
    }
    best ??= strand;
  }
  if (best && best.from !== junction) best.reverse();
  if (best) best.state = StrandState.Tried;
  return best;
}

/** The angle to the left. Going straight back counts as the farthest to the right. */
function turnOf({ points: p, to: junction }: Strand, { points: q, from }: Strand): number {
  const end = p.length - 2;
  const [near, far] = from === junction ? [0, 2] : [q.length - 2, q.length - 4];
  const inU = p[end] - p[end - 2], inV = p[end + 1] - p[end - 1], outU = q[far] - q[near], outV = q[far + 1] - q[near + 1]; // prettier-ignore
  const turn = Math.atan2(inU * outV - inV * outU, inU * outU + inV * outV);
  return turn > Math.PI - 2 ** -12 ? -Math.PI : turn;
}

export function toRing(path: readonly Strand[], isClosed: boolean, hairline: number): Ring | null {
  const points: number[] = [];
  let rank = Infinity;
  let reversedCount = 0;
  for (let i = 0; i < path.length; i++) {
    const own = path[i].points;
    const next = isClosed || i + 1 < path.length ? path[(i + 1) % path.length].points : null;
    const end = own.length - 2;
    const isJoined = next && (own[end] - next[0]) ** 2 + (own[end + 1] - next[1]) ** 2 <= hairline * hairline;
    for (let at = 0; at < (isJoined ? end : own.length); at++) points.push(own[at]);
    rank = Math.min(rank, path[i].rank);
    reversedCount += +path[i].isReversed;
  }
  if (isClosed && points.length < 6) return null;
  const isMixed = reversedCount > 0 && reversedCount < path.length;
  const facing = isMixed ? Facing.Mixed : path.every(({ isDoubled }) => isDoubled) ? Facing.Doubled : Facing.Agreed;
  const ring = new Ring(points, isClosed, facing, rank);
  if (2 * reversedCount > path.length) ring.reverse();
  return ring;
}
