import { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import type { Ray } from "@babylonjs/core/Culling/ray.core.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { checkInteger, fail } from "../dxr/errors.js";
import type { MeshOptions } from "../scene/meshEntry.js";
import type { SceneModel } from "../scene/sceneModel.js";
import type { Picker } from "../queries/picker.js";
import { PickingCore } from "../picking/pickingCore.js";
import { TracedPickingInfo } from "../queries/pickingInfo.js";
import type { CastOptions } from "../queries/query.js";
import { CAST_OPTIONS, checkOptions } from "../queries/queryOptions.js";
import type { PickingReadyOptions } from "./readiness.js";

const MESH_OPTIONS = { mask: "number", excluded: "boolean", stockPicking: "boolean" };

const handles = new WeakMap<PickingCore, RayTracedPicking>();

/**
 * Accelerates a scene's picks and gives it single rays, with none of the code of batches, devices or closest points.
 * A second call returns the same object. `scene.enableRayTracing()` may come before or after: the two share all state.
 */
export function EnableRayTracedPicking(scene: Scene): RayTracedPicking {
  const core = PickingCore.of(scene);
  if (!handles.has(core)) handles.set(core, new RayTracedPicking(core));
  return handles.get(core)!;
}

/** Picks and single rays on one scene: the part of `RayTracing` that `EnableRayTracedPicking` gives. */
export class RayTracedPicking {
  /** The scene whose meshes rays meet. */
  readonly scene: Scene;
  /** @internal */
  readonly model: SceneModel;
  /** @internal */
  readonly picker: Picker;
  /** @internal */
  readonly core: PickingCore;

  /** @internal */
  constructor(core: PickingCore) {
    this.core = core;
    this.scene = core.scene;
    this.model = core.model;
    this.picker = core.picker;
  }

  /** What `scene.pick`, its kin and pointer events see, beyond Babylon's own filter. A bad option is refused as it is set. */
  get pickOptions(): CastOptions {
    return new Proxy(this.core.pickOptions, {
      set(options, name, value) {
        checkOptions({ [name]: value }, CAST_OPTIONS);
        return Reflect.set(options, name, value);
      },
    });
  }

  set pickOptions(options: CastOptions) {
    checkOptions(options, CAST_OPTIONS);
    this.core.pickOptions = options ?? {};
  }

  /** Also true once the scene has been disposed. */
  get isDisposed(): boolean {
    return this.core.isDisposed;
  }

  /** Builds ahead, off the main thread, so that no query stalls. Answers are right without it. Needs no render loop. */
  async whenReadyAsync(options: PickingReadyOptions = {}): Promise<void> {
    await (await import("./readiness.js")).preparePicksAsync(this, options, true);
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

  /** Runs many queries on a scene in which nothing is edited in place meanwhile: only the first looks at every node. */
  withStillScene<T>(queries: () => T): T {
    this.checkAlive();
    return this.model.transforms.whileStill(queries);
  }

  /** Changes how rays treat a mesh or an instance. Options that are left out keep their values. */
  setMeshOptions(mesh: AbstractMesh, options: MeshOptions): void {
    const old = this.getMeshOptions(mesh);
    if (!(mesh instanceof AbstractMesh)) fail("mesh", "is not a mesh; set the options of each of its child meshes");
    checkOptions(options, MESH_OPTIONS);
    const { mask = old.mask, excluded = old.excluded, stockPicking = old.stockPicking } = options;
    this.model.setOptions(mesh, {
      mask: mask < 0 ? mask & 0xff : checkInteger("mask", mask, 0xff),
      excluded,
      stockPicking,
    });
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

  /** Frees everything and leaves the scene as it was. Disposing the scene does this too. */
  dispose(): void {
    this.core.dispose();
  }

  /** @internal */
  checkAlive(): void {
    if (this.isDisposed) throw new Error("Ray tracing has been disposed; enable it again");
  }

  private checkOwn(mesh: AbstractMesh): void {
    this.checkAlive();
    if (mesh?.getScene?.() !== this.scene) fail("mesh", "is not a mesh of this scene");
  }
}
