import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { RenderingManager } from "@babylonjs/core/Rendering/renderingManager.js";
import { holdScreenshots } from "../../babylon/screenshotHold.js";
import { isScreenshot } from "../../babylon/screenshots.js";
import { RefractionSkipper } from "../../babylon/transmission.js";
import { frameEncoderOf } from "../../babylon/webGpuFrame.js";
import { DIALECTS } from "../../render/composite/dialects.js";
import type { MaterialCode, MaterialTarget } from "../../render/composite/materialCode.js";
import type { GraphDraw } from "../../render/frame/graphPasses.js";
import type { EffectRunner } from "../../render/frame/runner.js";
import { Technique } from "../../render/frame/technique.js";
import type { Accumulator, Layer } from "./accumulator.js";
import { Compositor } from "./compositor.js";
import { DrawRoles } from "./drawRoles.js";
import { PathBudget } from "./pathBudget.js";
import { PathSampler } from "./pathSampler.js";
import type { PathTracer, RadianceImage } from "./pathTracer.js";
import { Screenshots } from "./screenshots.js";
import { mainCameraOf, takeShot, viewportSizeOf, type Shot, type Size } from "./shot.js";
import type { StillHost } from "./still/traceStill.js";

/** The picture on screen gets no more while a still is traced, since each would take the other's time. */
const SAMPLES_BESIDE_STILLS = 4;

/** Traces the paths of the first camera that draws in a frame, and shows them in its picture. */
export class PathTechnique extends Technique<PathTracer> implements StillHost {
  readonly layerCount = 0;
  override readonly shadesHits = true;
  readonly sampler = new PathSampler(this.runner);
  readonly stills = new Set<Shot>();
  isDisposed: boolean = false;
  private readonly traced = this.runner.traced;
  private readonly scene = this.runner.scene;
  private readonly engine = this.scene.getEngine() as WebGPUEngine;
  private readonly roles = new DrawRoles(this.runner);
  readonly compositor = new Compositor(this.scene, this.roles);
  private readonly budget = new PathBudget(this.runner.governor);
  private readonly screenshots = new Screenshots(this);
  private readonly refraction = new RefractionSkipper(this.scene, () => !this.isDue || this.roles.showsRenderTargets());
  private readonly observer = this.scene.onBeforeDrawPhaseObservable.add(() => this.beforeCameraDraw());
  private releaseScreenshots: (() => void) | null = null;
  private accumulator: Accumulator | null = null;
  /** Whether this frame has yet to show the picture. */
  private isDue: boolean = false;
  /** Of the samples so far. */
  private camera: Camera | null = null;
  private inputs: string = "";

  constructor(runner: EffectRunner) {
    super(runner);
    this.traced.fullTextureUsers.add(this);
  }

  get tracer(): PathTracer {
    return this.effects[0];
  }

  get sampleCount(): number {
    return this.accumulator?.sampleCount ?? 0;
  }

  /** Shaders that draw only depth must go at once when the picture does. */
  override get layout(): unknown[] {
    return this.tracer.isEnabled ? [this.tracer] : [];
  }

  async prepareAsync(): Promise<void> {
    await Promise.all([this.sampler.prepareAsync(), this.compositor.prepareAsync()]);
    if (this.isDisposed) return;
    this.releaseScreenshots ??= holdScreenshots(this.scene, (target) =>
      this.screenshots.isReady(target, target.activeCamera!, target.getSize(), false),
    );
  }

  /** A catcher has no shadow of its own beneath a traced picture. */
  materialCode({ family, language }: MaterialTarget): MaterialCode | null {
    if (family !== "catcher") return null;
    const { declare, uniforms } = DIALECTS[language];
    const declarations = declare("uniform", "vec4", "rtIsTraced");
    return { declarations, uniforms: ["rtIsTraced"], drawsCatchers: `${uniforms}rtIsTraced.x` };
  }

  override bindMaterial(effect: Effect, _target: MaterialTarget, mesh: Mesh): void {
    effect.setFloat4("rtIsTraced", +(this.compositor.isDrawing && this.roles.isCatcher(mesh)), 0, 0, 0);
  }

