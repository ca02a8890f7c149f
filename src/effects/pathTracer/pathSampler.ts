import { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import { gpuDeviceOf } from "../../babylon/internals.js";
import { kindOf } from "../../babylon/material/kind.js";
import type { EffectRunner } from "../../render/frame/runner.js";
import { tiltOf } from "../../render/gbuffer/cameraPose.js";
import type { Kernel } from "../../render/backend/backend.js";
import type { TracedScene } from "../../render/scene/tracedScene.js";
import { createLayeredKernel } from "../../render/shading/layeredKernel.js";
import { Accumulator, type Turn } from "./accumulator.js";
import { CameraLayers } from "./cameraLayers.js";
import catchShadows from "./catchShadows.wgsl";
import { createPathKernel } from "./pathKernel.js";
import type { Shot, Size } from "./shot.js";
import tracePaths from "./tracePaths.wgsl";

const toWorld = new Matrix();

/** Traces the paths of a shot into an accumulator. The picture on screen and stills share it. */
export class PathSampler {
  readonly layers: CameraLayers;
  private readonly traced: TracedScene;
  private readonly kernel: Kernel;
  private readonly catcherKernel: Kernel;

  constructor(private readonly runner: EffectRunner) {
    const traced = (this.traced = runner.traced);
    this.layers = new CameraLayers(runner.scene, traced.tables);
    this.kernel = createPathKernel(traced, gpuDeviceOf(runner.scene)!, "paths", tracePaths);
    this.catcherKernel = createLayeredKernel(traced, "shadow catchers", catchShadows);
  }

  prepareAsync(): Promise<unknown> {
    const mayCatch = this.runner.scene.materials.some((material) => kindOf(material) === "catcher");
    const kernels = this.kernelsFor(mayCatch).map((kernel) => kernel.prepareAsync());
    return Promise.all([...kernels, Accumulator.prepareAsync(this.traced.backend)]);
  }

  /** `old` if it will do. Otherwise it is disposed. */
  accumulatorFor({ width, height }: Size, old: Accumulator | null): Accumulator {
    const { hasCatchers } = this.traced.tables.groups;
    if (old?.width === width && old.height === height && old.hasCatchers === hasCatchers) return old;
    old?.dispose();
    return new Accumulator(this.runner.scene, this.traced.backend, width, height, hasCatchers);
  }

  /** All that the shot's samples depend on. */
  inputsOf(shot: Shot): string {
    return `${Object.values(this.describe(shot))} ${this.traced.tables.version}`;
  }

  /** @param corner The pixel of the shot at which the accumulator starts, from the bottom left. */
  trace(accumulator: Accumulator, turn: Turn, shot: Shot, corner: readonly number[] = [0, 0]): void {
    accumulator.add(turn, this.kernelsFor(accumulator.hasCatchers), { ...this.describe(shot), corner });
  }

  private kernelsFor(hasCatchers: boolean): Kernel[] {
    return hasCatchers ? [this.kernel, this.catcherKernel] : [this.kernel];
  }

  /** The shader's `PathCamera`, but for the corner. */
  private describe(shot: Shot): Record<string, number | number[]> {
    const { m } = shot.view.invertToRef(toWorld);
    const p = shot.projection.m;
    const eye = shot.eye.asArray().map((x, axis) => x - this.traced.anchor[axis]);
    const tilt = tiltOf(p);
    // A step in y that keeps its depth.
    const axes = Array.from({ length: 12 }, (_, i) => (i >> 2 === 1 ? m[i] - tilt * m[i + 4] : m[i]));
    return {
      toWorld: [...axes, ...eye, 1],
      lens: [p[0], p[5] - tilt * p[9], p[8], p[9]],
      shift: [p[12], p[13], p[11], p[15]],
      size: [shot.width, shot.height],
      near: shot.minZ,
      forward: this.runner.scene.useRightHandedSystem ? -1 : 1,
      seen: this.layers.casterSetOf(shot.layerMask),
      maxBounces: shot.maxBounces,
      apertureRadius: shot.apertureRadius,
      focusDistance: shot.focusDistance,
    };
  }
}
