import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { checkCount, fail } from "../dxr/errors.js";
import { checkBounds, type ProbeBounds } from "../effects/illumination/probeBounds.js";
import { checkOptions } from "../queries/queryOptions.js";

/** Options of `BakeLightingAsync`. */
export interface BakeOptions {
  /** Texels along one unit of the world. Default: as many as fill one page. */
  texelsPerUnit?: number;
  /** The most texels on a side of a page, from 16 to 4,096. Default 2,048. */
  size?: number;
  /** Paths from each texel. Default 64, or 256 from each vertex. */
  samples?: number;
  /** How often light may bounce before it arrives. Default 16. */
  maxBounces?: number;
  /** Default true. Vertices and probes are never denoised. */
  denoise?: boolean;
  /** Bakes the lights' direct term and its shadows too, and takes those lights off the materials. Default false. */
  directLight?: boolean;
  /** Bakes only ambient occlusion, which scales the materials' own ambient light. Default false. */
  occlusionOnly?: boolean;
  /** For `occlusionOnly`: how far away a surface still occludes. Default: a sixteenth of the scene's diagonal. */
  occlusionRadius?: number;
  /** Bakes a value for each vertex, with no charts. Default false. */
  toVertices?: boolean;
  /**
   * Whether a mesh stays put. The others cast nothing, and are lit by the probes.
   * Default: it is not skinned, animated, a billboard or moved by physics.
   */
  predicate?: (mesh: AbstractMesh) => boolean;
  /** Between probes. Default: what gives about 4,000. */
  probeSpacing?: number;
  /** Where moving meshes may go. Default: the box around what is baked. */
  probeBounds?: ProbeBounds;
  /** Called with the part that is done, from 0 to 1. It falls back if a baked mesh moves and the bake restarts. */
  onProgress?: (fraction: number) => void;
  /** Cancels it. The promise then rejects with the signal's reason, and the scene is as it was. */
  signal?: AbortSignal;
}

type Defaulted = "size" | "samples" | "maxBounces" | "denoise" | "onProgress" | "signal";
export type BakeRequest = BakeOptions & Required<Pick<BakeOptions, Defaulted>>;

const TYPES = {
  texelsPerUnit: "number",
  size: "number",
  samples: "number",
  maxBounces: "number",
  denoise: "boolean",
  directLight: "boolean",
  occlusionOnly: "boolean",
  occlusionRadius: "number",
  toVertices: "boolean",
  predicate: "function",
  probeSpacing: "number",
  probeBounds: "object",
  onProgress: "function",
  signal: "object",
} satisfies Record<keyof BakeOptions, string>;
const LENGTHS = ["texelsPerUnit", "occlusionRadius", "probeSpacing"] as const;

/** Checks the options, and fills in the defaults that do not depend on the scene. */
export function requestBake(given?: BakeOptions | null): BakeRequest {
  checkOptions(given, TYPES);
  const options: BakeOptions = Object.fromEntries(Object.entries(given ?? {}).filter(([, value]) => value !== null));
  for (const name of LENGTHS) {
    const { [name]: value = 1 } = options;
    if (!(value > 0 && value < Infinity)) fail(name, `must be a finite number above 0, not ${value}`);
  }
  if (options.probeBounds) checkBounds("probeBounds", options.probeBounds);
  if (options.directLight && options.occlusionOnly) fail("directLight", "cannot be baked with occlusionOnly");
  const { signal = new AbortController().signal, onProgress = () => {} } = options;
  if (!(signal instanceof AbortSignal)) fail("signal", "must be an AbortSignal");
  return {
    ...options,
    size: checkCount("size", options.size ?? 2048, 4096, 16),
    samples: checkCount("samples", options.samples ?? (options.toVertices ? 256 : 64), 2 ** 20),
    maxBounces: checkCount("maxBounces", options.maxBounces ?? 16, 256, 0),
    denoise: options.denoise ?? true,
    onProgress,
    signal,
  };
}
