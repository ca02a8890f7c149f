import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { SceneLayout } from "../../accel/sceneLayout.js";
import type { Extractor } from "../../accel/extractor.js";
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
import noSrgbView from "./noSrgbView.wgsl";
import { SceneTables } from "./sceneTables.js";
import { SkyMap } from "./skyMap.js";
import srgbView from "./srgbView.wgsl";
import { UploadedTrees } from "./uploadedTrees.js";

/** What a scene has, that shaders are specialised on. */
type Features = Record<"RT_HAS_ALPHA" | "RT_HAS_TINT" | "RT_HAS_LIGHT_MAPS", boolean>;

/** A scene as shaders trace it: its BVHs, tables, textures and sky. All effects share one. */
export class TracedScene {
  readonly tables: SceneTables;
  /** Shaders work in the world minus this. */
  anchor: readonly number[] = [0, 0, 0];
  /** Which instances and hit groups each mesh has. */
  layout!: SceneLayout;
  /** What a material that traces must be linked with. It is another module when shaders must be compiled again. */
  externs!: ShaderModule;
  /** The pages of the heap that `resources` has. */
  heapPages!: Pages;
  /** What shadow rays read. It is another object whenever one of them changes. */
  resources: Resources = {};
  /** What kernels have besides `resources`, and in place of `externs`. */
  private kernelResources: Resources = {};
  private kernelExterns!: ShaderModule;
  private readonly store: QuadArray;
  private readonly atlas: Atlas;
  readonly skyMap: SkyMap;
  private uploaded: UploadedTrees | null = null;
  private compiled: { heap: QuadArray; pages: number; features: Features } | null = null;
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
    return this.compiled?.features.RT_HAS_TINT === true;
  }

  /** While anything is in this set, textures have their full size. */
  get fullTextureUsers(): Set<object> {
    return this.tables.materials.tiles.fullSizeUsers;
  }

  /** Loads and builds, and leaves everything up to date. */
  async prepareAsync(isShaded: boolean): Promise<void> {
    const { batches, model } = this.rt;
    await this.runAsync([() => model.refreshGeometry(), () => model.refresh()]);
    for (let waiting: Promise<void> | null = Promise.resolve(); waiting; await waiting) {
      waiting = null;
      await this.runAsync(batches.listFirstSteps());
      await this.runAsync([() => void (waiting = batches.prepare())]);
    }
    const onCpu = [() => batches.current, () => this.upload(batches.current)];
    await this.runAsync(batches.kind === "gpu" ? [() => batches.gpu?.device.flush()] : onCpu);
    await this.runAsync([() => this.catchUp(batches.current, isShaded)]);
  }

  /** Sets a vec4 to where a material's world has its origin in the space of the TLAS. */
  bindOrigin(effect: Effect, name: string): void {
    const { x, y, z } = this.rt.scene.floatingOriginOffset;
    const { anchor } = this;
    effect.setFloat4(name, x - anchor[0], y - anchor[1], z - anchor[2], 0);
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
    const { rt, compiled } = this;
    if (this.loadError) throw this.loadError;
    if (isContextLost(rt.scene)) return false;
    const waiting = rt.batches.prepare();
    if (waiting) {
      this.loading ??= waiting.catch((error) => (this.loadError = error)).finally(() => (this.loading = null));
      // While workers build a new mesh's tree, those that were uploaded before still serve.
      return !!compiled && compiled.heap === this.uploaded?.memory;
    }
    this.catchUp(rt.batches.prepared, isShaded);
    return true;
  }

  /** A kernel that traces. It gets the scene's resources by itself, and is compiled again when it must be. */
  createKernel(name: string, ...modules: ShaderModule[]): Kernel {
    let current: { externs: ShaderModule; kernel: Kernel } | undefined;
    const kernel = (): Kernel => {
      const { kernelExterns: externs, backend } = this;
      if (externs !== current?.externs)
        current = { externs, kernel: backend.createKernel(name, link(...modules, externs)) };
      return current.kernel;
    };
    return {
      prepareAsync: () => kernel().prepareAsync(),
      dispatch: (own, ...extent) =>
        kernel().dispatch({ ...this.resources, ...this.kernelResources, ...own }, ...extent),
    };
  }

  /** Frees the textures' copies, which may be large. Nothing can be traced until the next update. */
  releaseTextures(): void {
    // None has been used since the last update, so this drops them all.
    this.tables.materials.tiles.settle();
    this.atlas.dispose();
  }

  dispose(): void {
    this.isDisposed = true;
    for (const part of [this.store, this.atlas, this.skyMap, this.uploaded?.memory]) part?.dispose();
  }

  private catchUp(extractor: Extractor, isShaded: boolean): void {
    const { rt, tables } = this;
    const onGpu = rt.backend === "gpu" ? rt.batches.gpu : null;
    this.layout = extractor;
    this.anchor = extractor.anchor;
    tables.update(extractor, isShaded);
    if (onGpu) keepInOrder(rt.scene.getEngine() as WebGPUEngine, onGpu.device);
    else this.upload(extractor);
    const atlas = this.atlas.update(tables.materials.tiles);
    this.kernelResources = { ...this.skyMap.update(tables.sky), rtSrgbAtlas: atlas.srgbView };
    this.bind(onGpu?.device.heapMemory ?? this.uploaded!.memory, atlas.view);
  }

  private upload(extractor: Extractor): void {
    (this.uploaded ??= new UploadedTrees(this.backend)).update(extractor);
  }

  /** Returns the pages of the heap that shaders read. Neither they nor a feature go back, so that recompiles stay rare. */
  private specialise(heap: QuadArray): number {
    const { groups, lights } = this.tables;
    const isGlsl = this.backend.language === "glsl";
    const old = this.compiled?.heap === heap ? this.compiled : null;
    const pages = Math.max(heap.pagesInUse, old?.pages ?? 1);
    const features: Features = {
      // WebGL2 would block the page for seconds to compile its kernels again, so there they are always ready for alpha.
      RT_HAS_ALPHA: groups.hasAlpha || isGlsl,
      RT_HAS_TINT: groups.hasTint,
      RT_HAS_LIGHT_MAPS: lights.maps.count > 0,
    };
    const names = Object.keys(features) as (keyof Features)[];
    for (const name of names) features[name] ||= old?.features[name] === true;
    if (pages === old?.pages && names.every((name) => features[name] === old.features[name])) return pages;
    this.compiled = { heap, pages, features };
    this.heapPages = heap.view("vec4u", pages);
    const constants = wgsl(names.map((name) => `const ${name} = ${features[name]};`).join("\n"));
    const traversal = traversalExterns(this.heapPages, 2 * MAX_DEPTH);
    this.externs = { ...constants, imports: [traversal, noSrgbView] };
    this.kernelExterns = isGlsl ? this.externs : { ...constants, imports: [traversal, srgbView] };
    return pages;
  }

  private bind(heap: QuadArray, rtAtlas: object): void {
    const { tables, resources } = this;
    const pages = this.specialise(heap);
    const header = resources.rtTables as Uint32Array | undefined;
    const next: Resources = {
      rtTables: header?.every((word, i) => word === tables.header[i]) ? header : tables.header.slice(),
      rtTable: this.store.resources.rtTable0,
      rtAtlas,
      ...Object.fromEntries(Object.entries(heap.resources).slice(0, pages)),
    };
    if (Object.keys(next).some((name) => next[name] !== resources[name])) this.resources = next;
  }
}
