import type { Scene } from "@babylonjs/core/scene.pure.js";
import { applied } from "../../baked/applied.js";
import { fail } from "../../dxr/errors.js";
import { EnableRayTracing, findRayTracing, type RayTracing } from "../../runtime/rayTracing.js";
import type { SceneFile } from "../../runtime/saveOptions.js";
import type { StoredEffect } from "../../runtime/storedSettings.js";
import { allSettings, settingsOf, type EffectKind } from "./effectKind.js";
import { showInInspector } from "./inspector.js";
import { saveWithScene } from "./save.js";
import { EffectList } from "./effectList.js";

/** The name of a class of effect. */
export type EffectName = string;

/** Returns `value` if it is a number from `min` to `max`. */
export function checkRange(field: string, value: number, min: number, max: number = Infinity): number {
  if (typeof value !== "number" || !(value >= min && value <= max)) {
    fail(field, `must be a number ${max === Infinity ? `of at least ${min}` : `from ${min} to ${max}`}, not ${value}`);
  }
  return value;
}

/** What all ray-traced effects have in common. Their shaders load when the first is made. */
export abstract class RayTracedEffect {
  /** Keeps the effect out of what `SceneSerializer` writes. */
  doNotSerialize: boolean = false;
  /** @internal Whether a `RayTracedLighting` made it. It gives way to one that the app makes. */
  isAutomatic: boolean = false;
  private list!: EffectList;
  private cleanUps: (() => void)[] = [];
  private enabled: boolean = true;

  /** A subclass calls `start` once its own settings have their defaults. */
  protected constructor(
    readonly scene: Scene,
    /** @internal */ readonly kind: EffectKind,
    private budget: number,
  ) {
    if (!scene?.getEngine) fail("scene", "must be a Scene");
  }

  /** The name of the effect's class, which minifiers leave alone. */
  abstract getClassName(): EffectName;

  /** What `scene.enableRayTracing()` returns. The effect calls that if nothing else has. */
  get rayTracing(): RayTracing {
    return this.list.rt;
  }

  /** While false the effect costs nothing, and materials are as they were without it. */
  get isEnabled(): boolean {
    return this.enabled && !this.isDisposed;
  }

  set isEnabled(value: boolean) {
    if (this.enabled === !!value) return;
    this.enabled = !!value;
    this.reconfigure();
  }

  /** Also true once the scene or its ray tracing has been disposed. */
  get isDisposed(): boolean {
    return !this.list.effects.has(this);
  }

  /** The most rays for one camera in one frame. A picture that needs more is traced at a lower resolution. */
  get rayBudget(): number {
    return this.budget;
  }

  set rayBudget(value: number) {
    this.budget = checkRange("rayBudget", value, 1);
  }

  /** @internal Whether its technique must be loaded. */
  get isNeeded(): boolean {
    return this.isEnabled && !(this.kind.isBakeable && applied.get(this.scene)?.isEnabled);
  }

  /** @internal What it is drawn together with. Techniques are given their effects again when this changes. */
  get group(): object | null {
    return null;
  }

  /** Resolves once the next frame will show the effect, and rejects if it cannot run. Needs no render loop. */
  whenReadyAsync(): Promise<void> {
    return this.list.whenReadyAsync(this);
  }

  /** Removes the effect. Ray tracing stays enabled on the scene. */
  dispose(): void {
    for (const cleanUp of this.cleanUps.splice(0)) cleanUp();
    this.list.remove(this);
  }

  /** @internal Adds to what is saved of the effect. Null leaves it out of the file. */
  toStored(stored: StoredEffect, _file: SceneFile): StoredEffect | null {
    return stored;
  }

  /**
   * @internal Sets the options, whose setters check them, and only then touches the scene.
   * @param owner What the Inspector shows the settings under. A scene has one effect of each kind.
   */
  protected start(options: object, owner: object = this.scene): void {
    const { scene, kind } = this;
    const other = owner === scene ? GetRayTracedEffects(scene).find((one) => one.kind === kind) : undefined;
    if (other && !other.isAutomatic) fail("scene", `already has a ${this.getClassName()}`);
    for (const name of Object.keys(allSettings(kind))) {
      if (name !== "isEnabled") settingsOf(this)[name] = settingsOf(options)[name] ?? settingsOf(this)[name];
    }
    other?.dispose();
    this.list = EffectList.of(EnableRayTracing(scene));
    this.list.add(this);
    this.cleanUps = [saveWithScene(this), showInInspector(this, owner)];
  }

  /** For a change that needs other layers, or other code in materials. */
  protected reconfigure(): void {
    this.list?.changed();
  }
}

/** A scene's effects, oldest first. This is how to reach those that a loaded file brought. */
export function GetRayTracedEffects(scene: Scene): RayTracedEffect[] {
  const rt = findRayTracing(scene);
  return rt ? [...EffectList.of(rt).effects] : [];
}