  restart(): void {
    this.accumulator?.restart(false);
  }

  readAsync(layer: Layer): Promise<RadianceImage> {
    return this.accumulator!.readAsync(layer);
  }

  samplesOnScreen(shot: Shot): Accumulator | null {
    return this.inputs === this.sampler.inputsOf(shot) ? this.accumulator : null;
  }

  catchUp(): string {
    const { runner, traced } = this;
    if (!this.isDisposed) runner.updateBetweenFrames();
    return this.isDisposed ? "" : `${traced.tables.version} ${traced.anchor}`;
  }

  override beforeUpdate(): void {
    const { screenshots } = this;
    screenshots.dropAbandoned();
    // A screenshot makes its own camera the active one.
    const camera = screenshots.isPending ? this.camera : mainCameraOf(this.scene);
    const seers = [...(camera ? [camera] : []), ...this.stills];
    this.sampler.layers.update(seers.map(({ layerMask }) => layerMask));
  }

  override beginFrame(): void {
    this.tracer.progress = this;
    this.isDue = this.tracer.isEnabled;
    this.compositor.cancel();
    this.refraction.update();
    if (this.isDue || this.screenshots.isPending) return;
    this.accumulator?.dispose();
    this.accumulator = null;
  }

  override isReadyForScreenshot({ rendererTask, size }: GraphDraw): boolean {
    return this.screenshots.isReady(rendererTask, rendererTask.camera, size, true);
  }

  override beforeGraphDraw({ rendererTask, size, isScreenshot }: GraphDraw): void {
    const { camera, objectRenderer } = rendererTask;
    const { renderingManager } = objectRenderer;
    if (isScreenshot) this.show(renderingManager, this.screenshots.take(rendererTask));
    else if (this.isDue) this.show(renderingManager, this.trace(camera.rigCameras[0] ?? camera, size));
  }

  override dispose(): void {
    this.isDisposed = true;
    for (const effect of this.effects) if (effect.progress === this) effect.progress = null;
    this.traced.fullTextureUsers.delete(this);
    this.observer.remove(true);
    this.releaseScreenshots?.();
    for (const part of [this.screenshots, this.refraction, this.compositor, this.sampler.layers]) part.dispose();
    this.accumulator?.dispose();
  }

  /** Only here are the camera's target and projection known. */
  private beforeCameraDraw(): void {
    if (!this.isDue) return;
    const { scene, engine } = this;
    const camera = scene.activeCamera!;
    const target = camera.outputRenderTarget;
    const size = { width: engine.getRenderWidth(), height: engine.getRenderHeight() };
    this.show(scene.renderingManager, isScreenshot(target) ? this.screenshots.take(target) : this.trace(camera, size));
  }

  private show(manager: RenderingManager, picture: BaseTexture | null): void {
    this.isDue = false;
    if (picture) this.compositor.showOnce(manager, picture);
  }

  private trace(camera: Camera, targetSize: Size): BaseTexture | null {
    const { tracer, sampler } = this;
    // Meanwhile the engine gives the screenshot's size for the canvas's.
    if (this.screenshots.isPending) return this.accumulator?.display(tracer.denoise) ?? null;
    const shot = takeShot(camera, tracer, viewportSizeOf(camera, targetSize));
    const accumulator = (this.accumulator = sampler.accumulatorFor(shot, this.accumulator));
    const inputs = sampler.inputsOf(shot);
    if (inputs !== this.inputs) accumulator.restart(camera === this.camera);
    [this.inputs, this.camera] = [inputs, camera];
    const paths = this.budget.affordablePaths(tracer.rayBudget, shot.width * shot.height);
    const samples = Math.min(tracer.maxSamples, this.stills.size > 0 ? SAMPLES_BESIDE_STILLS : Infinity);
    const turn = accumulator.takeTurn(paths, samples);
    if (turn) {
      this.runner.governor.noteWork(false);
      sampler.trace(accumulator, turn, shot);
    } else {
      // Snapshot rendering replays draws pass by pass, so a frame at rest must end the pass where a dispatch would.
      frameEncoderOf(this.engine);
    }
    return accumulator.display(tracer.denoise);
  }
}
