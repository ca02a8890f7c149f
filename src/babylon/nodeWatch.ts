import type { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.pure.js";
import type { Node } from "@babylonjs/core/node.js";
import type { NodePoller, Polled } from "./nodePoller.js";
import { holdVector, releaseVector, type NodeVector, type VectorHolder } from "./sharedVectors.js";
import { outdateNode, vectorsOf } from "./worldMatrices.js";

const NONE: readonly never[] = [];

/** A mesh, or a node that places one. */
export class NodeWatch implements Polled, VectorHolder {
  /** What `onMoved` is given, or -1 for a mere driver. */
  slot: number = -1;
  isQueued: boolean = false;
  /** Nothing has happened to the node since it was looked at, but that its vectors were edited or assigned. */
  isOnlyMoved: boolean = false;
  isVolatile: boolean = false;
  /** What places the node: its parent, the owner of its bone, the camera that it faces. */
  drivers: readonly NodeWatch[] = NONE;
  /** Those that it drives; null if none. */
  dependents: Set<NodeWatch> | null = null;
  /** The node's world matrix as of the last update. */
  matrix: Matrix;
  vectors: readonly NodeVector[] = NONE;
  pollIndex: number = -1;
  poller: NodePoller | null = null;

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
    this.isOnlyMoved = false;
    this.noteMove();
  }

  noteMove(): void {
    if (!this.isQueued) this.queue.push(this);
    this.isQueued = true;
  }

  outdate(): void {
    outdateNode(this.node);
    this.noteMove();
  }

  /** Most often Babylon has just computed the matrix, and the node need not be looked at. */
  noteWrite(): void {
    if (this.dependents || this.isVolatile) this.noteMove();
    else this.onMoved(this.slot);
  }

  /** Sets who polls the node; null for no one. */
  enlist(poller: NodePoller | null): void {
    if (poller !== this.poller) this.poller?.remove(this);
    this.poller = poller;
  }

  /** Takes note of the node's vectors, or of none. Returns whether any is new; a shared one outdates the node. */
  holdVectors(node: TransformNode | null): boolean {
    const previous = this.vectors;
    const isSame =
      node?.position === previous[0] &&
      node?.scaling === previous[1] &&
      node?.rotation === previous[2] &&
      (node?.rotationQuaternion ?? node?.rotation) === previous[3];
    if (isSame) return false;
    const vectors: readonly NodeVector[] = node ? vectorsOf(node) : NONE;
    this.vectors = vectors;
    for (const vector of previous) if (!vectors.includes(vector)) releaseVector(vector, this);
    for (const vector of vectors) if (!previous.includes(vector)) holdVector(vector, this);
    return true;
  }
}
