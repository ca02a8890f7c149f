import type { Scene } from "@babylonjs/core/scene.pure.js";
import { fail } from "../../dxr/errors.js";
import { checkRange, RayTracedEffect } from "../../render/frame/effect.js";
import { slider, type EffectKind } from "../../render/frame/effectKind.js";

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

const occlusions = new WeakMap<Scene, RayTracedAmbientOcclusion>();
const KIND: EffectKind = {
  title: "Ray-traced occlusion",
  settings: {
    strength: slider("Strength", 0, 1, 0.01),
    radius: slider("Radius", 0, 20, 0.05, 1),
    samples: slider("Samples", 1, 64, 1),
  },
  loadTechnique: async (runner) => new (await import("./occlusionTechnique.js")).OcclusionTechnique(runner),
};

function checkScene(
  scene: Scene,
  { radius = null, strength = 1, samples = 1 }: RayTracedAmbientOcclusionOptions,
): Scene {
  if (occlusions.get(scene)?.isDisposed === false) fail("scene", "already has a RayTracedAmbientOcclusion");
  checkRange("radius", radius ?? 0, 0);
  checkRange("strength", strength, 0, 1);
  checkRange("samples", samples, 1, MAX_SAMPLES);
  return scene;
}

/** Dims ambient, hemispheric and environment light where nearby surfaces block it. Direct light is left alone. */
export class RayTracedAmbientOcclusion extends RayTracedEffect {
  private readonly values = { radius: null as number | null, strength: 1, samples: 1 };

  constructor(scene: Scene, options: RayTracedAmbientOcclusionOptions = {}) {
    super(checkScene(scene, options), KIND, options.rayBudget ?? DEFAULT_BUDGET);
    ({ radius: this.radius = null, strength: this.strength = 1, samples: this.samples = 1 } = options);
    occlusions.set(scene, this);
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
