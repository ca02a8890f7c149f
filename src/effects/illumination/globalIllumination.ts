import type { IVector3Like } from "@babylonjs/core/Maths/math.like.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { fail } from "../../dxr/errors.js";
import { checkRange, RayTracedEffect } from "../../render/frame/effect.js";
import { slider, type EffectKind } from "../../render/frame/effectKind.js";
import type { StoredEffect } from "../../runtime/storedSettings.js";

/** "probes" lights materials from a grid of probes. "perPixel" adds rays from the pixels, for contact detail. */
export type IlluminationQuality = "probes" | "perPixel";

/** A box in the world, such as `mesh.getHierarchyBoundingVectors()` gives. */
export interface ProbeBounds {
  min: IVector3Like;
  max: IVector3Like;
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

const illuminations = new WeakMap<Scene, RayTracedGlobalIllumination>();
const KIND: EffectKind = {
  title: "Global illumination",
  settings: {
    quality: { kind: "list", label: "Quality", choices: ["probes", "perPixel"] },
    intensity: slider("Intensity", 0, 4, 0.01),
    probeSpacing: slider("Probe spacing", 0.05, 20, 0.05, 1),
    bounds: null,
  },
  loadTechnique: async (runner) => new (await import("./illuminationTechnique.js")).IlluminationTechnique(runner),
};

function isOnWebGl(scene: Scene): boolean {
  return scene?.getEngine?.().isWebGPU === false;
}

function checkQuality(value: IlluminationQuality, scene: Scene): IlluminationQuality {
  if (value !== "probes" && value !== "perPixel") fail("quality", `must be "probes" or "perPixel", not ${value}`);
  if (value === "perPixel" && isOnWebGl(scene)) fail("quality", 'can only be "perPixel" on a WebGPUEngine');
  return value;
}

function checkSpacing(value: number | null): number | null {
  return value === null ? null : checkRange("probeSpacing", value, 1e-6, 1e9);
}

function checkBounds(bounds: ProbeBounds | null): ProbeBounds | null {
  const sides = (["x", "y", "z"] as const).map((axis) => bounds && bounds.max?.[axis] - bounds.min?.[axis]);
  if (bounds !== null && !sides.every((side) => side! >= 0 && side! < Infinity)) {
    fail("bounds", "must have a finite min and max, with max no lower than min");
  }
  return bounds;
}

function checkScene(scene: Scene, options: RayTracedGlobalIlluminationOptions): Scene {
  if (illuminations.get(scene)?.isDisposed === false) fail("scene", "already has a RayTracedGlobalIllumination");
  checkQuality(options.quality ?? "probes", scene);
  checkRange("intensity", options.intensity ?? 1, 0, 1e6);
  checkSpacing(options.probeSpacing ?? null);
  checkBounds(options.bounds ?? null);
  return scene;
}

/** Bounced light that respects walls, live. It takes the place of hemispheric and environment light in materials. */
export class RayTracedGlobalIllumination extends RayTracedEffect {
  private readonly values: Required<Omit<RayTracedGlobalIlluminationOptions, "rayBudget">>;

  constructor(scene: Scene, options: RayTracedGlobalIlluminationOptions = {}) {
    super(checkScene(scene, options), KIND, options.rayBudget ?? (isOnWebGl(scene) ? WEBGL_BUDGET : DEFAULT_BUDGET));
    const { quality, intensity, probeSpacing = null, bounds = null } = options;
    this.values = { quality: quality ?? "probes", intensity: intensity ?? 1, probeSpacing, bounds };
    illuminations.set(scene, this);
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
    if (checkQuality(value, this.scene) === this.values.quality) return;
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
    this.values.probeSpacing = checkSpacing(value);
  }

  /** What the probes cover, or null for all that blocks light. */
  get bounds(): ProbeBounds | null {
    return this.values.bounds;
  }

  set bounds(value: ProbeBounds | null) {
    this.values.bounds = checkBounds(value);
  }
}
