import type { Scene } from "@babylonjs/core/scene.pure.js";
import { checkRange, RayTracedEffect } from "../../render/frame/effect.js";
import { slider, type EffectKind } from "../../render/frame/effectKind.js";

/** Options of `RayTracedEnvironmentShadows`. Each is also a property. */
export interface RayTracedEnvironmentShadowsOptions {
  /** From 0 to 1: the share of the environment's light that is left where it is blocked. Default 0. */
  darkness?: number;
  /** Default 8,400,000: four for each pixel at 1920 by 1080. */
  rayBudget?: number;
}

const DEFAULT_BUDGET = 8_400_000;

const KIND: EffectKind = {
  title: "Environment shadows",
  settings: { darkness: slider("Darkness", 0, 1, 0.01) },
  isBakeable: true,
  loadTechnique: async (runner) => new (await import("./environmentTechnique.js")).EnvironmentTechnique(runner),
};

/** Shadows the environment texture's light by direction: crisply for a sun in it, and softly for a studio. */
export class RayTracedEnvironmentShadows extends RayTracedEffect {
  private left: number = 0;

  constructor(scene: Scene, options: RayTracedEnvironmentShadowsOptions = {}) {
    super(scene, KIND, DEFAULT_BUDGET);
    this.start(options);
  }

  getClassName(): "RayTracedEnvironmentShadows" {
    return "RayTracedEnvironmentShadows";
  }

  /** The share of the environment's light that is left where it is blocked. */
  get darkness(): number {
    return this.left;
  }

  set darkness(value: number) {
    this.left = checkRange("darkness", value, 0, 1);
  }
}
