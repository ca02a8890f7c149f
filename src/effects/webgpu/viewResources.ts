import { gpuTextureOf } from "../../engine/gpuTextures.js";
import { destroyAfterFrame } from "../../engine/webGpuFrame.js";
import { POSE_FLOATS } from "../frame/cameraPose.js";
import type { Grid } from "../frame/grid.js";
import type { View } from "../frame/view.js";
import type { WebGpuBackend } from "./webGpuBackend.js";

/** `TEXTURE_BINDING | STORAGE_BINDING`. */
const TEXTURE_USAGE = 0x0c;

/** Textures with one texel for each cell of a grid, made when first asked for by name. */
export class GridTextures {
  private readonly textures = new Map<string, { texture: GPUTexture; view: GPUTextureView }>();

  constructor(
    private readonly backend: WebGpuBackend,
    readonly grid: Grid,
  ) {}

  get(name: string, format: GPUTextureFormat = "rgba16float"): GPUTextureView {
    if (!this.textures.has(name)) {
      const size = [this.grid.width, this.grid.height];
      const texture = this.backend.gpu.createTexture({
        label: `ray tracing ${name}`,
        size,
        format,
        usage: TEXTURE_USAGE,
      });
      this.textures.set(name, { texture, view: texture.createView() });
    }
    return this.textures.get(name)!.view;
  }

  dispose(): void {
    for (const { texture } of this.textures.values()) destroyAfterFrame(this.backend.engine, texture);
  }
}

/** A view as compute passes bind it. */
export class ViewResources {
  readonly surfaces: GPUTextureView;
  private readonly layers: GPUTextureView[] = [];
  private readonly scratches = new Map<number, { textures: GridTextures; frame: number }>();
  private readonly floats = new Float32Array(POSE_FLOATS + 6);
  private uploaded: { frame: number; binding: GPUBufferBinding } | null = null;

  private constructor(
    private readonly backend: WebGpuBackend,
    private readonly view: View,
  ) {
    this.surfaces = gpuTextureOf(view.surfaces.texture.getInternalTexture()!)!.createView();
  }

  static of(backend: WebGpuBackend, view: View): ViewResources {
    return view.keep(ViewResources, () => new ViewResources(backend, view));
  }

  /** This frame's `RtView`. */
  get uniforms(): GPUBufferBinding {
    const { backend, view, floats } = this;
    if (this.uploaded?.frame !== view.frame) {
      view.pose.write(floats, view.previousPose, backend.binding.anchor, view.height);
      new Uint32Array(floats.buffer).set([view.width, view.height, view.frame], POSE_FLOATS);
      this.uploaded = { frame: view.frame, binding: backend.upload(floats) };
    }
    return this.uploaded.binding;
  }

  signalLayer(layer: number): GPUTextureView {
    return (this.layers[layer] ??= gpuTextureOf(this.view.signals!.getInternalTexture()!)!.createView({
      dimension: "2d",
      baseArrayLayer: layer,
      arrayLayerCount: 1,
    }));
  }

  /** Shared by all effects on grids of one stride: what is in them lasts until the next effect's passes. */
  scratch(grid: Grid): GridTextures {
    const { frame } = this.view;
    const textures = this.scratches.get(grid.stride)?.textures ?? new GridTextures(this.backend, grid);
    this.scratches.set(grid.stride, { textures, frame });
    for (const [stride, other] of this.scratches) {
      if (other.frame < frame - 1 && this.scratches.delete(stride)) other.textures.dispose();
    }
    return textures;
  }

  dispose(): void {
    for (const { textures } of this.scratches.values()) textures.dispose();
  }
}
