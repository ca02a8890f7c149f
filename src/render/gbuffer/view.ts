import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { RawTexture2DArray } from "@babylonjs/core/Materials/Textures/rawTexture2DArray.js";
import { forgetBindings } from "../../babylon/materialShaders.js";
import { CameraPose } from "./cameraPose.js";
import type { EffectRunner } from "../frame/runner.js";
import { SurfaceBuffer, type MeshList } from "./gBuffer.js";

interface Disposable {
  dispose(): void;
}

/** What one camera sees: its surface buffer, the signals that effects trace from it, and what they keep between frames. */
export class View {
  readonly surfaces: SurfaceBuffer;
  /** Half floats, at the size of the surface buffer. Materials read them. */
  signals: RawTexture2DArray | null = null;
  width: number = 0;
  height: number = 0;
  pose = new CameraPose();
  previousPose = new CameraPose();
  /** Counts the times it was drawn. */
  frame: number = 0;
  /** The scene's frame in which it was last drawn, and last drawn or checked. */
  frameId: number = -1;
  lastUse: number = -1;
  private readonly kept = new Map<object, Disposable>();

  constructor(
    runner: EffectRunner,
    readonly camera: Camera,
  ) {
    this.surfaces = new SurfaceBuffer(runner, camera);
  }

  /** What `owner` keeps here. It is disposed when the view changes size or goes. */
  keep<T extends Disposable>(owner: object, create: () => T): T {
    if (!this.kept.has(owner)) this.kept.set(owner, create());
    return this.kept.get(owner) as T;
  }

  release(owner: object): void {
    this.kept.get(owner)?.dispose();
    this.kept.delete(owner);
  }

  resize(width: number, height: number, layerCount: number): void {
    if (width === this.width && height === this.height && layerCount === this.signals?.depth) return;
    const scene = this.camera.getScene();
    this.releaseAll();
    this.width = width;
    this.height = height;
    this.surfaces.resize(width, height);
    this.signals = new RawTexture2DArray(
      null,
      width,
      height,
      layerCount,
      Constants.TEXTUREFORMAT_RGBA,
      scene,
      false,
      false,
      Constants.TEXTURE_NEAREST_SAMPLINGMODE,
      Constants.TEXTURETYPE_HALF_FLOAT,
      Constants.TEXTURE_CREATIONFLAG_STORAGE,
    );
    this.signals.name = "ray tracing signals";
    scene.removeTexture(this.signals);
    forgetBindings(scene);
  }

  render(meshes: MeshList): void {
    [this.pose, this.previousPose] = [this.previousPose, this.pose];
    this.pose.read(this.camera);
    this.frame++;
    this.frameId = this.camera.getScene().getFrameId();
    this.surfaces.render(meshes, this.pose);
  }

  dispose(): void {
    this.releaseAll();
    this.surfaces.dispose();
  }

  private releaseAll(): void {
    for (const owner of this.kept.keys()) this.release(owner);
    this.signals?.dispose();
    this.signals = null;
  }
}
