import type { Observer } from "@babylonjs/core/Misc/observable.pure.js";
import type { Address } from "../dxr/descs.js";
import { thinMatricesOf } from "../babylon/thinInstances.js";
import { anchorNearEye, anchorNearMeshes } from "./anchor.js";
import { isBackdrop } from "../scene/backdrop.js";
import type { BlasStore } from "./blasStore.js";
import { InstanceTable } from "./instanceTable.js";
import { InstanceWriter } from "./instanceWriter.js";
import { Change, ChangeCursor } from "../scene/changeLog.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import { Placement, type HitGroup, type Merger } from "./placement.js";
import type { SceneModel } from "../scene/sceneModel.js";
import type { Shape } from "../scene/shape.js";
import { facesOf } from "./shapeCopies.js";
import { SourcePoller } from "../scene/sourcePoller.js";

/** The triangles that a TLAS holds of a mesh, shown or not. */
export function tracedFaces(entry: MeshEntry): Shape | null {
  const { shape } = entry.source;
  return shape && !entry.options.excluded && !isBackdrop(entry) ? facesOf(shape) : null;
}

/** A layout at one moment, with every merged mesh as an instance of its own. */
export interface LayoutCopy {
  words: Uint32Array<ArrayBuffer>;
  /** What the BLAS addresses in `words` stand for. An instance with any other is inactive. */
  shapes: Map<Address, Shape>;
  hitGroups: readonly (HitGroup | undefined)[];
  anchor: readonly number[];
}

/** Keeps a scene's instance descs and hit groups. It builds nothing. */
export class SceneLayout {
  /** Where the TLAS's origin is in the world. Replaced, never edited. */
  anchor: readonly number[] = [0, 0, 0];
  /** Those whose BLAS may need a build or a refit. */
  protected readonly staleShapes = new Set<Shape>();
  /** The descs and hit groups must be numbered anew. */
  protected needsLayout: boolean = true;
  /** A BLAS may have lost its last instance. */
  protected hasDepartures: boolean = false;

  /** By slot. A hidden mesh gets one when it is first shown. */
  private readonly placements: (Placement | undefined)[] = [];
  private groups: (HitGroup | undefined)[] = [];
  private publishedGroups: readonly (HitGroup | undefined)[] | null = null;
  private readonly writer: InstanceWriter;
  private readonly changes: ChangeCursor;
  private readonly poller: SourcePoller;
  private readonly removalObserver: Observer<MeshEntry>;

  constructor(
    protected readonly model: SceneModel,
    private readonly blases: Pick<BlasStore, "canBuild" | "addressOf">,
    readonly merger: Merger | null = null,
  ) {
    this.writer = new InstanceWriter(model, (shape) => blases.addressOf(shape));
    this.changes = new ChangeCursor(model.changes, Change.Placement);
    this.poller = new SourcePoller(model);
    // At once, so that a disposed mesh can be collected even if no batch follows.
    this.removalObserver = model.onEntryRemoved.add(({ slot }) => this.remove(slot));
  }

  get instances(): InstanceTable {
    return this.writer.table;
  }

  /** By a hit's instance contribution plus its geometry index. Replaced, never edited. */
  get hitGroups(): readonly (HitGroup | undefined)[] {
    return (this.publishedGroups ??= this.groups.slice());
  }

  placementOf(slot: number): Placement | undefined {
    return this.placements[slot];
  }

  /** For right after an update. */
  copy(): LayoutCopy {
    const { instances, hitGroups, anchor } = this;
    const shapes = new Map<Address, Shape>();
    for (const shape of this.listShapes(1)) shapes.set(this.blases.addressOf(shape), shape);
    const merged = this.placements.filter((one): one is Placement => !!one?.cluster);
    const table = new InstanceTable(instances.count + merged.length, anchor);
    table.words.set(instances.words.subarray(0, table.words.length));
    merged.forEach(({ entry, faces, mask, flags, firstHitGroup, cluster }, i) => {
      // No structure has so low an address.
      shapes.set(i + 1, faces);
      table.write(
        instances.count + i,
        entry.world,
        mask << 24,
        (cluster!.firstHitGroup + firstHitGroup) | (flags << 24),
        i + 1,
      );
    });
    return { words: table.words, shapes, hitGroups, anchor };
  }

  dispose(): void {
    this.removalObserver.remove();
    this.poller.dispose();
    for (const placement of this.placements) if (placement) this.writer.releaseCopies(placement, 0);
  }

  /** Rewrites the descs of what has changed, or sets `needsLayout`. */
  protected followScene(): void {
    const { model } = this;
    model.refresh();
    this.poller.poll();
    for (const slot of this.changes.take()) this.follow(slot);
    const { scene } = model;
    if (scene.floatingOriginMode) this.moveAnchor(anchorNearEye(scene, this.anchor));
    else if (this.needsLayout || this.instances.changeCount > 0) {
      this.moveAnchor(anchorNearMeshes(this.placements, this.anchor));
    }
  }

