import { Look } from "../../babylon/transformWatcher.js";
import { finishAsync } from "../../device/cpu/slices.js";
import type { Steps } from "../../device/cpu/steps.js";
import { BOX_SIZE } from "../../math/bounds.js";
import { Change, ChangeCursor } from "../../scene/changeLog.js";
import type { MeshEntry } from "../../scene/meshEntry.js";
import type { MeshSource } from "../../scene/meshSource.js";
import type { Shape } from "../../scene/shape.js";
import type { PickTree } from "../pickTree.js";
import type { ShapeTrees } from "../shapeTrees.js";
import { buildBraid, type Braid } from "./braid.js";
import { Members, Role, treeToOpen } from "./members.js";
import { openPieces, PIECES_PER_STEP } from "./opening.js";
import { Piece, PlacedTree } from "./piece.js";

/** What a braid may take for each distinct triangle, and what it takes for each piece. */
const BYTES_PER_TRIANGLE = 2.5;
const BYTES_PER_PIECE = 64;
/** Bounds on the pieces beyond one for each mesh. */
const MIN_PIECES = 64;
const MAX_PIECES = 2 ** 15;
const CUTS_PER_MESH = 7;
/** In steps of a traversal, for each piece. A build waits until queries have cost as much as it will. */
const BUILD_COST = 128;
/** With more loose meshes than this, and than half of all, the plain top level is the cheaper one. */
const FEW_LOOSE = 64;
/** Queries poll the submesh of each open mesh. Beside the poll of a node that is cheap, but frozen nodes have none. */
const MAX_FROZEN_SOURCES = 512;
/** Farther out, the areas of boxes could overflow. */
const MAX_COORDINATE = 2 ** 60;

