import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { isContextLost } from "../../babylon/internals.js";
import { setCameraStep } from "../../babylon/cameraStep.js";
import { submitPending } from "../../babylon/gpuTextures.js";
import { runInSliceAsync } from "../../device/cpu/slices.js";
import type { RayTracing } from "../../runtime/rayTracing.js";
import { MaterialPlugin } from "../composite/materialPlugin.js";
import { MaterialLinker } from "../composite/materialLinker.js";
import { MotionVectors } from "../motion/motionVectors.js";
import { TracedScene } from "../scene/tracedScene.js";
import { loadBackendAsync, type Backend, type Kernel } from "../backend/backend.js";
import type { RayTracedEffect } from "./effect.js";
import { allSettings, settingsOf } from "./effectKind.js";
import type { GraphDraw } from "./graphPasses.js";
import type { Technique, TechniqueLoader } from "./technique.js";
import type { MeshList } from "../gbuffer/gBuffer.js";
import surfaceGuide from "../gbuffer/surfaceGuide.wgsl";
import { FIRST_SIGNAL_LAYER, type View } from "../gbuffer/view.js";
import { link } from "../../shader/module.js";
import { Governor } from "./governor.js";
import { Views } from "./views.js";
import { sleepAsync } from "../sleep.js";

const POLL_MILLISECONDS = 16;

/** Draws one scene's effects, and loads and frees what they need. */
export class EffectRunner {
  readonly scene: Scene;
  readonly views: Views;
  readonly plugin: MaterialPlugin;
  readonly governor: Governor;
  /** Those that materials have code for. */
  active: readonly Technique[] = [];
  /** Changes with all that signals depend on, but for cameras and their G-buffers. */
  state: string = "";
  private activationCount: number = 0;
  private loaded: TracedScene | null = null;
  private loadedMotion: MotionVectors | null = null;
  private guide: Kernel | null = null;
  private readonly techniques = new Map<TechniqueLoader, Technique>();
  /** By technique, or under null for the back end. */
  private readonly failures = new Map<TechniqueLoader | null, Error>();
  private meshCountAtFailure: number = 0;
  private lastMessage: string = "";
  private loading: Promise<void> | null = null;
  /** Counts resets, so that a load that straddles one is thrown away. */
  private generation: number = 0;
  /** Whether there were no techniques before these. */
  private wasIdle: boolean = true;
  private isAboutToShade: boolean = false;
  private isStale: boolean = true;
  private settled: { effect: RayTracedEffect; group: object | null; isNeeded: boolean }[] = [];
  private isDisposed: boolean = false;
  private frameId: number = -1;
  private engineFrameId: number = -1;
  private currentLinker: MaterialLinker | null = null;
  private readonly observers: { remove(isDeferred: true): void }[];

  constructor(
    readonly rt: RayTracing,
    readonly effects: ReadonlySet<RayTracedEffect>,
  ) {
    const scene = (this.scene = rt.scene);
    const engine = scene.getEngine();
    this.governor = new Governor(rt);
    this.views = new Views(this);
    this.plugin = new MaterialPlugin(this);
    this.observers = [
      scene.onBeforeRenderTargetsRenderObservable.add(() => this.beginFrame()),
      engine.onContextLostObservable.add(() => this.reset()),
      engine.onContextRestoredObservable.add(() => this.reset()),
    ];
    setCameraStep(scene, (camera) => this.renderView(camera, scene.getActiveMeshes()));
    this.settle();
  }

  /** There is one whenever there is a technique. */
  get traced(): TracedScene {
    return this.loaded!;
  }

  get motion(): MotionVectors {
    return (this.loadedMotion ??= new MotionVectors(this.rt.model, this.traced));
  }

  get backend(): Backend {
    return this.traced.backend;
  }

  get linker(): MaterialLinker {
    const { externs } = this.traced;
    if (externs !== this.currentLinker?.externs) this.currentLinker = new MaterialLinker(externs);
    return this.currentLinker;
  }

  get needsOwnMaterials(): boolean {
    return this.active.some(({ layerCount, readsMaterials }) => layerCount > 0 && readsMaterials);
  }

  get layerCount(): number {
    return this.active.reduce((sum, technique) => sum + technique.layerCount, 0);
  }

  /** The frames of samples that a still picture needs. */
  get stillSamples(): number {
    return Math.max(...this.active.map(({ stillSamples }) => stillSamples));
  }

  /** Changes when a render target that rays see is drawn. Its texels may or may not be new. */
  get redrawCount(): number {
    const { sky, materials } = this.traced.tables;
    return sky.revision + materials.tiles.drawCount;
  }

  /** Whether an effect of that class is being drawn. */
  has(className: string): boolean {
    return this.active.some(({ effects }) => effects[0].getClassName() === className);
  }

  /** Whether a mesh must be in the G-buffer. */
  receives(mesh: AbstractMesh): boolean {
    for (const technique of this.active) if (technique.receives(mesh)) return true;
    return false;
  }

