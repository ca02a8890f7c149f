import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { RawTexture2DArray } from "@babylonjs/core/Materials/Textures/rawTexture2DArray.js";
import { forgetBindings } from "../../babylon/materialShaders.js";
import { pack, recordOf, type RecordValues } from "../../shader/records.js";
import type { Backend, Kernel, Resources } from "../backend/backend.js";
import { CameraPose } from "./cameraPose.js";
import { GBuffer, type GBufferHost } from "./gBuffer.js";
import { cellsFor, GridImages, groupsOver, planGrid, type Grid } from "./grid.js";
import { PassQueue } from "./passQueue.js";
import surface from "./surface.wgsl";

/** The layers before the effects' own hold what surfaceGuide.wgsl writes. */
export const FIRST_SIGNAL_LAYER = 1;

/** What a cell costs in a pass that traces, beside one that filters. */
export const TRACE_COST = 8;
const VIEW = recordOf(surface, "RtView");

/** How a pass runs. */
export interface PassOptions {
  /** Of one cell. Default 1. */
  cost?: number;
  /** Of its workgroup. Default 8. */
  groupWidth?: number;
}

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
  /** True while it takes further samples within one frame of the scene. Nothing changes between those. */
  isRepeating: boolean = false;
  /** Of the effects' budgets. */
  share: number = 1;
  /** Those of the camera's picture, which may be more than the G-buffer's. */
  pixelCount: number = 0;
  /** Where a still view's passes wait for their turn. */
  readonly queue = new PassQueue();
  /** The bindings of surface.wgsl, for this frame. */
  resources: Resources = {};
  private fields: RecordValues = {};
  private images: { gBuffer?: object; layers: object[] } = { layers: [] };
  private readonly scratches = new Map<number, { images: GridImages; frame: number }>();
  private readonly kept = new Map<object, Disposable>();

  constructor(
    host: GBufferHost,
    private readonly backend: Backend,
    readonly camera: Camera,
    /** Whether it refines the picture of a camera at rest. */
    readonly isStill: boolean,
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
      Constants.TEXTURE_BILINEAR_SAMPLINGMODE,
      Constants.TEXTURETYPE_HALF_FLOAT,
      Constants.TEXTURE_CREATIONFLAG_STORAGE,
    );
    this.signals.name = "ray tracing signals";
    this.signals.anisotropicFilteringLevel = 1;
    this.signals.wrapU = this.signals.wrapV = Constants.TEXTURE_CLAMP_ADDRESSMODE;
    scene.removeTexture(this.signals);
    forgetBindings(scene);
  }

  /** The grid of all its pixels. */
  get whole(): Grid {
    return { stride: 1, width: this.width, height: this.height };
  }

  /** The finest grid that its share of a budget affords. */
  grid(cellBudget: number): Grid {
    return planGrid(this, cellsFor(this.pixelCount, cellBudget, this.share));
  }

  /** Runs a kernel over a grid or over the view: now, or in its turn if the view is still. It binds surface.wgsl. */
  dispatch(
    kernel: Kernel,
    own: Resources,
    over: Omit<Grid, "stride">,
    { cost = 1, groupWidth }: PassOptions = {},
  ): void {
    const { resources, fields, backend } = this;
    const { width, height } = over;
    if (!this.isStill) return kernel.dispatch({ ...resources, ...own }, groupsOver(over, groupWidth));
    const run = (firstRow: number, rowCount: number): void => {
      // Without workgroups a thread's id is its texel, wherever the band is.
      const rtView = { ...fields, firstRow: backend.hasWorkgroups ? firstRow : 0 };
      const groups = groupsOver({ width, height: rowCount }, groupWidth);
      kernel.dispatch({ ...resources, rtView, ...own }, groups, [firstRow, rowCount]);
    };
    this.queue.add({ height, rowCost: cost * width, run });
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

  /** Draws what the G-buffer has listed. */
  draw(): void {
    [this.pose, this.previousPose] = [this.previousPose, this.pose];
    this.pose.read(this.camera);
    if (this.isStill) this.previousPose.read(this.camera);
    this.gBuffer.draw(this.pose);
  }

  /** Starts a frame of the effects' passes. Shaders work in the world minus `anchor`. */
  advance(anchor: readonly number[]): void {
    const { width, height } = this;
    const frame = ++this.frame;
    this.fields = { ...this.pose.describe(this.previousPose, anchor, height), size: [width, height], frame };
    this.resources = {
      rtView: pack(VIEW, { ...this.fields, firstRow: 0 }),
      rtSurfaces: (this.images.gBuffer ??= this.backend.imageOf(this.gBuffer.texture)),
    };
  }

  /** Frees all but the G-buffer and the signals. Effects start afresh. */
  forget(): void {
    this.queue.clear();
    for (const owner of this.kept.keys()) this.release(owner);
    for (const { images } of this.scratches.values()) images.dispose();
    this.scratches.clear();
  }

  dispose(): void {
    this.releaseAll();
    this.gBuffer.dispose();
  }

  private releaseAll(): void {
    this.forget();
    this.images = { layers: [] };
    this.signals?.dispose();
    this.signals = null;
  }
}
