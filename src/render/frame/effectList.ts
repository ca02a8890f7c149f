import { Logger } from "@babylonjs/core/Misc/logger.js";
import type { RayTracing } from "../../runtime/rayTracing.js";
import type { RayTracedEffect } from "./effect.js";
import type { EffectRunner } from "./runner.js";

const lists = new WeakMap<RayTracing, EffectList>();

/** A scene's effects, and the runner that draws them once its code has loaded. */
export class EffectList {
  readonly effects = new Set<RayTracedEffect>();
  runner: EffectRunner | null = null;
  private loading: Promise<void> | null = null;
  private hasFailed: boolean = false;

  private constructor(readonly rt: RayTracing) {}

  static of(rt: RayTracing): EffectList {
    if (!lists.has(rt)) lists.set(rt, new EffectList(rt));
    return lists.get(rt)!;
  }

  add(effect: RayTracedEffect): void {
    if (this.effects.size === 0) {
      this.rt.dependents.add(this);
      this.rt.scene.addIsReadyCheck(this);
    }
    this.effects.add(effect);
    this.changed();
    this.loadAsync().catch((error) => Logger.Error(`Ray-traced effects are off: ${error.message}`));
  }

  remove(effect: RayTracedEffect): void {
    if (!this.effects.delete(effect)) return;
    if (this.effects.size > 0) return this.changed();
    this.runner?.dispose();
    this.runner = null;
    this.rt.dependents.delete(this);
    this.rt.scene.removeIsReadyCheck(this);
  }

  changed(): void {
    this.runner?.reconfigure();
  }

  /** What cannot run does not keep the scene waiting. */
  isReady(): boolean {
    return this.runner?.isReady() ?? this.hasFailed;
  }

  /** Rejects only for `effect`'s own trouble, if one is named. */
  async whenReadyAsync(effect?: RayTracedEffect): Promise<void> {
    await this.loadAsync();
    await this.runner?.whenReadyAsync(effect);
  }

  dispose(): void {
    for (const effect of [...this.effects]) effect.dispose();
  }

  private loadAsync(): Promise<void> {
    this.hasFailed = false;
    return (this.loading ??= import("./runner.js")
      .then(({ EffectRunner }) => {
        if (this.effects.size > 0) this.runner ??= new EffectRunner(this.rt, this.effects);
      })
      .catch((error) => {
        this.hasFailed = true;
        throw error;
      })
      .finally(() => (this.loading = null)));
  }
}
