import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { isContextLost } from "../../babylon/internals.js";
import type { RayTracing } from "../../runtime/rayTracing.js";
import { DemandLaw, IDLE_GAP, type Demand } from "./demandLaw.js";
import { FrameTimer } from "./frameTimer.js";
import { GovernorLaw, START_SHARE } from "./governorLaw.js";
import { GpuFences, hasFences } from "./gpuFences.js";

/** What a moving picture takes of each budget while nothing adapts. It suits a laptop's integrated GPU. */
const FIXED_SHARE = 1 / 4;
/** A coarser grid would save nothing beside the G-buffer. */
const MIN_SHARE = 1 / 1024;

/** Tags frames that neither share may learn from. */
const ON_DEMAND = Symbol();

const pacers = new WeakMap<AbstractEngine, Pacer>();

/** Times an engine's frames. Its scenes have one frame rate, so they have one share, and do not compete. */
class Pacer {
  readonly governors = new Set<Governor>();
  /** Frames that refine a still picture draw no G-buffer, so what they afford says nothing of those that do. */
  readonly moving: GovernorLaw;
  readonly still: GovernorLaw;
  /** That of the frame that is being drawn, and of the last. Null for one that traces nothing. */
  law: GovernorLaw | null = null;
  lastLaw: GovernorLaw | null = null;
  /** Not null in a frame that is drawn on demand. Of its samples, effects have taken `samplesTaken`. */
  demand: Demand | null = null;
  samplesTaken: number = 0;
  private readonly onDemand = new DemandLaw();
  private began: number | null = null;
  private scene: Scene | null = null;
  private readonly timer = new FrameTimer<symbol | null>();
  private readonly fences = new GpuFences();
  private readonly observers: { remove(isDeferred: true): void }[];

  /** @param frameId The engine's last frame that drew one of its scenes. */
  constructor(
    private readonly engine: AbstractEngine,
    private frameId: number,
  ) {
    this.moving = new GovernorLaw(!engine.isWebGPU, true);
    this.still = new GovernorLaw(!engine.isWebGPU, false);
    this.observers = [
      engine.onBeginFrameObservable.add(() => (this.began = performance.now())),
      engine.onEndFrameObservable.add(() => this.endFrame()),
      engine.onContextLostObservable.add(() => this.forgetFrames()),
    ];
  }

  /** Several scenes, or one scene several times, may be drawn in one frame of the engine. */
  beginScene(scene: Scene): void {
    const { engine } = this;
    if (this.scene) return;
    this.scene = scene;
    this.began ??= performance.now();
    // On WebGL an app's own loop need not call `endFrame`.
    if (!engine.isWebGPU) queueMicrotask(() => this.endFrame());
    const target = Math.max(...[...this.governors].map(({ rt }) => rt.targetFrameRate));
    this.fences.poll();
    const [epoch, sample] = this.timer.collect() ?? [];
    for (const law of [this.moving, this.still]) {
      law.setPeriod(1000 / Math.min(target, engine.maxFPS || Infinity));
      if (epoch === null) law.observeIdle(sample!);
      else if (epoch === law.epoch) law.observe(sample!);
    }
    // A loop that draws in each of its frames has only been held up, or hidden.
    const isLooping = engine.activeRenderLoops.length > 0 && engine.frameId <= this.frameId + 1;
    this.frameId = engine.frameId;
    if (!isLooping && this.timer.idleTime(this.began) >= IDLE_GAP) this.demand = this.onDemand.demand;
  }

  remove(governor: Governor): void {
    this.governors.delete(governor);
    if (this.governors.size > 0) return;
    this.forgetFrames();
    for (const observer of this.observers) observer.remove(true);
    pacers.delete(this.engine);
  }

  private endFrame(): void {
    const { scene, began, law, demand, samplesTaken: samples } = this;
    this.scene = this.began = this.law = this.demand = null;
    this.samplesTaken = 0;
    if (!scene || isContextLost(scene)) return;
    this.lastLaw = law;
    const finish = this.timer.submit(samples > 0 ? ON_DEMAND : (law?.epoch ?? null), began!, performance.now());
    if (!finish) return;
    this.fences.add(scene, () => {
      const now = performance.now();
      finish(now);
      if (samples > 0) this.onDemand.observe({ share: demand!.share, samples }, now - began!);
    });
  }

  private forgetFrames(): void {
    this.scene = this.demand = null;
    this.samplesTaken = 0;
    this.timer.clear();
    this.fences.clear();
  }
}

/** Decides how much of their ray budgets a scene's effects may spend. */
export class Governor {
  /** Null while adapting is off. */
  private pacer: Pacer | null = null;
  /** The engine's, when this was made or last found adapting off. */
  private frameId: number;
  private readonly observer: { remove(isDeferred: true): void };

  constructor(readonly rt: RayTracing) {
    this.frameId = rt.scene.getEngine().frameId;
    // Frames that are drawn while effects load tell what the rest of a frame costs.
    this.observer = rt.scene.onBeforeAnimationsObservable.add(() => this.beginFrame());
  }

  /** Of each budget, while the camera or the scene moves. Above 0 and at most 1. */
  get share(): number {
    if (!this.isAdapting) return FIXED_SHARE;
    return this.demand?.share ?? Math.max(this.pacer?.moving.share ?? START_SHARE, MIN_SHARE);
  }

  /** What a frame may trace that follows a pause and is not part of a loop: no later one may come to refine it. */
  get demand(): Demand | null {
    return this.pacer?.demand ?? null;
  }

  /** The same while a still picture is refined. */
  get restShare(): number {
    return this.isAdapting ? Math.max(this.pathShare, MIN_SHARE) : 1;
  }

  /** The path tracer's while adapting. It goes lower, since paths are dear. */
  get pathShare(): number {
    if (!this.pacer) return START_SHARE;
    const { still, lastLaw } = this.pacer;
    // Beside a moving picture, only that picture's law hears what frames cost.
    return Math.min(still.share, (lastLaw ?? still).share);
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
      pacers.set(engine, (this.pacer = pacers.get(engine) ?? new Pacer(engine, this.frameId)));
      this.pacer.governors.add(this);
      this.startLow();
    }
    this.pacer.beginScene(scene);
  }

  /** Called in each frame in which an effect traces. `isMoving` is for work that draws a G-buffer and spends `share`. */
  noteWork(isMoving: boolean = true): void {
    const { pacer } = this;
    if (pacer) pacer.law = isMoving ? pacer.moving : (pacer.law ?? pacer.still);
  }

  /** Called with the number of `demand`'s samples that have been traced. */
  noteSamples(count: number): void {
    const { pacer } = this;
    if (pacer?.demand) pacer.samplesTaken = Math.max(pacer.samplesTaken, count);
  }

  /** Called before work of unknown cost, such as a new effect's. The share falls to about `share` if it is higher. */
  startLow(share: number = START_SHARE): void {
    this.pacer?.moving.startLow(share);
    this.pacer?.still.startLow(share);
  }

  dispose(): void {
    this.observer.remove(true);
    this.leave();
  }

  private leave(): void {
    this.pacer?.remove(this);
    this.pacer = null;
    this.frameId = this.rt.scene.getEngine().frameId;
  }
}
