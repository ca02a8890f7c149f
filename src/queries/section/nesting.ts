import { Facing, type Ring } from "./ring.js";

/** Areas that differ by less than this share are the same. */
const SAME_AREA = 2 ** -16;

/** A ring, and those around it from the outermost in. */
export interface Nest {
  readonly ring: Ring;
  readonly around: Nest[];
  /** Whether its shell is inside out. */
  isInverted: boolean;
  isDropped: boolean;
}

const largestFirst = ({ ring: a }: Nest, { ring: b }: Nest): number =>
  Math.abs(b.area) - Math.abs(a.area) || a.rank - b.rank;

/**
 * Finds which rings lie within which, and lists each after those around it.
 * @param slack How far a ring may stick out of one that it lies in.
 */
export function nestRings(rings: readonly Ring[], slack: number): Nest[] {
  const nests = rings.map((ring): Nest => ({ ring, around: [], isInverted: false, isDropped: false }));
  const passed: Nest[] = [];
  for (const nest of nests.sort((a, b) => a.ring.minU - b.ring.minU)) {
    let kept = 0;
    for (const other of passed) {
      if (other.ring.maxU < nest.ring.minU) continue;
      passed[kept++] = other;
      const isSmaller = largestFirst(other, nest) <= 0;
      const outer = isSmaller ? other : nest;
      const inner = isSmaller ? nest : other;
      if (holds(outer.ring, inner.ring, slack)) inner.around.push(outer);
    }
    passed[kept] = nest;
    if (passed.length > kept + 1) passed.length = kept + 1;
  }
  for (const { around } of nests) if (around.length > 1) around.sort(largestFirst);
  return nests.sort(largestFirst);
}

function holds(outer: Ring, inner: Ring, slack: number): boolean {
  const overhang = Math.max(
    outer.minU - inner.minU,
    outer.minV - inner.minV,
    inner.maxU - outer.maxU,
    inner.maxV - outer.maxV,
  );
  return overhang <= slack && outer.encloses(inner);
}

/** How many solids a ring lies in. */
export function windingAround({ around }: Nest): number {
  let winding = 0;
  for (const { ring, isDropped } of around) if (!isDropped) winding += Math.sign(ring.area);
  return winding;
}

/**
 * Turns loops so that the solid is to the left of each. Their triangles are believed where they can be, which tells a
 * solid within another from a hole. But a hole in nothing is the outside of a shell that is inside out, and a loop whose
 * triangles disagree is a hole exactly if it lies in a solid.
 */
export function orientLoops(loops: Ring[], chains: readonly Ring[], slack: number): Ring[] {
  if (loops.every(({ area, facing }) => area > 0 && facing !== Facing.Mixed)) return loops;
  const nests = nestRings(loops, slack);
  for (const nest of nests) {
    const { ring } = nest;
    const parent = nest.around.findLast(({ isDropped }) => !isDropped);
    if (parent && isBackOf(parent, ring)) {
      nest.isDropped = true;
      // The side that is listed first is the front.
      if (ring.rank < parent.ring.rank) parent.isInverted = !parent.isInverted;
      parent.ring.facing = Facing.Doubled;
      parent.ring.isInverted = false;
      const isHole = windingAround(parent) > 0 && isHoleIn(parent, ring.rank < parent.ring.rank ? ring : null);
      if (isHole !== parent.ring.area < 0) parent.ring.reverse();
      continue;
    }
    let isHole = windingAround(nest) > 0 && isHoleIn(nest, ring);
    // The outside of a shell may be open where its holes are not.
    if (!parent && ring.area < 0 && ring.facing === Facing.Agreed) {
      isHole = chains.some((chain) => chain.area > -ring.area && holds(chain, ring, slack));
    }
    nest.isInverted = ring.facing !== Facing.Mixed && isHole !== ring.area < 0;
    ring.isInverted = nest.isInverted && ring.facing === Facing.Agreed;
    if (isHole !== ring.area < 0) ring.reverse();
  }
  return nests.filter(({ isDropped }) => !isDropped).map(({ ring }) => ring);
}

/** For a loop that lies in a solid. @param given The loop as its triangles have it; null to keep what was found before. */
function isHoleIn({ ring, around }: Nest, given: Ring | null): boolean {
  const parent = around.findLast(({ isDropped }) => !isDropped)!;
  // In a single-sided solid, a surface that is listed both ways is the wall of a part that fills its hole.
  if (ring.facing === Facing.Doubled && parent.ring.facing === Facing.Agreed) return false;
  if (!given) return ring.area < 0;
  return given.facing === Facing.Mixed || given.area < 0 !== parent.isInverted;
}

/** Whether a loop is the other side of the one around it, with other triangles. */
function isBackOf({ ring: outer, isInverted }: Nest, ring: Ring): boolean {
  const given = isInverted ? -outer.area : outer.area;
  return Math.abs(given + ring.area) <= SAME_AREA * Math.abs(given);
}
