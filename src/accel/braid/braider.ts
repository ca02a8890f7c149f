import { Look } from "../../babylon/transformWatcher.js";
import { finishAsync } from "../../device/cpu/slices.js";
import { inRanges, type Steps } from "../../device/cpu/steps.js";
import { BOX_SIZE } from "../../math/bounds.js";
import { Change, ChangeCursor } from "../../scene/changeLog.js";
import type { MeshEntry } from "../../scene/meshEntry.js";
import type { Shape } from "../../scene/shape.js";
import { byteLengthOf } from "../boxNodes.js";
import type { PickTree } from "../pickTree.js";
import type { ShapeTrees } from "../shapeTrees.js";
import { buildBraid, type Braid } from "./braid.js";
import { isTooMany, Members } from "./members.js";
import { openPieces, PIECES_PER_STEP } from "./opening.js";
import { Piece, PlacedTree } from "./piece.js";
import { chooseRole, isOnlyLines, Role, treeToOpen } from "./roles.js";

/** What both top levels may take for each distinct triangle, and what a braid takes for each piece. */
const BYTES_PER_TRIANGLE = 2.2;
const BYTES_PER_PIECE = 64;
/** Bounds on the pieces beyond one for each mesh. */
const MIN_PIECES = 64;
const MAX_PIECES = 2 ** 15;
const RESERVE_PER_MESH = 7;
/** In steps of a traversal. A build waits until the lack of it has cost about as much as it will. */
const COST_PER_PIECE = 64;
const COST_PER_MESH = 256;
/** Less than a millisecond's work. */
const ROLES_PER_STEP = 1024;
const ANCHOR_SAMPLES = 256;

/** Keeps a braid over the meshes that stay put, and makes a new one, a step in each query, once that is worth it. */
export class Braider {
  /** Null while queries are to take the plain top level. */
  braid: Braid | null = null;
  /** The steps that queries have taken outside a braid's open meshes, since the last review. */
  waste: number = 0;
  /** As of the last review. */
  private pieceCount: number = 0;
  private pending: { members: Members; steps: Steps<Braid | null> } | null = null;
  private readonly changes: ChangeCursor;
  private readonly changesSinceReview: ChangeCursor;

  /** @param roomOf Gives an `OpenMesh`'s `room`. */
  constructor(
    private readonly pickTree: PickTree,
    private readonly trees: ShapeTrees,
    private readonly roomOf: (entry: MeshEntry) => number,
  ) {
    const { changes, onEntryRemoved } = pickTree.model;
    this.changes = new ChangeCursor(changes, Change.Placement);
    this.changesSinceReview = new ChangeCursor(changes, Change.Placement);
    onEntryRemoved.add(({ slot }) => {
      this.braid?.members.drop(slot);
      // Its pieces hold on to the BVH.
      if (this.pending?.members.roles[slot] === Role.Open) this.pending = null;
    });
    trees.onChanged.add((shape) => {
      if (this.braid) loosenUsers(this.braid.members, shape);
      if (this.pending) loosenUsers(this.pending.members, shape);
    });
  }

  /** Follows the plain top level, which must be up to date. No query may be in the braid. */
  update(): void {
    if (this.changes.hasChanges && (this.braid || this.pending)) this.readChanges();
    if (this.pending) this.advance();
    else if (this.waste > this.cost) this.review(this.waste);
    if (!this.braid) return;
    const { members } = this.braid;
    members.poll(this.pickTree.model.transforms.takeLook(Look.SubMeshes));
    members.loose.maintain();
  }

  /** Braids all meshes now, in slices. The plain top level must be up to date. */
  async buildAsync(): Promise<void> {
    this.review(Infinity);
    const next = (): IteratorResult<void, void> => ({ done: !this.advance(), value: undefined });
    if (this.pending) await finishAsync({ next } as Steps);
  }

  dispose(): void {
    this.braid = this.pending = null;
  }

  private get cost(): number {
    return COST_PER_MESH * this.pickTree.tree.count + COST_PER_PIECE * (MIN_PIECES + this.pieceCount);
  }

  private readChanges(): void {
    const count = this.changes.read();
    if (this.braid && !this.follow(this.braid.members, count)) this.braid = null;
    if (this.pending && !this.follow(this.pending.members, count)) this.pending = null;
  }

  /** Returns whether enough of the members are still in place. */
  private follow(members: Members, count: number): boolean {
    for (let i = 0; i < count && !members.isUnravelled; i++) members.noteChange(this.changes.slots[i]);
    return !members.isUnravelled;
  }

  /** Returns whether there is more to do. */
  private advance(): boolean {
    const { pending } = this;
    // A build that throws cannot go on.
    this.pending = null;
    const step = pending?.steps.next();
    if (step?.done) this.braid = step.value ?? this.braid;
    else this.pending = pending;
    return this.pending !== null;
  }

