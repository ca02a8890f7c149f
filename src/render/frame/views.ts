import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { PassKind } from "../composite/materialPlugin.js";
import { graphTasks } from "./graphPasses.js";
import type { EffectRunner } from "./runner.js";
import type { MeshList } from "../gbuffer/gBuffer.js";
import { FIRST_SIGNAL_LAYER, View } from "../gbuffer/view.js";

/** A camera that has not drawn for this many frames gives its textures back. */
const IDLE_FRAMES = 120;

/** Both eyes in one draw would need two G-buffers at once. */
function isMultiview(camera: Camera): boolean {
  return (camera.outputRenderTarget?.getViewCount() ?? 1) > 1;
}

function passIdOf(camera: Camera): number {
  return camera.outputRenderTarget?.renderPassId ?? camera.renderPassId;
}

/** A scene's views: one for each camera that draws. */
export class Views {
  private readonly scene: Scene;
  private readonly byCamera = new Map<Camera, View>();

  constructor(private readonly runner: EffectRunner) {
    this.scene = runner.scene;
  }

  /** The active camera's, if it is of this frame. */
  get current(): View | null {
    const view = this.byCamera.get(this.scene.activeCamera!);
    return view?.frameId === this.scene.getFrameId() ? view : null;
  }

  passKind(passId: number): PassKind {
    for (const view of this.byCamera.values()) if (view.gBuffer.passId === passId) return "surface";
    for (const { rendererTask } of graphTasks.get(this.scene) ?? []) {
      if (rendererTask.objectRenderer.renderPassId === passId) return "screen";
    }
    const isOwn = (camera: Camera): boolean =>
      (passId === passIdOf(camera) || passId === camera.renderPassId) && !isMultiview(camera);
    const cameras = [...this.scene.cameras, ...this.byCamera.keys()];
    // Pass 0 is for checks that run with no camera.
    return passId === 0 || cameras.some(isOwn) ? "screen" : "other";
  }

  /** Whether the G-buffers' shaders have compiled. */
  isReady(): boolean {
    const { scene, runner } = this;
    if (runner.layerCount === 0) return true;
    const active = scene.activeCameras?.length ? scene.activeCameras : [scene.activeCamera];
    const inGraph = [...(graphTasks.get(scene) ?? [])].map(({ rendererTask }) => rendererTask.camera);
    return (scene.frameGraph ? inGraph : active)
      .flatMap((camera) => (camera?.rigCameras.length ? camera.rigCameras : camera ? [camera] : []))
      .map((camera) => this.viewOf(camera).gBuffer.isReady())
      .every(Boolean);
  }

  /** Draws a camera's G-buffer. Null if none is needed. */
  render(camera: Camera, meshes: MeshList, targetSize?: { width: number; height: number }): View | null {
    const { layerCount } = this.runner;
    if (layerCount === 0 || isMultiview(camera)) return null;
    const engine = this.scene.getEngine();
    const { width, height } = targetSize ??
      camera.outputRenderTarget?.getSize() ?? {
        width: engine.getRenderWidth(true),
        height: engine.getRenderHeight(true),
      };
    const { viewport } = camera;
    const view = this.viewOf(camera);
    view.resize(
      Math.max(1, Math.round(width * viewport.width)),
      Math.max(1, Math.round(height * viewport.height)),
      FIRST_SIGNAL_LAYER + layerCount,
    );
    view.render(meshes, this.runner.traced.anchor);
    return view;
  }

  /** Frees what `owner` keeps in every view. */
  release(owner: object): void {
    for (const view of this.byCamera.values()) view.release(owner);
  }

  dropUnused(): void {
    for (const [camera, view] of this.byCamera) {
      if (!camera.isDisposed() && this.scene.getFrameId() - view.lastUse < IDLE_FRAMES) continue;
      view.dispose();
      this.byCamera.delete(camera);
    }
  }

  clear(): void {
    for (const view of this.byCamera.values()) view.dispose();
    this.byCamera.clear();
  }

  private viewOf(camera: Camera): View {
    let view = this.byCamera.get(camera);
    if (!view) this.byCamera.set(camera, (view = new View(this.runner, this.runner.backend, camera)));
    view.lastUse = this.scene.getFrameId();
    return view;
  }
}
