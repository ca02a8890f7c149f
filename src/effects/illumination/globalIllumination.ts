import type { Scene } from "@babylonjs/core/scene.pure.js";
import { fail } from "../../dxr/errors.js";
import { checkRange, RayTracedEffect } from "../../render/frame/effect.js";
import { slider, type EffectKind } from "../../render/frame/effectKind.js";
import type { StoredEffect } from "../../runtime/storedSettings.js";
import { checkBounds, type ProbeBounds } from "./probeBounds.js";

/** "probes" lights materials from a grid of probes. "perPixel" adds rays from the pixels, for contact detail. */
export type IlluminationQuality = "probes" | "perPixel";

/** @internal */
export function checkQuality(value: IlluminationQuality): void {
  if (value !== "probes" && value !== "perPixel") fail("quality", `must be "probes" or "perPixel", not ${value}`);
}

/** Options of `RayTracedGlobalIllumination`. Each is also a property. */
export interface RayTracedGlobalIlluminationOptions {
  /** Default "probes". */
  quality?: IlluminationQuality;
  /** Scales the light that materials get. Default 1. */
  intensity?: number;
  /** The distance between the probes near the camera, in world units. By default it follows the scene. */
  probeSpacing?: number | null;
  /** What the probes cover. By default, all that blocks light. */
  bounds?: ProbeBounds | null;
  /**
   * Default 800,000 for the probes, and 275,000 on WebGL2. "perPixel" may spend twice as many on top
   * for each camera.
   */
  rayBudget?: number;
}

const DEFAULT_BUDGET = 800_000;
/** With no workgroup memory, each texel of a probe fetches all of its rays. */
const WEBGL_BUDGET = 275_000;

const KIND: EffectKind = {
  title: "Global illumination",
  settings: {
    quality: { kind: "list", label: "Quality", choices: ["probes", "perPixel"] },
    intensity: slider("Intensity", 0, 4, 0.01),
    probeSpacing: slider("Probe spacing", 0.05, 20, 0.05, 1),
    bounds: null,
  },
  isBakeable: true,
  loadTechnique: async (runner) => new (await import("./illuminationTechnique.js")).IlluminationTechnique(runner),
};

/** Bounced light that respects walls, live. It takes the place of hemispheric and environment light in materials. */
export class RayTracedGlobalIllumination extends RayTracedEffect {
  private readonly values: Required<Omit<RayTracedGlobalIlluminationOptions, "rayBudget">> = {
    quality: "probes",
    intensity: 1,
    probeSpacing: null,
    bounds: null,
  };

  constructor(scene: Scene, options: RayTracedGlobalIlluminationOptions = {}) {
    super(scene, KIND, scene?.getEngine?.().isWebGPU ? DEFAULT_BUDGET : WEBGL_BUDGET);
    this.start(options);
  }

  getClassName(): "RayTracedGlobalIllumination" {
    return "RayTracedGlobalIllumination";
  }

  /** @internal */
  override toStored(stored: StoredEffect): StoredEffect {
    // A `Vector3` keeps its numbers under other names.
    const [min, max] = this.bounds ? [this.bounds.min, this.bounds.max].map(({ x, y, z }) => ({ x, y, z })) : [];
    return { ...stored, settings: { ...stored.settings, bounds: this.bounds && { min, max } } };
  }

  /** "probes" or "perPixel". */
  get quality(): IlluminationQuality {
    return this.values.quality;
  }

  set quality(value: IlluminationQuality) {
    checkQuality(value);
    if (value === "perPixel" && !this.scene.getEngine().isWebGPU)
      fail("quality", 'can only be "perPixel" on a WebGPUEngine');
    if (value === this.values.quality) return;
    this.values.quality = value;
    this.reconfigure();
  }

  /** Scales the light that materials get. */
  get intensity(): number {
    return this.values.intensity;
  }

  set intensity(value: number) {
    this.values.intensity = checkRange("intensity", value, 0, 1e6);
  }

  /** The distance between the probes near the camera, or null to follow the scene. */
  get probeSpacing(): number | null {
    return this.values.probeSpacing;
  }

  set probeSpacing(value: number | null) {
    this.values.probeSpacing = value === null ? null : checkRange("probeSpacing", value, 1e-6, 1e9);
  }

  /** What the probes cover, or null for all that blocks light. */
  get bounds(): ProbeBounds | null {
    return this.values.bounds;
  }

  set bounds(value: ProbeBounds | null) {
    this.values.bounds = value === null ? null : checkBounds("bounds", value);
  }
}
