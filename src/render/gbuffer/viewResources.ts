import type { Backend, OwnImage } from "../backend/backend.js";
import { POSE_FLOATS } from "./cameraPose.js";
import type { Grid } from "./grid.js";
import type { View } from "./view.js";

/** Textures with one texel for each cell of a grid, made when first asked for by name. */
export class GridTextures {
  private readonly textures = new Map<string, OwnImage>();

  constructor(
    private readonly backend: Backend,
    readonly grid: Grid,
  ) {}

  get(name: string, format: GPUTextureFormat = "rgba16float"): object {
    if (!this.textures.has(name)) {
      this.textures.set(name, this.backend.createImage(name, this.grid.width, this.grid.height, format));
    }
    return this.textures.get(name)!.view;
  }

  dispose(): void {
    for (const texture of this.textures.values()) texture.dispose();
  }
}

/** A view as compute passes bind it. */
export class ViewResources {
  readonly surfaces: object;
  private readonly layers: object[] = [];
  private readonly scratches = new Map<number, { textures: GridTextures; frame: number }>();
  private readonly floats = new Float32Array(POSE_FLOATS + 6);
  private uploaded: { frame: number; binding: object } | null = null;

  private constructor(
    private readonly backend: Backend,
    private readonly view: View,
  ) {
    this.surfaces = backend.imageOf(view.surfaces.texture);
  }

  static of(backend: Backend, view: View): ViewResources {
    return view.keep(ViewResources, () => new ViewResources(backend, view));
  }

  /** This frame's `RtView`. */
  get uniforms(): object {
    const { backend, view, floats } = this;
    if (this.uploaded?.frame !== view.frame) {
      view.pose.write(floats, view.previousPose, backend.anchor, view.height);
      new Uint32Array(floats.buffer).set([view.width, view.height, view.frame], POSE_FLOATS);
      this.uploaded = { frame: view.frame, binding: backend.upload(floats) };
    }
    return this.uploaded.binding;
  }

  signalLayer(layer: number): object {
    return (this.layers[layer] ??= this.backend.imageOf(this.view.signals!, layer));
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
