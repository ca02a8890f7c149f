import type { Buffer } from "@babylonjs/core/Buffers/buffer.pure.js";
import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Geometry } from "@babylonjs/core/Meshes/geometry.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { Observable, type Observer } from "@babylonjs/core/Misc/observable.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { listenToScene, poseEdits, type MeshIntersector, type SceneListener } from "../engine/sceneSignals.js";
import { touchNode } from "../engine/transformSignals.js";
import { TransformWatcher } from "../engine/transformWatcher.js";
import { GeometryData, markedGeometries } from "./geometryData.js";
import { defaultMeshOptions, MeshEntry, type MeshOptions } from "./meshEntry.js";
import { MeshSource, sourceMeshOf } from "./meshSource.js";
import type { Shape } from "./shape.js";
import { SlotSet } from "./slotSet.js";

/** The slots that one reader has yet to look at. */
export interface Changes {
  /** Moved, shown or hidden. */
  moved: SlotSet;
  /** Anything else, including a slot that was filled or emptied. */
  changed: SlotSet;
}

/** A scene's meshes as rays need them. Signals only take note; the work waits for a query to refresh. */
export class SceneModel implements SceneListener {
  /** By slot. */
  readonly entries: (MeshEntry | undefined)[] = [];
  readonly sources = new Map<AbstractMesh, MeshSource>();
  readonly transforms: TransformWatcher;
  readonly onShapeReleased = new Observable<Shape>();
  readonly onEntryRemoved = new Observable<MeshEntry>();
  /** Changes when a source is added or gets another shape, material or flags. */
  sourceRevision: number = 0;
  intersects: MeshIntersector | null = null;

  private readonly entriesByMesh = new Map<AbstractMesh, MeshEntry>();
  private readonly freeSlots: number[] = [];
  private readonly geometries = new Map<Geometry, GeometryData>();
  private readonly bufferReaders = new Map<Buffer, Set<GeometryData>>();
  private readonly options = new WeakMap<AbstractMesh, Required<MeshOptions>>();
  private readonly staleSources = new Set<MeshSource>();
  private readonly posedSources = new Set<MeshSource>();
  private readonly reported = new WeakSet<AbstractMesh>();
  private readers: Changes[] = [];
  private nextOrder: number = 0;
  private lastMesh: AbstractMesh | undefined;
  /** How much longer `scene.meshes` is for listing some twice. */
  private repeatCount: number = 0;
  private poseEditCount: number = -1;
  private poseRenderId: number = -1;
  private areSkeletonsEnabled: boolean = true;
  private readonly removalObserver: Observer<AbstractMesh>;
  private readonly stopListening: () => void;

  constructor(readonly scene: Scene) {
    this.transforms = new TransformWatcher(scene, (slot) => {
      for (const reader of this.readers) reader.moved.add(slot);
    });
    // At once, so that a disposed mesh frees its trees even if no query follows.
    this.removalObserver = scene.onMeshRemovedObservable.add((mesh) => this.remove(mesh));
    this.stopListening = listenToScene(scene, this);
  }

  /** A record of changes that starts with every mesh in it. */
  subscribe(): Changes {
    const changes = { moved: new SlotSet(), changed: new SlotSet() };
    for (const { slot } of this.entriesByMesh.values()) changes.changed.add(slot);
    this.readers.push(changes);
    return changes;
  }

  unsubscribe(changes: Changes): void {
    this.readers = this.readers.filter((reader) => reader !== changes);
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
    touchNode(mesh);
    const { geometry } = sourceMeshOf(mesh);
    if (geometry) markedGeometries.add(geometry);
    this.thinInstancesChanged(mesh, 0, Infinity);
    const data = this.sources.get(sourceMeshOf(mesh))?.data;
    data?.invalidateTopology();
    if (data) this.invalidate(data);
  }

  /** Brings everything up to date, at a cost that follows what has changed. */
  refresh(camera: Camera | null): void {
    this.refreshGeometry();
    this.transforms.update(camera);
  }

  /** All of `refresh` but the world matrices. */
  refreshGeometry(): void {
    const { scene, staleSources } = this;
    const { meshes } = scene;
    const knownCount = this.entriesByMesh.size + this.repeatCount;
    if (meshes.length !== knownCount || meshes[meshes.length - 1] !== this.lastMesh) this.readMeshList();
    if (scene.skeletonsEnabled !== this.areSkeletonsEnabled) {
      this.areSkeletonsEnabled = scene.skeletonsEnabled;
      for (const source of this.sources.values()) staleSources.add(source);
    }
    if (staleSources.size > 0) for (const source of staleSources) this.readSource(source);
    if (this.posedSources.size === 0) return;
    // Bones that follow nodes move with no signal of their own, so each frame gets one look.
    if (poseEdits.count === this.poseEditCount && scene.getRenderId() === this.poseRenderId) return;
    for (const source of this.posedSources) if (source.readPose()) this.markEntries(source);
    this.poseEditCount = poseEdits.count;
    this.poseRenderId = scene.getRenderId();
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
    if (source.shape !== shape || source.flags !== flags || source.material !== material) this.sourceRevision++;
    if (data && data.version + data.topologyVersion !== versions) {
      for (const other of data.sources) if (other !== source) this.staleSources.add(other);
    }
    if (previous && previous !== data) this.leaveGeometry(source, previous);
    this.posedSources[source.shape?.pose ? "add" : "delete"](source);
    if (source.problem && !this.reported.has(mesh)) {
      this.reported.add(mesh);
      Logger.Warn(`Ray tracing leaves the mesh "${mesh.name}" to stock picking: ${source.problem}`);
    }
  }

  markEntries(source: MeshSource): void {
    for (const entry of source.entries) this.markEntry(entry);
  }

  meshChanged(mesh: AbstractMesh): void {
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
    this.transforms.stopListening();
    for (const mesh of this.entriesByMesh.keys()) this.remove(mesh);
    this.scene.onMeshRemovedObservable.remove(this.removalObserver);
    this.stopListening();
  }

  private invalidate(data: GeometryData): void {
    data.invalidate();
    for (const source of data.sources) this.staleSources.add(source);
  }

  private markEntry({ slot }: MeshEntry): void {
    for (const reader of this.readers) reader.changed.add(slot);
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
    let source = this.sources.get(sourceMesh);
    if (!source) {
      source = new MeshSource(sourceMesh, (shape) => this.onShapeReleased.notifyObservers(shape));
      this.sources.set(sourceMesh, source);
      this.sourceRevision++;
      this.staleSources.add(source);
    }
    const slot = this.freeSlots.pop() ?? this.entries.length;
    const watch = this.transforms.add(mesh, slot);
    const entry = new MeshEntry(mesh, source, slot, watch, this.nextOrder++, this.optionsOf(mesh));
    this.entries[slot] = entry;
    this.entriesByMesh.set(mesh, entry);
    source.entries.add(entry);
    this.markEntry(entry);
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
    this.posedSources.delete(source);
  }

  private leaveGeometry(source: MeshSource, data: GeometryData): void {
    data.sources.delete(source);
    if (data.sources.size > 0) return;
    data.dispose();
    this.geometries.delete(data.geometry);
  }
}