/** Keeps a braid over the meshes that stay put, and makes a new one, a slice in each query, once that is worth it. */
export class Braider {
  /** Null while queries are to take the plain top level. */
  braid: Braid | null = null;
  /** The steps of queries since the last review. */
  steps: number = 0;
  private reviewAt: number = BUILD_COST * MIN_PIECES;
  private pending: { members: Members; steps: Steps<Braid> } | null = null;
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
    else if (this.steps > this.reviewAt) this.review(true);
    if (!this.braid) return;
    const { members } = this.braid;
    members.poll(this.pickTree.model.transforms.takeLook(Look.SubMeshes));
    members.loose.maintain();
  }

  /** Braids all meshes now, in slices. The plain top level must be up to date. */
  async buildAsync(): Promise<void> {
    this.review(false);
    const next = (): IteratorResult<void, void> => ({ done: !this.advance(), value: undefined });
    if (this.pending) await finishAsync({ next } as Steps);
  }

  dispose(): void {
    this.braid = this.pending = null;
  }

  private readChanges(): void {
    const { changes } = this;
    const count = changes.read();
    if (this.braid && !this.follow(this.braid.members, count)) this.braid = null;
    if (this.pending && !this.follow(this.pending.members, count)) this.pending = null;
  }

  /** Returns whether enough of the members are still in place. */
  private follow(members: Members, count: number): boolean {
    const limit = Math.max(FEW_LOOSE, this.pickTree.tree.count / 2);
    for (let i = 0; i < count && members.loose.count <= limit; i++) members.noteChange(this.changes.slots[i]);
    return members.loose.count <= limit;
  }

  /** Returns whether there is more to do. */
  private advance(): boolean {
    const { pending } = this;
    // A build that throws cannot go on.
    this.pending = null;
    const step = pending?.steps.next();
    if (step?.done) this.braid = step.value;
    else this.pending = pending;
    return this.pending !== null;
  }

  /** Starts a build if that would give some mesh a better role. */
  private review(leavesOutMovers: boolean): void {
    const { pickTree, braid } = this;
    const roles = this.chooseRoles();
    const current = braid?.members.roles;
    const count = this.changesSinceReview.read();
    for (const slot of this.changesSinceReview.slots.slice(0, leavesOutMovers ? count : 0)) {
      if (!(current && current[slot] >= Role.Whole)) roles[slot] = Role.Loose;
    }
    const shapes = new Set<Shape>();
    let [isBetter, memberCount] = [false, 0];
    roles.forEach((role, slot) => {
      if (role < Role.Whole) return;
      if (role === Role.Open) shapes.add(pickTree.model.entries[slot]!.source.shape!);
      isBetter ||= role !== current?.[slot];
      memberCount++;
    });
    const triangleCount = [...shapes].reduce((sum, shape) => sum + shape.triangleCount, 0);
    const pieceCount = Math.min((triangleCount * BYTES_PER_TRIANGLE) / BYTES_PER_PIECE, MAX_PIECES);
    this.steps = 0;
    this.reviewAt = BUILD_COST * (MIN_PIECES + roles.length + pieceCount);
    const looseCount = roles.reduce((sum, role) => sum + +(role === Role.Loose), 0);
    if (!isBetter || memberCount === 0 || looseCount > Math.max(FEW_LOOSE, roles.length / 2)) return;
    const members = new Members(pickTree, this.trees, roles.length);
    // The old braid has seen these changes, and the new one starts after them.
    if (braid) this.readChanges();
    this.changes.skip();
    this.pending = { members, steps: this.build(members, roles, pieceCount) };
  }

  private chooseRoles(): Uint8Array {
    const { pickTree, trees } = this;
    const { boxes, count } = pickTree.tree;
    const roles = new Uint8Array(count);
    const frozen = new Set<MeshSource>();
    for (let slot = 0, at = 0; slot < count; slot++, at += BOX_SIZE) {
      const entry = pickTree.model.entries[slot];
      if (!entry || !(boxes[at] <= boxes[at + 3])) continue;
      let reach = 0;
      for (let i = 0; i < BOX_SIZE; i++) reach += Math.abs(boxes[at + i]);
      const isFrozen = entry.mesh.isWorldMatrixFrozen;
      const mayOpen = entry.isShown && (!isFrozen || frozen.size < MAX_FROZEN_SOURCES || frozen.has(entry.source));
      const isOpen = mayOpen && treeToOpen(entry, pickTree, trees) !== null;
      if (isOpen && isFrozen) frozen.add(entry.source);
      roles[slot] = reach > MAX_COORDINATE ? Role.Loose : isOpen ? Role.Open : Role.Whole;
    }
    return roles;
  }

  private *build(members: Members, roles: Uint8Array, pieceCount: number): Steps<Braid> {
    const { pickTree, trees } = this;
    const anchor = findAnchor(pickTree.tree.boxes, roles);
    const roots: Piece[] = [];
    for (let slot = 0; slot < roles.length; slot++) {
      if ((slot + 1) % PIECES_PER_STEP === 0) yield;
      const entry = pickTree.model.entries[slot];
      if (roles[slot] === Role.None || members.roles[slot] === Role.Loose || !entry) continue;
      const tree = roles[slot] === Role.Open && treeToOpen(entry, pickTree, trees);
      if (tree) {
        members.open(entry, tree, this.roomOf(entry));
        const root = new Piece(slot, new PlacedTree(members.opened[slot]!, anchor), 0).bound();
        if (!root.isEmpty) roots.push(root);
      } else if (roles[slot] === Role.Loose) {
        members.loosen(slot);
      } else {
        const root = new Piece(slot, null, 0);
        for (let i = 0; i < BOX_SIZE; i++) root.box[i] = pickTree.tree.boxes[slot * BOX_SIZE + i] - anchor[i % 3];
        members.roles[slot] = Role.Whole;
        if (!root.isEmpty) roots.push(root);
      }
    }
    members.trim();
    const pieces = Math.max(MIN_PIECES, pieceCount - roots.length - members.byteLength / BYTES_PER_PIECE);
    const cuts = Math.min(CUTS_PER_MESH * roots.length, MAX_PIECES);
    return yield* buildBraid(members, anchor, yield* openPieces(roots, members, anchor, { pieces, cuts }));
  }
}

/** A shape's BVH has been refitted or replaced. */
function loosenUsers(members: Members, shape: Shape): void {
  for (const source of shape.data.sources) {
    if (source.shape !== shape) continue;
    for (const { slot } of source.entries) if (members.roles[slot] === Role.Open) members.loosen(slot);
  }
}

/** The median of the members' centres, so that a few distant meshes do not cost the rest their precision. */
function findAnchor(boxes: Float64Array, roles: Uint8Array): Float64Array {
  const slots = [...roles.keys()].filter((slot) => roles[slot] >= Role.Whole);
  const sample = slots.filter((_, i) => i % Math.ceil(slots.length / 256) === 0);
  return Float64Array.from([0, 1, 2], (axis) => {
    const sums = Float64Array.from(sample, (slot) => boxes[slot * BOX_SIZE + axis] + boxes[slot * BOX_SIZE + axis + 3]);
    return sums.sort()[sums.length >> 1] / 2;
  });
}
