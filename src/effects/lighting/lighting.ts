import type { Light } from "@babylonjs/core/Lights/light.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { checkEngine } from "../../render/backend/engineSupport.js";
import { GetRayTracedEffects, RayTracedEffect } from "../../render/frame/effect.js";
import type { EffectKind } from "../../render/frame/effectKind.js";
import { RayTracedEnvironmentShadows } from "../environment/environmentShadows.js";
import {
  checkQuality,
  RayTracedGlobalIllumination,
  type IlluminationQuality,
} from "../illumination/globalIllumination.js";
import { RayTracedReflections } from "../reflections/reflections.js";
import { canShadow, RayTracedShadowGenerator } from "../shadows/shadowGenerator.js";
import { BudgetSplit } from "./budgetSplit.js";
import { ShiningLights } from "./shiningLights.js";

/** Options of `RayTracedLighting`. Each is also a property. */
export interface RayTracedLightingOptions {
  /** Shadows for every light that has no generator of either kind. Default true. */
  shadows?: boolean;
  /** Whether those fall on every mesh, or only on meshes with `receiveShadows`. Default true. */
  shadowsOnAllMeshes?: boolean;
  /** While the scene has an `environmentTexture`. Default true. */
  environmentShadows?: boolean;
  /** Default true. */
  globalIllumination?: boolean;
  /** That of the global illumination, where the engine has it. Default "probes". */
  quality?: IlluminationQuality;
  /** Where the engine has them. Default true. */
  reflections?: boolean;
  /** For all of its effects together. Default 32,000,000. */
  rayBudget?: number;
}

/** The whole budgets of all effects with four lights. Less would halve the resolution of some, even at rest. */
const DEFAULT_BUDGET = 32_000_000;

const KIND: EffectKind = {
  title: "Ray-traced lighting",
  settings: {
    shadows: { kind: "switch", label: "Shadows" },
    shadowsOnAllMeshes: { kind: "switch", label: "On all meshes" },
    environmentShadows: { kind: "switch", label: "Environment" },
    globalIllumination: { kind: "switch", label: "Bounced light" },
    quality: { kind: "list", label: "Quality", choices: ["probes", "perPixel"] },
    reflections: { kind: "switch", label: "Reflections" },
  },
  loadTechnique: null,
};

/** Shadows of every light and of the sky, bounced light and reflections. It makes the effects that the scene lacks. */
export class RayTracedLighting extends RayTracedEffect {
  /** Whether every light that has no generator of either kind gets shadows. */
  shadows: boolean = true;
  /** Whether those fall on every mesh, or only on meshes with `receiveShadows`. */
  shadowsOnAllMeshes: boolean = true;
  /** Whether the scene's `environmentTexture` is shadowed. */
  environmentShadows: boolean = true;
  /** Whether light bounces. */
  globalIllumination: boolean = true;
  /** Whether the scene is reflected, where the engine can. */
  reflections: boolean = true;
  private wantedQuality: IlluminationQuality = "probes";
  private readonly shining = new ShiningLights(this.scene);
  private readonly split = new BudgetSplit();
  /** A scene is not ready until it has been checked with the effects that it now has. */
  private readonly check = { isReady: (): boolean => !this.follow() };
  private readonly observer: { remove(isDeferred: true): void };

  constructor(scene: Scene, options: RayTracedLightingOptions = {}) {
    super(scene, KIND, DEFAULT_BUDGET);
    this.start(options);
    this.observer = scene.onBeforeRenderObservable.add(() => this.follow());
    scene.addIsReadyCheck(this.check);
    this.follow();
  }

  getClassName(): "RayTracedLighting" {
    return "RayTracedLighting";
  }

  /** That of the global illumination. On WebGL2 it is always "probes". */
  get quality(): IlluminationQuality {
    return this.wantedQuality;
  }

  set quality(value: IlluminationQuality) {
    checkQuality(value);
    this.wantedQuality = value;
    for (const effect of this.effects) {
      if (effect instanceof RayTracedGlobalIllumination) effect.quality = this.possibleQuality;
    }
  }

  /** The effects that it has made. Their settings can be changed, and are saved. */
  get effects(): RayTracedEffect[] {
    return GetRayTracedEffects(this.scene).filter(({ isAutomatic }) => isAutomatic);
  }

  override async whenReadyAsync(): Promise<void> {
    checkEngine(this.scene.getEngine());
    this.follow();
    await Promise.all(this.effects.map((effect) => effect.whenReadyAsync()));
  }

  override dispose(): void {
    if (this.isDisposed) return;
    this.observer.remove(true);
    this.scene.removeIsReadyCheck(this.check);
    for (const effect of this.effects) effect.dispose();
    super.dispose();
  }

  protected override reconfigure(): void {
    for (const effect of this.effects) effect.isEnabled = this.isEnabled;
  }

  private get possibleQuality(): IlluminationQuality {
    return this.scene.getEngine().isWebGPU ? this.quality : "probes";
  }

  /** Makes and disposes effects to match the scene and the settings. Returns whether it made or disposed any. */
  private follow(): boolean {
    if (this.isDisposed) return false;
    const { scene } = this;
    const before = GetRayTracedEffects(scene);
    const keep = (
      effect: RayTracedEffect | null | undefined,
      isWanted: boolean,
      create: () => RayTracedEffect,
    ): void => {
      if (!isWanted && effect?.isAutomatic) effect.dispose();
      if (!isWanted || effect) return;
      this.split.add(Object.assign(create(), { isAutomatic: true, isEnabled: this.isEnabled }));
    };
    const find = (type: abstract new (scene: Scene) => RayTracedEffect): RayTracedEffect | undefined =>
      before.find((effect) => effect instanceof type);

    const generators = before.filter((effect) => effect instanceof RayTracedShadowGenerator);
    const shining = this.shining.read();
    for (const light of new Set([...shining, ...generators.map((one) => one.light)])) {
      keep(
        RayTracedShadowGenerator.Of(light),
        shining.has(light) && this.needsShadows(light),
        () => new RayTracedShadowGenerator(light),
      );
    }
    const hasSky = this.environmentShadows && !!scene.environmentTexture;
    keep(find(RayTracedEnvironmentShadows), hasSky, () => new RayTracedEnvironmentShadows(scene));
    const illuminate = (): RayTracedEffect => new RayTracedGlobalIllumination(scene, { quality: this.possibleQuality });
    keep(find(RayTracedGlobalIllumination), this.globalIllumination, illuminate);
    const canReflect = this.reflections && scene.getEngine().isWebGPU;
    keep(find(RayTracedReflections), canReflect, () => new RayTracedReflections(scene));

    const after = GetRayTracedEffects(scene);
    const own = after.filter(({ isAutomatic }) => isAutomatic);
    for (const effect of own) {
      effect.doNotSerialize = this.doNotSerialize;
      if (effect instanceof RayTracedShadowGenerator) effect.setShadowsAll(!!this.shadowsOnAllMeshes);
    }
    this.split.update(own, this.rayBudget);
    return after.length !== before.length || after.some((effect, i) => effect !== before[i]);
  }

  private needsShadows(light: Light): boolean {
    return this.shadows && canShadow(light) && !light.isDisposed() && !light.getShadowGenerators()?.size;
  }
}
