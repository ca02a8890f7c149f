import type { Buffer } from "@babylonjs/core/Buffers/buffer.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Geometry } from "@babylonjs/core/Meshes/geometry.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { Observable, type Observer } from "@babylonjs/core/Misc/observable.pure.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { interceptGreasedLine } from "../babylon/meshIntersects.js";
import { checkMembers, missingMembers } from "../babylon/requirements.js";
import { listenToScene, type MeshIntersector, type SceneListener } from "../babylon/sceneSignals.js";
import { Look, TransformWatcher } from "../babylon/transformWatcher.js";
import { Change, ChangeLog } from "./changeLog.js";
import { GeometryData, markedGeometries } from "./geometryData.js";
import { defaultMeshOptions, MeshEntry, type MeshOptions } from "./meshEntry.js";
import { MeshSource, sourceMeshOf } from "./meshSource.js";
import { PoseWatcher } from "./poseWatcher.js";
import type { Shape } from "./shape.js";

/** A scene's meshes as rays need them. Signals only take note; the work waits for a query to refresh. */
export class SceneModel implements SceneListener {
  /** By slot. */
  readonly entries: (MeshEntry | undefined)[] = [];
  readonly sources = new Map<AbstractMesh, MeshSource>();
  readonly changes = new ChangeLog();
  readonly transforms: TransformWatcher;
  readonly onShapeReleased = new Observable<Shape>();
  readonly onEntryRemoved = new Observable<MeshEntry>();
  intersects: MeshIntersector | null = null;

  private readonly entriesByMesh = new Map<AbstractMesh, MeshEntry>();
  private readonly freeSlots: number[] = [];
  private readonly geometries = new Map<Geometry, GeometryData>();
  private readonly bufferReaders = new Map<Buffer, Set<GeometryData>>();
  private readonly options = new WeakMap<AbstractMesh, Required<MeshOptions>>();
  private readonly staleSources = new Set<MeshSource>();
  private readonly poses = new PoseWatcher();
  private readonly reported = new WeakSet<AbstractMesh>();
  private nextOrder: number = 0;
  private lastMesh: AbstractMesh | undefined;
  /** How much longer `scene.meshes` is for listing some twice. */
  private repeatCount: number = 0;
  private hasWarned: boolean = false;
  private areSkeletonsEnabled: boolean = true;
  private readonly removalObserver: Observer<AbstractMesh>;
  private readonly stopListening: () => void;

  constructor(readonly scene: Scene) {
    this.transforms = new TransformWatcher(scene, (slot) => this.changes.add(slot, Change.Placement));
    // At once, so that a disposed mesh frees its BVHs even if no query follows.
    this.removalObserver = scene.onMeshRemovedObservable.add((mesh) => this.remove(mesh));
    this.stopListening = listenToScene(scene, this);
    scene.meshes.forEach(interceptGreasedLine);
    this.checkSupport();
  }

  /** Whether this Babylon gives the signals that the model rests on. Warns once if not. */
  checkSupport(): boolean {
    if (missingMembers.size === 0) return true;
    if (!this.hasWarned) {
      const names = [...missingMembers].join(", ");
      Logger.Warn(`This Babylon.js lacks ${names}: picks are left to stock code, and other ray queries are slow`);
    }
    this.hasWarned = true;
    return false;
  }

  entryOf(mesh: AbstractMesh): MeshEntry | undefined {
    return this.entriesByMesh.get(mesh);
  }

  optionsOf(mesh: AbstractMesh): Required<MeshOptions> {
    return this.options.get(mesh) ?? defaultMeshOptions;
  }

  setOptions(mesh: AbstractMesh, options: Required<MeshOptions>): void {
    this.options.set(mesh, options);
    const entry = this.entryOf(mesh);
    if (!entry) return;
    entry.options = options;
    this.markEntry(entry);
  }

  /** Reads everything about the mesh again. */
  markDirty(mesh: AbstractMesh): void {
    this.nodeChanged(mesh, false);
    const { geometry } = sourceMeshOf(mesh);
    if (geometry) markedGeometries.add(geometry);
    this.thinInstancesChanged(mesh, 0, Infinity);
    const data = this.sources.get(sourceMeshOf(mesh))?.data;
    data?.invalidateTopology();
    if (data) this.invalidate(data);
  }

  /** Brings everything up to date. Only picks see lines, and turn billboards to the pointer's camera. */
  refresh(isPick: boolean = false): void {
    this.refreshGeometry();
    this.transforms.update(isPick);
  }

  /** All of `refresh` but the world matrices. */
  refreshGeometry(): void {
    const { poses } = this;
    this.refreshSources();
    if (poses.readers.size === 0) return;
    if (this.transforms.takeLook(Look.Poses)) poses.poll();
    if (poses.stale.size > 0) poses.refresh((source) => this.markEntries(source));
    this.readStaleSources();
  }

  /** All of `refreshGeometry` but the poses. */
  refreshSources(): void {
    const { scene, staleSources } = this;
    const { meshes } = scene;
    const knownCount = this.entriesByMesh.size + this.repeatCount;
    if (meshes.length !== knownCount || meshes[meshes.length - 1] !== this.lastMesh) this.readMeshList();
    if (scene.skeletonsEnabled !== this.areSkeletonsEnabled) {
      this.areSkeletonsEnabled = scene.skeletonsEnabled;
      for (const source of this.sources.values()) staleSources.add(source);
    }
    if (!this.checkSupport()) for (const mesh of meshes) this.markDirty(mesh);
    this.readStaleSources();
  }

