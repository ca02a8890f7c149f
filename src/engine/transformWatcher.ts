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
  wasOnlyWritten,
  type Alarm,
} from "./transformSignals.js";
import { VectorPoller } from "./vectorPoller.js";

interface NodeInternals {
  _children: Node[] | null;
  _parentUpdateId: number;
  _isDirty: boolean;
}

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
  /** False until the node has been looked at. */
  isKnown: boolean = false;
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
  /** The values of each slot's world matrix. A freed slot keeps its last. */
  readonly worlds: ArrayLike<number>[] = [];
  /** Observers of world matrices run during an update, and may pick. */
  isUpdating: boolean = false;
  private readonly watches = new Map<Node, NodeWatch>();
  private readonly queue: NodeWatch[] = [];
  private removedCount: number = 0;
  /** Holds the unfrozen nodes. */
  private readonly poller: VectorPoller<NodeWatch>;
  /** Nodes that follow a camera, a bone or a light. */
  private readonly volatile = new Set<NodeWatch>();
  private renderId: number = -1;
  private camera: Camera | null = null;

  /** @param onMoved Also called when a mesh is enabled, disabled, shown or hidden. */
  constructor(
    private readonly scene: Scene,
    private readonly onMoved: (slot: number) => void,
  ) {
    this.poller = new VectorPoller(scene, ({ matrix }) => touch(matrix));
  }

  add(node: TransformNode, slot: number): NodeWatch {
    const watch = this.retain(node);
    watch.slot = slot;
    this.worlds[slot] = watch.matrix.m;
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
    if (this.isUpdating) return;
    const renderId = this.scene.getRenderId();
    const isNewFrame = renderId !== this.renderId;
    this.renderId = renderId;
    this.poller.poll(isNewFrame);
    if (isNewFrame && this.volatile.size > 0) {
      for (const { node } of this.volatile) if (node._currentRenderId !== renderId) touchNode(node);
    }
    for (let round = 0; round < MAX_ROUNDS && this.queue.length > 0; round++) this.drain(camera);
  }

  /** To be called before the nodes are removed. */
  stopListening(): void {
    this.poller.stopListening();
  }

  /** Turns billboards to a camera other than the last one drawn, as stock picking does. */
  faceCamera(camera: Camera | null): void {
    for (const { node } of this.volatile) {
      if (node.isWorldMatrixCameraDependent()) node.computeWorldMatrix(true, camera);
    }
  }

  private drain(camera: Camera | null): void {
    const { queue } = this;
    for (let i = 0; i < queue.length; i++) {
      const { users, slot, node } = queue[i];
      const children = users > +(slot >= 0) ? (node as unknown as NodeInternals)._children : null;
      if (children) for (const child of children) touchNode(child);
    }
    const batch = queue.splice(0);
    this.camera = camera;
    this.isUpdating = true;
    try {
      for (const watch of batch) this.settle(watch);
    } catch (error) {
      // An observer has thrown, and left some neither armed nor queued.
      for (const watch of [...batch, ...queue]) {
        touch(watch.matrix);
        watch.ring();
      }
      throw error;
    } finally {
      this.camera = null;
      this.isUpdating = false;
    }
  }

  /** Listens again. Most often Babylon has just computed the matrix, and the node's memory need not be touched. */
  private settle(watch: NodeWatch): void {
    if (!watch.isQueued) return;
    watch.isQueued = false;
    if (watch.users === 0) return;
    if (wasOnlyWritten(watch.matrix) && watch.isKnown) arm(watch.matrix, watch);
    else this.compute(watch);
    if (watch.slot >= 0) this.onMoved(watch.slot);
  }

  /** After the node's ancestors. */
  private compute(watch: NodeWatch): void {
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
    if (isFrozen) this.poller.remove(watch);
    else this.poller.add(watch);
    if (isVolatile !== watch.isVolatile) this.volatile[isVolatile ? "add" : "delete"](watch);
    watch.isVolatile = isVolatile;
    watch.isKnown = true;
    if (watch.slot >= 0) this.worlds[watch.slot] = watch.matrix.m;
  }

  /** Babylon would not look again until the next frame. */
  private isOutdated(node: TransformNode, isVolatile: boolean): boolean {
    const { parent, position, scaling, rotation, rotationQuaternion } = node;
    if (position._isDirty || scaling._isDirty || rotation._isDirty || rotationQuaternion?._isDirty) return true;
    if (parent && (node as unknown as NodeInternals)._parentUpdateId !== parent._childUpdateId) return true;
    const { pivotMatrixUpdated, billboardMode, infiniteDistance } = node._cache;
    if (pivotMatrixUpdated || billboardMode !== node.billboardMode) return true;
    return infiniteDistance !== node.infiniteDistance || (isVolatile && node._currentRenderId !== this.renderId);
  }

  private retain(node: TransformNode): NodeWatch {
    let watch = this.watches.get(node);
    if (!watch) this.watches.set(node, (watch = new NodeWatch(node, this.queue)));
    watch.users++;
    return watch;
  }

  private release(watch: NodeWatch): void {
    if (--watch.users > 0) return;
    touch(watch.matrix);
    unregisterAlarm(watch);
    this.watches.delete(watch.node);
    this.volatile.delete(watch);
    this.poller.remove(watch);
    if (watch.parent) this.release(watch.parent);
  }
}
