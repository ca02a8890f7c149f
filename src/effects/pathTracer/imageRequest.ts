import { checkCount, fail } from "../../dxr/errors.js";
import type { GuideImages, PathTracer, RadianceImage } from "./pathTracer.js";
import { mainCameraOf, takeShot, viewportSizeOf, withSquarePixels, type Shot } from "./shot.js";

/** Options of `PathTracer.renderImageAsync`. */
export interface RenderImageOptions {
  /** In pixels, up to 8,192. A side that is left out follows from the other. Default: the camera's picture. */
  width?: number;
  height?: number;
  /** For each pixel. Default 256, or the tracer's `maxSamples` if that is less. */
  samples?: number;
  /** Default: the tracer's `denoise`. */
  denoise?: boolean;
  /** Leaves the skybox, background ground, clear colour and layers out of the PNG. Caught shadows stay. Default false. */
  transparentBackground?: boolean;
  /** Whether the result has `guides`. Default false. */
  guides?: boolean;
  /** Called with the part that is done, from 0 to 1. It falls back if a change of the scene restarts the image. */
  onProgress?: (fraction: number) => void;
  /** Cancels it. The promise then rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** A still. `data` has what rays see alone, and is denoised if that was asked for. */
export interface RenderedImage extends RadianceImage {
  /** The finished picture: toned by the scene's image processing, with the backdrop, lines, sprites and particles. */
  png: Blob;
  /** If the option `guides` was set. */
  guides?: GuideImages;
}

export type ImageRequest = Required<Omit<RenderImageOptions, "width" | "height">> & { readonly shot: Shot };

/** The largest texture of a device with default limits. */
const MAX_SIDE = 8192;
const DEFAULT_SAMPLES = 256;
/** Shaders count samples in floats. */
const MAX_SAMPLES = 2 ** 24;

/** Checks the options, fills in their defaults, and notes where the camera is. */
export function requestImage(tracer: PathTracer, options: RenderImageOptions, disposal: AbortSignal): ImageRequest {
  const { scene } = tracer;
  const { onProgress = () => {}, signal } = options;
  if (typeof onProgress !== "function") fail("onProgress", "must be a function");
  if (signal && !(signal instanceof AbortSignal)) fail("signal", "must be an AbortSignal");
  signal?.throwIfAborted();
  const camera = mainCameraOf(scene) ?? fail("scene", "has no active camera to render an image from");
  const engine = scene.getEngine();
  const canvas = { width: engine.getRenderWidth(true), height: engine.getRenderHeight(true) };
  const shown = viewportSizeOf(camera, camera.outputRenderTarget?.getSize() ?? canvas);
  const [givenWidth, givenHeight] = (["width", "height"] as const).map((side) =>
    options[side] === undefined ? undefined : checkCount(side, options[side], MAX_SIDE),
  );
  const scale = givenWidth ? givenWidth / shown.width : (givenHeight ?? shown.height) / shown.height;
  const width = givenWidth ?? checkCount("width", Math.max(1, Math.round(scale * shown.width)), MAX_SIDE);
  const height = givenHeight ?? checkCount("height", Math.max(1, Math.round(scale * shown.height)), MAX_SIDE);
  return {
    shot: withSquarePixels(takeShot(camera, tracer, { width, height }), camera),
    samples: checkCount("samples", options.samples ?? Math.min(DEFAULT_SAMPLES, tracer.maxSamples), MAX_SAMPLES),
    denoise: !!(options.denoise ?? tracer.denoise),
    transparentBackground: !!options.transparentBackground,
    guides: !!options.guides,
    onProgress,
    signal: signal ? AbortSignal.any([signal, disposal]) : disposal,
  };
}
