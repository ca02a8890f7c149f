import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { submitPending } from "../../babylon/gpuTextures.js";
import { gpuDeviceOf } from "../../babylon/internals.js";
import { destroyReleased, frameEncoderOf } from "../../babylon/webGpuFrame.js";
import { MAP_READ, STORAGE_USAGE, Usage } from "../../device/gpu/webgpu.js";
import { CapacityError } from "../../dxr/errors.js";
import { createPathKernel } from "../../effects/pathTracer/pathKernel.js";
import type { Size } from "../../effects/pathTracer/shot.js";
import { StepPacer, timeQueueAsync } from "../../effects/pathTracer/still/stepPacer.js";
import type { Kernel, Resources } from "../../render/backend/backend.js";
import { StillDenoiser } from "../../render/denoise/still/stillDenoiser.js";
import { groupsOver } from "../../render/gbuffer/grid.js";
import type { TracedScene } from "../../render/scene/tracedScene.js";
import { link } from "../../shader/module.js";
import finishTile from "./finishTile.wgsl";
import gatherSums from "./gatherSums.wgsl";
import links from "./links.wgsl";
import linkTexels from "./linkTexels.wgsl";
import type { Locator, Window } from "./locator.js";
import occludeSites from "./occludeSites.wgsl";
import placeSites from "./placeSites.wgsl";
import traceSites from "./traceSites.wgsl";

/** Those of a texel that finishTile.wgsl has written. */
export const FINISHED_WORDS = 3;
const TEXEL_BYTES = { sites: 32, anchors: 32, sums: 48, links: 4, finished: 4 * FINISHED_WORDS };
/** Finding a site costs about as much as a path, so many samples share one. A texel should still get this many sites. */
const MAX_SAMPLES_PER_SITE = 8;
const MIN_SITES = 16;
/** For steps while no frames are drawn, which they could delay. */
const UNWATCHED_MILLISECONDS = 60;
const STRIDES = [7919, 7907];

export interface WindowJob {
  readonly window: Window;
  readonly locator: Locator;
  readonly samples: number;
  readonly denoise: boolean;
  /** The shader's `BakeSettings`, but for what the job itself says. */
  readonly settings: object;
  /** Brings the traced scene up to date, or throws if the bake cannot go on. Gives the table of surfaces. */
  catchUpAsync(): Promise<object>;
  onProgress(part: number): void;
}

/** Kernels that run over all of a window's texels, with the shader's `Turn` but for its items. */
interface Sweep {
  readonly kernels: readonly Pick<Kernel, "dispatch">[];
  readonly pacer: StepPacer;
  readonly turn: { round: number; firstSample: number; sampleCount: number };
  /** The paths of each texel, if it traces any. */
  readonly paths?: number;
}

function countItems({ width, height }: Size): number {
  return 64 * Math.ceil(width / 8) * Math.ceil(height / 8);
}

/** Firefox tells of finished work only every 100 ms. If that counted as work, steps would never grow. */
async function timeIdleQueueAsync(scene: Scene): Promise<number> {
  await timeQueueAsync(scene);
  return Math.min(await timeQueueAsync(scene), await timeQueueAsync(scene));
}

/** Traces, denoises and reads back one window of texels at a time, in steps between the page's frames. */
export class WindowTracer {
  private readonly gpu: GPUDevice;
  private readonly kernels: Record<"place" | "trace" | "link" | "gather" | "finish", Kernel>;
  private buffers = {} as Record<keyof typeof TEXEL_BYTES | "readable", GPUBuffer>;
  private denoiser: StillDenoiser | null = null;
  private isDisposed: boolean = false;
  private frameId: number;
  private lastFrameAt: number = -Infinity;
  private idleWait: number | undefined;

  constructor(
    private readonly scene: Scene,
    private readonly traced: TracedScene,
    isOcclusionOnly: boolean,
  ) {
    this.gpu = gpuDeviceOf(scene)!;
    this.frameId = scene.getEngine().frameId;
    const occlude = (): Kernel => traced.createKernel("bake occlusion", occludeSites);
    this.kernels = {
      place: traced.createKernel("bake sites", placeSites),
      trace: isOcclusionOnly ? occlude() : createPathKernel(traced, this.gpu, "bake paths", traceSites),
      link: traced.createKernel("bake links", linkTexels),
      gather: traced.backend.createKernel("bake gather", link(gatherSums)),
      finish: traced.backend.createKernel("bake finish", link(finishTile)),
    };
  }

  prepareAsync(): Promise<unknown> {
    const kernels = Object.values(this.kernels).map((kernel) => kernel.prepareAsync());
    return Promise.all([...kernels, StillDenoiser.prepareAsync(this.traced.backend, links)]);
  }

  /** Makes room for any of these windows. */
  async allocateAsync(windows: readonly Size[]): Promise<void> {
    const { gpu } = this;
    this.checkAlive();
    const most = (measure: (size: Size) => number): number => windows.reduce((a, b) => Math.max(a, measure(b)), 0);
    const items = most(countItems);
    const create = (name: string, bytes: number, usage: number = STORAGE_USAGE): [string, GPUBuffer] => [
      name,
      gpu.createBuffer({ label: `ray tracing bake ${name}`, size: items * bytes, usage }),
    ];
    this.release();
    gpu.pushErrorScope("out-of-memory");
    const buffers = Object.entries(TEXEL_BYTES).map(([name, bytes]) => create(name, bytes));
    buffers.push(create("readable", TEXEL_BYTES.finished, MAP_READ | Usage.CopyDestination));
    this.buffers = Object.fromEntries(buffers) as typeof this.buffers;
    const [width, height] = (["width", "height"] as const).map((side) => most((size) => size[side]));
    this.denoiser = new StillDenoiser(this.traced.backend, width, height, links);
    if (await gpu.popErrorScope()) throw new CapacityError("The GPU has no memory for a bake. Try a smaller size");
  }

