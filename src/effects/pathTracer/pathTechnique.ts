import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { skipBlendedDraws } from "../../babylon/blendedDraws.js";
import { readSteadyProjection } from "../../babylon/jitter.js";
import { kindOf } from "../../babylon/material/kind.js";
import { frameEncoderOf } from "../../babylon/webGpuFrame.js";
import { DIALECTS } from "../../render/composite/dialects.js";
import type { MaterialCode, MaterialTarget } from "../../render/composite/materialCode.js";
import { tiltOf } from "../../render/gbuffer/cameraPose.js";
import type { EffectRunner } from "../../render/frame/runner.js";
import { Technique } from "../../render/frame/technique.js";
import type { Part } from "../../render/scene/groupTable.js";
import { GroupFlags } from "../../render/scene/tableLayout.js";
import { createLayeredKernel } from "../../render/shading/layeredKernel.js";
import { Accumulator, MAX_SAMPLES_PER_TURN, type Layer } from "./accumulator.js";
import { CameraLayers } from "./cameraLayers.js";
import catchShadows from "./catchShadows.wgsl";
import { Overlay } from "./overlay.js";
import type { PathTracer, Progress, RadianceImage } from "./pathTracer.js";
import tracePaths from "./tracePaths.wgsl";

/** Four surfaces with a shadow ray each. */
const RAYS_PER_PATH = 8;
/** While adapting: the most paths of the first frame, and of a frame at the whole share. */
const FIRST_PATHS = 512;
const MAX_PATHS = 2 ** 22;
/** On a software GPU a path costs as much as drawing this many pixels. */
const PIXELS_PER_PATH = 256;
const toWorld = new Matrix();
const projection = new Matrix();

/** Traces the active camera's paths, and draws them over its picture. */
export class PathTechnique extends Technique<PathTracer> implements Progress {
  readonly layerCount = 0;
  override readonly shadesHits = true;
  private readonly traced = this.runner.traced;
  private readonly engine = this.runner.scene.getEngine() as WebGPUEngine;
  private readonly kernel = createLayeredKernel(this.traced, "paths", tracePaths);
  private readonly catcherKernel = createLayeredKernel(this.traced, "shadow catchers", catchShadows);
  private readonly overlay: Overlay;
  private readonly observer: { remove(isDeferred: true): void };
  private readonly restoreDraws: () => void;
  private readonly layers = new CameraLayers();
  private accumulator: Accumulator | null = null;
  private isDue: boolean = false;
  /** All that the samples so far depend on. */
  private inputs: number[] = [];
  /** The paths at the whole share, as the governor has come to know them. 0 if it has not. */
  private governedPaths: number = 0;

  constructor(runner: EffectRunner) {
    super(runner);
    const { scene } = runner;
    this.overlay = new Overlay(scene);
    // The picture's own coverage lets the background through a blended mesh.
    this.restoreDraws = skipBlendedDraws(scene, (subMesh) => this.isDue && this.isTraced(subMesh));
    this.observer = scene.onAfterDrawPhaseObservable.add(() => {
      // Only here are the camera's target and projection known. Of several cameras, the first is traced.
      if (!this.isDue) return;
      this.isDue = false;
      this.trace(scene.activeCamera!);
      this.overlay.draw(this.accumulator!.display(this.effects[0].denoise));
    });
  }

  get sampleCount(): number {
    return this.accumulator?.sampleCount ?? 0;
  }

  prepareAsync(): Promise<unknown> {
    const mayCatch = this.runner.scene.materials.some((material) => kindOf(material) === "catcher");
    const parts = [this.kernel, this.overlay, ...(mayCatch ? [this.catcherKernel] : [])];
    return Promise.all([...parts.map((part) => part.prepareAsync()), Accumulator.prepareAsync(this.runner.backend)]);
  }

  /** A catcher that the traced camera draws has no shadow of its own. */
  materialCode({ family, isOnScreen, language }: MaterialTarget): MaterialCode | null {
    if (family !== "catcher" || !isOnScreen) return null;
    const { declare, uniforms } = DIALECTS[language];
    const declarations = declare("uniform", "vec4", "rtIsTraced");
    return { declarations, uniforms: ["rtIsTraced"], drawsCatchers: `${uniforms}rtIsTraced.x` };
  }

  override bindMaterial(effect: Effect, _target: MaterialTarget, mesh: Mesh): void {
    const isTraced = this.isDue && this.tracedParts(mesh).some(({ flags }) => flags & GroupFlags.Catches);
    effect.setFloat4("rtIsTraced", +isTraced, 0, 0, 0);
  }

  restart(): void {
    this.accumulator?.restart(false);
  }

