import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { submitPending } from "../../babylon/gpuTextures.js";
import { isReplayed } from "../../babylon/materialShaders.js";
import { isScreenshot } from "../../babylon/screenshots.js";
import { CameraPose } from "../gbuffer/cameraPose.js";
import type { MeshList } from "../gbuffer/gBuffer.js";
import { cellsFor, planGrid } from "../gbuffer/grid.js";
import { FIRST_SIGNAL_LAYER, View } from "../gbuffer/view.js";
import type { Demand } from "./demandLaw.js";
import type { EffectRunner } from "./runner.js";

/** The pixels of a moving G-buffer, before its share is taken. */
const G_BUFFER_BUDGET = 4_200_000;
/** Refining starts after so many frames with no change, so that a pause between two mouse events does not start it. */
const FRAMES_TO_STILL = 16;
/** With so many samples, the still view is less noisy than the moving one. */
const SAMPLES_TO_SHOW = 24;

export interface Size {
  readonly width: number;
  readonly height: number;
}

/**
 * One camera's two views. While anything changes, a small one is traced in each frame. Once nothing does, one of the
 * picture's own size is refined, as fast as the governor allows, and takes over. Then nothing is drawn or traced.
 * A frame that is drawn on demand traces the moving view finely and many times. That is held until the next change.
 */
export class CameraViews {
  /** The one that is being drawn, or else the one that materials read. */
  current: View;
  /** The scene's frame in which the camera last drew, and last drew or was checked. */
  frameId: number = -1;
  lastUse: number = -1;
  /** Since the last change. */
  stillFrames: number = 0;
  readonly moving: View;
  private still: View | null = null;
  private readonly pose = new CameraPose();
  private state: string = "";
  private phase: "moving" | "held" | "drawing" | "refining" | "resting" = "moving";
  /** The still view's whole frames, and whether the one under way is its last. */
  private samples: number = 0;
  private isLastSample: boolean = false;
  /** Those of either view since the runner's count of that name last changed. */
  private freshSamples: number = 0;
  private redrawCount: number = 0;

  constructor(
    private readonly runner: EffectRunner,
    private readonly camera: Camera,
  ) {
    this.current = this.moving = new View(runner, runner.backend, camera, false);
  }

  get all(): View[] {
    return this.still ? [this.moving, this.still] : [this.moving];
  }

  /** Returns whether it drew or traced anything. */
  render(meshes: MeshList, size: Size): boolean {
    const { runner, moving, pose } = this;
    this.frameId = runner.scene.getFrameId();
    if (this.phase === "moving") moving.share = runner.governor.share;
    this.fit(moving, size);
    pose.read(this.camera);
    const state = `${runner.state} ${size.width} ${size.height}`;
    const hasChanged = moving.gBuffer.list(meshes) || state !== this.state || !pose.equals(moving.pose);
    this.state = state;
    if (hasChanged || this.isReplayed) this.wake();
    else this.stillFrames++;
    this.followRedraws();

    if (isScreenshot(this.camera.outputRenderTarget)) return this.traceScreenshot(meshes, size);
    const { demand } = runner.governor;
    if (demand && !this.isFine && !this.isReplayed) return this.traceOnDemand(meshes, size, demand);
    if (this.stillFrames >= FRAMES_TO_STILL && this.needsStill(size)) this.startStill(size);
    if (this.phase === "resting" || this.phase === "held") return false;
    if (this.phase === "moving") this.traceMoving(meshes, size);
    else this.refine(meshes);
    return true;
  }

  /** Goes back to the moving view. */
  wake(): void {
    if (this.phase !== "moving") this.still?.forget();
    this.phase = "moving";
    this.current = this.moving;
    this.stillFrames = 0;
  }

  dispose(): void {
    for (const view of this.all) view.dispose();
  }

  /** A snapshot replays the passes and the textures of the frame that it recorded. */
  private get isReplayed(): boolean {
    return isReplayed(this.runner.scene);
  }

  /** Whether the picture has been refined already. */
  private get isFine(): boolean {
    return this.phase === "resting" || this.current.isStill;
  }

  private needsStill(size: Size): boolean {
    return this.phase === "held" || (this.phase === "moving" && !this.isWhole(size));
  }

  /** That of the G-buffer, then those of the effects' grids. */
  private stridesFor(size: Size, share: number, isStill: boolean = false): number[] {
    const own = this.runner.active.flatMap((one) =>
      one.cellBudgets.map((cells) => cells * (isStill ? 1 : one.movingPart)),
    );
    return [G_BUFFER_BUDGET, ...own].map(
      (budget) => planGrid(size, cellsFor(size.width * size.height, budget, share)).stride,
    );
  }

