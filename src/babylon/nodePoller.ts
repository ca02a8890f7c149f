import type { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { NodeVector } from "./sharedVectors.js";

// `mesh.position.x = 1` and an edit of a matrix leave no trace but a flag on the object, so a query looks at them all.
// Wrapping the methods of vectors or matrices would slow all code on the page, and go on doing so once undone.

/** Something with a node, which the poller may number. */
export interface Polled {
  readonly matrix: Matrix;
  readonly vectors: readonly NodeVector[];
  pollIndex: number;
  /** A vector has been edited since the matrix was computed. */
  noteMove(): void;
  /** The matrix has new values. */
  noteWrite(): void;
}

/** `watch` has the writes to a matrix counted, or returns false, as it does until that code has loaded. */
export const frozenWrites = { count: 0, watch: (_matrix: Matrix): boolean => false };

/** Position, scaling, rotation, quaternion. */
const VECTORS_PER_NODE = 4;
/** Looking at this many matrices takes less time than the rest of a pick. */
const FEW_MATRICES = 256;

/** Finds the nodes that were edited in place. It keeps flat arrays, so that the nodes' own memory is not touched. */
export class NodePoller {
  private readonly items: Polled[] = [];
  private readonly matrices: Matrix[] = [];
  private readonly updateFlags: number[] = [];
  /** Empty if the nodes are frozen. */
  private readonly vectors: NodeVector[] = [];
  /** Many frozen matrices count their writes. This is the count at the last look; -1 while any does not count. */
  private writeCount: number = -1;

  /** Adds the item, or takes note of its matrix and vectors as they are now. */
  set(item: Polled): void {
    if (item.pollIndex < 0) item.pollIndex = this.items.length;
    this.store(item, item.matrix.updateFlag);
    if (this.writeCount >= 0 && !frozenWrites.watch(item.matrix)) this.writeCount = -1;
  }

  remove(item: Polled): void {
    const last = this.items.at(-1)!;
    last.pollIndex = item.pollIndex;
    this.store(last, this.updateFlags.at(-1)!);
    for (const list of [this.items, this.matrices, this.updateFlags]) list.pop();
    if (this.vectors.length > 0) this.vectors.length -= VECTORS_PER_NODE;
    item.pollIndex = -1;
  }

  poll(): void {
    const { items, matrices, updateFlags, vectors } = this;
    if (items.length === 0 || this.writeCount === frozenWrites.count) return;
    if (
      this.writeCount >= 0 ||
      (vectors.length === 0 && items.length > FEW_MATRICES && matrices.every(frozenWrites.watch))
    ) {
      this.writeCount = frozenWrites.count;
    }
    for (let i = findEdit(vectors, 0); i < vectors.length; i = findEdit(vectors, i + VECTORS_PER_NODE)) {
      items[i / VECTORS_PER_NODE].noteMove();
    }
    let i = findWrite(matrices, updateFlags);
    for (const end = matrices.length; i < end; i++) {
      const { updateFlag } = matrices[i];
      if (updateFlag === updateFlags[i]) continue;
      updateFlags[i] = updateFlag;
      items[i].noteWrite();
    }
  }

  private store(item: Polled, updateFlag: number): void {
    const { pollIndex, vectors } = item;
    this.items[pollIndex] = item;
    this.matrices[pollIndex] = item.matrix;
    this.updateFlags[pollIndex] = updateFlag;
    for (let i = 0; i < vectors.length; i++) this.vectors[pollIndex * VECTORS_PER_NODE + i] = vectors[i];
  }
}

// These loops make no call, so the compiler keeps their checks of the arrays out of them.

function findEdit(vectors: readonly NodeVector[], at: number): number {
  while (
    at < vectors.length &&
    vectors[at]._isDirty === false &&
    vectors[at + 1]._isDirty === false &&
    vectors[at + 2]._isDirty === false &&
    vectors[at + 3]._isDirty === false
  ) {
    at += VECTORS_PER_NODE;
  }
  return at;
}

function findWrite(matrices: readonly Matrix[], updateFlags: readonly number[]): number {
  let at = 0;
  while (at < matrices.length && matrices[at].updateFlag === updateFlags[at]) at++;
  return at;
}