  /** Numbers the instances and hit groups anew. */
  protected layOut(): void {
    const { writer, merger } = this;
    merger?.update(this.listLoose());
    const loose = this.listLoose();
    const clusters = [...(merger?.clusters ?? [])];
    const count = loose.reduce((sum, placement) => sum + placement.count, clusters.length);
    writer.table = new InstanceTable(count, this.anchor);
    this.groups = [];
    this.publishedGroups = null;
    this.staleShapes.clear();
    this.hasDepartures = true;
    let index = 0;
    for (const placement of loose) {
      placement.seat(index);
      placement.firstHitGroup = this.addGroups(placement.hitGroups);
      this.write(placement, true);
      index += placement.count;
    }
    for (const cluster of clusters) {
      cluster.firstHitGroup = this.addGroups(cluster.hitGroups);
      writer.writeCluster(index++, cluster);
    }
  }

  /** The shapes that the descs name. With a `minMask` of 1, hidden meshes are left out. */
  protected listShapes(minMask: number = 0): Set<Shape> {
    const shapes = new Set<Shape>();
    for (const one of this.placements) {
      if (!one || one.cluster || one.mask < minMask) continue;
      shapes.add(one.faces);
      if (one.sheared) for (const copy of one.sheared.values()) shapes.add(copy);
    }
    return shapes;
  }

  protected listLoose(): Placement[] {
    return this.placements.filter((one): one is Placement => !!one && !one.cluster);
  }

  private moveAnchor(anchor: number[] | null): void {
    if (!anchor) return;
    this.anchor = anchor;
    this.needsLayout = true;
  }

  private addGroups(groups: readonly (HitGroup | undefined)[]): number {
    const first = this.groups.length;
    for (const group of groups) this.groups.push(group);
    this.publishedGroups = null;
    return first;
  }

  private remove(slot: number): void {
    const placement = this.placements[slot];
    if (!placement) return;
    const { cluster, firstHitGroup, hitGroups } = placement;
    this.placements[slot] = undefined;
    cluster?.remove(placement);
    this.needsLayout ||= cluster !== null;
    this.resize(placement, 0);
    if (this.needsLayout) this.groups = [];
    else this.groups.fill(undefined, firstHitGroup, firstHitGroup + hitGroups.length);
    this.publishedGroups = null;
    this.hasDepartures = true;
  }

  private follow(slot: number): void {
    const entry = this.model.entries[slot];
    const traced = entry && tracedFaces(entry);
    const faces = traced && this.blases.canBuild(traced) ? traced : null;
    const matrices = entry && thinMatricesOf(entry.mesh);
    const known = this.placements[slot];
    if (known && (known.faces !== faces || known.isThin !== !!matrices)) this.remove(slot);
    if (!entry || !faces) return;
    const mask = entry.isShown ? entry.options.mask : 0;
    let placement = this.placements[slot];
    const isNew = !placement;
    if (!placement) {
      if (mask === 0) return;
      placement = this.placements[slot] = new Placement(entry, faces, !!matrices);
      placement.mayMerge = !known;
    }

    const flags = entry.source.flags & 0xff;
    const isRestyled = mask !== placement.mask || flags !== placement.flags;
    const { cluster } = placement;
    if (cluster && !isRestyled && cluster.holds(placement)) return;
    cluster?.remove(placement);
    // Hit groups that have left are only dropped by a new layout.
    this.needsLayout ||= cluster !== null || (isNew && this.groups.length > 2 ** 23);
    placement.mayMerge &&= isNew;
    placement.mask = mask;
    placement.flags = flags;
    this.resize(placement, matrices ? matrices.length / 16 : 1);
    if (this.needsLayout) return;
    if (isNew) placement.firstHitGroup = this.addGroups(placement.hitGroups);
    this.write(placement, isRestyled);
  }

  /** Gives a placement so many descs, from the table's own if it has them. */
  private resize(placement: Placement, count: number): void {
    const { instances } = this;
    if (count === placement.count) return;
    const departures = placement.count - count;
    this.writer.releaseCopies(placement, count);
    this.needsLayout ||= !instances.isEditable || -departures > instances.room || 4 * departures > instances.count;
    if (this.needsLayout) placement.count = count;
    while (placement.count < count) placement.push(instances.take());
    while (placement.count > count) instances.vacate(placement.pop());
  }

  private write(placement: Placement, isWhole: boolean): void {
    const { faces, count } = placement;
    this.writer.writePlacement(placement, isWhole);
    if (placement.mask === 0) return;
    this.staleShapes.add(faces);
    if (placement.sheared) for (const copy of placement.sheared.values()) this.staleShapes.add(copy);
    if (placement.shapeVersion === faces.version) return;
    placement.shapeVersion = faces.version;
    // Their boxes follow the BLAS's. After a new layout the TLAS is built whole anyway.
    if (!this.needsLayout) for (let i = 0; i < count; i++) this.instances.stale.add(placement.indexOf(i));
  }
}
