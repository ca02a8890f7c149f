import type { Address } from "../dxr/descs.js";
import { StructureType } from "../dxr/enums.js";
import { INSTANCE_DESC_WORDS, InstanceWord, readAddress, writeAddress } from "../dxr/instanceDescs.js";
import type { AccelerationStructure } from "../dxr/rayTracingDevice.js";
import type { BlasStore } from "./blasStore.js";
import { writeWholeTlas } from "./extractor.js";
import { SceneLayout, type LayoutCopy } from "./sceneLayout.js";
import type { SceneModel } from "../scene/sceneModel.js";
import type { Shape } from "../scene/shape.js";
import { FrozenShape } from "./shapeCopies.js";

/** Snapshots of a shape that has not changed share one copy. */
const latestCopies = new WeakMap<Shape, FrozenShape>();

/** A scene as it was when a batch was asked for, to be traced later on either device. */
export class Snapshot {
  /** The batches that hold it. */
  users: number = 1;
  private readonly versions = new Map<Shape, number>();
  private readonly frozen = new Map<Shape, FrozenShape>();

  constructor(
    private readonly model: SceneModel,
    readonly layout: LayoutCopy,
  ) {
    for (const shape of layout.shapes.values()) this.versions.set(shape, shape.version);
  }

  /** Copies the vertices and indices, which may change before it is traced. False if some have already. */
  freeze(): boolean {
    for (const shape of this.versions.keys()) {
      if (this.frozen.has(shape) || !shape.data.isReadable) continue;
      if (this.hasChanged(shape)) return false;
      let copy = latestCopies.get(shape);
      if (copy?.originalVersion !== shape.version) latestCopies.set(shape, (copy = new FrozenShape(shape)));
      copy.users++;
      this.frozen.set(shape, copy);
    }
    return true;
  }

  release(): void {
    if (--this.users > 0) return;
    for (const [shape, copy] of this.frozen) {
      if (--copy.users > 0) continue;
      if (latestCopies.get(shape) === copy) latestCopies.delete(shape);
      this.model.onShapeReleased.notifyObservers(copy);
    }
  }

  /** What stands now for each BLAS address in the descs. Vertices that only the GPU holds can only be taken as they are. */
  listShapes(store: BlasStore): Map<Address, Shape> {
    const shapes = new Map<Address, Shape>();
    for (const [address, shape] of this.layout.shapes) {
      const frozen = this.hasChanged(shape) && this.frozen.get(shape);
      if (frozen || (shape.users > 0 && store.canBuild(shape))) shapes.set(address, frozen || shape);
    }
    return shapes;
  }

  /** A TLAS for the caller to dispose. */
  build(store: BlasStore): AccelerationStructure {
    const { device } = store;
    const shapes = this.listShapes(store);
    device.batch(() => store.prepare(new Set(shapes.values())));
    const words = this.layout.words.slice();
    for (let at = InstanceWord.AddressLow; at < words.length; at += INSTANCE_DESC_WORDS) {
      const shape = shapes.get(readAddress(words, at));
      writeAddress(words, at, shape ? store.addressOf(shape) : 0);
    }
    const tlas = device.createStructure(StructureType.TopLevel);
    try {
      writeWholeTlas(tlas, words, false);
      return tlas;
    } catch (error) {
      tlas.dispose();
      throw error;
    }
  }

  private hasChanged(shape: Shape): boolean {
    return shape.users === 0 || shape.version !== this.versions.get(shape);
  }
}

/** Follows a scene with no device, while batches wait for one or for its BVHs. */
export class SnapshotRecorder extends SceneLayout {
  /** Null once the scene has changed. */
  private latest: Snapshot | null = null;

  constructor(model: SceneModel) {
    const names = new WeakMap<Shape, Address>();
    let lastName = 0;
    const addressOf = (shape: Shape): Address => names.get(shape) ?? (names.set(shape, ++lastName), lastName);
    super(model, { canBuild: () => true, addressOf });
  }

  /** The scene as it is now. */
  take(): Snapshot {
    this.update();
    if (this.latest?.users) this.latest.users++;
    else (this.latest = new Snapshot(this.model, this.copy())).freeze();
    return this.latest;
  }

  isCurrent(snapshot: Snapshot): boolean {
    if (snapshot === this.latest) this.update();
    return snapshot === this.latest;
  }

  private update(): void {
    this.followScene();
    if (this.needsLayout || this.instances.changeCount > 0 || this.instances.stale.size > 0) this.latest = null;
    if (this.needsLayout) this.layOut();
    this.needsLayout = false;
    this.instances.noteWritten();
    this.staleShapes.clear();
  }
}
