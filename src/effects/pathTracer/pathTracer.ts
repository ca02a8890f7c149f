import type { Scene } from "@babylonjs/core/scene.pure.js";
import { checkInteger, fail } from "../../dxr/errors.js";
import { checkRange, RayTracedEffect } from "../../render/frame/effect.js";
import { slider, type EffectKind } from "../../render/frame/effectKind.js";
import type { Layer } from "./accumulator.js";
import { requestImage, type RenderedImage, type RenderImageOptions } from "./imageRequest.js";
import type { PathTechnique } from "./pathTechnique.js";

/** Options of `PathTracer`. Each is also a property. */
export interface PathTracerOptions {
  /** The most surfaces that light is scattered by; 1 gives direct light alone. Default 16. */
  maxBounces?: number;
  /** It rests once every pixel has this many samples. Default 4096. */
  maxSamples?: number;
  /** Default 4,200,000. A sample counts as eight rays. */
  rayBudget?: number;
  /** Whether the picture on screen is denoised. Default true. */
  denoise?: boolean;
  /** The radius of the lens, in scene units. Above 0 it gives depth of field. Default 0. */
  apertureRadius?: number;
  /** How far before the camera things are sharp, in scene units. Default null: as far as the camera's target. */
  focusDistance?: number | null;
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

const DEFAULT_BUDGET = 4_200_000;
const MAX_BOUNCES = 256;
const MAX_LENGTH = 1e9;

const KIND: EffectKind = {
  title: "Path tracer",
  settings: {
    maxBounces: slider("Bounces", 0, 64, 1),
    maxSamples: slider("Samples", 1, 16_384, 1),
    denoise: { kind: "switch", label: "Denoise" },
    apertureRadius: slider("Aperture radius", 0, 0.5, 0.001),
    focusDistance: slider("Focus distance", 0.01, 100, 0.01, 5),
  },
  loadTechnique: async (runner) => new (await import("./pathTechnique.js")).PathTechnique(runner),
};

/** Draws the active camera's picture by path tracing. It refines while nothing changes, and restarts when anything does. */
export class PathTracer extends RayTracedEffect {
  /** @internal */
  progress: PathTechnique | null = null;
  private readonly values = {
    maxBounces: 16,
    maxSamples: 4096,
    denoise: true,
    apertureRadius: 0,
    focusDistance: null as number | null,
  };
  /** One for each image that has been asked for and is not done. */
  private readonly images = new Set<AbortController>();
  private lastImage: Promise<unknown> = Promise.resolve();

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

  /** The most surfaces that light is scattered by. */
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

  /** The radius of the lens, in scene units. Above 0 it gives depth of field. */
  get apertureRadius(): number {
    return this.values.apertureRadius;
  }

  set apertureRadius(value: number) {
    this.values.apertureRadius = checkRange("apertureRadius", value, 0, MAX_LENGTH);
  }

  /** How far before the camera things are sharp, in scene units. With null, as far as the camera's target. */
  get focusDistance(): number | null {
    return this.values.focusDistance;
  }

  set focusDistance(value: number | null) {
    this.values.focusDistance = value === null ? null : checkRange("focusDistance", value, 1 / MAX_LENGTH, MAX_LENGTH);
  }

  /** @internal */
  override get isNeeded(): boolean {
    return this.isEnabled || this.images.size > 0;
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

  /**
   * Traces a still of any size, from where the camera is now, while the page stays live. It needs no render loop, and
   * works while the tracer is not enabled. Calls wait for those before them.
   */
  async renderImageAsync(options: RenderImageOptions = {}): Promise<RenderedImage> {
    if (this.isDisposed) throw new Error("The path tracer has been disposed");
    const controller = new AbortController();
    const request = requestImage(this, options, controller.signal);
    const turn = this.lastImage;
    this.images.add(controller);
    if (!this.isEnabled) this.reconfigure();
    const image = import("./still/renderImage.js")
      .then(({ renderImageAsync }) => renderImageAsync(this, request, turn))
      .finally(() => {
        this.images.delete(controller);
        if (!this.isEnabled) this.reconfigure();
      });
    // It must not keep the image.
    this.lastImage = Promise.allSettled([turn, image]).then(() => {});
    return image;
  }

  override dispose(): void {
    for (const image of this.images) image.abort(new Error("The path tracer was disposed before the image was done"));
    super.dispose();
  }

  private async readAsync(layer: Layer): Promise<RadianceImage> {
    if (!this.progress?.sampleCount) throw new Error("The path tracer has no picture until its sampleCount is above 0");
    return this.progress.readAsync(layer);
  }
}
