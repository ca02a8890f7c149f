import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { takeShot, viewportSizeOf, type Shot, type Size } from "./shot.js";
import type { StillHost } from "./still/traceStill.js";

/** Babylon gives a screenshot up after 30 s, and a frame graph's after 10 s. */
const MILLISECONDS = 20_000;
const GRAPH_MILLISECONDS = 6000;
/** Babylon asks at least once a second, until it gives up. */
const SILENT_MILLISECONDS = 3000;

interface Screenshot {
  readonly controller: AbortController;
  askedAt: number;
  /** Undefined until it is traced, and null if it cannot be. */
  picture?: BaseTexture | null;
  isTaken?: boolean;
}

/** Traces the pictures of Babylon's own screenshots, which wait for them. Each is known by what will draw it. */
export class Screenshots {
  private readonly all = new Map<object, Screenshot>();

  constructor(private readonly host: StillHost) {}

  get isPending(): boolean {
    return this.pending.length > 0;
  }

  private get pending(): Screenshot[] {
    return [...this.all.values()].filter(({ isTaken }) => !isTaken);
  }

  /** The first call starts to trace. */
  isReady(drawer: object, camera: Camera, targetSize: Size, isInGraph: boolean): boolean {
    const { tracer } = this.host;
    if (!tracer.isEnabled) return true;
    if (this.all.get(drawer)?.isTaken) this.drop(drawer);
    let screenshot = this.all.get(drawer);
    if (!screenshot) {
      this.all.set(drawer, (screenshot = { controller: new AbortController(), askedAt: 0 }));
      void this.traceAsync(screenshot, takeShot(camera, tracer, viewportSizeOf(camera, targetSize)), isInGraph);
    }
    screenshot.askedAt = performance.now();
    // Each puts back the engine's size as it found it, so those that overlap must end in reverse order.
    return screenshot.picture !== undefined && (isInGraph || screenshot === this.pending.at(-1));
  }

  /** The picture lasts until the scene is next brought up to date. */
  take(drawer: object): BaseTexture | null {
    const screenshot = this.all.get(drawer);
    if (screenshot) screenshot.isTaken = true;
    return screenshot?.picture ?? null;
  }

  dropAbandoned(): void {
    for (const [drawer, { isTaken, askedAt }] of this.all) {
      if (isTaken || performance.now() - askedAt > SILENT_MILLISECONDS) this.drop(drawer);
    }
  }

  dispose(): void {
    for (const drawer of this.all.keys()) this.drop(drawer);
  }

  private drop(drawer: object): void {
    const { controller, picture } = this.all.get(drawer)!;
    controller.abort();
    picture?.dispose();
    this.all.delete(drawer);
  }

  private async traceAsync(screenshot: Screenshot, shot: Shot, isInGraph: boolean): Promise<void> {
    const { host } = this;
    const { scene, maxSamples: samples, denoise } = host.tracer;
    const { signal } = screenshot.controller;
    const engine = scene.getEngine();
    const deadline = performance.now() + (isInGraph ? GRAPH_MILLISECONDS : MILLISECONDS);
    // The scene must stand still. Babylon's other screenshot stops the render loop by itself.
    const stopsLoop = isInGraph && !engine.skipFrameRender;
    if (stopsLoop) engine.skipFrameRender = true;
    try {
      const { traceStillAsync } = await import("./still/traceStill.js");
      screenshot.picture = await traceStillAsync(host, { shot, samples, denoise, signal, deadline, usesScreen: true });
    } catch (error) {
      screenshot.picture = null;
      if (!signal.aborted) Logger.Error(`The screenshot is not path traced. ${(error as Error).message}`);
    }
    if (stopsLoop) engine.skipFrameRender = false;
  }
}