  /** Gives the window's finished texels, row by row. */
  async traceAsync(job: WindowJob): Promise<Uint32Array> {
    const { window, locator, samples } = job;
    const { sums, finished, readable } = this.buffers;
    const resources = this.describe(job);
    this.checkAlive();
    locator.startWindow?.(window);
    this.encoder.clearBuffer(sums);
    for (const sweep of this.listSweeps(job)) await this.runAsync(job, resources, sweep);
    await job.catchUpAsync();
    this.checkAlive();
    const denoiser = this.denoiser!;
    this.kernels.gather.dispatch({ ...resources, ...denoiser.inputs }, groupsOver(window));
    const signals =
      job.denoise && !locator.isScattered ? denoiser.run(window, samples, resources) : denoiser.inputs.signals;
    this.kernels.finish.dispatch({ ...resources, signals }, groupsOver(window));
    const size = TEXEL_BYTES.finished * window.width * window.height;
    this.encoder.copyBufferToBuffer(finished, 0, readable, 0, size);
    submitPending(this.scene);
    await readable.mapAsync(MAP_READ, 0, size);
    const words = new Uint32Array(readable.getMappedRange(0, size)).slice();
    readable.unmap();
    return words;
  }

  dispose(): void {
    this.isDisposed = true;
    this.release();
  }

  /** Another part of the bake may have failed during any wait. */
  private checkAlive(): void {
    if (this.isDisposed) throw new Error("The bake has ended");
  }

  private release(): void {
    if (!this.denoiser) return;
    this.denoiser.dispose();
    this.denoiser = null;
    submitPending(this.scene);
    for (const buffer of Object.values(this.buffers)) buffer.destroy();
    destroyReleased(this.scene.getEngine() as WebGPUEngine);
  }

  private get encoder(): GPUCommandEncoder {
    return frameEncoderOf(this.scene.getEngine() as WebGPUEngine);
  }

  private describe({ window, locator, samples, settings }: WindowJob): Resources {
    const { x, y, width, height, page } = window;
    const blockStride = STRIDES.find((prime) => (countItems(window) / 64) % prime !== 0)!;
    return {
      ...Object.fromEntries(Object.entries(this.buffers).map(([name, buffer]) => [name, { buffer }])),
      tile: { corner: [x, y], size: [width, height], page, blockStride },
      bake: { ...settings, sampleCount: samples, isScattered: locator.isScattered },
      probes: { spacing: locator.spacing ?? [0, 0, 0] },
    };
  }

  private *listSweeps({ window, locator, samples }: WindowJob): Generator<Sweep> {
    const { place, trace, link: linker } = this.kernels;
    const [anchoring, placing, tracing] = [new StepPacer(), new StepPacer(), new StepPacer()];
    const none = { firstSample: 0, sampleCount: 0 };
    for (let round = 0; round < locator.anchorRounds; round++) {
      yield { kernels: [locator, place], pacer: anchoring, turn: { ...none, round } };
    }
    const perSite = locator.spacing ? samples : Math.min(Math.ceil(samples / MIN_SITES), MAX_SAMPLES_PER_SITE);
    for (let round = 0, firstSample = 0; firstSample < samples; round++) {
      const end = Math.min(firstSample + perSite, samples);
      yield { kernels: [locator, place], pacer: placing, turn: { round, firstSample, sampleCount: end - firstSample } };
      // A step lasts as long as its slowest thread, so a thread takes several samples only once all texels fit in one.
      for (let paths; firstSample < end; firstSample += paths) {
        paths = Math.min(Math.max(Math.floor(tracing.paths / countItems(window)), 1), end - firstSample);
        yield { kernels: [trace], pacer: tracing, turn: { round, firstSample, sampleCount: paths }, paths };
      }
    }
    if (!locator.isScattered) yield { kernels: [linker], pacer: placing, turn: { ...none, round: 0 } };
  }

  private async runAsync(job: WindowJob, shared: Resources, { kernels, pacer, turn, paths }: Sweep): Promise<void> {
    const { scene } = this;
    const items = countItems(job.window);
    for (let firstItem = 0; firstItem < items;) {
      const { frameId } = scene.getEngine();
      if (frameId !== this.frameId) [this.frameId, this.lastFrameAt] = [frameId, performance.now()];
      const isWatched = performance.now() - this.lastFrameAt < 4 * UNWATCHED_MILLISECONDS;
      pacer.minMilliseconds = isWatched ? 0 : UNWATCHED_MILLISECONDS;
      pacer.noteWait(isWatched ? await timeQueueAsync(scene) : (this.idleWait ??= await timeIdleQueueAsync(scene)));
      const surfaces = await job.catchUpAsync();
      this.checkAlive();
      // The rest is shared out evenly, so that no last step is too small to fill the GPU.
      const left = items - firstItem;
      const itemCount = paths! > 1 ? left : Math.ceil(left / Math.max(Math.round(left / pacer.paths), 1));
      const resources = { ...shared, surfaces, turn: { ...turn, firstItem, itemCount } };
      for (const kernel of kernels) kernel.dispatch(resources, [Math.ceil(itemCount / 64), 1]);
      pacer.noteStep(itemCount * (paths ?? 1), await timeQueueAsync(scene), true);
      firstItem += itemCount;
      if (paths) job.onProgress((turn.firstSample + (paths * firstItem) / items) / job.samples);
    }
  }
}
