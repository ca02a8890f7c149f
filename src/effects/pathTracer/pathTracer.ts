import type { Scene } from "@babylonjs/core/scene.pure.js";
import { checkInteger, fail } from "../../dxr/errors.js";
import { checkRange, RayTracedEffect } from "../../render/frame/effect.js";
import { slider, type EffectKind } from "../../render/frame/effectKind.js";

/** Options of `PathTracer`. Each is also a property. */
export interface PathTracerOptions {
  /** The most surfaces that light is reflected by; 1 gives direct light alone. Default 16. */
  maxBounces?: number;
  /** It rests once every pixel has this many samples. Default 4096. */
  maxSamples?: number;
  /** Default 4,200,000. A sample counts as eight rays. */
  rayBudget?: number;
}

/** Linear light, before exposure and tone mapping. */
export interface RadianceImage {
  width: number;
  height: number;
  /** RGBA, top row first. Alpha is the share of the pixel that meshes and caught shadows cover, and the colour is multiplied by it. */
  data: Float32Array;
  sampleCount: number;
}

/** What the path tracer's loaded code shows of itself. */
export interface Progress {
  readonly sampleCount: number;
  restart(): void;
  readAsync(): Promise<RadianceImage>;
}

const DEFAULT_BUDGET = 4_200_000;
const MAX_BOUNCES = 256;

const KIND: EffectKind = {
  title: "Path tracer",
  settings: { maxBounces: slider("Bounces", 0, 64, 1), maxSamples: slider("Samples", 1, 16_384, 1) },
  loadTechnique: async (runner) => new (await import("./pathTechnique.js")).PathTechnique(runner),
};

/** Draws the active camera's picture by path tracing. It refines while nothing changes, and restarts when anything does. */
export class PathTracer extends RayTracedEffect {
  /** @internal */
  progress: Progress | null = null;
  private readonly values = { maxBounces: 16, maxSamples: 4096 };

  constructor(scene: Scene, options: PathTracerOptions = {}) {
    super(scene, KIND, DEFAULT_BUDGET);
    if (!scene.getEngine().isWebGPU) fail("scene", "must be on a WebGPUEngine to be path traced");
    this.start(options);
  }

  getClassName(): "PathTracer" {
    return "PathTracer";
  }

  /** The samples that every pixel has had since the last change. */
  get sampleCount(): number {
    return this.progress?.sampleCount ?? 0;
  }

  /** The most surfaces that light is reflected by. */
  get maxBounces(): number {
    return this.values.maxBounces;
  }

  set maxBounces(value: number) {
    this.values.maxBounces = checkInteger("maxBounces", value, MAX_BOUNCES);
  }

  /** It rests once every pixel has this many samples. */
  get maxSamples(): number {
    return this.values.maxSamples;
  }

  set maxSamples(value: number) {
    this.values.maxSamples = Math.floor(checkRange("maxSamples", value, 1));
  }

  /** Starts afresh, for a change that it cannot see, such as a render target's new picture. */
  reset(): void {
    this.progress?.restart();
  }

  /** The picture so far. */
  async readRadianceAsync(): Promise<RadianceImage> {
    if (!this.progress?.sampleCount) throw new Error("The path tracer has no picture until its sampleCount is above 0");
    return this.progress.readAsync();
  }
}
