import { link } from "../../shader/module.js";
import type { Backend, Kernel, Resources } from "../backend/backend.js";
import { GridImages, type Grid } from "../gbuffer/grid.js";
import type { View } from "../gbuffer/view.js";
import type { MotionVectors } from "../motion/motionVectors.js";
import type { TracedScene } from "../scene/tracedScene.js";
import accumulateDirect from "./accumulateDirect.wgsl";
import accumulateTiled from "./accumulateTiled.wgsl";
import reproject from "./reproject.wgsl";
import smooth from "./smooth.wgsl";
import upsample from "./upsample.wgsl";

/** How one frame of a signal is filtered. */
export interface DenoiseOptions {
  /**
   * "visibility" is four separate channels from 0 to 1. "color" is linear RGB, with the share of the sky's light in
   * alpha. A "reflection" is such a colour that is filtered less the smoother its surface is.
   */
  kind: "visibility" | "color" | "reflection";
  /** Whether anything but the camera has changed since the frame before. */
  hasChanged: boolean;
  /** Smoothing passes, each reaching twice as far as the one before. Default 2. A small view gets one less. */
  iterations?: number;
  /** The most frames that are averaged, up to 127. Default: that when all is still, and fewer otherwise. */
  maxHistory?: number;
  /** The variance of a cell, relative to one ray's for visibility and to the mean's square for a colour. Default 1. */
  noise?: number;
  /** For visibility: the share of random rays' variance that its own never get below. Default 0. */
  randomness?: number;
  /** For visibility: 1 in each channel that has no noise. */
  isExact?: readonly number[];
  /** For visibility: whether the first three channels are one colour. */
  isTinted?: boolean;
  /** For visibility: what 0 becomes in each channel. */
  darkest?: readonly number[];
  /** For a colour: scales the result and not the history, so that a change shows at once. Default 1. */
  intensity?: number;
  /** For a reflection: that of the grid on which mirrors are traced. Their pixels are left alone. */
  mirrorStride?: number;
  /** Fills `input` once the history is reprojected, for rays that build on it. `common.wgsl` unpacks the guides. */
  trace?(history: Record<"warped" | "guides" | "settings", object>): void;
}

export interface DenoiserHost {
  readonly traced: TracedScene;
  readonly motion: MotionVectors;
}

type Kernels = Record<"reproject" | "accumulate" | "smooth" | "upsample", Kernel>;

const NONE: readonly number[] = [0, 0, 0, 0];
/** The range of a pass that is not the last. */
const UNCHANGED = { darkest: NONE, gain: [1, 1, 1, 1], mirrorStride: 0 };
/** Frames of history. Each reprojection blurs a little, and a change too slow to be noticed still lags. */
const HISTORY = { still: 127, cameraMoving: 24, changing: 12 };
/** The frames after which a still picture is as good as it gets. */
export const STILL_SAMPLES = HISTORY.still + 1;
/** A change is looked for this long after the last one, since each frame finds only part of it. */
const SETTLING_FRAMES = 8;

function kernelsOf(backend: Backend): Kernels {
  const accumulate = backend.hasWorkgroups ? accumulateTiled : accumulateDirect;
  const modules = Object.entries({ reproject, accumulate, smooth, upsample });
  const entries = modules.map(([name, module]) => [name, backend.createKernel(name, link(module))]);
  return Object.fromEntries(entries);
}

/** Filters one layer of a view's signals over time and space, and brings it to the view's resolution. */
export class Denoiser {
  private readonly kernels: Kernels;
  private kept: GridImages | null = null;
  private lastFrame: number = -1;
  private lastChange: number = -Infinity;

  constructor(
    private readonly host: DenoiserHost,
    private readonly view: View,
  ) {
    this.kernels = kernelsOf(host.traced.backend);
  }

  static prepareAsync({ traced, motion }: DenoiserHost): Promise<unknown> {
    return Promise.all([motion, ...Object.values(kernelsOf(traced.backend))].map((part) => part.prepareAsync()));
  }

