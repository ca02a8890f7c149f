import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { SceneLayout } from "../../accel/sceneLayout.js";
import { isContextLost } from "../../babylon/internals.js";
import { keepInOrder } from "../../babylon/rayQueryBinding.js";
import { MAX_DEPTH } from "../../bvh/layout.js";
import { runInSliceAsync } from "../../device/cpu/slices.js";
import { traversalExterns } from "../../device/gpu/trace/traversalExterns.js";
import type { RayTracing } from "../../runtime/rayTracing.js";
import type { Pages } from "../../shader/declarations.js";
import { link, wgsl, type ShaderModule } from "../../shader/module.js";
import type { Backend, Kernel, QuadArray, Resources } from "../backend/backend.js";
import { Atlas } from "./atlas.js";
import { SceneTables } from "./sceneTables.js";
import { SkyMap } from "./skyMap.js";
import { UploadedTrees } from "./uploadedTrees.js";

/** A scene as shaders trace it: its BVHs, tables, textures and sky. All effects share one. */
export class TracedScene {
  readonly tables: SceneTables;
  /** Shaders work in the world minus this. */
  anchor: readonly number[] = [0, 0, 0];
  /** Which instances and hit groups each mesh has. */
  layout!: SceneLayout;
  /** What a shader that traces must be linked with. It is another module when shaders must be compiled again. */
  externs!: ShaderModule;
  /** The pages of the heap that `resources` has. */
  heapPages!: Pages;
  /** What shadow rays read. It is another object whenever one of them changes. */
  resources: Resources = {};
  private skyResources: Resources = {};
  private readonly store: QuadArray;
  private readonly atlas: Atlas;
  readonly skyMap: SkyMap;
  private uploaded: UploadedTrees | null = null;
  private compiled: { heap: QuadArray; pages: number; hasAlpha: boolean; hasTint: boolean } | null = null;
  private loading: Promise<unknown> | null = null;
  private loadError: unknown = null;
  private isDisposed: boolean = false;

  constructor(
    private readonly rt: RayTracing,
    readonly backend: Backend,
  ) {
    this.store = backend.createQuads("rtTable");
    this.tables = new SceneTables(rt.model, this.store);
    this.atlas = new Atlas(backend);
    this.skyMap = new SkyMap(backend);
  }

  private get isGone(): boolean {
    return this.isDisposed || this.rt.isDisposed;
  }

  /** Whether shadow rays may bring back a colour. */
  get hasTint(): boolean {
    return this.compiled?.hasTint === true;
  }

  /** Loads and builds, and leaves everything up to date. */
  async prepareAsync(isShaded: boolean): Promise<void> {
    const { batches, model } = this.rt;
    await this.runAsync([() => model.refreshGeometry(), () => model.refresh()]);
    for (let isDone = false; !isDone && !this.isGone;) {
      let waiting: Promise<void> | null = null;
      await this.runAsync([() => batches.mergeAhead(), () => void (waiting = batches.prepare())]);
      await waiting;
      if (waiting) continue;
      // A mesh that arrives between these steps may need another round.
      await this.runAsync([() => batches.gpu?.device.flush(), () => void (isDone = this.update(isShaded))]);
      await this.loading;
    }
  }

  /** Does ahead the slow part of the first update that shades. */
  prepareShadingAsync(): Promise<void> {
    return this.runAsync(this.tables.listShadingSteps());
  }

  /** Lets the page run between steps, and leaves out those that come after the scene has gone. */
  async runAsync(steps: Iterable<() => unknown>): Promise<void> {
    for (const step of steps) await runInSliceAsync(() => void (this.isGone || step()));
  }

  /**
   * Catches up with the scene, once a frame. False if nothing can be traced now.
   * @param isShaded Without it, only what shadow rays need is kept.
   */
  update(isShaded: boolean): boolean {
    const { rt, tables, compiled } = this;
    if (this.loadError) throw this.loadError;
    if (isContextLost(rt.scene)) return false;
    const waiting = rt.batches.prepare();
    if (waiting) {
      this.loading ??= waiting.catch((error) => (this.loadError = error)).finally(() => (this.loading = null));
      // While workers build a new mesh's tree, those that were uploaded before still serve.
      return !!compiled && compiled.heap === this.uploaded?.memory;
    }
    const onGpu = rt.backend === "gpu" ? rt.batches.gpu : null;
    const extractor = rt.batches.prepared;
    this.layout = extractor;
    this.anchor = extractor.anchor;
    tables.update(extractor, isShaded);
    if (onGpu) keepInOrder(rt.scene.getEngine() as WebGPUEngine, onGpu.device);
    else (this.uploaded ??= new UploadedTrees(this.backend)).update(extractor);
    this.skyResources = this.skyMap.update(tables.sky);
    this.bind(onGpu?.device.heapMemory ?? this.uploaded!.memory);
    return true;
  }

  /** A kernel that traces. It gets the scene's resources by itself, and is compiled again when it must be. */
  createKernel(name: string, ...modules: ShaderModule[]): Kernel {
    let current: { externs: ShaderModule; kernel: Kernel } | undefined;
    const kernel = (): Kernel => {
      const { externs, backend } = this;
      if (externs !== current?.externs)
        current = { externs, kernel: backend.createKernel(name, link(...modules, externs)) };
      return current.kernel;
    };
    return {
      prepareAsync: () => kernel().prepareAsync(),
      dispatch: (own, ...extent) => kernel().dispatch({ ...this.resources, ...this.skyResources, ...own }, ...extent),
    };
  }

  dispose(): void {
    this.isDisposed = true;
    for (const part of [this.store, this.atlas, this.skyMap, this.uploaded?.memory]) part?.dispose();
  }

  private bind(heap: QuadArray): void {
    const { tables, resources } = this;
    // Shaders are specialised on the pages in use, on alpha and on tint. None goes back, so that recompiles stay rare.
    const old = this.compiled?.heap === heap ? this.compiled : null;
    const pages = Math.max(heap.pagesInUse, old?.pages ?? 1);
    const hasAlpha = tables.groups.hasAlpha || old?.hasAlpha === true;
    const hasTint = tables.groups.hasTint || old?.hasTint === true;
    if (pages !== old?.pages || hasAlpha !== old.hasAlpha || hasTint !== old.hasTint) {
      this.compiled = { heap, pages, hasAlpha, hasTint };
      this.heapPages = heap.view("vec4u", pages);
      const imports = [traversalExterns(this.heapPages, 2 * MAX_DEPTH)];
      this.externs = { ...wgsl(`const RT_HAS_ALPHA = ${hasAlpha};\nconst RT_HAS_TINT = ${hasTint};`), imports };
    }
    const header = resources.rtTables as Uint32Array | undefined;
    const next: Resources = {
      rtTables: header?.every((word, i) => word === tables.header[i]) ? header : tables.header.slice(),
      rtTable: this.store.resources.rtTable0,
      rtAtlas: this.atlas.update(tables.materials.tiles),
      ...Object.fromEntries(Object.entries(heap.resources).slice(0, pages)),
    };
    if (Object.keys(next).some((name) => next[name] !== resources[name])) this.resources = next;
  }
}
