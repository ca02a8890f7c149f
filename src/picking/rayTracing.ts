import { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import type { Ray } from "@babylonjs/core/Culling/ray.core.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { ISceneComponent } from "@babylonjs/core/sceneComponent.js";
import { checkInteger, fail } from "../dxr/errors.js";
import type { Hits } from "../dxr/hits.js";
import { countRays, RAY_FLOATS, resolveTraceOptions, type TraceOptions } from "../dxr/rays.js";
import type { AccelerationStructure, RayTracingDevice } from "../dxr/rayTracingDevice.js";
import { addComponent, gpuDeviceOf, removeComponent } from "../engine/internals.js";
import { BatchBackend, type BackendChoice } from "../scene/batchBackend.js";
import { CpuBlases } from "../scene/cpuBlases.js";
import type { Extractor } from "../scene/extractor.js";
import type { MeshOptions } from "../scene/meshEntry.js";
import type { HitGroup } from "../scene/placement.js";
import { SceneModel } from "../scene/sceneModel.js";
import type { BoxViewOptions } from "./debug/boxView.js";
import type { SceneDescs } from "./debug/descs.js";
import type { HeatMap, HeatMapOptions } from "./debug/heatMap.js";
import { Picker } from "./picker.js";
import { TracedPickingInfo } from "./pickingInfo.js";
import type { CastOptions } from "./query.js";
import { prepareAsync, type ReadyOptions } from "./readiness.js";
import { anchorRays, KeptRays, SceneHits } from "./sceneHits.js";
import { takeOverPicks } from "./scenePicks.js";
import { findClosestPoint, type ClosestPointOptions } from "./spatial/closestPoint.js";
import { countScene, type RayTracingStatistics } from "./statistics.js";

export const COMPONENT_NAME = "RayTracing";
const MAX_COPIED_RAYS = 2 ** 16;

/** Options of `scene.enableRayTracing`. */
export interface RayTracingOptions {
  /** What builds and traces batches. "auto", the default, takes the GPU on a WebGPU engine. */
  backend?: BackendChoice;
}

/** Options of `traceRaysAsync`. */
export interface BatchOptions extends TraceOptions {
  /** Called with the share of the rays that is done, from 0 to 1. */
  onProgress?: (share: number) => void;
}

/** A debug view, shown until it is disposed. */
export interface DebugView {
  dispose(): void;
}

/** Ray queries on one scene. Get it from `scene.enableRayTracing()`. */
export class RayTracing implements ISceneComponent {
  readonly name = COMPONENT_NAME;
  /** What `scene.pick`, its kin and pointer events see, beyond Babylon's own filter. */
  pickOptions: CastOptions = {};
  /** @internal */
  readonly model: SceneModel;
  /** @internal */
  readonly cpuBlases: CpuBlases;
  /** @internal */
  readonly picker: Picker;
  /** @internal */
  readonly batches: BatchBackend;
  /** @internal What must go when ray tracing does, and what `whenReadyAsync` also waits for. */
  readonly dependents = new Set<DebugView & { whenReadyAsync?(): Promise<void> }>();
  private readonly restorePicks: () => void;
  private buildTimeMs: number = 0;
  private disposed: boolean = false;

  /** @internal */
  constructor(
    readonly scene: Scene,
    { backend = "auto" }: RayTracingOptions = {},
  ) {
    if (!["auto", "gpu", "cpu"].includes(backend)) fail("backend", `must be "auto", "gpu" or "cpu", not ${backend}`);
    if (scene.isDisposed) fail("scene", "has been disposed");
    if (backend === "gpu" && !gpuDeviceOf(scene)) {
      fail("backend", `"gpu" needs a WebGPUEngine that has been initialised; use "auto" to run on the CPU elsewhere`);
    }
    this.model = new SceneModel(scene);
    this.cpuBlases = new CpuBlases(this.model);
    this.batches = new BatchBackend(this.model, this.cpuBlases, backend);
    const picker = (this.picker = new Picker(this.model, this.cpuBlases));
    this.model.intersects = picker.intersects.bind(picker);
    this.restorePicks = takeOverPicks(scene, picker, () => this.pickOptions);
    addComponent(scene, this);
  }

  /** What builds and traces batches. Picks and casts always run on the CPU. */
  get backend(): "gpu" | "cpu" {
    return this.batches.kind;
  }

  /** Also true once the scene has been disposed. */
  get isDisposed(): boolean {
    return this.disposed;
  }

  /** The device that holds `tlas`. On the GPU, await `whenReadyAsync({ batches: true })` first. */
  get device(): RayTracingDevice {
    return this.update().device;
  }

  /** The scene as it is now. Read it again after the scene has changed. */
  get tlas(): AccelerationStructure {
    return this.update().tlas;
  }

  /** Where the origin of `tlas` is in the world: zero unless the scene is far away. Subtract it from ray origins. */
  get anchor(): Vector3 {
    return Vector3.FromArray(this.update().anchor);
  }

  /** What hits in `tlas` are on, by instance contribution plus geometry index. It is a new array when it changes. */
  get hitGroups(): readonly (HitGroup | undefined)[] {
    return this.update().hitGroups;
  }

  /** Changes whenever a ray through `tlas` could find something else. */
  get version(): number {
    return this.update().version;
  }

  /** @internal Brings the TLAS up to date, and returns it with all that goes with it. */
  update(): Extractor {
    this.checkAlive();
    return this.batches.current;
  }

  /** Builds ahead, off the main thread, so that no query stalls. Answers are right without it. Needs no render loop. */
  async whenReadyAsync(options: ReadyOptions = {}): Promise<void> {
    this.checkAlive();
    const start = performance.now();
    if (await prepareAsync(this, options)) this.buildTimeMs = performance.now() - start;
    await Promise.all([...this.dependents].map((dependent) => dependent.whenReadyAsync?.()));
  }

  /** The nearest hit among enabled, visible meshes and their thin instances, whatever `isPickable` says. */
  castRay(ray: Ray, options?: CastOptions): PickingInfo {
    return this.castRayToRef(ray, new TracedPickingInfo(), options);
  }

  /** As `castRay`, but reuses `result` and its `pickedPoint`. */
  castRayToRef(ray: Ray, result: PickingInfo, options?: CastOptions): PickingInfo {
    this.checkAlive();
    if (!ray?.origin || !ray.direction) fail("ray", "must be a Ray");
    if (!(result instanceof PickingInfo)) fail("result", "must be a PickingInfo");
    return this.picker.castToRef(ray, result, options);
  }

  /** Whether anything lies between two points. Surfaces that the points are on do not count. */
  isOccluded(from: Vector3, to: Vector3, options?: CastOptions): boolean {
    this.checkAlive();
    if (!(from instanceof Vector3 && to instanceof Vector3)) fail("from and to", "must be Vector3s");
    return this.picker.isOccluded(from, to, options);
  }

  /** The nearest point on the meshes that `castRay` sees. The result's `distance` is from `point`. */
  closestPoint(point: Vector3, options?: ClosestPointOptions): PickingInfo {
    return findClosestPoint(this, point, options);
  }

  /** Traces 8 floats per ray, in world space: origin, tMin, direction, tMax. */
  async traceRaysAsync(rays: Float32Array, options: BatchOptions = {}): Promise<SceneHits> {
    this.checkAlive();
    countRays(rays);
    const { alphaTest, clipPlanes } = options as CastOptions;
    if (alphaTest || clipPlanes) fail("options", "a batch cannot honour alphaTest or clipPlanes; castRay can");
    const traceOptions = { ...resolveTraceOptions(options), onProgress: options.onProgress };
    let waiting = this.batches.prepare();
    // Copying millions of rays would take longer than tracing them.
    let traced = waiting || rays.length <= MAX_COPIED_RAYS * RAY_FLOATS ? rays.slice() : rays;
    for (; waiting; waiting = this.batches.prepare()) {
      await waiting;
      this.checkAlive();
    }
    const { device, tlas, hitGroups, anchor } = this.batches.prepared;
    if (anchor.some((x) => x !== 0)) traced = anchorRays(traced === rays ? rays.slice() : traced, anchor);
    const kept = new KeptRays(traced, anchor);
    const { buffer } = await device.traceRaysAsync(tlas, traced, traceOptions);
    if (device.backend === "gpu") options.onProgress?.(1);
    return new SceneHits(buffer, hitGroups, kept);
  }

  /** One result of `traceRaysAsync` as a pick. Above 65,536 rays, their array must still be unchanged. */
  toPickingInfo(hits: Hits, index: number): PickingInfo {
    if (!(hits instanceof SceneHits)) fail("hits", "must come from rt.traceRaysAsync");
    return hits.toPickingInfo(index);
  }

  /** Changes how rays treat a mesh or an instance. Options that are left out keep their values. */
  setMeshOptions(mesh: AbstractMesh, options: MeshOptions): void {
    const old = this.getMeshOptions(mesh);
    const { mask = old.mask, excluded = old.excluded, stockPicking = old.stockPicking } = options;
    this.model.setOptions(mesh, { mask: checkInteger("mask", mask, 0xff), excluded, stockPicking });
  }

  /** What `setMeshOptions` has set, or the defaults. */
  getMeshOptions(mesh: AbstractMesh): Required<MeshOptions> {
    this.checkOwn(mesh);
    return { ...this.model.optionsOf(mesh) };
  }

  /** For edits that pass Babylon by, such as a compute shader's writes to a vertex buffer. */
  markDirty(mesh: AbstractMesh): void {
    this.checkOwn(mesh);
    this.model.markDirty(mesh);
  }

  /** Counts and sizes as of now. This builds nothing. */
  getStatistics(): RayTracingStatistics {
    this.checkAlive();
    const { model, cpuBlases, backend, buildTimeMs } = this;
    const { gpu, cpu } = this.batches;
    model.refreshGeometry();
    const cpuTrees = [...cpuBlases.blases.values()].map(({ structure }) => structure.byteLength).filter(Boolean);
    return {
      backend,
      ...countScene(model),
      blasCount: cpuTrees.length + (gpu ? gpu.store.blases.size + gpu.merger.clusters.size : 0),
      cpuBytes: cpuTrees.reduce((a, b) => a + b, this.picker.pickTree.byteLength + (cpu?.tlas.byteLength ?? 0)),
      gpuBytes: gpu?.byteLength ?? 0,
      buildTimeMs,
    };
  }

  /** The descs that `tlas` and its BLASes were built from. */
  async getDescsAsync(): Promise<SceneDescs> {
    const { listDescs } = await import("./debug/descs.js");
    await this.whenReadyAsync({ picking: false, batches: true });
    return listDescs(this.update());
  }

  /** Draws the boxes that picks go through. */
  async showBoxesAsync(options?: BoxViewOptions): Promise<DebugView> {
    const { BoxView } = await import("./debug/boxView.js");
    await this.whenReadyAsync();
    return new BoxView(this, options);
  }

  /** Measures how much work a cast through each pixel takes. */
  async renderHeatMapAsync(options?: HeatMapOptions): Promise<HeatMap> {
    const { renderHeatMap } = await import("./debug/heatMap.js");
    await this.whenReadyAsync();
    return renderHeatMap(this, options);
  }

  /** Draws that heat map over the scene. */
  async showHeatMapAsync(options?: HeatMapOptions): Promise<DebugView> {
    const { HeatMapView } = await import("./debug/heatMapView.js");
    await this.whenReadyAsync();
    return new HeatMapView(this, options);
  }

  /** @internal Picks are hooked at construction, since they can come before the scene registers components. */
  register(): void {}

  /** @internal The back end follows the engine's own notices of loss and restoration. */
  rebuild(): void {}

  /** Frees everything and leaves the scene as it was. Disposing the scene does this too. */
  dispose(): void {
    if (this.disposed) return;
    for (const dependent of [...this.dependents]) dependent.dispose();
    this.disposed = true;
    this.restorePicks();
    this.batches.dispose();
    this.model.dispose();
    this.cpuBlases.dispose();
    removeComponent(this.scene, this);
  }

  /** @internal */
  checkAlive(): void {
    if (this.disposed) throw new Error("Ray tracing has been disposed; call scene.enableRayTracing() again");
  }

  private checkOwn(mesh: AbstractMesh): void {
    this.checkAlive();
    if (mesh?.getScene?.() !== this.scene) fail("mesh", "is not a mesh of this scene");
  }
}
