import type { Scene } from "@babylonjs/core/scene.pure.js";
import { checkRange, RayTracedEffect } from "../../render/frame/effect.js";
import { slider, type EffectKind } from "../../render/frame/effectKind.js";

/** @internal The default radius, as a share of the diagonal of all that blocks light. */
export const OCCLUSION_RADIUS_SHARE = 1 / 16;

/** Options of `RayTracedAmbientOcclusion`. Each is also a property. */
export interface RayTracedAmbientOcclusionOptions {
  /** How far away a surface still occludes, in world units. By default it follows the size of the scene. */
  radius?: number | null;
  /** From 0 to 1: how much of the blocked light is taken away. Default 1. */
  strength?: number;
  /** Rays for each traced pixel and frame, up to 64. Default 1. */
  samples?: number;
  /** Default 1,100,000: every pixel at 1280 by 800, and one in four at 1920 by 1080. */
  rayBudget?: number;
}

const DEFAULT_BUDGET = 1_100_000;
const MAX_SAMPLES = 64;

const KIND: EffectKind = {
  title: "Ray-traced occlusion",
  settings: {
    strength: slider("Strength", 0, 1, 0.01),
    radius: slider("Radius", 0, 20, 0.05, 1),
    samples: slider("Samples", 1, 64, 1),
  },
  isBakeable: true,
  loadTechnique: async (runner) => new (await import("./occlusionTechnique.js")).OcclusionTechnique(runner),
};

/** Dims ambient, hemispheric and environment light where nearby surfaces block it. Direct light is left alone. */
export class RayTracedAmbientOcclusion extends RayTracedEffect {
  private readonly values = { radius: null as number | null, strength: 1, samples: 1 };

  constructor(scene: Scene, options: RayTracedAmbientOcclusionOptions = {}) {
    super(scene, KIND, DEFAULT_BUDGET);
    this.start(options);
  }

  getClassName(): "RayTracedAmbientOcclusion" {
    return "RayTracedAmbientOcclusion";
  }

  /** How far away a surface still occludes, or null to follow the size of the scene. */
  get radius(): number | null {
    return this.values.radius;
  }

  set radius(value: number | null) {
    this.values.radius = value === null ? null : checkRange("radius", value, 0);
  }

  /** How much of the blocked light is taken away. */
  get strength(): number {
    return this.values.strength;
  }

  set strength(value: number) {
    this.values.strength = checkRange("strength", value, 0, 1);
  }

  /** Rays for each traced pixel and frame. */
  get samples(): number {
    return this.values.samples;
  }

  set samples(value: number) {
    this.values.samples = Math.round(checkRange("samples", value, 1, MAX_SAMPLES));
  }
}