  /** Effects have come, gone or changed their needs. The work waits for the next frame. */
  reconfigure(): void {
    this.retry();
    this.isStale = true;
  }

  /** A technique's layers have changed in the middle of a frame. */
  rearrange(): void {
    this.reconfigure();
    this.settle();
  }

  /** Has materials ask techniques for their code again. */
  invalidateMaterials(): void {
    this.plugin.invalidate();
  }

  isReady(): boolean {
    // Materials were checked before this, so a change of their code needs another round.
    const wasStale = this.needsSettling;
    this.settle();
    return this.plugin.swaps.isReady() && !wasStale && !this.loading && this.views.isReady();
  }

  async whenReadyAsync(effect?: RayTracedEffect): Promise<void> {
    this.retry();
    for (;;) {
      for (this.settle(); this.loading; this.settle()) await this.loading;
      for (const [loader, error] of this.failures)
        if (!loader || !effect || loader === effect.kind.loadTechnique) throw error;
      if (this.active.length === 0) return;
      // This starts the shaders. Its answer would also wait for textures, which may never come.
      // Checking a mirror with no camera would throw.
      this.scene.isReady(!!this.scene.activeCamera);
      // A shader that is refused has materials ask for others.
      const { invalidationCount } = this.plugin;
      await Promise.resolve();
      const isBusy = this.plugin.compiler.poll() || this.plugin.swaps.isBusy;
      if (!isBusy && this.plugin.invalidationCount === invalidationCount) break;
      await sleepAsync(POLL_MILLISECONDS);
    }
    // The app may still be setting the scene up, and a frozen material would keep the shader that it has just got.
    if (this.scene.getFrameId() === 0) this.invalidateMaterials();
  }

  /** Draws the G-buffer and the signals for one camera. Returns whether it drew anything. */
  renderView(camera: Camera, meshes: MeshList, targetSize?: { width: number; height: number }): boolean {
    // The techniques' own start fills that frame.
    if (this.wasIdle && this.plugin.swaps.isStarting) return false;
    // After a failure it is not known what is bound.
    let hasDrawn = true;
    this.guard(() => (hasDrawn = this.views.render(camera, meshes, targetSize)));
    if (hasDrawn) this.governor.noteWork(false);
    return hasDrawn;
  }

  /** For work outside the scene's frames: brings the traced scene up to date. A failure disposes every technique. */
  updateBetweenFrames(): void {
    this.guard(() => {
      submitPending(this.scene);
      this.catchUp();
    });
  }

  /** Called by a frame graph just before it draws. */
  beforeGraphDraw(draw: GraphDraw): void {
    this.guard(() => this.active.forEach((technique) => technique.beforeGraphDraw(draw)));
  }

  /** One frame of all effects' passes. `isDrawn` if the view's G-buffer is new. */
  trace(view: View, isDrawn: boolean): void {
    view.advance(this.traced.anchor);
    if (isDrawn) view.dispatch(this.guide!, { output: view.signalLayer(0) }, view);
    for (const technique of this.active) technique.render(view);
  }

  /** Whether a still picture that has had so many frames of samples needs no more. */
  isConverged(samples: number): boolean {
    return samples >= this.stillSamples && this.active.every(({ isSettled }) => isSettled);
  }

  dispose(): void {
    this.isDisposed = true;
    this.reset();
    this.plugin.dispose();
    this.governor.dispose();
    for (const observer of this.observers) observer.remove(true);
    setCameraStep(this.scene, null);
  }

  private get needsSettling(): boolean {
    return (
      this.isStale ||
      this.settled.some(({ effect, group, isNeeded }) => effect.group !== group || effect.isNeeded !== isNeeded)
    );
  }

  private get isShaded(): boolean {
    return this.isAboutToShade || this.active.some(({ shadesHits }) => shadesHits);
  }

  private beginFrame(): void {
    const frameId = this.scene.getFrameId();
    if (frameId === this.frameId) return;
    this.frameId = frameId;
    // A scene that was too large for the device may fit now.
    if (this.scene.meshes.length < this.meshCountAtFailure) this.retry();
    this.settle();
    this.views.dropUnused();
    if (this.active.length === 0) return;
    this.guard(() => {
      this.submitEarlierRender();
      if (!this.catchUp()) return;
      for (const technique of this.active) technique.beginFrame();
      this.state = this.readState();
    });
  }

  private catchUp(): boolean {
    for (const technique of this.active) technique.beforeUpdate();
    const canTrace = this.traced.update(this.isShaded);
    if (!canTrace) this.reset();
    else if (this.currentLinker !== this.linker) this.invalidateMaterials();
    return canTrace;
  }

  private readState(): string {
    const settings = [...this.effects].map((effect) =>
      Object.keys(allSettings(effect.kind)).map((name) => settingsOf(effect)[name]),
    );
    const states = this.active.map(({ state }) => state);
    return JSON.stringify([this.activationCount, this.traced.tables.version, this.traced.anchor, settings, states]);
  }

