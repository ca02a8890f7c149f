import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { gpuTextureOf, submitPending } from "../../../babylon/gpuTextures.js";
import { gpuDeviceOf, isContextLost } from "../../../babylon/internals.js";
import { destroyReleased, frameEncoderOf } from "../../../babylon/webGpuFrame.js";
import { CapacityError } from "../../../dxr/errors.js";
import { createStorageTexture } from "../../../render/backend/storageTexture.js";
import type { Accumulator } from "../accumulator.js";
import type { PathSampler } from "../pathSampler.js";
import type { PathTracer } from "../pathTracer.js";
import type { Shot } from "../shot.js";
import { SceneWatch } from "./sceneWatch.js";
import { StepPacer, timeQueueAsync } from "./stepPacer.js";
import { planTiles, wholeTile, type Tile } from "./tiles.js";

/** What stills need of the technique. */
export interface StillHost {
  readonly tracer: PathTracer;
  readonly sampler: PathSampler;
  /** Those that are being traced. */
  readonly stills: Set<Shot>;
  readonly isDisposed: boolean;
  /** Brings the traced scene up to date. The result changes with it. */
  catchUp(): string;
  /** The samples of the picture on screen, if it is this shot. */
  samplesOnScreen(shot: Shot): Accumulator | null;
}

export interface StillJob {
  readonly shot: Shot;
  readonly samples: number;
  readonly denoise: boolean;
  readonly signal: AbortSignal;
  /** By `performance.now()`. Tiles get fewer samples to be done by then. */
  readonly deadline?: number;
  /** Whether it may go on from the samples on screen, which must then rest. */
  readonly usesScreen?: boolean;
  onProgress?(fraction: number): void;
  /** Called with each finished tile, and again if the still restarts. */
  readTileAsync?(accumulator: Accumulator, tile: Tile): Promise<unknown>;
  /** Called with the picture, while the scene is still as it was traced. */
  finishAsync?(picture: BaseTexture): Promise<unknown>;
}

/** Throws if a still cannot go on. */
export function checkRunning(host: StillHost, signal: AbortSignal): void {
  signal.throwIfAborted();
  if (host.isDisposed || isContextLost(host.tracer.scene)) {
    throw new Error("The path tracer stopped before the image was done: the device was lost, or ray tracing failed");
  }
}

class Still {
  private readonly scene: Scene;
  private readonly engine: WebGPUEngine;
  private accumulator: Accumulator | null = null;

  constructor(
    private readonly host: StillHost,
    private readonly job: StillJob,
    private readonly watch: SceneWatch,
    private readonly picture: BaseTexture,
  ) {
    this.scene = host.tracer.scene;
    this.engine = this.scene.getEngine() as WebGPUEngine;
  }

  /** False if the scene changed before it was done. */
  async traceAsync(): Promise<boolean> {
    const { host, job } = this;
    const { shot, deadline = Infinity } = job;
    await host.sampler.prepareAsync();
    if (this.watch.hasChanged()) return false;
    const onScreen = job.usesScreen ? host.samplesOnScreen(shot) : null;
    const tiles = onScreen ? [wholeTile(shot)] : planTiles(shot, job.denoise);
    for (const [index, tile] of tiles.entries()) {
      const accumulator = onScreen ?? this.startTile(tile);
      const now = performance.now();
      const report = (part: number): void => job.onProgress?.((index + part) / tiles.length);
      if (!(await this.refineAsync(accumulator, tile, now + (deadline - now) / (tiles.length - index), report)))
        return false;
      this.keep(accumulator, tile);
      await job.readTileAsync?.(accumulator, tile);
      checkRunning(host, job.signal);
    }
    return true;
  }

  dispose(): void {
    this.accumulator?.dispose();
  }

  private startTile({ traced }: Tile): Accumulator {
    const accumulator = (this.accumulator = this.host.sampler.accumulatorFor(traced, this.accumulator));
    accumulator.restart(false);
    submitPending(this.scene);
    destroyReleased(this.engine);
    return accumulator;
  }

  private async refineAsync(
    accumulator: Accumulator,
    { traced }: Tile,
    deadline: number,
    report: (part: number) => void,
  ): Promise<boolean> {
    const { shot, samples } = this.job;
    const pixels = traced.width * traced.height;
    const pacer = new StepPacer();
    for (let done = 0; ;) {
      // What the page has drawn meanwhile must not count as the step's time.
      pacer.noteWait(await this.timeQueueAsync());
      if (this.watch.hasChanged()) return false;
      // With a limit of 1 it finishes the round.
      const turn = accumulator.takeTurn(pacer.paths, performance.now() < deadline ? samples : 1);
      if (!turn) return true;
      this.host.sampler.trace(accumulator, turn, shot, [traced.x, traced.y]);
      const paths = turn.itemCount * turn.sampleCount;
      pacer.noteStep(paths, await this.timeQueueAsync(), turn.stride > 1 || turn.itemCount >= pixels);
      // The first round's grid reaches over the edges.
      done = Math.min(Math.max(done + paths, accumulator.sampleCount * pixels), (accumulator.sampleCount + 1) * pixels);
      report(Math.min(1, done / (samples * pixels)));
    }
  }

  private async timeQueueAsync(): Promise<number> {
    const milliseconds = await timeQueueAsync(this.scene);
    checkRunning(this.host, this.job.signal);
    return milliseconds;
  }

  private keep(accumulator: Accumulator, { kept, traced }: Tile): void {
    const [from, to] = [accumulator.display(this.job.denoise), this.picture].map((texture) =>
      gpuTextureOf(texture.getInternalTexture()!)!,
    );
    frameEncoderOf(this.engine).copyTextureToTexture(
      { texture: from, origin: [kept.x - traced.x, kept.y - traced.y] },
      { texture: to, origin: [kept.x, kept.y] },
      [kept.width, kept.height],
    );
  }
}

/** Makes textures, and rejects if the device has no room for them. */
export async function allocateAsync(scene: Scene, { width, height }: Shot, create: () => void): Promise<void> {
  const gpu = gpuDeviceOf(scene)!;
  gpu.pushErrorScope("out-of-memory");
  create();
  if (await gpu.popErrorScope()) throw new CapacityError(`The GPU has no memory for an image of ${width} by ${height}`);
}

/** Traces a shot tile by tile, in steps between the page's frames. The caller disposes the picture. */
export async function traceStillAsync(host: StillHost, job: StillJob): Promise<BaseTexture> {
  const { scene } = host.tracer;
  const { shot, signal } = job;
  let watch: SceneWatch | undefined;
  let picture: BaseTexture | undefined;
  let still: Still | undefined;
  host.stills.add(shot);
  try {
    watch = new SceneWatch(scene, () => {
      checkRunning(host, signal);
      const state = host.catchUp();
      checkRunning(host, signal);
      return state;
    });
    await allocateAsync(scene, shot, () => (picture = createStorageTexture(scene, "still", shot.width, shot.height)));
    still = new Still(host, job, watch, picture!);
    while (!(await still.traceAsync())) await watch.whenAtRestAsync();
    still.dispose();
    still = undefined;
    await job.finishAsync?.(picture!);
    return picture!;
  } catch (error) {
    picture?.dispose();
    // Reads from a device that is lost fail with errors that do not say so.
    checkRunning(host, signal);
    throw error;
  } finally {
    host.stills.delete(shot);
    still?.dispose();
    watch?.dispose();
  }
}
