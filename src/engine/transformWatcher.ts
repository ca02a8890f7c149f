import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import type { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.pure.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import {
  arm,
  registerAlarm,
  touch,
  touchNode,
  unregisterAlarm,
  vectorEdits,
  type Alarm,
  type DirtyFlag,
} from "./transformSignals.js";

interface NodeInternals {
  _children: Node[] | null;
  _parentUpdateId: number;
  _isDirty: boolean;
}

/** Position, scaling, rotation, quaternion. */
const VECTORS_PER_NODE = 4;
/** Observers that move other nodes could keep an update going for ever. */
const MAX_ROUNDS = 8;

/** A mesh or one of its ancestors. It is either armed or in the queue. */
export class NodeWatch implements Alarm {
  readonly tag: number = registerAlarm(this);
  nextAlarm: Alarm | null = null;
  /** What `onMoved` is given, or -1 for a mere ancestor. */
  slot: number = -1;
  users: number = 0;
  parent: NodeWatch | null = null;
  isQueued: boolean = false;
  pollIndex: number = -1;
  isVolatile: boolean = false;
  /** The node's world matrix as of the last update. */
  matrix: Matrix;

  constructor(
    readonly node: TransformNode,
    private readonly queue: NodeWatch[],
  ) {
    this.matrix = node._worldMatrix;
    this.ring();
  }

  ring(): void {
    this.isQueued = true;
    this.queue.push(this);
  }
}

/** Keeps world matrices current and says which have changed, at a cost that follows the changes. */
export class TransformWatcher {
  private readonly watches = new Map<Node, NodeWatch>();
  private readonly queue: NodeWatch[] = [];
  private removedCount: number = 0;
  /** Unfrozen nodes and their vectors: `a.addToRef(b, mesh.position)` leaves no other trace than a flag. */
  private readonly polled: NodeWatch[] = [];
  private readonly vectors: DirtyFlag[] = [];
  /** Nodes that follow a camera, a bone or a light. */
  private readonly volatile = new Set<NodeWatch>();
  private renderId: number = -1;
  private editCount: number = 0;
  private camera: Camera | null = null;

  /** @param onMoved Also called when a mesh is enabled, disabled, shown or hidden. */
  constructor(
    private readonly scene: Scene,
    private readonly onMoved: (slot: number) => void,
  ) {}

  add(node: TransformNode, slot: number): NodeWatch {
    const watch = this.retain(node);
    watch.slot = slot;
    return watch;
  }

  remove(watch: NodeWatch): void {
    watch.slot = -1;
    this.release(watch);
    // With no query to drain it, the queue would keep disposed meshes alive.
    if (++this.removedCount > this.queue.length / 2) {
      let kept = 0;
      for (const queued of this.queue) if (queued.users > 0) this.queue[kept++] = queued;
      this.queue.length = kept;
      this.removedCount = 0;
    }
  }

  /** @param camera What billboards face, if they have not been computed for this frame yet. */
  update(camera: Camera | null): void {
    const renderId = this.scene.getRenderId();
    if (renderId !== this.renderId) {
      this.renderId = renderId;
      this.pollVectors();
      for (const { node } of this.volatile) if (node._currentRenderId !== renderId) touchNode(node);
    } else if (vectorEdits.count !== this.editCount) {
      this.findEditedVectors();
    }
    this.camera = camera;
    for (let round = 0; round < MAX_ROUNDS && this.queue.length > 0; round++) this.drain();
    this.camera = null;
    this.editCount = vectorEdits.count;
  }

  /** Turns billboards to a camera other than the last one drawn, as stock picking does. */
  faceCamera(camera: Camera | null): void {
    for (const { node } of this.volatile) {
      if (node.isWorldMatrixCameraDependent()) node.computeWorldMatrix(true, camera);
    }
  }

  private pollVectors(): void {
    const { vectors, polled } = this;
    for (let i = 0; i < polled.length; i++) {
      const at = i * VECTORS_PER_NODE;
      if (vectors[at]._isDirty || vectors[at + 1]._isDirty || vectors[at + 2]._isDirty || vectors[at + 3]._isDirty) {
        touch(polled[i].matrix);
      }
    }
  }

  private findEditedVectors(): void {
    const { latest, count } = vectorEdits;
    if (count - this.editCount > latest.length) return this.pollVectors();
    for (let edit = this.editCount; edit < count; edit++) {
      const vector = latest[edit % latest.length]!;
      for (let at = this.vectors.indexOf(vector); at >= 0; at = this.vectors.indexOf(vector, at + 1)) {
        touch(this.polled[Math.floor(at / VECTORS_PER_NODE)].matrix);
      }
    }
  }

  private drain(): void {
    const { queue } = this;
    for (let i = 0; i < queue.length; i++) {
      const children = (queue[i].node as unknown as NodeInternals)._children;
      if (children) for (const child of children) touchNode(child);
    }
    for (const watch of queue.splice(0)) this.settle(watch);
  }

  /** Computes the matrix, after those of its ancestors, and listens again. */
  private settle(watch: NodeWatch): void {
    if (!watch.isQueued) return;
    watch.isQueued = false;
    if (watch.users === 0) return;
    const { node } = watch;
    const { parent } = node;
    if ((watch.parent?.node ?? null) !== parent) {
      const previous = watch.parent;
      watch.parent = parent instanceof TransformNode ? this.retain(parent) : null;
      if (previous) this.release(previous);
    }
    if (watch.parent) this.settle(watch.parent);

    const isFrozen = node.isWorldMatrixFrozen;
    const isVolatile = !isFrozen && (node.isWorldMatrixCameraDependent() || (parent !== null && !watch.parent));
    if (!isFrozen && this.isOutdated(node, isVolatile)) (node as unknown as NodeInternals)._isDirty = true;
    watch.matrix = node.computeWorldMatrix(false, this.camera);
    // An observer of the matrix may have disposed the node.
    if (watch.users === 0) return;
    arm(watch.matrix, watch);
    this.setPolled(watch, !isFrozen);
    if (isVolatile !== watch.isVolatile) this.volatile[isVolatile ? "add" : "delete"](watch);
    watch.isVolatile = isVolatile;
    if (watch.slot >= 0) this.onMoved(watch.slot);
  }

  /** Babylon would not look again until the next frame. */
  private isOutdated(node: TransformNode, isVolatile: boolean): boolean {
    const { parent, position, scaling, rotation, rotationQuaternion } = node;
    if (position._isDirty || scaling._isDirty || rotation._isDirty || rotationQuaternion?._isDirty) return true;
    if (parent && (node as unknown as NodeInternals)._parentUpdateId !== parent._childUpdateId) return true;
    return isVolatile ? node._currentRenderId !== this.renderId : node._cache.pivotMatrixUpdated === true;
  }

  private setPolled(watch: NodeWatch, isPolled: boolean): void {
    const { polled, vectors } = this;
    if (isPolled) {
      if (watch.pollIndex < 0) watch.pollIndex = polled.push(watch) - 1;
      const { node } = watch;
      const at = watch.pollIndex * VECTORS_PER_NODE;
      vectors[at] = node.position;
      vectors[at + 1] = node.scaling;
      vectors[at + 2] = node.rotation;
      vectors[at + 3] = node.rotationQuaternion ?? node.rotation;
    } else if (watch.pollIndex >= 0) {
      const last = polled.pop()!;
      last.pollIndex = watch.pollIndex;
      if (last !== watch) polled[last.pollIndex] = last;
      vectors.copyWithin(watch.pollIndex * VECTORS_PER_NODE, polled.length * VECTORS_PER_NODE);
      vectors.length -= VECTORS_PER_NODE;
      watch.pollIndex = -1;
    }
  }

  private retain(node: TransformNode): NodeWatch {
    let watch = this.watches.get(node);
    if (!watch) this.watches.set(node, (watch = new NodeWatch(node, this.queue)));
    watch.users++;
    return watch;
  }

  private release(watch: NodeWatch): void {
    if (--watch.users > 0) return;
    if (!watch.isQueued) touch(watch.matrix);
    unregisterAlarm(watch);
    this.watches.delete(watch.node);
    this.volatile.delete(watch);
    this.setPolled(watch, false);
    if (watch.parent) this.release(watch.parent);
  }
}
