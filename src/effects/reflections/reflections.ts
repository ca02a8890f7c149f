import type { Scene } from "@babylonjs/core/scene.pure.js";
import { fail } from "../../dxr/errors.js";
import { checkRange, RayTracedEffect } from "../../render/frame/effect.js";
import { slider, type EffectKind } from "../../render/frame/effectKind.js";

/** Options of `RayTracedReflections`. Each is also a property. */
export interface RayTracedReflectionsOptions {
  /** Scales the reflected light. Default 1. */
  intensity?: number;
  /** Default 5,300,000: at 1920 by 1080, every pixel of a mirror and one in four of the others. */
  rayBudget?: number;
}

const DEFAULT_BUDGET = 5_300_000;

const KIND: EffectKind = {
  title: "Ray-traced reflections",
  settings: { intensity: slider("Intensity", 0, 4, 0.01) },
  loadTechnique: async (runner) => new (await import("./reflectionTechnique.js")).ReflectionTechnique(runner),
};

/** Reflections of the scene itself, from mirror to rough, in place of the environment's. */
export class RayTracedReflections extends RayTracedEffect {
  private scale: number = 1;

  constructor(scene: Scene, options: RayTracedReflectionsOptions = {}) {
    super(scene, KIND, DEFAULT_BUDGET);
    if (!scene.getEngine().isWebGPU) fail("scene", "must be on a WebGPUEngine for ray-traced reflections");
    this.start(options);
  }

  getClassName(): "RayTracedReflections" {
    return "RayTracedReflections";
  }

  /** Scales the reflected light. */
  get intensity(): number {
    return this.scale;
  }

  set intensity(value: number) {
    this.scale = checkRange("intensity", value, 0, 1e6);
  }
}
