// What exported meshes need before their strands can be followed: surfaces that are listed twice, and cracks.
import { StrandState, type Junction, type Strand } from "./strands.js";

/** How many of the nearest junctions a loose end may choose from. */
const MAX_CHOICES = 8;
/** A unit vector along which junctions are sorted. It follows no axis or diagonal, where many would tie. */
const ALONG_U = 0.8, ALONG_V = 0.6; // prettier-ignore

/** Finds the twins among strands, and drops those that do not bound anything. */
export function resolveTwins(junctions: readonly Junction[], strands: readonly Strand[]): void {
  let hasTwins = false;
  for (const strand of strands) {
    const { from, to } = strand;
    if (strand.twins || strand.points.length > 4 || from.strands.length < 2 || to.strands.length < 2) continue;
    const near = from.strands.length < to.strands.length ? from.strands : to.strands;
    const twins = near.filter(
      (other) =>
        other.points.length === 4 && (other.from === from ? other.to === to : other.from === to && other.to === from),
    );
    if (twins.length < 2) continue;
    hasTwins = true;
    for (const twin of twins.sort((a, b) => a.rank - b.rank)) twin.twins = twins;
    dropRidges(twins);
  }
  if (!hasTwins) return;

  // Where every connected strand has an opposite, the surface is double-sided. Other pairs are walls between solids.
  const live = strands.filter(({ state }) => state === StrandState.Free);
  for (const { from, to } of live) from.absorb(to);
  const singleSided = new Set(live.filter((strand) => !findOpposite(strand)).map(({ from }) => from.root));
  for (const strand of live) {
    if (strand.isDoubled || singleSided.has(strand.from.root)) continue;
    for (const twin of strand.twins!) {
      const opposite = twin.state === StrandState.Free && !twin.isDoubled && findOpposite(twin);
      twin.isDoubled = true;
      if (opposite) opposite.state = StrandState.Dropped;
    }
  }
  for (const junction of junctions) junction.leave();
}

function findOpposite({ twins, from }: Strand): Strand | undefined {
  return twins?.find((twin) => twin.to === from && twin.state === StrandState.Free && !twin.isDoubled);
}

/** Two triangles that come up to the plane at one edge only touch it. */
function dropRidges(twins: readonly Strand[]): void {
  for (const strand of twins) {
    if (Number.isNaN(strand.apex) || strand.state !== StrandState.Free) continue;
    const other = twins.find(({ to, apex, state }) => to === strand.from && Math.abs(apex - strand.apex) > 0 && !state);
    if (other) strand.state = other.state = StrandState.Dropped;
  }
}

/**
 * Joins loose ends, the nearest first. Across a hairline, one may join any junction; across a wider gap, up to
 * `tolerance`, only another loose end.
 */
export function weld(
  junctions: readonly Junction[],
  strands: readonly Strand[],
  hairline: number,
  tolerance: number,
): void {
  for (const { from, to, state } of strands) {
    if (state !== StrandState.Free) continue;
    from.balance++;
    to.balance--;
  }
  let isWelded = false;
  for (const { a, b, gap } of listGaps(junctions, tolerance)) {
    const first = a.root, second = b.root; // prettier-ignore
    if (first === second || +(first.balance !== 0) + +(second.balance !== 0) < (gap <= hairline ? 1 : 2)) continue;
    first.absorb(second);
    first.balance += second.balance;
    isWelded = true;
  }
  if (!isWelded) return;
  for (const junction of junctions) if (junction.root !== junction) junction.root.strands.push(...junction.strands);
  for (const strand of strands) {
    strand.from = strand.from.root;
    strand.to = strand.to.root;
  }
}

interface Gap {
  a: Junction;
  b: Junction;
  gap: number;
}

const narrowestFirst = (a: Gap, b: Gap): number => a.gap - b.gap;
const along = ({ u, v }: Junction): number => u * ALONG_U + v * ALONG_V;

function listGaps(junctions: readonly Junction[], tolerance: number): Gap[] {
  const sorted = [...junctions].sort((a, b) => along(a) - along(b));
  const gaps: Gap[] = [];
  for (let i = 0, first = 0; i < sorted.length; i++) {
    const a = sorted[i];
    while (along(a) - along(sorted[first]) > tolerance) first++;
    if (a.balance === 0) continue;
    const known = gaps.length;
    for (let j = first; j < sorted.length && along(sorted[j]) - along(a) <= tolerance; j++) {
      const b = sorted[j];
      const gap = Math.sqrt((a.u - b.u) ** 2 + (a.v - b.v) ** 2);
      if (j !== i && gap <= tolerance && !a.strands.some((strand) => spans(strand, a, b, gap)))
        gaps.push({ a, b, gap });
    }
    if (gaps.length > known + MAX_CHOICES) gaps.push(...gaps.splice(known).sort(narrowestFirst).slice(0, MAX_CHOICES));
  }
  return gaps.sort(narrowestFirst);
}

/** Whether the strand runs nearly straight from one junction to the other, so that there is no gap to close. */
function spans({ from, to, points }: Strand, a: Junction, b: Junction, gap: number): boolean {
  if (from === a ? to !== b : from !== b) return false;
  let length = 0;
  for (let at = 2; at < points.length; at += 2)
    length += Math.hypot(points[at] - points[at - 2], points[at + 1] - points[at - 1]);
  return length < 1.25 * gap;
}