  readSource(source: MeshSource): void {
    this.staleSources.delete(source);
    const { mesh, data: previous, shape, flags, material } = source;
    const { geometry } = mesh;
    let data = geometry ? this.geometries.get(geometry) : undefined;
    if (geometry && !data) this.geometries.set(geometry, (data = new GeometryData(geometry, this.bufferReaders)));
    data?.sources.add(source);
    const versions = data ? data.version + data.topologyVersion : 0;
    if (source.read(data ?? null)) this.markEntries(source);
    if (source.shape !== shape || source.flags !== flags || source.material !== material) {
      const [first] = source.entries;
      if (first) this.changes.add(first.slot, Change.Source);
    }
    if (data && data.version + data.topologyVersion !== versions) {
      for (const other of data.sources) if (other !== source) this.staleSources.add(other);
    }
    if (previous && previous !== data) this.leaveGeometry(source, previous);
    this.poses.watch(source);
    if (source.problem && !this.reported.has(mesh)) {
      this.reported.add(mesh);
      Logger.Warn(`Ray tracing leaves the mesh "${mesh.name}" to stock picking: ${source.problem}`);
    }
  }

  markEntries(source: MeshSource): void {
    for (const entry of source.entries) this.markEntry(entry);
  }

  nodeChanged(node: Node, isOnlyMoved: boolean): void {
    this.transforms.touch(node, isOnlyMoved);
  }

  poseChanged(deformer: object, isRearranged: boolean): void {
    this.poses.note(deformer);
    if (isRearranged) for (const source of this.poses.readers.get(deformer) ?? []) this.staleSources.add(source);
  }

  meshChanged(mesh: AbstractMesh): void {
    interceptGreasedLine(mesh);
    const source = this.sources.get(mesh);
    if (source) this.staleSources.add(source);
    const entry = this.entryOf(mesh);
    if (entry) this.markEntry(entry);
  }

  thinInstancesChanged(mesh: AbstractMesh, first: number, end: number): void {
    const entry = this.entryOf(mesh);
    if (!entry) return;
    entry.noteThinEdit(first, end);
    this.markEntry(entry);
  }

  bufferWritten(buffer: Buffer): void {
    const readers = this.bufferReaders.get(buffer);
    if (readers) for (const data of readers) this.invalidate(data);
  }

  dispose(): void {
    for (const mesh of this.entriesByMesh.keys()) this.remove(mesh);
    this.scene.onMeshRemovedObservable.remove(this.removalObserver);
    this.stopListening();
    for (const list of [this.entries, this.freeSlots, this.transforms.worlds]) list.length = 0;
    this.changes.resize(0);
  }

  private readStaleSources(): void {
    if (this.staleSources.size > 0) for (const source of this.staleSources) this.readSource(source);
  }

  private invalidate(data: GeometryData): void {
    data.invalidate();
    for (const source of data.sources) this.staleSources.add(source);
  }

  private markEntry({ slot }: MeshEntry): void {
    this.changes.add(slot, Change.Contents);
  }

  /** Babylon announces new meshes only after a timer, but always appends them. */
  private readMeshList(): void {
    const { meshes } = this.scene;
    const { entriesByMesh } = this;
    for (let i = entriesByMesh.size; i < meshes.length; i++) this.add(meshes[i]);
    this.lastMesh = meshes[meshes.length - 1];
    this.repeatCount = 0;
    if (meshes.length === entriesByMesh.size && (!this.lastMesh || entriesByMesh.has(this.lastMesh))) return;
    // The array was edited by hand, or lists a mesh twice.
    const listed = new Set(meshes);
    for (const mesh of entriesByMesh.keys()) if (!listed.has(mesh)) this.remove(mesh);
    for (const mesh of listed) this.add(mesh).order = this.nextOrder++;
    this.repeatCount = meshes.length - listed.size;
  }

  private add(mesh: AbstractMesh): MeshEntry {
    const known = this.entryOf(mesh);
    if (known) return known;
    const sourceMesh = sourceMeshOf(mesh);
    if (this.nextOrder === 0) checkMembers({ mesh: sourceMesh });
    let source = this.sources.get(sourceMesh);
    if (!source) {
      source = new MeshSource(sourceMesh, (shape) => this.onShapeReleased.notifyObservers(shape));
      this.sources.set(sourceMesh, source);
      this.staleSources.add(source);
    }
    const slot = this.freeSlots.pop() ?? this.entries.length;
    const watch = this.transforms.add(mesh, slot);
    const entry = new MeshEntry(mesh, source, slot, watch, this.nextOrder++, this.optionsOf(mesh));
    this.entries[slot] = entry;
    this.entriesByMesh.set(mesh, entry);
    this.changes.add(slot, source.entries.size > 0 ? Change.Contents : Change.Source);
    source.entries.add(entry);
    return entry;
  }

  private remove(mesh: AbstractMesh): void {
    const entry = this.entryOf(mesh);
    if (!entry) return;
    // It may still be listed a second time.
    if (mesh === this.lastMesh || this.repeatCount > 0) this.lastMesh = undefined;
    const { slot, source } = entry;
    this.entries[slot] = undefined;
    this.entriesByMesh.delete(mesh);
    this.freeSlots.push(slot);
    this.transforms.remove(entry.watch);
    this.markEntry(entry);
    this.onEntryRemoved.notifyObservers(entry);
    source.entries.delete(entry);
    if (source.entries.size > 0) return;
    source.release();
    if (source.data) this.leaveGeometry(source, source.data);
    this.sources.delete(source.mesh);
    this.staleSources.delete(source);
    this.poses.forget(source);
  }

  private leaveGeometry(source: MeshSource, data: GeometryData): void {
    data.sources.delete(source);
    if (data.sources.size > 0) return;
    data.dispose();
    this.geometries.delete(data.geometry);
  }
}
