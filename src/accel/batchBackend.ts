import type { Observer } from "@babylonjs/core/Misc/observable.pure.js";
import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.pure.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { canBuildOn } from "../device/common/gpuLimits.js";
import { CapacityError, fail } from "../dxr/errors.js";
import { gpuDeviceOf, isContextLost } from "../babylon/internals.js";
import type { BlasStore } from "./blasStore.js";
import { CpuBlases } from "./cpuBlases.js";
import { Extractor } from "./extractor.js";
import type { GpuExtractor } from "./gpuExtractor.js";
import { tracedFaces } from "./sceneLayout.js";
import { Change, ChangeCursor } from "../scene/changeLog.js";
import type { MeshSource } from "../scene/meshSource.js";
import type { SceneModel } from "../scene/sceneModel.js";
import type { Shape } from "../scene/shape.js";
import { facesOf, releaseFaces } from "./shapeCopies.js";
import { SahTrees } from "./sahTrees.js";
import type { ShapeTrees } from "./shapeTrees.js";
import { Snapshot, SnapshotRecorder } from "./snapshot.js";

export type BackendChoice = "auto" | "gpu" | "cpu";

/** Batches whose meshes changed while they waited build up to this many triangles at once, rather than wait again. */
const MAX_LATE_TRIANGLES = 2 ** 15;

/** Null unless the CPU can read it and one of the source's meshes shows it. */
function tracedShapeOf({ shape, entries }: MeshSource): Shape | null {
  const faces = shape && facesOf(shape);
  return faces?.data.isReadable && [...entries].some((entry) => entry.isShown && tracedFaces(entry)) ? faces : null;
}

/** Chooses the device for batches, makes it when first needed, and replaces it when it is lost, fails or is too small. */
export class BatchBackend {
  gpu: GpuExtractor | null = null;
  cpu: Extractor | null = null;
  /** "auto" has given the GPU up. */
  private hasGivenUp: boolean = false;
  private recorder: SnapshotRecorder | null = null;
  /** What is left of `MAX_LATE_TRIANGLES` for the batches that are waiting now. */
  private spareTriangles: number = MAX_LATE_TRIANGLES;
  private snapshotHolders: number = 0;
  private loading: Promise<void> | null = null;
  /** Counts losses, so that a load that straddles one is thrown away. */
  private generation: number = 0;
  /** At the last time that no shape needed a worker. */
  private readonly sourceChanges: ChangeCursor;
  /** Workers have just finished. Meshes may be replaced faster than they build, so nobody waits twice in a row. */
  private hasWaited: boolean = false;
  private isWanted: boolean = false;
  private isDisposed: boolean = false;
  private readonly cpuBlases: CpuBlases;
  private readonly observers: Observer<AbstractEngine>[];

  constructor(
    private readonly model: SceneModel,
    private readonly trees: ShapeTrees,
    readonly choice: BackendChoice,
  ) {
    this.sourceChanges = new ChangeCursor(model.changes, Change.Source);
    this.cpuBlases = new CpuBlases(model, trees);
    model.onShapeReleased.add((shape) => releaseFaces(model, shape));
    const engine = model.scene.getEngine();
    this.observers = [
      engine.onContextLostObservable.add(() => this.dropGpu()),
      engine.onContextRestoredObservable.add(() => {
        if (!this.isWanted || this.kind !== "gpu") return;
        this.cpu?.dispose();
        this.cpu = null;
        // Whoever needs the device next meets the error again.
        this.loadGpuAsync().catch(() => {});
      }),
    ];
  }

  get kind(): "gpu" | "cpu" {
    if (this.choice !== "auto") return this.choice;
    const { scene } = this.model;
    const gpu = gpuDeviceOf(scene);
    return gpu && canBuildOn(gpu) && !this.hasGivenUp && !isContextLost(scene) ? "gpu" : "cpu";
  }

  get isInUse(): boolean {
    return this.choice === "gpu" || this.isWanted || this.cpu !== null;
  }

  /** The extractor, up to date. The CPU's builds what is missing on the spot; the GPU's must have been loaded. */
  get current(): Extractor {
    if (this.kind === "cpu") {
      this.cpu ??= new Extractor(this.model, this.cpuBlases);
      this.cpu.update();
      return this.cpu;
    }
    const extractor = this.updateGpu(false);
    if (extractor) return extractor;
    if (this.hasGivenUp) return this.current;
    throw new Error("The GPU back end is not loaded yet: await rt.whenReadyAsync({ batches: true }) first");
  }

  /** As `current`, right after `prepare` has returned null, which on the GPU has done the update already. */
  get prepared(): Extractor {
    return this.kind === "gpu" ? this.gpu! : this.current;
  }

  /** Where `load` has left the BLASes. */
  get store(): BlasStore {
    return this.kind === "gpu" ? this.gpu!.store : this.cpuBlases;
  }

  /** What must be awaited before `current` is quick, or null if nothing. */
  prepare(onProgress?: (done: number, total: number) => void): Promise<void> | null {
    const { hasWaited, kind } = this;
    this.hasWaited = false;
    if (hasWaited && kind === "cpu") return null;
    return this.load(null, onProgress)?.then(() => void (this.hasWaited = kind === "cpu")) ?? null;
  }

  /** Small pieces of what the first update would do all at once. */
  *listFirstSteps(): Generator<() => unknown> {
    if (this.kind === "gpu") {
      for (const step of ["followAhead", "mergeAhead"] as const) {
        yield () => this.kind === "gpu" && this.updateGpu(true, (gpu) => gpu[step]());
      }
      return;
    }
    if (this.cpu) return;
    const sah = SahTrees.of(this.trees);
    for (const source of [...this.model.sources.values()]) {
      yield () => {
        const faces = tracedShapeOf(source);
        if (faces && !sah.needsWorker(faces)) sah.forBatch(faces);
      };
    }
  }

