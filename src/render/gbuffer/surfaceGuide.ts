import { surfaceCode } from "../backend/webgpu/screenKernel.js";
import { ViewResources } from "./viewResources.js";
import type { Backend, Kernel } from "../backend/backend.js";
import surfaceGuide from "./surfaceGuide.wgsl";
import type { View } from "./view.js";

/** The layers of a view's signals that come before the effects' own. */
export const FIRST_SIGNAL_LAYER = 1;

/** Fills the layer by which a fragment finds its pixel. Materials have few textures to spare for the surface buffer. */
export class SurfaceGuide {
  private readonly kernel: Kernel;

  constructor(private readonly backend: Backend) {
    this.kernel = backend.createKernel("surface guide", () => surfaceCode + surfaceGuide);
  }

  prepareAsync(): Promise<void> {
    return this.kernel.prepareAsync();
  }

  render(view: View): void {
    const output = ViewResources.of(this.backend, view).signalLayer(0);
    this.kernel.dispatch(view, { output }, Math.ceil(view.width / 8), Math.ceil(view.height / 8));
  }
}
