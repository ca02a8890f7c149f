import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { isScreenshot } from "../../babylon/screenshots.js";
import type { PassKind } from "../composite/materialPlugin.js";
import { graphTasks } from "./graphPasses.js";
import type { EffectRunner } from "./runner.js";
import type { MeshList } from "../gbuffer/gBuffer.js";
import type { View } from "../gbuffer/view.js";
import { CameraViews, type Size } from "./cameraViews.js";

/** A camera that has not drawn for this many frames gives its textures back. */
const IDLE_FRAMES = 120;

/** Both eyes in one draw would need two G-buffers at once. */
function isMultiview(camera: Camera): boolean {
  return (camera.outputRenderTarget?.getViewCount() ?? 1) > 1;
}

function passIdOf(camera: Camera): number {
  return camera.outputRenderTarget?.renderPassId ?? camera.renderPassId;
}

/** A scene's views: those of each camera that draws. */
export class Views {
  private readonly scene: Scene;
  private readonly byCamera = new Map<Camera, CameraViews>();

  constructor(private readonly runner: EffectRunner) {
    this.scene = runner.scene;
  }

  /** The active camera's, if it is of this frame. */
  get current(): View | null {
    const views = this.byCamera.get(this.scene.activeCamera!);
    return views?.frameId === this.scene.getFrameId() ? views.current : null;
  }

  /** The frames since any camera that drew in the last one saw a change. */
  get stillFrames(): number {
    const drawn = [...this.byCamera.values()].filter(({ frameId }) => frameId >= this.scene.getFrameId() - 1);
    return Math.min(...drawn.map(({ stillFrames }) => stillFrames));
  }

  passKind(passId: number): PassKind {
    for (const { all } of this.byCamera.values()) {
      if (all.some(({ gBuffer }) => gBuffer.passId === passId)) return "surface";
    }
    for (const { rendererTask } of graphTasks.get(this.scene) ?? []) {
      if (rendererTask.objectRenderer.renderPassId === passId) return "screen";
    }
    const isOwn = (camera: Camera): boolean =>
      (passId === passIdOf(camera) || passId === camera.renderPassId) && !isMultiview(camera);
    const cameras = [...this.scene.cameras, ...this.byCamera.keys()];
    // Pass 0 is for checks that run with no camera.
    if (passId === 0 || cameras.some(isOwn)) return "screen";
    return this.scene.textures.some((one) => isScreenshot(one) && one.renderPassId === passId) ? "screen" : "other";
  }

  /** Whether the G-buffers' shaders have compiled. */
  isReady(): boolean {
    const { scene, runner } = this;
    if (runner.layerCount === 0) return true;
    const active = scene.activeCameras?.length ? scene.activeCameras : [scene.activeCamera];
    const inGraph = [...(graphTasks.get(scene) ?? [])].map(({ rendererTask }) => rendererTask.camera);
    return (scene.frameGraph ? inGraph : active)
      .flatMap((camera) => (camera?.rigCameras.length ? camera.rigCameras : camera ? [camera] : []))
      .map((camera) => this.viewsOf(camera).moving.gBuffer.isReady())
      .every(Boolean);
  }

  /** Brings a camera's signals up to date. Returns whether it drew or traced anything. */
  render(camera: Camera, meshes: MeshList, targetSize?: Size): boolean {
    if (this.runner.layerCount === 0 || isMultiview(camera)) return false;
    const engine = this.scene.getEngine();
    const { width, height } = targetSize ??
      camera.outputRenderTarget?.getSize() ?? {
        width: engine.getRenderWidth(true),
        height: engine.getRenderHeight(true),
      };
    const { viewport } = camera;
    return this.viewsOf(camera).render(meshes, {
      width: Math.max(1, Math.round(width * viewport.width)),
      height: Math.max(1, Math.round(height * viewport.height)),
    });
  }

  /** Frees what `owner` keeps in every view. */
  release(owner: object): void {
    for (const views of this.byCamera.values()) {
      views.wake();
      views.moving.release(owner);
    }
  }

  dropUnused(): void {
    for (const [camera, views] of this.byCamera) {
      if (!camera.isDisposed() && this.scene.getFrameId() - views.lastUse < IDLE_FRAMES) continue;
      views.dispose();
      this.byCamera.delete(camera);
    }
  }

  clear(): void {
    for (const views of this.byCamera.values()) views.dispose();
    this.byCamera.clear();
  }

  private viewsOf(camera: Camera): CameraViews {
    let views = this.byCamera.get(camera);
    if (!views) this.byCamera.set(camera, (views = new CameraViews(this.runner, camera)));
    views.lastUse = this.scene.getFrameId();
    return views;
  }
}
