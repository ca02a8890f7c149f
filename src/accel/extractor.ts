import { BuildFlags, StructureType } from "../dxr/enums.js";
import { INSTANCE_DESC_WORDS } from "../dxr/instanceDescs.js";
import type { AccelerationStructure, RayTracingDevice } from "../dxr/rayTracingDevice.js";
import type { BlasStore } from "./blasStore.js";
import type { Merger } from "./placement.js";
import { SceneLayout } from "./sceneLayout.js";
import type { SceneModel } from "../scene/sceneModel.js";

/** The TLAS is built anew after this many moves or refits of the average instance, or moves across the scene. */
const MOVES_PER_BUILD = 4;
const REFITS_PER_BUILD = 64;
const CROSSINGS_PER_BUILD = 16;
/** From this share of the instances on, one pass over all is quicker than a walk up from each. */
const MAX_PARTIAL_SHARE = 1 / 16;

/** Turns a scene into descs for one device, and keeps the TLAS that they make. */
export class Extractor extends SceneLayout {
  readonly device: RayTracingDevice;
  /** Traceable after `update`, until the scene next changes. */
  readonly tlas: AccelerationStructure;
  /** Changes whenever a ray could find something else. */
  version: number = 0;

  private blasRevision: number = -1;
  private movesSinceBuild: number = 0;
  private refitsSinceBuild: number = 0;

  constructor(
    model: SceneModel,
    readonly store: BlasStore,
    merger: Merger | null = null,
  ) {
    super(model, store, merger);
    this.device = store.device;
    this.tlas = this.device.createStructure(StructureType.TopLevel);
  }

  /** Brings the TLAS up to date. With nothing changed it only looks at each distinct mesh's submeshes. */
  update(): void {
    const { store, staleShapes } = this;
    this.followScene();
    const isLaidOut = this.needsLayout;
    this.device.batch(() => {
      if (isLaidOut) this.layOut();
      if (this.hasDepartures) this.releaseUnused();
      // A shape may have gone since it was noted.
      for (const shape of staleShapes) if (shape.users === 0) staleShapes.delete(shape);
      if (staleShapes.size > 0) store.prepare(staleShapes);
    });
    staleShapes.clear();
    if (!isLaidOut && this.instances.stale.size === 0 && store.revision === this.blasRevision) return;
    this.writeTlas(isLaidOut);
    this.needsLayout = false;
  }

  /** Frees the BLASes that the TLAS does not name. */
  releaseUnused(): void {
    this.store.keepOnly(this.listShapes());
    this.hasDepartures = false;
  }

  override dispose(): void {
    super.dispose();
    this.tlas.dispose();
  }

  private writeTlas(isNew: boolean): void {
    const { instances, store } = this;
    const { count, stale } = instances;
    this.movesSinceBuild += instances.changeCount;
    this.refitsSinceBuild += stale.size;
    const needsBuild =
      isNew ||
      this.movesSinceBuild > MOVES_PER_BUILD * count ||
      this.refitsSinceBuild > REFITS_PER_BUILD * count ||
      instances.crossings > CROSSINGS_PER_BUILD;
    if (!needsBuild && store.updateInstances && stale.size < MAX_PARTIAL_SHARE * count) {
      store.updateInstances(this.tlas, instances.words, stale.slots.slice(0, stale.size));
    } else {
      writeWholeTlas(this.tlas, instances.words, !needsBuild);
    }
    if (needsBuild) {
      instances.noteBuild();
      this.movesSinceBuild = this.refitsSinceBuild = 0;
    }
    instances.noteWritten();
    this.blasRevision = store.revision;
    this.version++;
  }
}

/** Builds or updates a TLAS from packed descs. */
export function writeWholeTlas(tlas: AccelerationStructure, words: Uint32Array<ArrayBuffer>, isUpdate: boolean): void {
  const { device } = tlas;
  const buffer = words.length > 0 ? device.importBuffer(words) : null;
  const inputs = {
    type: StructureType.TopLevel,
    flags: BuildFlags.AllowUpdate,
    numDescs: words.length / INSTANCE_DESC_WORDS,
    instanceDescs: buffer?.address,
  };
  try {
    if (isUpdate) device.update(tlas, inputs);
    else device.build(inputs, tlas);
  } finally {
    buffer?.dispose();
  }
}
