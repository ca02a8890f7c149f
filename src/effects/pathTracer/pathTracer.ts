import type { Scene } from "@babylonjs/core/scene.pure.js";
import { checkInteger, fail } from "../../dxr/errors.js";
import { checkRange, RayTracedEffect } from "../../render/frame/effect.js";
import { slider, type EffectKind } from "../../render/frame/effectKind.js";
import type { Layer } from "./accumulator.js";

/** Options of `PathTracer`. Each is also a property. */
export interface PathTracerOptions {
  /** The most surfaces that light is reflected by; 1 gives direct light alone. Default 16. */
  maxBounces?: number;
  /** It rests once every pixel has this many samples. Default 4096. */
  maxSamples?: number;
  /** Default 4,200,000. A sample counts as eight rays. */
  rayBudget?: number;
  /** Whether the picture on screen is denoised. Default true. */
  denoise?: boolean;
}

/** Linear light, before exposure and tone mapping. */
export interface RadianceImage {
  width: number;
  height: number;
  /** RGBA, top row first. Alpha is the share of the pixel that meshes and caught shadows cover, and the colour is multiplied by it. */
  data: Float32Array;
  sampleCount: number;
}

/** What a denoiser is guided by: the first rough surface at each pixel, seen through glass and mirrors. */
export interface GuideImages {
  width: number;
  height: number;
  /** RGBA, top row first, from 0 to 1. */
  albedo: Float32Array;
  /** RGBA, top row first. The normal is in world space, from -1 to 1. */
  normal: Float32Array;
}

/** What the path tracer's loaded code shows of itself. */
export interface Progress {
  readonly sampleCount: number;
  restart(): void;
  readAsync(layer: Layer): Promise<RadianceImage>;
}

const DEFAULT_BUDGET = 4_200_000;
const MAX_BOUNCES = 256;

const KIND: EffectKind = {
  title: "Path tracer",
  settings: {
    maxBounces: slider("Bounces", 0, 64, 1),
    maxSamples: slider("Samples", 1, 16_384, 1),
    denoise: { kind: "switch", label: "Denoise" },
  },
  loadTechnique: async (runner) => new (await import("./pathTechnique.js")).PathTechnique(runner),
};

/** Draws the active camera's picture by path tracing. It refines while nothing changes, and restarts when anything does. */
export class PathTracer extends RayTracedEffect {
  /** @internal */
  progress: Progress | null = null;
  private readonly values = { maxBounces: 16, maxSamples: 4096, denoise: true };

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

  /** Whether the picture on screen is denoised. The denoiser fades as samples grow. */
  get denoise(): boolean {
    return this.values.denoise;
  }

  set denoise(value: boolean) {
    this.values.denoise = !!value;
  }

  /** Starts afresh, for a change that it cannot see, such as a render target's new picture. */
  reset(): void {
    this.progress?.restart();
  }

  /** The picture so far: the plain mean of the samples, never denoised. */
  readRadianceAsync(): Promise<RadianceImage> {
    return this.readAsync("radiance");
  }

  /** The albedo and normals of the picture so far, for a denoiser such as `oidn-web`. */
  async readGuidesAsync(): Promise<GuideImages> {
    const [{ width, height, data }, normal] = await Promise.all([this.readAsync("albedo"), this.readAsync("normal")]);
    return { width, height, albedo: data, normal: normal.data };
  }

  private async readAsync(layer: Layer): Promise<RadianceImage> {
    if (!this.progress?.sampleCount) throw new Error("The path tracer has no picture until its sampleCount is above 0");
    return this.progress.readAsync(layer);
  }
}