  /** The next thing to await before a snapshot, or else the scene as it is, can be traced with no stall. */
  load(snapshot: Snapshot | null, onProgress?: (done: number, total: number) => void): Promise<void> | null {
    if (this.isDisposed) throw new Error("Ray tracing has been disposed");
    if (this.kind === "gpu") {
      if (this.updateGpu(true)) return null;
      if (this.gpu) return this.gpu.makeRoomAsync();
      if (!this.hasGivenUp) return this.loadGpuAsync();
    }
    const { model, trees } = this;
    model.refreshGeometry();
    const wanted = snapshot ? snapshot.listShapes(this.cpuBlases).values() : this.listNewShapes();
    const shapes = [...new Set(wanted)].filter((shape) => SahTrees.of(trees).needsWorker(shape));
    const triangleCount = shapes.reduce((sum, shape) => sum + shape.triangleCount, 0);
    if (snapshot && triangleCount <= this.spareTriangles) {
      this.spareTriangles -= triangleCount;
      return null;
    }
    if (shapes.length > 0) return SahTrees.of(trees).prepareAsync(shapes, onProgress);
    if (!snapshot) this.sourceChanges.skip();
    return null;
  }

  /** The scene as it is now, for a batch that has to wait. Pair it with `releaseSnapshot`. */
  takeSnapshot(): Snapshot {
    const snapshot = (this.recorder ??= new SnapshotRecorder(this.model)).take();
    this.snapshotHolders++;
    return snapshot;
  }

  /** The same for a batch that is on its way, if the GPU has been asked for new memory or a new kernel and may yet refuse. */
  insure(gpu: GpuExtractor, rayFlags: number): Snapshot | undefined {
    if (this.choice !== "auto" || (gpu.device.errors.unconfirmed === 0 && gpu.provenFlags.has(rayFlags))) return;
    this.snapshotHolders++;
    return new Snapshot(this.model, gpu.copy());
  }

  isCurrent(snapshot: Snapshot): boolean {
    return this.recorder?.isCurrent(snapshot) ?? false;
  }

  releaseSnapshot(snapshot: Snapshot): void {
    snapshot.release();
    if (--this.snapshotHolders > 0 || !this.recorder) return;
    this.dropRecorder();
    // A snapshot gives merged meshes BLASes of their own.
    this.gpu?.releaseUnused();
  }

  /** Deals with an error from work on the GPU. Returns whether the CPU takes over. */
  recover(gpu: GpuExtractor, error: unknown): boolean {
    const { failure } = gpu.device.errors;
    if (this.isDisposed || !(failure || error instanceof CapacityError)) return false;
    // What has failed is of no more use. With "gpu", the next call starts afresh.
    if (gpu === this.gpu && (failure || this.choice === "auto")) this.dropGpu();
    this.model.refreshGeometry();
    return this.giveUp(failure ?? (error as Error));
  }

  dispose(): void {
    this.isDisposed = true;
    for (const observer of this.observers) observer.remove(true);
    this.dropGpu();
    this.dropRecorder();
    this.cpu?.dispose();
    this.cpu = null;
    this.cpuBlases.dispose();
  }

  /**
   * Null if the GPU is not loaded, or has just been given up.
   * @param mayWait Also null if the heap is full, and compacting what is built would make room to go on.
   */
  private updateGpu(mayWait: boolean, step = (gpu: GpuExtractor): void => gpu.update()): GpuExtractor | null {
    if (isContextLost(this.model.scene))
      fail("backend", "the GPU device is lost; wait for onContextRestoredObservable");
    const { gpu } = this;
    try {
      if (gpu) step(gpu);
    } catch (error) {
      if (mayWait && error instanceof CapacityError && gpu!.canMakeRoom) return null;
      if (!this.recover(gpu!, error)) throw error;
    }
    return this.gpu;
  }

  private giveUp({ message }: Error): boolean {
    if (this.choice !== "auto") return false;
    if (!this.hasGivenUp) Logger.Warn(`Ray tracing continues on the CPU. ${message}`);
    return (this.hasGivenUp = true);
  }

  /** Those of shown meshes, unless none has been added since the last look. */
  private *listNewShapes(): Generator<Shape> {
    const { model, trees } = this;
    if (!this.sourceChanges.hasChanges) return;
    for (const source of model.sources.values()) {
      const faces = source.shape && facesOf(source.shape);
      if (faces && SahTrees.of(trees).needsWorker(faces) && tracedShapeOf(source)) yield faces;
    }
  }

  private dropRecorder(): void {
    this.recorder?.dispose();
    this.recorder = null;
    this.spareTriangles = MAX_LATE_TRIANGLES;
  }

  private loadGpuAsync(): Promise<void> {
    this.isWanted = true;
    const load = async (generation: number): Promise<void> => {
      try {
        const { GpuExtractor } = await import("./gpuExtractor.js");
        if (generation === this.generation) {
          const extractor = await GpuExtractor.createAsync(this.model, gpuDeviceOf(this.model.scene)!);
          if (generation === this.generation) this.gpu = extractor;
          else extractor.dispose();
        }
      } catch (error) {
        if (generation === this.generation && !this.giveUp(error as Error)) throw error;
      } finally {
        if (generation === this.generation) this.loading = null;
      }
      if (this.isDisposed) throw new Error("Ray tracing has been disposed");
    };
    return (this.loading ??= load(this.generation));
  }

  private dropGpu(): void {
    this.generation++;
    this.gpu?.dispose();
    this.gpu = this.loading = null;
  }
}
