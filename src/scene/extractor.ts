import { BuildFlags, StructureType } from "../dxr/enums.js";
import type { AccelerationStructure, RayTracingDevice } from "../dxr/rayTracingDevice.js";
import { thinMatricesOf } from "../engine/thinInstances.js";
import { anchorNearEye, anchorNearMeshes } from "./anchor.js";
import type { BlasStore } from "./blasStore.js";
import { InstanceTable } from "./instanceTable.js";
import type { MeshEntry } from "./meshEntry.js";
import { Placement, type HitGroup, type Merger } from "./placement.js";
import type { Changes, SceneModel } from "./sceneModel.js";
import type { Shape } from "./shape.js";
import { SourcePoller } from "./sourcePoller.js";

/** The TLAS is built anew after this many moves of the average instance, refits, or moves across the scene. */
const MOVES_PER_BUILD = 4;
const REFITS_PER_BUILD = 64;
const CROSSINGS_PER_BUILD = 16;

/** Turns a scene into descs for one device, and keeps the TLAS that they make. */
export class Extractor {
  readonly device: RayTracingDevice;
  /** Traceable after `update`, until the scene next changes. */
  readonly tlas: AccelerationStructure;
  /** Changes whenever a ray could find something else. */
  version: number = 0;
  /** Where the TLAS's origin is in the world. Replaced, never edited; so are `hitGroups`. */
  anchor: readonly number[] = [0, 0, 0];
  /** By a hit's instance contribution plus its geometry index. */
  hitGroups: readonly (HitGroup | undefined)[] = [];
  instances = new InstanceTable(0, this.anchor);

  /** By slot. A hidden mesh gets one when it is first shown. */
  private readonly placements: (Placement | undefined)[] = [];
  private readonly changes: Changes;
  private readonly poller: SourcePoller;
  private readonly staleShapes = new Set<Shape>();
  private needsLayout: boolean = true;
  private blasRevision: number = -1;
  private movesSinceBuild: number = 0;
  private refitsSinceBuild: number = 0;

  constructor(
    private readonly model: SceneModel,
    readonly store: BlasStore,
    readonly merger: Merger | null = null,
  ) {
    this.device = store.device;
    this.tlas = this.device.createStructure(StructureType.TopLevel);
    this.changes = model.subscribe();
    this.poller = new SourcePoller(model);
  }

  /** Brings the TLAS up to date. With nothing changed it only looks at each distinct mesh's submeshes. */
  update(): void {
    const { model, changes, store } = this;
    model.refresh(null);
    this.poller.poll();
    changes.changed.drain((slot) => changes.moved.add(slot));
    changes.moved.drain((slot) => this.follow(slot));
    const { scene } = model;
    if (scene.floatingOriginMode) this.moveAnchor(anchorNearEye(scene, this.anchor));
    else if (this.needsLayout || this.instances.changeCount > 0) {
      this.moveAnchor(anchorNearMeshes(this.placements, this.anchor));
    }
    const isLaidOut = this.needsLayout;
    this.device.batch(() => {
      if (isLaidOut) this.layOut();
      if (this.staleShapes.size > 0) store.prepare(this.staleShapes);
    });
    this.staleShapes.clear();
    if (!isLaidOut && this.instances.changeCount === 0 && store.revision === this.blasRevision) return;
    this.buildTlas(isLaidOut);
    this.needsLayout = false;
  }

  dispose(): void {
    this.model.unsubscribe(this.changes);
    this.poller.dispose();
    this.tlas.dispose();
  }

  private moveAnchor(anchor: number[] | null): void {
    if (!anchor) return;
    this.anchor = anchor;
    this.needsLayout = true;
  }

  private tracedShape({ source: { shape }, options }: MeshEntry): Shape | null {
    return shape && !options.excluded && this.store.canBuild(shape) ? shape : null;
  }

  private follow(slot: number): void {
    const entry = this.model.entries[slot];
    const shape = entry && this.tracedShape(entry);
    const matrices = entry && thinMatricesOf(entry.mesh);
    let placement = this.placements[slot];
    const isKnown = placement !== undefined;
    if (placement && (placement.entry !== entry || placement.shape !== shape || placement.isThin !== !!matrices)) {
      placement.cluster?.remove(placement);
      placement = this.placements[slot] = undefined;
      this.needsLayout = true;
    }
    if (!entry || !shape) return;
    const mask = entry.isShown ? entry.options.mask : 0;
    const isNew = !placement;
    if (!placement) {
      if (mask === 0) return;
      placement = this.placements[slot] = new Placement(entry, shape, !!matrices);
      placement.mayMerge = !isKnown;
    }

    const count = matrices ? matrices.length / 16 : 1;
    const flags = entry.source.flags & 0xff;
    const isRestyled = mask !== placement.mask || flags !== placement.flags;
    const { cluster } = placement;
    if (cluster && !isRestyled && cluster.holds(placement)) return;
    cluster?.remove(placement);
    this.needsLayout ||= isNew || cluster !== null || count !== placement.count;
    placement.mayMerge &&= isNew;
    placement.count = count;
    placement.mask = mask;
    placement.flags = flags;
    if (this.needsLayout) return;
    if (mask !== 0) this.staleShapes.add(shape);
    this.instances.writePlacement(placement, this.store.addressOf(shape), isRestyled);
  }

  /** Numbers the instances and hit groups anew. */
  private layOut(): void {
    const { store, merger } = this;
    const listLoose = (): Placement[] => this.placements.filter((one): one is Placement => !!one && !one.cluster);
    merger?.update(listLoose());
    const loose = listLoose();
    const clusters = [...(merger?.clusters ?? [])];
    const count = loose.reduce((sum, placement) => sum + placement.count, clusters.length);
    const instances = (this.instances = new InstanceTable(count, this.anchor));
    const hitGroups: (HitGroup | undefined)[] = (this.hitGroups = []);
    const shapes = new Set<Shape>();
    this.staleShapes.clear();
    let index = 0;
    for (const placement of loose) {
      placement.firstInstance = index;
      placement.firstHitGroup = hitGroups.length;
      instances.writePlacement(placement, store.addressOf(placement.shape), true);
      for (const group of placement.hitGroups) hitGroups.push(group);
      shapes.add(placement.shape);
      if (placement.mask !== 0) this.staleShapes.add(placement.shape);
      index += placement.count;
    }
    for (const cluster of clusters) {
      instances.writeCluster(index++, cluster, hitGroups.length);
      for (const group of cluster.hitGroups) hitGroups.push(group);
    }
    store.keepOnly(shapes);
  }

  private buildTlas(isNew: boolean): void {
    const { device, instances, tlas } = this;
    this.movesSinceBuild += instances.changeCount;
    const isWorn =
      this.movesSinceBuild > MOVES_PER_BUILD * instances.count ||
      this.refitsSinceBuild > REFITS_PER_BUILD ||
      instances.crossings > CROSSINGS_PER_BUILD;
    const buffer = instances.count > 0 ? device.importBuffer(instances.words) : null;
    const inputs = {
      type: StructureType.TopLevel,
      flags: BuildFlags.AllowUpdate,
      numDescs: instances.count,
      instanceDescs: buffer?.address,
    };
    try {
      if (isNew || isWorn) {
        device.build(inputs, tlas);
        instances.noteBuild();
        this.movesSinceBuild = this.refitsSinceBuild = 0;
      } else {
        device.update(tlas, inputs);
        this.refitsSinceBuild++;
      }
    } finally {
      buffer?.dispose();
    }
    instances.changeCount = 0;
    this.blasRevision = this.store.revision;
    this.version++;
  }
}
