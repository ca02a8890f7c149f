import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { submitPending } from "../babylon/gpuTextures.js";
import { isContextLost } from "../babylon/internals.js";
import { finishAsync } from "../device/cpu/slices.js";
import type { Steps } from "../device/cpu/steps.js";
import type { TracedScene } from "../render/scene/tracedScene.js";
import { sleepAsync } from "../render/sleep.js";
import type { RayTracing } from "../runtime/rayTracing.js";
import type { BakeRequest } from "./bakeOptions.js";
import type { StillMeshes } from "./stillMeshes.js";

const POLL_MILLISECONDS = 16;

/** Thrown when meshes that were to stay put have changed. With none, the origin of the traced world has moved. */
export class SceneChanged extends Error {
  constructor(readonly meshes: AbstractMesh[]) {
    super("The scene changed during a bake");
  }
}

/** One attempt at a bake, of the scene as it is now: what it holds, and whether it may go on. */
export class Attempt {
  readonly anchor: readonly number[];
  /** Aborts when the bake is cancelled or the attempt ends. */
  readonly signal: AbortSignal;
  private readonly ending = new AbortController();
  private readonly owned: { dispose(): void }[] = [];

  constructor(
    readonly rt: RayTracing,
    readonly traced: TracedScene,
    readonly still: StillMeshes,
    readonly request: BakeRequest,
  ) {
    this.anchor = traced.anchor;
    this.signal = AbortSignal.any([request.signal, this.ending.signal]);
  }

  /** Disposes `part` with the attempt. */
  own<T extends { dispose(): void }>(part: T): T {
    this.owned.push(part);
    if (this.ending.signal.aborted) this.dispose();
    this.signal.throwIfAborted();
    return part;
  }

  runAsync<T>(steps: Steps<T>): Promise<T> {
    return finishAsync(steps, this.signal);
  }

  /** Throws if it cannot go on. */
  check(): void {
    const { rt } = this;
    this.signal.throwIfAborted();
    checkRunning(rt);
    rt.model.refresh();
    const changed = this.still.takeChanged();
    if (changed.length > 0 || `${this.traced.anchor}` !== `${this.anchor}`) throw new SceneChanged(changed);
  }

  /** Other meshes may move meanwhile, so this comes before each use of the traced scene. */
  async catchUpAsync(): Promise<void> {
    this.check();
    for (submitPending(this.rt.scene); !this.traced.update(true); this.check()) await sleepAsync(POLL_MILLISECONDS);
    this.check();
  }

  dispose(): void {
    this.ending.abort();
    for (const part of this.owned.splice(0)) part.dispose();
  }
}

export function checkRunning(rt: RayTracing): void {
  if (rt.isDisposed || isContextLost(rt.scene)) {
    throw new Error("The bake stopped: the device was lost, or the scene or its ray tracing was disposed");
  }
}
