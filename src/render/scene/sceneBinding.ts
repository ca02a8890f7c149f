import { gpuDeviceOf, isContextLost } from "../../babylon/internals.js";
import type { RayTracing } from "../../runtime/rayTracing.js";
import { CasterSets } from "./casterSets.js";
import { DeviceScene } from "./deviceScene.js";
import type { SceneTables } from "./sceneTables.js";

const bindings = new WeakMap<RayTracing, SceneBinding>();

/** A scene as the effects' WGSL sees it, in bind group 0. All effects of a scene share one. */
export class SceneBinding {
  /** Shaders work in the world minus this. */
  anchor: readonly number[] = [0, 0, 0];
  private readonly casters = new CasterSets();
  private onDevice: DeviceScene | null = null;
  private users: number = 0;
  private shaders: number = 0;
  private loading: Promise<void> | null = null;
  private loadError: unknown = null;

  private constructor(private readonly rt: RayTracing) {}

  /** Pair it with `release`. */
  static acquire(rt: RayTracing): SceneBinding {
    if (!bindings.has(rt)) bindings.set(rt, new SceneBinding(rt));
    const binding = bindings.get(rt)!;
    binding.users++;
    return binding;
  }

  /** The engine's device, which is another after a loss. So are `tables`, `layout` and `bindGroup`. */
  get gpu(): GPUDevice {
    return this.current.gpu;
  }

  get tables(): SceneTables {
    return this.current.tables;
  }

  /** Traversal, shadow rays, lights and random numbers. Compile again when it changes. */
  get code(): string {
    return this.current.code;
  }

  /** `code` and hit shading, which needs `retainShading`. */
  get shadingCode(): string {
    return this.current.shadingCode;
  }

  /** `code` with no binding attributes, for one of Babylon's shaders. */
  get declarations(): string {
    return this.current.declarations;
  }

  /** What `declarations` binds, by name. It is another object whenever one of them changes. */
  get resources(): DeviceScene["resources"] {
    return this.current.resources;
  }

  get layout(): GPUBindGroupLayout {
    return this.current.layout;
  }

  get bindGroup(): GPUBindGroup {
    return this.current.bindGroup;
  }

  private get current(): DeviceScene {
    const gpu = gpuDeviceOf(this.rt.scene)!;
    if (gpu !== this.onDevice?.gpu) {
      this.onDevice?.dispose();
      this.onDevice = new DeviceScene(gpu, this.rt.model, this.casters);
    }
    return this.onDevice;
  }

  /** Keeps vertex attributes, textures, emitters and the sky up to date, until the returned function is called. */
  retainShading(): () => void {
    this.shaders++;
    return () => void this.shaders--;
  }

  /** Loads and builds, and leaves the binding up to date. */
  async prepareAsync(): Promise<void> {
    const { rt } = this;
    for (let waiting = rt.batches.prepare(); waiting; waiting = rt.batches.prepare()) {
      await waiting;
      if (rt.isDisposed || this.users === 0) return;
    }
    this.update();
  }

  /** Catches up with the scene, and may submit Babylon's pending commands. False while something is still loading. */
  update(): boolean {
    const { rt, loadError } = this;
    this.loadError = null;
    if (loadError) throw loadError;
    if (isContextLost(rt.scene)) return false;
    const waiting = rt.batches.prepare();
    if (waiting) {
      this.loading ??= waiting.catch((error) => void (this.loadError = error)).finally(() => (this.loading = null));
      return false;
    }
    // `prepare` has just brought the GPU's extractor up to date.
    const extractor = (rt.backend === "gpu" && rt.batches.gpu) || rt.update();
    this.anchor = extractor.anchor;
    this.current.update(extractor, this.shaders > 0);
    return true;
  }

  release(): void {
    if (--this.users > 0) return;
    this.onDevice?.dispose();
    this.onDevice = null;
    bindings.delete(this.rt);
  }
}
