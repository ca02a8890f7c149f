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

const reflections = new WeakMap<Scene, RayTracedReflections>();
const KIND: EffectKind = {
  title: "Ray-traced reflections",
  settings: { intensity: slider("Intensity", 0, 4, 0.01) },
  loadTechnique: async (runner) => new (await import("./reflectionTechnique.js")).ReflectionTechnique(runner),
};

function checkScene(scene: Scene, { intensity = 1 }: RayTracedReflectionsOptions): Scene {
  if (reflections.get(scene)?.isDisposed === false) fail("scene", "already has a RayTracedReflections");
  if (scene?.getEngine?.().isWebGPU === false) fail("scene", "must be on a WebGPUEngine for ray-traced reflections");
  checkRange("intensity", intensity, 0, 1e6);
  return scene;
}

/** Reflections of the scene itself, from mirror to rough, in place of the environment's. */
export class RayTracedReflections extends RayTracedEffect {
  private scale: number;

  constructor(scene: Scene, options: RayTracedReflectionsOptions = {}) {
    super(checkScene(scene, options), KIND, options.rayBudget ?? DEFAULT_BUDGET);
    this.scale = options.intensity ?? 1;
    reflections.set(scene, this);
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