  /** Whether the moving view is as fine as a still one would be. */
  private isWhole(size: Size): boolean {
    const { moving } = this;
    const isSame =
      String(this.stridesFor(size, moving.share).slice(1)) === String(this.stridesFor(size, 1, true).slice(1));
    return isSame && moving.width === size.width && moving.height === size.height;
  }

  private fit(view: View, size: Size): void {
    const stride = view.isStill || this.isReplayed ? 1 : Math.min(...this.stridesFor(size, view.share));
    view.pixelCount = size.width * size.height;
    view.resize(
      Math.ceil(size.width / stride),
      Math.ceil(size.height / stride),
      FIRST_SIGNAL_LAYER + this.runner.layerCount,
    );
  }

  /** For a share that was not known as the frame began. */
  private refit(meshes: MeshList, size: Size, share: number): void {
    const { moving } = this;
    if (share === moving.share) return;
    moving.share = share;
    this.fit(moving, size);
    moving.gBuffer.list(meshes);
  }

  /** A render target that keeps drawing is no reason to go back to the moving view, but the picture cannot rest. */
  private followRedraws(): void {
    const { redrawCount } = this.runner;
    if (redrawCount === this.redrawCount) return;
    this.redrawCount = redrawCount;
    this.freshSamples = 0;
    if (this.phase === "resting") this.phase = this.current.isStill ? "refining" : "moving";
  }

  private traceScreenshot(meshes: MeshList, size: Size): boolean {
    if (this.isFine) return false;
    this.traceAtOnce(meshes, size, { share: 1, samples: SAMPLES_TO_SHOW });
    return true;
  }

  private traceOnDemand(meshes: MeshList, size: Size, demand: Demand): boolean {
    const { runner } = this;
    if (this.phase !== "held" || demand.share !== this.moving.share) {
      // What is left of another picture would stay on screen.
      this.moving.forget();
      this.freshSamples = 0;
    }
    const count = this.traceAtOnce(meshes, size, demand);
    runner.governor.noteSamples(count);
    this.freshSamples += count;
    this.phase = demand.share === 1 && runner.isConverged(this.freshSamples) ? "resting" : "held";
    return true;
  }

  /** For a frame that has no time to refine. Returns the frames of samples that it has traced. */
  private traceAtOnce(meshes: MeshList, size: Size, { share, samples }: Demand): number {
    const { runner, moving } = this;
    const count = Math.min(samples, SAMPLES_TO_SHOW, runner.stillSamples);
    this.wake();
    this.refit(meshes, size, share);
    moving.draw();
    for (let i = 0; i < count; i++) {
      moving.isRepeating = i > 0;
      runner.trace(moving, i === 0);
      moving.previousPose.read(this.camera);
      // One long submission could have the system reset the GPU.
      if (runner.scene.getEngine().isWebGPU) submitPending(runner.scene);
    }
    moving.isRepeating = false;
    return count;
  }

  private traceMoving(meshes: MeshList, size: Size): void {
    const { runner, moving } = this;
    this.refit(meshes, size, runner.governor.share);
    runner.governor.noteWork(true);
    moving.draw();
    runner.trace(moving, true);
    const samples = Math.min(this.stillFrames, ++this.freshSamples);
    if (this.stillFrames >= FRAMES_TO_STILL && runner.isConverged(samples)) this.phase = "resting";
  }

  private startStill(size: Size): void {
    this.still ??= new View(this.runner, this.runner.backend, this.camera, true);
    this.fit(this.still, size);
    this.phase = "drawing";
    this.samples = -1;
  }

  private refine(meshes: MeshList): void {
    const { runner } = this;
    const still = this.still!;
    // It is drawn until its shaders are ready.
    if (this.phase === "drawing" && (still.gBuffer.list(meshes) || this.samples < 0)) {
      this.samples = 0;
      this.current = still;
      still.draw();
      this.current = this.moving;
      return;
    }
    this.phase = "refining";
    if (still.queue.isEmpty) {
      this.isLastSample = runner.isConverged(Math.min(this.samples + 1, ++this.freshSamples));
      runner.trace(still, this.samples === 0);
    }
    still.queue.run(runner.governor.restShare);
    if (!still.queue.isEmpty) return;
    if (++this.samples >= Math.min(SAMPLES_TO_SHOW, runner.stillSamples)) this.current = still;
    if (!this.isLastSample || this.freshSamples === 0) return;
    this.phase = "resting";
    still.forget();
  }
}
