import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import type { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.pure.js";
import { Observable } from "@babylonjs/core/Misc/observable.pure.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { NodePoller } from "./nodePoller.js";
import { NodeWatch } from "./nodeWatch.js";
import { checkSharedVectors } from "./sharedVectors.js";
import {
  boneOwnerOf,
  facedCamera,
  hasMoved,
  isOutdated,
  isVolatile,
  outdateNode,
  updateNode,
} from "./worldMatrices.js";

/** What changes with no signal, and so is looked at by each query that could see it. */
export enum Look {
  Nodes = 1,
  LineNodes = 2,
  LineThresholds = 4,
  Poses = 8,
  SubMeshes = 16,
}

/** Observers that move nodes could keep an update going for ever. */
const MAX_ROUNDS = 4;
const noObservers = new Observable<TransformNode>();

/** Keeps world matrices current, and says which have changed. */
export class TransformWatcher {
  /** The values of each slot's world matrix. A freed slot keeps its last. */
  readonly worlds: ArrayLike<number>[] = [];
  /** Matrices are being computed. The app's code rarely runs then, but a camera's observer can, and may pick. */
  isUpdating: boolean = false;
  private readonly watches = new Map<Node, NodeWatch>();
  private readonly queue: NodeWatch[] = [];
  /** Once most nodes are queued, frames are spared the search for the rest. */
  private areAllMoved: boolean = false;
  private removedCount: number = 0;
  /** For unfrozen and frozen nodes; then the same for lines, which only picks see. */
  private readonly pollers = [0, 1, 2, 3].map(() => new NodePoller());
  /** Cameras, bones, lights and other scenes' nodes, each with a copy of its matrix. */
  private readonly outsiders = new Map<NodeWatch, Matrix>();
  private isPollingOutsiders: boolean = false;
  private readonly billboards = new Set<NodeWatch>();
  private camera: Camera | null = null;
  /** Observers of world matrices are told once all are computed, so that their own queries see the whole scene. */
  private readonly unannounced = new Set<TransformNode>();
  private isAnnouncing: boolean = false;
  private scopeCount: number = 0;
  private looksTaken: number = 0;

  /** @param onMoved Also called when a mesh is enabled, disabled, shown or hidden. */
  constructor(
    private readonly scene: Scene,
    private readonly onMoved: (slot: number) => void,
  ) {}

  add(node: TransformNode, slot: number): NodeWatch {
    const watch = this.watchOf(node);
    watch.slot = slot;
    watch.ring();
    this.worlds[slot] = watch.matrix.m;
    return watch;
  }

  remove(watch: NodeWatch): void {
    // With no query to come, a disposed mesh would be kept alive by its former children, or by the queue.
    for (const dependent of watch.dependents ?? []) {
      this.setDrivers(dependent, []);
      dependent.ring();
    }
    watch.slot = -1;
    this.release(watch);
    if (++this.removedCount > this.queue.length / 2) {
      let kept = 0;
      for (const queued of this.queue) if (queued.isUsed) this.queue[kept++] = queued;
      this.queue.length = kept;
      this.removedCount = 0;
    }
  }

  /** Has the next update look at the node. */
  touch(node: Node, isOnlyMoved: boolean): void {
    const { watches } = this;
    if (!isOnlyMoved) watches.get(node)?.ring();
    else if (2 * this.queue.length > watches.size) this.areAllMoved = true;
    else watches.get(node)?.noteMove();
  }

  /** While `queries` runs, only the first of them looks for edits that give no signal. */
  whileStill<T>(queries: () => T): T {
    this.scopeCount++;
    this.looksTaken = 0;
    try {
      return queries();
    } finally {
      this.scopeCount--;
    }
  }

  /** Whether this query has to take that look. */
  takeLook(look: Look): boolean {
    const isDue = this.scopeCount === 0 || (this.looksTaken & look) === 0;
    this.looksTaken |= look;
    return isDue;
  }

  update(isPick: boolean): void {
    if (this.isUpdating) return;
    this.catchUp(isPick);
    for (let round = 0; round < MAX_ROUNDS && this.unannounced.size > 0 && !this.isAnnouncing; round++) {
      this.announce();
      this.looksTaken = 0;
      this.catchUp(isPick);
    }
  }

  private catchUp(isPick: boolean): void {
    const { pollers, queue } = this;
    const camera = facedCamera(this.scene, isPick);
    if (camera !== this.camera) for (const watch of this.billboards) watch.ring();
    this.camera = camera;
    if (this.areAllMoved) for (const watch of this.watches.values()) watch.noteMove();
    this.areAllMoved = false;
    if (this.takeLook(Look.Nodes)) {
      checkSharedVectors();
      pollers[0].poll();
      pollers[1].poll();
      this.pollOutsiders();
    }
    if (isPick && this.takeLook(Look.LineNodes)) {
      pollers[2].poll();
      pollers[3].poll();
    }
    for (let round = 0; round < MAX_ROUNDS && queue.length > 0; round++) {
      this.drain();
      // A camera or a light may ride on a node that has just moved.
      if (round === 0) this.pollOutsiders();
    }
  }

  private pollOutsiders(): void {
    if (this.outsiders.size === 0 || this.isPollingOutsiders) return;
    this.isPollingOutsiders = true;
    try {
      for (const [watch, copy] of this.outsiders) {
        updateNode(watch.node);
        const matrix = watch.node.getWorldMatrix();
        if (!copy.equals(matrix)) watch.ring();
        copy.copyFrom(matrix);
      }
    } finally {
      this.isPollingOutsiders = false;
    }
  }

  private announce(): void {
    this.isAnnouncing = true;
    try {
      for (const node of [...this.unannounced]) {
        if (this.unannounced.delete(node)) node.onAfterWorldMatrixUpdateObservable.notifyObservers(node);
      }
    } finally {
      this.isAnnouncing = false;
    }
  }

  private drain(): void {
    const { queue } = this;
    for (let i = 0; i < queue.length; i++) {
      const { node, dependents } = queue[i];
      if (!dependents) continue;
      // Babylon does not tell the children of a frozen matrix that was edited or replaced.
      const isSilent = (node as TransformNode).isWorldMatrixFrozen;
      for (const dependent of dependents) dependent[isSilent ? "outdate" : "noteMove"]();
    }
    const batch = queue.splice(0);
    this.isUpdating = true;
    try {
      for (const watch of batch) this.settle(watch);
    } catch (error) {
      for (const watch of batch) {
        watch.isQueued = false;
        watch.ring();
      }
      throw error;
    } finally {
      this.isUpdating = false;
    }
  }

  private settle(watch: NodeWatch): void {
    if (!watch.isQueued) return;
    watch.isQueued = false;
    if (!watch.isUsed) return;
    const node = watch.node as TransformNode;
    const { isOnlyMoved } = watch;
    if (isOnlyMoved || this.enlist(watch)) {
      this.compute(watch, node, isOnlyMoved);
    } else {
      updateNode(node);
      watch.matrix = node.getWorldMatrix();
      this.outsiders.set(watch, watch.matrix.clone());
    }
    if (watch.slot < 0) return;
    this.worlds[watch.slot] = watch.matrix.m;
    this.onMoved(watch.slot);
  }

  /** Finds what drives the node, and how to poll it. Returns false for an outsider. */
  private enlist(watch: NodeWatch): boolean {
    const { node } = watch;
    if (!(node instanceof TransformNode) || node.getScene() !== this.scene) return false;
    const isFrozen = node.isWorldMatrixFrozen;
    const facesCamera = !isFrozen && node.isWorldMatrixCameraDependent();
    this.setDrivers(watch, [node.parent, boneOwnerOf(node), facesCamera ? this.camera : null]);
    this.billboards[facesCamera ? "add" : "delete"](watch);
    watch.isVolatile = isVolatile(node);
    const isForPicks = !watch.dependents && node.getClassName().endsWith("LinesMesh");
    watch.enlist(this.pollers[2 * +isForPicks + +isFrozen]);
    return (watch.isOnlyMoved = true);
  }

  /** After the node's drivers. */
  private compute(watch: NodeWatch, node: TransformNode, isOnlyMoved: boolean): void {
    const { drivers } = watch;
    for (let i = 0; i < drivers.length; i++) this.settle(drivers[i]);
    // If this outdates the node, that is dealt with right here.
    watch.isQueued = true;
    const hasNewVectors = watch.holdVectors(node.isWorldMatrixFrozen ? null : node);
    watch.isQueued = false;
    if (isOnlyMoved ? watch.isVolatile || hasMoved(node) : isOutdated(node)) this.computeQuietly(node);
    else if (isOnlyMoved && !hasNewVectors) return;
    watch.matrix = node.worldMatrixFromCache;
    watch.poller?.set(watch);
  }

  private computeQuietly(node: TransformNode): void {
    const observable = node.onAfterWorldMatrixUpdateObservable;
    if (observable.hasObservers()) this.unannounced.add(node);
    node.onAfterWorldMatrixUpdateObservable = noObservers;
    try {
      outdateNode(node);
      node.computeWorldMatrix(false, this.camera);
    } finally {
      node.onAfterWorldMatrixUpdateObservable = observable;
    }
  }

  private setDrivers(watch: NodeWatch, nodes: (Node | null)[]): void {
    const previous = watch.drivers;
    const drivers = nodes.filter((node) => !!node).map((node) => this.watchOf(node));
    if (drivers.length === previous.length && drivers.every((driver, i) => driver === previous[i])) return;
    watch.drivers = drivers;
    for (const driver of drivers) {
      // It may be new, or have been left alone as lines.
      if (!driver.dependents) driver.ring();
      (driver.dependents ??= new Set()).add(watch);
    }
    for (const driver of previous) {
      if (drivers.includes(driver) || !driver.dependents?.delete(watch) || driver.dependents.size > 0) continue;
      driver.dependents = null;
      this.release(driver);
    }
  }

  private watchOf(node: Node): NodeWatch {
    let watch = this.watches.get(node);
    if (!watch) this.watches.set(node, (watch = new NodeWatch(node, this.queue, this.onMoved)));
    return watch;
  }

  private release(watch: NodeWatch): void {
    if (watch.isUsed) return;
    this.watches.delete(watch.node);
    this.unannounced.delete(watch.node as TransformNode);
    this.outsiders.delete(watch);
    this.billboards.delete(watch);
    watch.enlist(null);
    watch.holdVectors(null);
    this.setDrivers(watch, []);
  }
}
