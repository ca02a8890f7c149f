import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { RawTexture2DArray } from "@babylonjs/core/Materials/Textures/rawTexture2DArray.js";
import { forgetBindings } from "../../babylon/materialShaders.js";
import { pack, recordOf } from "../../shader/records.js";
import type { Backend, Resources } from "../backend/backend.js";
import { CameraPose } from "./cameraPose.js";
import { GBuffer, type GBufferHost, type MeshList } from "./gBuffer.js";
import { GridImages, type Grid } from "./grid.js";
import surface from "./surface.wgsl";

/** The layers before the effects' own hold what surfaceGuide.wgsl writes. */
export const FIRST_SIGNAL_LAYER = 1;

interface Disposable {
  dispose(): void;
}

/** What one camera sees: its G-buffer, the signals that effects trace from it, and what they keep between frames. */
export class View {
  readonly gBuffer: GBuffer;
  /** Half floats, at the size of the G-buffer. Materials read them. */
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
  /** The bindings of surface.wgsl, for this frame. */
  resources: Resources = {};
  private images: { gBuffer?: object; layers: object[] } = { layers: [] };
  private readonly scratches = new Map<number, { images: GridImages; frame: number }>();
  private readonly kept = new Map<object, Disposable>();

  constructor(
    host: GBufferHost,
    private readonly backend: Backend,
    readonly camera: Camera,
  ) {
    this.gBuffer = new GBuffer(host, camera);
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
    this.gBuffer.resize(width, height);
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

  signalLayer(layer: number): object {
    return (this.images.layers[layer] ??= this.backend.imageOf(this.signals!, layer));
  }

  /** Shared by all effects on grids of one stride: what is in them lasts until the next effect's passes. */
  scratch(grid: Grid): GridImages {
    const { frame, scratches } = this;
    const images = scratches.get(grid.stride)?.images ?? new GridImages(this.backend, grid);
    scratches.set(grid.stride, { images, frame });
    for (const [stride, other] of scratches) {
      if (other.frame < frame - 1 && scratches.delete(stride)) other.images.dispose();
    }
    return images;
  }

  /** @param anchor Shaders work in the world minus this. */
  render(meshes: MeshList, anchor: readonly number[]): void {
    [this.pose, this.previousPose] = [this.previousPose, this.pose];
    this.pose.read(this.camera);
    this.frame++;
    this.frameId = this.camera.getScene().getFrameId();
    this.gBuffer.list(meshes);
    this.gBuffer.draw(this.pose);
    const { width, height, frame } = this;
    const fields = { ...this.pose.describe(this.previousPose, anchor, height), size: [width, height], frame };
    this.resources = {
      rtView: pack(recordOf(surface, "RtView"), fields),
      rtSurfaces: (this.images.gBuffer ??= this.backend.imageOf(this.gBuffer.texture)),
    };
  }

  dispose(): void {
    this.releaseAll();
    this.gBuffer.dispose();
  }

  private releaseAll(): void {
    for (const owner of this.kept.keys()) this.release(owner);
    for (const { images } of this.scratches.values()) images.dispose();
    this.scratches.clear();
    this.images = { layers: [] };
    this.signals?.dispose();
    this.signals = null;
  }
}
