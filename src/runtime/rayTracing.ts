import type { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import type { Ray } from "@babylonjs/core/Culling/ray.core.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { ISceneComponent } from "@babylonjs/core/sceneComponent.js";
import { RayFlags } from "../dxr/enums.js";
import { fail } from "../dxr/errors.js";
import type { Hits } from "../dxr/hits.js";
import { countRays, resolveTraceOptions, type TraceOptions } from "../dxr/rays.js";
import type { AccelerationStructure, RayTracingDevice } from "../dxr/rayTracingDevice.js";
import { addComponent, findComponent, gpuDeviceOf, removeComponent } from "../babylon/internals.js";
import { BatchBackend, type BackendChoice } from "../accel/batchBackend.js";
import type { Extractor } from "../accel/extractor.js";
import type { HitGroup } from "../accel/placement.js";
import { traceSceneAsync } from "../accel/sceneBatch.js";
import type { BoxViewOptions } from "./debug/boxView.js";
import type { SceneDescs } from "./debug/descs.js";
import type { HeatMap, HeatMapOptions } from "./debug/heatMap.js";
import { CollisionLoader } from "../collisions/collisionLoader.js";
import { PickingCore, type Dependent } from "../picking/pickingCore.js";
import { BatchFilters } from "../queries/batchFilters.js";
import { checkOptions, type QueryOptions } from "../queries/queryOptions.js";
import { RayTracedPicking } from "./rayTracedPicking.js";
import { SahTrees } from "../accel/sahTrees.js";
import { preparePicksAsync, type PickingReadyOptions } from "./readiness.js";
import { checkFrameRate, chosenFrameRates, frameRateDefaults } from "./frameRate.js";
import { saveFrameRate, saveMeshOptions } from "./saveOptions.js";
import { byteLengthOf } from "../accel/boxNodes.js";
import { speedUp } from "../queries/speedUp.js";
import { SceneHits } from "../queries/sceneHits.js";
import { castRayAll } from "../queries/allHits/castRayAll.js";
import type { CastOptions } from "../queries/query.js";
import { findClosestPoint, type ClosestPointOptions } from "../queries/closestPoint.js";
import { countScene, countShapeBytes, type RayTracingStatistics } from "./statistics.js";

export const COMPONENT_NAME = "RayTracing";

const BATCH_OPTIONS = {
  mask: "number",
  flags: "number",
  alphaTest: "boolean",
  clipPlanes: "boolean",
  onProgress: "function",
  signal: "object",
};

/** Options of `scene.enableRayTracing`. */
export interface RayTracingOptions {
  /** What builds and traces batches. "auto", the default, takes the GPU on a WebGPU engine. */
  backend?: BackendChoice;
  /** The first value of `targetFrameRate`. Default 60. */
  targetFrameRate?: number;
}

/** What `whenReadyAsync` prepares. */
export interface ReadyOptions extends PickingReadyOptions {
  /** The CPU's BVHs for picks, casts and collisions. Default true. */
  picking?: boolean;
  /** The device and the TLAS. By default only if they are in use, or the back end was set to "gpu". */
  batches?: boolean;
}

/** Options of `traceRaysAsync`. */
export interface BatchOptions extends TraceOptions, Pick<QueryOptions, "alphaTest" | "clipPlanes"> {
  /** Called with the share of the rays that is done, from 0 to 1. */
  onProgress?: (share: number) => void;
  /** Aborting rejects the promise with the signal's reason. */
  signal?: AbortSignal;
}

/** A debug view, shown until it is disposed. */
export interface DebugView {
  dispose(): void;
}

/** Ray queries on one scene. Get it from `scene.enableRayTracing()`. */
export class RayTracing extends RayTracedPicking implements ISceneComponent {
  readonly name = COMPONENT_NAME;
  /** @internal */
  readonly batches: BatchBackend;
  /** @internal */
  readonly dependents: Set<Dependent>;
  private readonly collisions: CollisionLoader;
  private buildTimeMs: number = 0;

  /** @internal */
  constructor(scene: Scene, { backend = "auto", targetFrameRate }: RayTracingOptions = {}) {
    if (!["auto", "gpu", "cpu"].includes(backend)) fail("backend", `must be "auto", "gpu" or "cpu", not ${backend}`);
    if (backend === "gpu" && !gpuDeviceOf(scene)) {
      fail("backend", `"gpu" needs a WebGPUEngine that has been initialised; use "auto" to run on the CPU elsewhere`);
    }
    if (targetFrameRate !== undefined) chosenFrameRates.set(scene, checkFrameRate(targetFrameRate));
    super(PickingCore.of(scene));
    SahTrees.of(this.core.trees);
    speedUp(this.picker);
    this.batches = new BatchBackend(this.model, this.core.trees, backend);
    this.dependents = this.core.dependents.add(this.batches).add({ dispose: () => removeComponent(scene, this) });
    this.dependents.add((this.collisions = new CollisionLoader(this.core)));
    saveMeshOptions(this.core);
    saveFrameRate(this.core);
    addComponent(scene, this);
  }

  /** What builds and traces batches. Picks and casts always run on the CPU. */
  get backend(): "gpu" | "cpu" {
    return this.batches.kind;
  }

  /** The frames a second that effects leave time for, by tracing fewer rays. Default 60. 0 turns adapting off. */
  get targetFrameRate(): number {
    return chosenFrameRates.get(this.scene) ?? frameRateDefaults.target;
  }

  set targetFrameRate(value: number) {
    this.checkAlive();
    chosenFrameRates.set(this.scene, checkFrameRate(value));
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
  override async whenReadyAsync(options: ReadyOptions = {}): Promise<void> {
    this.checkAlive();
    const { picking = true, batches = this.batches.isInUse, onProgress } = options;
    const countBuilds = (): number => this.core.trees.revision + (this.batches.gpu?.version ?? 0);
    const [start, buildsBefore] = [performance.now(), countBuilds()];
    await Promise.all([
      preparePicksAsync(this, options, picking).then(() => (picking ? this.collisions.prepareAsync() : undefined)),
      batches && this.prepareBatchesAsync(picking ? undefined : onProgress),
    ]);
    this.checkAlive();
    if (countBuilds() !== buildsBefore) this.buildTimeMs = performance.now() - start;
    await Promise.all([...this.dependents].map((dependent) => dependent.whenReadyAsync?.()));
  }

  /** A hit for every surface that the ray crosses, nearest first. An edge or a corner that triangles share counts once. */
  castRayAll(ray: Ray, options?: CastOptions): PickingInfo[] {
    this.checkAlive();
    return castRayAll(this.picker, ray, options);
  }

  /** The nearest point on the meshes that `castRay` sees. The result's `distance` is from `point`. */
  closestPoint(point: Vector3, options?: ClosestPointOptions): PickingInfo {
    return findClosestPoint(this, point, options);
  }

  /** Traces 8 floats per ray, in world space: origin, tMin, direction, tMax. */
  async traceRaysAsync(rays: Float32Array, options?: BatchOptions): Promise<SceneHits> {
    this.checkAlive();
    countRays(rays);
    checkOptions(options, BATCH_OPTIONS);
    const { mask, flags, alphaTest, clipPlanes, onProgress, signal } = options ?? {};
    if (signal && typeof signal.throwIfAborted !== "function") fail("signal", "must be an AbortSignal");
    const resolved = { ...resolveTraceOptions({ mask, flags: flags ?? undefined }), onProgress, signal };
    const cutOuts = alphaTest && !(resolved.flags & RayFlags.ForceOpaque) ? this.picker.cutOuts : null;
    const filters = cutOuts || clipPlanes ? new BatchFilters(this.model, cutOuts, !!clipPlanes) : null;
    return new SceneHits(await traceSceneAsync(this.batches, rays, resolved, filters));
  }

  /** One result of `traceRaysAsync` as a pick. */
  toPickingInfo(hits: Hits, index: number): PickingInfo {
    if (!(hits instanceof SceneHits)) fail("hits", "must come from rt.traceRaysAsync");
    return hits.toPickingInfo(index);
  }

  /** Counts and sizes as of now. This builds nothing. */
  getStatistics(): RayTracingStatistics {
    this.checkAlive();
    const { model, core, backend, buildTimeMs } = this;
    const { gpu, cpu } = this.batches;
    model.refreshGeometry();
    const { pickTree } = this.picker;
    const boxTrees = [pickTree, ...pickTree.thinTrees.values()].map(({ tree }) => byteLengthOf(tree));
    boxTrees.push(pickTree.braider?.braid?.byteLength ?? 0);
    boxTrees.push(this.picker.lineTracer!.trees.byteLength);
    const cpuTrees = [...core.trees.byShape.values()].flatMap(({ tree }) => tree ?? []);
    return {
      backend,
      ...countScene(model),
      blasCount: cpuTrees.length + (gpu ? gpu.store.blases.size + gpu.merger.clusters.size : 0),
      cpuBytes: boxTrees.reduce((a, b) => a + b, countShapeBytes(model, core.trees) + (cpu?.tlas.byteLength ?? 0)),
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

  /** @internal */
  register(): void {}

  /** @internal The back end follows the engine's own notices of loss and restoration. */
  rebuild(): void {}

  private async prepareBatchesAsync(onProgress: ReadyOptions["onProgress"]): Promise<void> {
    const { batches } = this;
    for (let waiting = batches.prepare(onProgress); waiting; waiting = batches.prepare(onProgress)) {
      await waiting;
      this.checkAlive();
    }
    const { device } = batches.prepared;
    const { gpu } = batches;
    try {
      device.flush();
      await gpu?.device.errors.confirmAsync(gpu.device.gpu.queue.onSubmittedWorkDone());
    } catch (error) {
      if (!gpu || !batches.recover(gpu, error)) throw error;
      await this.prepareBatchesAsync(onProgress);
    }
  }
}

/** Null unless it is enabled. */
export function findRayTracing(scene: Scene): RayTracing | null {
  return findComponent(scene, COMPONENT_NAME) as RayTracing | null;
}

/** What `scene.enableRayTracing(options)` does. A second call returns the same object, whatever its options. */
export function EnableRayTracing(scene: Scene, options?: RayTracingOptions): RayTracing {
  return findRayTracing(scene) ?? new RayTracing(scene, options);
}
