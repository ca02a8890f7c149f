import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { isContextLost } from "../../babylon/internals.js";
import type { RayTracing } from "../../runtime/rayTracing.js";
import { FrameTimer } from "./frameTimer.js";
import { GovernorLaw, START_SHARE } from "./governorLaw.js";
import { GpuFences, hasFences } from "./gpuFences.js";

/** What a moving picture takes of each budget while nothing adapts. It suits a laptop's integrated GPU. */
const FIXED_SHARE = 1 / 4;
/** A coarser grid would save nothing beside the G-buffer. */
const MIN_SHARE = 1 / 1024;
/** In place of an epoch, for a frame that traced nothing. */
const IDLE = -1;

const pacers = new WeakMap<AbstractEngine, Pacer>();

/** Times an engine's frames. Its scenes have one frame rate, so they have one share, and do not compete. */
class Pacer {
  readonly governors = new Set<Governor>();
  readonly law: GovernorLaw;
  /** Of the frame that is being drawn. */
  hasWork: boolean = false;
  hasOverhead: boolean = false;
  private hadOverhead: boolean = false;
  private began: number | null = null;
  private scene: Scene | null = null;
  private readonly timer = new FrameTimer<number>();
  private readonly fences = new GpuFences();
  private readonly observers: { remove(isDeferred: true): void }[];

  constructor(private readonly engine: AbstractEngine) {
    this.law = new GovernorLaw(!engine.isWebGPU);
    this.observers = [
      engine.onBeginFrameObservable.add(() => (this.began = performance.now())),
      engine.onEndFrameObservable.add(() => this.endFrame()),
      engine.onContextLostObservable.add(() => this.forgetFrames()),
    ];
  }

  /** Several scenes, or one scene several times, may be drawn in one frame of the engine. */
  beginScene(scene: Scene): void {
    const { law, engine } = this;
    if (this.scene) return;
    this.scene = scene;
    this.began ??= performance.now();
    // On WebGL an app's own loop need not call `endFrame`.
    if (!engine.isWebGPU) queueMicrotask(() => this.endFrame());
    const target = Math.max(...[...this.governors].map(({ rt }) => rt.targetFrameRate));
    law.setPeriod(1000 / Math.min(target, engine.maxFPS || Infinity));
    this.fences.poll();
    const [epoch, sample] = this.timer.collect() ?? [];
    if (epoch === IDLE) law.observeIdle(sample!);
    else if (epoch === law.epoch) law.observe(sample!, this.hadOverhead);
  }

  remove(governor: Governor): void {
    this.governors.delete(governor);
    if (this.governors.size > 0) return;
    this.forgetFrames();
    for (const observer of this.observers) observer.remove(true);
    pacers.delete(this.engine);
  }

  private endFrame(): void {
    const { scene, began, hasWork } = this;
    if (hasWork) this.hadOverhead = this.hasOverhead;
    this.scene = this.began = null;
    this.hasWork = this.hasOverhead = false;
    if (!scene || isContextLost(scene)) return;
    const finish = this.timer.submit(hasWork ? this.law.epoch : IDLE, began!, performance.now());
    if (finish) this.fences.add(scene, () => finish(performance.now()));
  }

  private forgetFrames(): void {
    this.scene = null;
    this.timer.clear();
    this.fences.clear();
  }
}

/** Decides how much of their ray budgets a scene's effects may spend. */
export class Governor {
  /** Null while adapting is off. */
  private pacer: Pacer | null = null;
  private readonly observer: { remove(isDeferred: true): void };

  constructor(readonly rt: RayTracing) {
    // Frames that are drawn while effects load tell what the rest of a frame costs.
    this.observer = rt.scene.onBeforeAnimationsObservable.add(() => this.beginFrame());
  }

  /** Of each budget, while the camera or the scene moves. Above 0 and at most 1. */
  get share(): number {
    return this.isAdapting ? Math.max(this.pathShare, MIN_SHARE) : FIXED_SHARE;
  }

  /** The same while a still picture is refined. */
  get restShare(): number {
    return this.isAdapting ? this.share : 1;
  }

  /** The path tracer's while adapting. It goes lower, since paths are dear. */
  get pathShare(): number {
    return this.pacer?.law.share ?? START_SHARE;
  }

  get isAdapting(): boolean {
    return this.pacer !== null || this.rt.targetFrameRate > 0;
  }

  /** In each frame of the scene, before anything is traced. A second call does nothing. */
  beginFrame(): void {
    const { scene, targetFrameRate } = this.rt;
    const engine = scene.getEngine();
    if (targetFrameRate === 0 || !hasFences(engine)) return this.leave();
    if (!this.pacer) {
      pacers.set(engine, (this.pacer = pacers.get(engine) ?? new Pacer(engine)));
      this.pacer.governors.add(this);
      this.startLow();
    }
    this.pacer.beginScene(scene);
  }

  /** Called in each frame in which an effect traces. `hasOverhead` is false if it costs nothing but its rays. */
  noteWork(hasOverhead: boolean = true): void {
    if (!this.pacer) return;
    this.pacer.hasWork = true;
    this.pacer.hasOverhead ||= hasOverhead;
  }

  /** Called before work of unknown cost, such as a new effect's. The share falls to about `share` if it is higher. */
  startLow(share: number = START_SHARE): void {
    this.pacer?.law.startLow(share);
  }

  dispose(): void {
    this.observer.remove(true);
    this.leave();
  }

  private leave(): void {
    this.pacer?.remove(this);
    this.pacer = null;
  }
}
