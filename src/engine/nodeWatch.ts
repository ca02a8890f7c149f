import type { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Node } from "@babylonjs/core/node.js";
import type { NodePoller, Polled } from "./nodePoller.js";
import { holdVector, releaseVector, type NodeVector, type VectorHolder } from "./sharedVectors.js";
import { outdateNode } from "./worldMatrices.js";

const NONE: readonly never[] = [];

/** A mesh, or a node that places one. */
export class NodeWatch implements Polled, VectorHolder {
  /** What `onMoved` is given, or -1 for a mere driver. */
  slot: number = -1;
  isQueued: boolean = false;
  isVolatile: boolean = false;
  /** What places the node: its parent, the owner of its bone, the camera that it faces. */
  drivers: readonly NodeWatch[] = NONE;
  /** Those that it drives; null if none. */
  dependents: Set<NodeWatch> | null = null;
  /** The node's world matrix as of the last update. */
  matrix: Matrix;
  vectors: readonly NodeVector[] = NONE;
  pollIndex: number = -1;
  private poller: NodePoller | null = null;

  constructor(
    readonly node: Node,
    private readonly queue: NodeWatch[],
    private readonly onMoved: (slot: number) => void,
  ) {
    this.matrix = node.worldMatrixFromCache;
  }

  get isUsed(): boolean {
    return this.slot >= 0 || this.dependents !== null;
  }

  /** Has the next update look at the node. */
  ring(): void {
    if (!this.isQueued) this.queue.push(this);
    this.isQueued = true;
  }

  outdate(): void {
    outdateNode(this.node);
    this.ring();
  }

  /** Most often Babylon has just computed the matrix, and the node need not be looked at. */
  noteWrite(): void {
    if (this.dependents || this.isVolatile) this.ring();
    else this.onMoved(this.slot);
  }

  /** Sets who polls the node, and its vectors. `poller.set` must follow. */
  enlist(poller: NodePoller | null, vectors: readonly NodeVector[] = NONE): void {
    if (poller !== this.poller) this.poller?.remove(this);
    this.poller = poller;
    const previous = this.vectors;
    this.vectors = vectors;
    for (const vector of previous) if (!vectors.includes(vector)) releaseVector(vector, this);
    for (const vector of vectors) if (!previous.includes(vector)) holdVector(vector, this);
  }
}
