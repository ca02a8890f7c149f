import type { Steps } from "../../device/cpu/steps.js";
import type { Numbers } from "../../math/matrices.js";
import { BOX_SIZE } from "../../math/bounds.js";
import type { Shape } from "../../scene/shape.js";
import type { BoxProbe } from "../boxTree.js";
import type { Members } from "./members.js";
import { halfArea, type Piece } from "./piece.js";
import { hasStrayCorners, Role } from "./roles.js";

/** A box is mostly empty if dividing it leaves less than this share of its area. */
const SHRUNK_SHARE = 0.74;
/** In multiples of the mean area of the meshes' boxes. */
const OUTSIZE = 4;
/** What a piece overlaps of its own mesh is not measured. It counts as this share of its area, so it ranks last. */
const SELF_OVERLAP = 1e-6;
/** Each query polls the submeshes of divided meshes, at a nanosecond or two each. Beyond a few, they must be crowded. */
const FEW_POLLED = 32;
const MAX_POLLED = 256;
/** Pieces are ranked in steps of this many to a factor of two, which spares sorting them. */
const RANKS_PER_OCTAVE = 4;
const RANKS = 60 * RANKS_PER_OCTAVE;
/** About a millisecond's work. */
export const PIECES_PER_STEP = 128;

/** Sums the areas that a piece's box has in common with the boxes of other meshes, up to its own. */
class OverlapProbe implements BoxProbe {
  readonly search = { tMax: NaN, steps: 0 };
  readonly entry: number = 0;
  private readonly box = new Float64Array(BOX_SIZE);
  private slot: number = 0;
  private sum: number = NaN;
  private area: number = NaN;

  constructor(
    private readonly members: Members,
    private readonly anchor: Numbers,
  ) {}

  measure({ box, slot, area }: Piece): number {
    for (let i = 0; i < BOX_SIZE; i++) this.box[i] = box[i] + this.anchor[i % 3];
    this.slot = slot;
    this.area = area;
    this.sum = this.search.tMax = this.search.steps = 0;
    const { tree } = this.members.pickTree;
    tree.maintain();
    tree.trace(this);
    return Math.min(this.sum, area);
  }

  invertDirection(): void {}

  meets(boxes: Float64Array, at: number): boolean {
    return this.search.tMax >= 0 && this.areaWithin(boxes, at) > 0;
  }

  visit(slot: number): void {
    if (slot !== this.slot) this.sum += this.areaWithin(this.members.pickTree.tree.boxes, slot * BOX_SIZE);
    if (this.sum >= this.area) this.search.tMax = -1;
  }

  private areaWithin(boxes: Float64Array, at: number): number {
    const { box } = this;
    return halfArea(
      Math.min(box[3], boxes[at + 3]) - Math.max(box[0], boxes[at]),
      Math.min(box[4], boxes[at + 4]) - Math.max(box[1], boxes[at + 1]),
      Math.min(box[5], boxes[at + 5]) - Math.max(box[2], boxes[at + 2]),
    );
  }
}

/** How many more pieces there may be than meshes. */
export interface Budget {
  /** For any purpose. */
  pieces: number;
  /** Beyond those, for what overlaps others and is outsize or mostly empty. */
  reserve: number;
}

/**
 * Opens meshes into their subtrees (Benthin, Woop, Wald and Áfra 2017), and cuts what is long and lies askew (Karras
 * and Aila 2013). Those go first that most rays would enter along with another mesh.
 */
export function* openPieces(roots: Piece[], members: Members, anchor: Numbers, budget: Budget): Steps<Piece[]> {
  const probe = new OverlapProbe(members, anchor);
  const largest = roots.reduce((most, piece) => Math.max(most, piece.placed ? piece.area : 0), 0);
  const outsize = (OUTSIZE * roots.reduce((sum, { area }) => sum + area, 0)) / roots.length;
  const ranks = Array.from({ length: RANKS }, (): Piece[] => []);
  const done: Piece[] = [];
  let left = budget.pieces;
  let work = 0;
  const file = (piece: Piece, from: number): void => {
    const overlap = piece.placed && left + budget.reserve > 0 ? probe.measure(piece) : 0;
    piece.isCrowded = 2 * overlap > Math.min(piece.area, outsize);
    const gain = piece.placed && (left > 0 || piece.isCrowded) ? Math.max(overlap, SELF_OVERLAP * piece.area) : 0;
    (ranks[Math.max(from, Math.floor(RANKS_PER_OCTAVE * Math.log2(largest / gain)))] ?? done).push(piece);
  };
  for (const root of roots) {
    file(root, 0);
    if (++work % PIECES_PER_STEP === 0) yield;
  }
  for (const [rank, pieces] of ranks.entries()) {
    for (const piece of pieces) {
      // The BVH of a mesh that has gone loose meanwhile may have been overwritten.
      if (members.roles[piece.slot] !== Role.Open) continue;
      const maxPolled = piece.isCrowded ? MAX_POLLED : FEW_POLLED;
      const mayDivide = left + budget.reserve > 0 && members.mayDivide(piece.slot, maxPolled);
      const parts = mayDivide && divide(piece, left <= 0 && piece.area < outsize);
      if (parts) {
        members.noteDivision(piece.slot);
        left -= parts.length - 1;
        for (const one of parts) file(one, rank);
      } else {
        done.push(piece);
      }
      if (++work % PIECES_PER_STEP === 0) yield;
    }
  }
  yield* pollStrays(roots, members);
  return done;
}

/** A mesh's one leaf holds its triangles, but a shifted submesh can also reach corners that are in none. */
function* pollStrays(roots: readonly Piece[], members: Members): Steps {
  const hasStrays = new Map<Shape, boolean>();
  for (const { slot } of roots) {
    const mesh = members.opened[slot];
    if (!mesh || mesh.isDivided ) continue;
    const { shape } = mesh;
    const isNew = !hasStrays.has(shape);
    if (isNew) hasStrays.set(shape, hasStrayCorners(shape));
    if (hasStrays.get(shape)) members.noteDivision(slot);
    if (isNew && hasStrays.size % PIECES_PER_STEP === 0) yield;
  }
}

/** @param mustShrink Only divides where that leaves much less area. */
function divide(piece: Piece, mustShrink: boolean): Piece[] | null {
  const areaOf = (pieces: Piece[] | null): number => pieces?.reduce((sum, { area }) => sum + area, 0) ?? Infinity;
  const small = SHRUNK_SHARE * piece.area;
  const children = piece.open();
  const halves = piece.cut();
  if (areaOf(halves) < Math.min(small, areaOf(children))) return halves;
  return !mustShrink || areaOf(children) < small ? children : null;
}
