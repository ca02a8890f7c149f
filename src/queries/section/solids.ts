// A glTF part with two materials is two meshes, and neither is closed. This puts the cuts of such meshes together again.
import { Group } from "./group.js";
import { nestRings } from "./nesting.js";
import { weld } from "./repair.js";
import { Ring } from "./ring.js";
import { Junction, Strand, StrandState } from "./strands.js";
import { peelLoops, toRing } from "./tracing.js";

/** The widest gap at the end of a chain, as a share of a long chain's length. Exporters quantise each mesh by itself. */
const SEAM = 2 ** -10;

/** The cut of one mesh. Those of the meshes that bound one solid form a group, whose root has the longest outline. */
class Cut extends Group {
  readonly length: number;
  /** The closed rings of its group, if it is the root. */
  readonly outline: Ring[] = [];

  constructor(readonly rings: readonly Ring[]) {
    super();
    this.length = rings.reduce((sum, { length }) => sum + length, 0);
  }

  join(other: this): void {
    if (other.root.length > this.root.length) other.absorb(this);
    else this.absorb(other);
  }
}

/**
 * Takes the rings of each mesh in one plane, and gives the closed rings that each mesh's cap is to fill. A solid that
 * several meshes bound goes to one of them.
 */
export function assembleSolids(ringsByMesh: readonly (readonly Ring[])[]): Ring[][] {
  const cuts = ringsByMesh.map((rings) => new Cut(rings));
  const loops = new Map<Ring, Cut>();
  const chains: [Ring, Cut][] = [];
  for (const cut of cuts) {
    for (const ring of cut.rings) {
      if (ring.isClosed) loops.set(ring, cut);
      else chains.push([ring, cut]);
    }
  }
  for (const [chain, cut] of joinChains(chains, loops)) {
    if (standsOnLoop(chain, cut.rings)) loops.set(new Ring(chain.points, true), cut);
  }
  if (cuts.length > 1 && (chains.length > 0 || [...loops.keys()].some(({ isInverted }) => isInverted)))
    findHoles(loops);
  for (const [ring, cut] of loops) cut.root.outline.push(ring);
  return cuts.map(({ outline }) => outline);
}

/** Adds the loops that the chains of several meshes form end to end, and returns the other chains. */
function joinChains(chains: [Ring, Cut][], loops: Map<Ring, Cut>): [Ring, Cut][] {
  if (chains.every(([, cut]) => cut === chains[0][1])) return chains;
  const strands = chains.map(([{ points: p }], i) => {
    const [from, to] = [0, p.length - 2].map((at) => new Junction(p[at], p[at + 1]));
    return new Strand(p, from, to, i, NaN);
  });
  const gap = SEAM * Float64Array.from(chains, ([{ length }]) => length).sort()[(3 * chains.length) >> 2];
  weld(
    strands.flatMap(({ from, to }) => [from, to]),
    strands,
    gap,
    gap,
  );
  peelLoops(strands, true, (path) => {
    const [first, ...others] = path.map(({ rank }) => chains[rank][1]);
    // A mesh's own gaps were left open by the section's tolerance.
    const ring = others.some((cut) => cut !== first) && toRing(path, true, gap);
    if (!ring) return;
    for (const strand of path) strand.state = StrandState.Used;
    for (const cut of others) first.join(cut);
    loops.set(ring, first);
  });
  return chains.filter((_, i) => strands[i].state !== StrandState.Used);
}

/** Whether a chain is the cut of a stud or a rib that has no underside, since it stands on a face of its mesh. */
function standsOnLoop({ points: p, area, length }: Ring, rings: readonly Ring[]): boolean {
  const gap = SEAM * length;
  const end = p.length - 2;
  const isOn = (ring: Ring, share: number): boolean =>
    passesNear(ring, p[0] + share * (p[end] - p[0]), p[1] + share * (p[end + 1] - p[1]), gap);
  return (
    area > gap * length && rings.some((ring) => ring.isClosed && isOn(ring, 0) && isOn(ring, 0.5) && isOn(ring, 1))
  );
}

function passesNear({ points: p, minU, minV, maxU, maxV }: Ring, u: number, v: number, gap: number): boolean {
  if (u < minU - gap || u > maxU + gap || v < minV - gap || v > maxV + gap) return false;
  for (let to = 0, from = p.length - 2; to < p.length; from = to, to += 2) {
    const alongU = p[to] - p[from], alongV = p[to + 1] - p[from + 1], offU = u - p[from], offV = v - p[from + 1]; // prettier-ignore
    const share = Math.min(Math.max((offU * alongU + offV * alongV) / (alongU * alongU + alongV * alongV), 0), 1);
    if ((offU - share * alongU) ** 2 + (offV - share * alongV) ** 2 <= gap * gap) return true;
  }
  return false;
}

/** A loop whose triangles face inwards, in a solid of other meshes, is a hole in that solid: a bore of another material. */
function findHoles(loops: Map<Ring, Cut>): void {
  const restored = new Set<Ring>();
  for (const { ring, around } of nestRings([...loops.keys()], 0)) {
    const parent = around.at(-1)?.ring;
    if (!parent) continue;
    const cut = loops.get(ring)!;
    const facesIn = ring.area < 0 !== ring.isInverted;
    const isInSolid = parent.area > 0 && (!parent.isInverted || restored.has(parent));
    const isOwn = around.some((outer) => loops.get(outer.ring)!.root === cut.root);
    const isHole = facesIn && isInSolid && (!isOwn || loops.get(parent)!.root === cut.root);
    if (isHole) cut.join(loops.get(parent)!);
    if (ring.isInverted && (isHole || (restored.has(parent) && loops.get(parent) === cut))) {
      ring.reverse();
      restored.add(ring);
    }
  }
}