  readAsync(layer: Layer): Promise<RadianceImage> {
    return this.accumulator!.readAsync(layer);
  }

  override beforeUpdate(): void {
    this.layers.update(this.runner.scene, this.traced.tables);
  }

  override beginFrame(): void {
    this.effects[0].progress = this;
    this.isDue = true;
  }

  override dispose(): void {
    for (const effect of this.effects) if (effect.progress === this) effect.progress = null;
    this.observer.remove(true);
    this.restoreDraws();
    this.layers.dispose();
    this.accumulator?.dispose();
    this.overlay.dispose();
  }

  private tracedParts(mesh: Mesh): Part[] {
    const isMasked = this.runner.rt.model.entryOf(mesh)?.options.mask === 0;
    return isMasked ? [] : (this.traced.tables.groups.partsOfMesh.get(mesh) ?? []);
  }

  private isTraced(subMesh: SubMesh): boolean {
    const isOwn = (part: Part): boolean => part.blocksLight && part.subMesh.indexStart === subMesh.indexStart;
    return this.tracedParts(subMesh.getRenderingMesh()).some(isOwn);
  }

  private trace(camera: Camera): void {
    const { scene } = this.runner;
    const [effect] = this.effects;
    const accumulator = this.accumulatorFor(camera);
    const { width, height } = accumulator;
    const lens = this.describe(camera);
    const inputs = [...Object.values(lens).flat(), camera.minZ, effect.maxBounces, this.traced.tables.version];
    if (inputs.some((value, i) => !Object.is(value, this.inputs[i]))) accumulator.restart(true);
    this.inputs = inputs;
    const next = accumulator.takeTurn(this.affordablePaths(width * height), effect.maxSamples);
    // Snapshot rendering replays draws pass by pass, so a frame at rest must end the pass where a dispatch would.
    if (!next) return void frameEncoderOf(this.engine);
    this.runner.governor.noteWork(false);
    const record = {
      ...lens,
      size: [width, height],
      corner: [0, 0],
      near: camera.minZ,
      forward: scene.useRightHandedSystem ? -1 : 1,
      maxBounces: effect.maxBounces,
      seen: this.layers.casterSet,
    };
    accumulator.add(next, accumulator.hasCatchers ? [this.kernel, this.catcherKernel] : [this.kernel], record);
  }

  private affordablePaths(pixels: number): number {
    const { governor } = this.runner;
    const budget = Math.ceil(this.effects[0].rayBudget / RAYS_PER_PATH);
    if (!governor.isAdapting) {
      this.governedPaths = 0;
      return budget;
    }
    const whole = Math.min(budget, MAX_PATHS, pixels * MAX_SAMPLES_PER_TURN);
    // A larger budget or picture must not make one frame long: the share falls to keep the paths as they were.
    const hasGrown = whole > 1.5 * this.governedPaths;
    const first = Math.min(FIRST_PATHS, pixels / PIXELS_PER_PATH);
    if (hasGrown) governor.startLow(Math.max(first, governor.pathShare * this.governedPaths) / whole);
    if (hasGrown || whole < this.governedPaths) this.governedPaths = whole;
    return Math.ceil(governor.pathShare * whole);
  }

  private accumulatorFor({ viewport }: Camera): Accumulator {
    const { engine } = this;
    const width = Math.max(1, Math.round(engine.getRenderWidth() * viewport.width));
    const height = Math.max(1, Math.round(engine.getRenderHeight() * viewport.height));
    const old = this.accumulator;
    const { hasCatchers } = this.traced.tables.groups;
    if (old?.width === width && old.height === height && old.hasCatchers === hasCatchers) return old;
    old?.dispose();
    return (this.accumulator = new Accumulator(this.runner.scene, this.runner.backend, width, height, hasCatchers));
  }

  /** The camera's fields of the shader's `PathCamera`. */
  private describe(camera: Camera): Record<"toWorld" | "lens" | "shift", number[]> {
    const { anchor } = this.traced;
    const { m } = camera.getViewMatrix().invertToRef(toWorld);
    // Paths spread over their pixel by themselves.
    const p = readSteadyProjection(camera, projection).m;
    const eye = camera.globalPosition.asArray().map((x, axis) => x - anchor[axis]);
    const tilt = tiltOf(p);
    // A step in y that keeps its depth.
    const axes = Array.from({ length: 12 }, (_, i) => (i >> 2 === 1 ? m[i] - tilt * m[i + 4] : m[i]));
    return {
      toWorld: [...axes, ...eye, 1],
      lens: [p[0], p[5] - tilt * p[9], p[8], p[9]],
      shift: [p[12], p[13], p[11], p[15]],
    };
  }
}