  /**
   * Starts on a new braid. `changes` must have been read if there is an old one.
   * @param paid The waste so far. Infinite if the app has asked, and then meshes that have just changed are taken too.
   */
  private review(paid: number): void {
    const { pickTree, changesSinceReview } = this;
    const current = this.braid?.members.roles;
    const count = changesSinceReview.read();
    const changed = changesSinceReview.slots.slice(0, paid < Infinity ? count : 0);
    const movers = current ? changed.filter((slot) => current[slot] === Role.Loose || slot >= current.length) : changed;
    this.waste = 0;
    if (isTooMany(movers.length, pickTree)) return;
    const members = new Members(pickTree, this.trees, pickTree.tree.count);
    for (const slot of movers) members.loosen(slot);
    this.changes.skip();
    this.pending = { members, steps: this.build(members, current, paid) };
  }

  /** Gives null if no mesh would get another role than its `current` one, or if it costs more than is `paid`. */
  private *build(members: Members, current: Uint8Array | undefined, paid: number): Steps<Braid | null> {
    const { pickTree } = this;
    const roles = new Uint8Array(members.roles.length);
    const shapes = new Set<Shape>();
    let [isOther, triangleCount] = [false, 0];
    const choose = (first: number, end: number): void => {
      for (let slot = first; slot < end; slot++) {
        if (members.roles[slot] === Role.Loose) continue;
        roles[slot] = chooseRole(slot, pickTree, this.trees);
        isOther ||= roles[slot] !== (current?.[slot] ?? Role.None);
        const shape = roles[slot] === Role.Open && pickTree.model.entries[slot]!.source.shape;
        if (shape && shapes.size < shapes.add(shape).size) triangleCount += shape.triangleCount;
      }
    };
    yield* inRanges(roles.length, choose, ROLES_PER_STEP);
    const pieceCount = Math.min(Math.floor((triangleCount * BYTES_PER_TRIANGLE) / BYTES_PER_PIECE), MAX_PIECES);
    this.pieceCount = pieceCount;
    if (!isOther) return null;
    if (paid < this.cost) {
      this.waste += paid;
      return null;
    }

    const anchor = findAnchor(pickTree.tree.boxes, roles);
    const roots: Piece[] = [];
    const enlist = (first: number, end: number): void => {
      for (let slot = first; slot < end; slot++) {
        const root = roles[slot] === Role.None ? null : this.enlist(members, slot, roles[slot], anchor);
        if (root && !root.isEmpty) roots.push(root);
      }
    };
    yield* inRanges(roles.length, enlist, PIECES_PER_STEP);
    members.spaces.trim();
    const spent = (members.byteLength + byteLengthOf(pickTree.tree)) / BYTES_PER_PIECE + roots.length;
    const pieces = Math.max(MIN_PIECES, pieceCount - spent);
    const reserve = Math.min(RESERVE_PER_MESH * roots.length, MAX_PIECES);
    return yield* buildBraid(members, anchor, yield* openPieces(roots, members, anchor, { pieces, reserve }));
  }

  /** Gives a mesh its role, if it is still fit for that. Returns all of it as a piece, unless it is loose. */
  private enlist(members: Members, slot: number, role: Role, anchor: Float64Array): Piece | null {
    const { pickTree } = this;
    const entry = pickTree.model.entries[slot];
    if (role === Role.Loose) members.loosen(slot);
    if (!entry || members.roles[slot] === Role.Loose) return null;
    const tree = role === Role.Open && treeToOpen(entry, pickTree, this.trees);
    if (tree) return new Piece(slot, new PlacedTree(members.open(entry, tree, this.roomOf(entry)), anchor), 0).bound();
    members.roles[slot] = isOnlyLines(entry) ? Role.Lines : Role.Whole;
    const root = new Piece(slot, null, 0);
    for (let i = 0; i < BOX_SIZE; i++) root.box[i] = pickTree.tree.boxes[slot * BOX_SIZE + i] - anchor[i % 3];
    return root;
  }
}

/** A shape's BVH has been refitted or replaced. A mesh that only just got the shape stays, as a query may be in it. */
function loosenUsers(members: Members, shape: Shape): void {
  for (const source of shape.data.sources) {
    if (source.shape !== shape) continue;
    for (const { slot } of source.entries) if (members.opened[slot]?.shape === shape) members.loosen(slot);
  }
}

/** The median of some members' centres, so that a few distant meshes do not cost the rest their precision. */
function findAnchor(boxes: Float64Array, roles: Uint8Array): Float64Array {
  const sample: number[] = [];
  for (let slot = 0; slot < roles.length; slot++) {
    if (roles[slot] < Role.Whole || !(boxes[slot * BOX_SIZE] <= boxes[slot * BOX_SIZE + 3])) continue;
    sample.push(slot * BOX_SIZE);
    slot += Math.floor(roles.length / ANCHOR_SAMPLES);
  }
  return Float64Array.from([0, 1, 2], (axis) => {
    const centres = Float64Array.from(sample, (at) => (boxes[at + axis] + boxes[at + axis + 3]) / 2);
    return centres.sort()[centres.length >> 1] ?? 0;
  });
}
