import type { Observer } from "@babylonjs/core/Misc/observable.pure.js";
import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.pure.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { CapacityError, fail } from "../dxr/errors.js";
import { gpuDeviceOf, isContextLost } from "../engine/internals.js";
import { CpuBlases } from "./cpuBlases.js";
import { Extractor } from "./extractor.js";
import type { GpuExtractor } from "./gpu/gpuExtractor.js";
import { tracedFaces } from "./sceneLayout.js";
import type { SceneModel } from "./sceneModel.js";
import type { Shape } from "./shape.js";
import { facesOf, releaseFaces } from "./shapeCopies.js";
import type { ShapeTrees } from "./shapeTrees.js";

export type BackendChoice = "auto" | "gpu" | "cpu";

/** Chooses the device for batches, makes it when first needed, and replaces it when it is lost or too small. */
export class BatchBackend {
  gpu: GpuExtractor | null = null;
  cpu: Extractor | null = null;
  /** Why the GPU was given up. */
  capacityError: CapacityError | null = null;
  private loading: Promise<void> | null = null;
  /** Counts losses, so that a load that straddles one is thrown away. */
  private generation: number = 0;
  /** The model's `sourceRevision` when no shape needed a worker. */
  private checkedRevision: number = -1;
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
    return gpuDeviceOf(scene) && !this.capacityError && !isContextLost(scene) ? "gpu" : "cpu";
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
    const extractor = this.updateGpu();
    if (extractor) return extractor;
    if (this.capacityError) return this.current;
    throw new Error("The GPU back end is not loaded yet: await rt.whenReadyAsync({ batches: true }) first");
  }

  /** As `current`, right after `prepare` has returned null, which on the GPU has done the update already. */
  get prepared(): Extractor {
    return this.kind === "gpu" ? this.gpu! : this.current;
  }

  /** What must be awaited before `current` is quick, or null if nothing. */
  prepare(onProgress?: (done: number, total: number) => void): Promise<void> | null {
    if (this.kind === "gpu") {
      if (this.updateGpu()) return null;
      if (!this.capacityError) return this.loadGpuAsync().then(() => this.prepare(onProgress) ?? undefined);
    }
    const { model, trees } = this;
    model.refreshGeometry();
    const { hasWaited } = this;
    this.hasWaited = false;
    if (hasWaited || this.checkedRevision === model.sourceRevision) return null;
    const shapes = new Set<Shape>();
    for (const { shape, entries } of model.sources.values()) {
      const faces = shape && facesOf(shape);
      if (!faces || !trees.needsWorker(faces) || !faces.data.isReadable) continue;
      if ([...entries].some((entry) => entry.isShown && tracedFaces(entry))) shapes.add(faces);
    }
    if (shapes.size > 0) return trees.prepareAsync([...shapes], onProgress).then(() => void (this.hasWaited = true));
    this.checkedRevision = model.sourceRevision;
    return null;
  }

  dispose(): void {
    this.isDisposed = true;
    for (const observer of this.observers) observer.remove(true);
    this.dropGpu();
    this.cpu?.dispose();
    this.cpu = null;
    this.cpuBlases.dispose();
  }

  /** Null if the GPU is not loaded, or has just turned out too small. */
  private updateGpu(): GpuExtractor | null {
    if (isContextLost(this.model.scene))
      fail("backend", "the GPU device is lost; wait for onContextRestoredObservable");
    try {
      this.gpu?.update();
    } catch (error) {
      if (!(error instanceof CapacityError) || this.choice === "gpu") throw error;
      Logger.Warn(`Ray tracing continues on the CPU: ${error.message}`);
      this.capacityError = error;
      this.dropGpu();
    }
    return this.gpu;
  }

  private loadGpuAsync(): Promise<void> {
    this.isWanted = true;
    const load = async (generation: number): Promise<void> => {
      try {
        const { GpuExtractor } = await import("./gpu/gpuExtractor.js");
        if (generation === this.generation) {
          const extractor = await GpuExtractor.createAsync(this.model, gpuDeviceOf(this.model.scene)!);
          if (generation === this.generation) this.gpu = extractor;
          else extractor.dispose();
        }
      } catch (error) {
        if (generation === this.generation) throw error;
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
