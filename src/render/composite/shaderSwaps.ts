import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { askAgain, forgetBindings, isReplayed, refreshShaders } from "../../babylon/materialShaders.js";
import { warmPipelineAsync } from "../../babylon/pipelineWarmer.js";
import { SLICE_MILLISECONDS } from "../../device/cpu/steps.js";
import { sleepAsync } from "../sleep.js";

const POLL_MILLISECONDS = 8;

/** Resolves once the shader is ready, or never will be. */
export async function whenCompiledAsync(effect: Effect): Promise<void> {
  while (!effect.isReady() && !effect.isDisposed && !effect.getCompilationError()) {
    await sleepAsync(POLL_MILLISECONDS);
  }
}

/** Moves submeshes to their next shaders a few at a time, each once it has compiled. Until then they draw as before. */
export class ShaderSwaps {
  /** Whether the last check of the whole scene left any to do. */
  isBusy: boolean = false;
  private readonly stale = new WeakSet<SubMesh>();
  /** By the shader that they wait for. */
  private readonly waiting = new Map<Effect, Set<SubMesh>>();
  private readonly awaited = new WeakSet<Effect>();
  /** Frames since it began. */
  private age: number = Infinity;
  private hasPostponed: boolean = false;
  /** In this task and frame. */
  private spent: number = 0;
  private readonly observers: { remove(isDeferred: true): void }[];
  private startedAt: number | null = null;
  private timer: ReturnType<typeof setTimeout> | null = null;
  private wantsCheck: boolean = false;

  /** @param mayKeep Whether a shader can go on drawing. */
  constructor(
    private readonly scene: Scene,
    private readonly mayKeep: (effect: Effect) => boolean,
  ) {
    this.observers = [
      scene.onBeforeRenderObservable.add(() => {
        // A frame that no other follows must be whole. The first two with new effects have enough to do.
        this.spent = !this.hasLoop ? -Infinity : this.age < 2 ? Infinity : 0;
      }),
      scene.onAfterRenderObservable.add(() => {
        this.spent = 0;
        this.age++;
      }),
    ];
  }

  /** Whether this is the first frame with new effects, and nobody has been told that it will show them. */
  get isStarting(): boolean {
    return this.age === 0 && this.isBusy && this.hasLoop && !isReplayed(this.scene);
  }

  /** Has the submesh ask for its shaders again now. */
  refresh(subMesh: SubMesh): void {
    this.stale.delete(subMesh);
    refreshShaders(subMesh, this.mayKeep);
  }

  /** Has them ask when there is time. */
  begin(subMeshes: readonly SubMesh[]): void {
    for (const subMesh of subMeshes) this.refreshSoon(subMesh);
    this.age = 0;
    this.isBusy = true;
    if (this.spent === 0 && this.hasLoop) this.spent = Infinity;
    this.endSliceSoon();
  }

  private refreshSoon(subMesh: SubMesh): void {
    if (isReplayed(this.scene)) return this.refresh(subMesh);
    this.stale.add(subMesh);
    askAgain(subMesh);
  }

  isStale(subMesh: SubMesh): boolean {
    return this.stale.has(subMesh);
  }

  beforeCheck(subMesh: SubMesh): void {
    if (!this.stale.has(subMesh)) return;
    const { effect } = subMesh;
    if (this.spent > SLICE_MILLISECONDS && effect?.isReady() && this.mayKeep(effect)) return;
    this.startedAt = performance.now();
    this.refresh(subMesh);
  }

  afterCheck(subMesh: SubMesh): void {
    if (this.startedAt !== null) {
      this.spent += performance.now() - this.startedAt;
      this.startedAt = null;
      this.endSliceSoon();
    } else if (this.stale.has(subMesh)) {
      this.hasPostponed = true;
      askAgain(subMesh);
    }
  }

  /** Which of the two the submesh is to draw with for now. They differ only in effects' code. */
  choose(subMesh: SubMesh, drawn: Effect, next: Effect): Effect {
    if (next === drawn || !drawn.isReady() || !this.mayKeep(drawn)) return next;
    if (!this.waiting.has(next)) {
      if (this.awaited.has(next) || (next.isReady() && !this.warmsPipelines)) return next;
      this.waiting.set(next, new Set());
      void this.swapAsync(drawn, next);
    }
    this.waiting.get(next)!.add(subMesh);
    return drawn;
  }

  /** Ends a check of the whole scene. Babylon checks only ten times a second, so this has the next one come sooner. */
  isReady(): boolean {
    this.wantsCheck = this.hasPostponed;
    this.isBusy = this.hasPostponed || this.waiting.size > 0;
    this.hasPostponed = false;
    if (this.wantsCheck) this.endSliceSoon();
    return !this.isBusy;
  }

  dispose(): void {
    for (const observer of this.observers) observer.remove(true);
    this.waiting.clear();
    this.wantsCheck = false;
  }

  private get hasLoop(): boolean {
    return this.scene.getEngine().activeRenderLoops.length > 0;
  }

  private get warmsPipelines(): boolean {
    return this.scene.getEngine().isWebGPU && this.hasLoop && !isReplayed(this.scene);
  }

  private endSliceSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = null;
      this.spent = 0;
      // Checking a mirror with no camera would throw.
      if (this.wantsCheck) this.scene.isReady(!!this.scene.activeCamera);
    });
  }

  private async swapAsync(drawn: Effect, next: Effect): Promise<void> {
    await whenCompiledAsync(next);
    if (next.isReady() && this.warmsPipelines) await warmPipelineAsync(drawn, next);
    this.awaited.add(next);
    const subMeshes = this.waiting.get(next);
    if (!subMeshes || this.scene.isDisposed) return;
    this.waiting.delete(next);
    for (const subMesh of subMeshes) this.refreshSoon(subMesh);
    this.hasPostponed = true;
    if (isReplayed(this.scene)) forgetBindings(this.scene);
  }
}