  /** Where this frame's rays go: rgba16float, one texel for each cell. Call `resolve` before another effect asks. */
  input(grid: Grid): object {
    return this.view.scratch(grid).get("noisy");
  }

  /** Whether the layer still holds what it wrote in the frame before. */
  hasHistory({ stride }: Grid): boolean {
    return this.kept?.grid.stride === stride && this.lastFrame === this.view.frame - 1;
  }

  /** Writes a layer of the signals, or an image of their size. */
  resolve(grid: Grid, layer: number | object, options: DenoiseOptions): void {
    const { view, kernels } = this;
    // The cells of a view that is smaller than its picture are a blur already.
    const isCoarse = view.width * view.height < view.pixelCount;
    const iterations = (options.iterations ?? 2) - +isCoarse;
    const { darkest = NONE, isExact = NONE, intensity = 1, mirrorStride = 0 } = options;
    const finish = { darkest, gain: darkest.map((floor) => (1 - floor) * intensity), mirrorStride };
    const scratch = view.scratch(grid);
    const target = typeof layer === "number" ? view.signalLayer(layer) : layer;
    const settings = this.settingsFor(grid, options);
    const run = (kernel: Kernel, images: Resources, own = {}, over: Grid | View = grid, groupWidth = 8): void =>
      view.dispatch(kernel, { ...images, settings: { ...settings, ...own } }, over, { groupWidth });

    let input = scratch.get("noisy");
    if (isExact.every(Boolean)) this.dispose();
    else {
      const kept = (this.kept ??= new GridImages(this.host.traced.backend, grid));
      const [history, historyGuides] = [kept.get("history"), kept.get("history guides", "rg32uint")];
      const shared = {
        history,
        historyGuides,
        warped: scratch.get("warped"),
        guides: scratch.get("guides", "rg32uint"),
      };
      const motion = view.isStill ? null : this.host.motion.imageOf(view, grid);
      run(kernels.reproject, { ...shared, motion: motion ?? history }, { hasMotion: !!motion });
      options.trace?.({ warped: shared.warped, guides: shared.guides, settings });
      run(kernels.accumulate, { ...shared, noisy: input }, {}, grid, 16);
      input = history;
      for (let i = 0; i < iterations; i++) {
        const isLast = i === iterations - 1 && grid.stride === 1;
        const output = isLast ? target : scratch.get(i % 2 ? "noisy" : "warped");
        run(kernels.smooth, { input, guides: historyGuides, output }, { ...(isLast && finish), step: 2 ** i });
        input = output;
      }
    }
    if (input !== target) run(kernels.upsample, { input, output: target }, finish, view);
  }

  /** Frees the history. It can be used again, and starts afresh. */
  dispose(): void {
    this.kept?.dispose();
    this.kept = null;
  }

  /** The fields of `Settings` that all passes of this frame share. */
  private settingsFor(grid: Grid, options: DenoiseOptions): object {
    const { kind, hasChanged, noise = 1, isExact = NONE, isTinted = false, randomness = 0 } = options;
    let { maxHistory } = options;
    const { frame, pose, previousPose } = this.view;
    if (!this.hasHistory(grid)) this.dispose();
    this.lastFrame = frame;
    if (hasChanged && this.kept && !this.view.isRepeating) this.lastChange = frame;
    const isChanging = frame - this.lastChange < SETTLING_FRAMES;
    const isCameraStill = pose.equals(previousPose);
    maxHistory ??= isChanging ? HISTORY.changing : isCameraStill ? HISTORY.still : HISTORY.cameraMoving;
    return {
      ...UNCHANGED,
      isExact,
      stride: grid.stride,
      isColor: kind !== "visibility",
      isTinted,
      isReflection: kind === "reflection",
      skyLevel: this.host.traced.tables.sky.brightness / 2,
      noise,
      randomness,
      maxHistory: Math.min(maxHistory, 127),
      isChanging,
      isCameraStill,
      hasMotion: false,
      step: 0,
    };
  }
}