  /** Uploads overtake all that is not yet submitted, such as an earlier `scene.render()` of the engine's frame. */
  private submitEarlierRender(): void {
    const { isWebGPU, frameId } = this.scene.getEngine();
    if (isWebGPU && frameId === this.engineFrameId) submitPending(this.scene);
    this.engineFrameId = frameId;
  }

  /** An exception in the render loop would end it for the whole scene. */
  private guard(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.failAll(error as Error);
    }
  }

  private failAll(error: Error): void {
    this.reset();
    this.fail(null, error);
  }

  private fail(loader: TechniqueLoader | null, error: Error): void {
    this.failures.set(loader, error);
    this.meshCountAtFailure = this.scene.meshes.length;
    if (error.message !== this.lastMessage) {
      Logger.Error(`${loader ? "A ray-traced effect is" : "Ray-traced effects are"} off. ${error.message}`);
    }
    this.lastMessage = error.message;
  }

  private retry(): void {
    this.isStale ||= this.failures.size > 0;
    this.failures.clear();
  }

  /** Brings the techniques in line with the effects, and starts to load those that are missing. */
  private settle(): void {
    if (!this.needsSettling || this.isDisposed || isContextLost(this.scene)) return;
    this.isStale = false;
    this.settled = [...this.effects].map((effect) => ({ effect, group: effect.group, isNeeded: effect.isNeeded }));
    const groups = this.groupEffects();
    for (const [loader, technique] of this.techniques) {
      if (groups.has(loader)) continue;
      this.views.release(technique);
      technique.dispose();
      this.techniques.delete(loader);
    }
    let layer = FIRST_SIGNAL_LAYER;
    for (const [loader, technique] of this.techniques) {
      technique.effects = groups.get(loader)!;
      technique.firstLayer = layer;
      layer += technique.layerCount;
    }
    this.activate([...this.techniques.values()]);
    if (groups.size === 0 && !this.loading) this.loaded?.releaseTextures();
    const missing = [...groups].filter(([loader]) => !this.techniques.has(loader) && !this.failures.has(loader));
    if (missing.length === 0 || this.failures.has(null)) return;
    this.loading ??= this.loadAsync(missing).finally(() => {
      this.loading = null;
      this.isAboutToShade = false;
      this.isStale = true;
    });
  }

  private groupEffects(): Map<TechniqueLoader, RayTracedEffect[]> {
    const groups = new Map<TechniqueLoader, RayTracedEffect[]>();
    for (const effect of this.effects) {
      const { loadTechnique } = effect.kind;
      if (loadTechnique && effect.isNeeded) groups.set(loadTechnique, [...(groups.get(loadTechnique) ?? []), effect]);
    }
    return groups;
  }

  private activate(techniques: readonly Technique[]): void {
    if (techniques.length + this.active.length === 0) return;
    this.wasIdle = this.active.length === 0;
    this.active = techniques;
    this.activationCount++;
    this.currentLinker = techniques.length > 0 ? this.linker : null;
    if (this.layerCount === 0) this.views.clear();
    this.plugin.followEffects();
  }

  private async loadAsync(groups: [TechniqueLoader, RayTracedEffect[]][]): Promise<void> {
    const { generation } = this;
    const isCurrent = (): boolean => generation === this.generation;
    const loadTechnique = async (loader: TechniqueLoader, effects: RayTracedEffect[]): Promise<void> => {
      let technique: Technique | null = null;
      try {
        technique = await loader(this);
        technique.effects = effects;
        if (isCurrent() && technique.shadesHits) await this.traced.prepareShadingAsync();
        if (isCurrent()) await technique.prepareAsync();
        if (isCurrent() && technique.shadesHits) {
          const { traced } = this;
          await traced.runAsync([() => traced.update((this.isAboutToShade = true))]);
        }
        if (isCurrent()) this.techniques.set(loader, technique);
        this.governor.startLow();
      } catch (error) {
        if (isCurrent()) this.fail(loader, error as Error);
      }
      if (this.techniques.get(loader) !== technique) technique?.dispose();
    };
    try {
      const backend = this.loaded?.backend ?? (await loadBackendAsync(this.scene));
      if (!isCurrent()) return backend.dispose();
      await (this.loaded ??= new TracedScene(this.rt, backend)).prepareAsync(this.isShaded);
      if (!isCurrent()) return;
      this.guide ??= backend.createKernel("surface guide", link(surfaceGuide));
      await Promise.all([this.guide.prepareAsync(), ...groups.map((group) => loadTechnique(...group))]);
      // Materials' shaders are next, and should not share a task with this.
      await runInSliceAsync(() => {});
    } catch (error) {
      if (isCurrent()) this.failAll(error as Error);
    }
  }

  /** Frees everything. What is still wanted loads again. */
  private reset(): void {
    this.generation++;
    this.activate([]);
    for (const technique of this.techniques.values()) technique.dispose();
    this.techniques.clear();
    this.failures.clear();
    this.loadedMotion?.dispose();
    this.loaded?.dispose();
    this.loaded?.backend.dispose();
    this.loaded = this.loadedMotion = this.guide = null;
    this.isStale = true;
  }
}
