import { link } from "../../shader/module.js";
import type { Backend, Kernel } from "../backend/backend.js";
import { groupsOver } from "./grid.js";
import surfaceGuide from "./surfaceGuide.wgsl";
import type { View } from "./view.js";

/** The layers of a view's signals that come before the effects' own. */
export const FIRST_SIGNAL_LAYER = 1;

/** Fills the layer by which a fragment finds its pixel. Materials have few textures to spare for the G-buffer. */
export class SurfaceGuide {
  private readonly kernel: Kernel;

  constructor(backend: Backend) {
    this.kernel = backend.createKernel("surface guide", link(surfaceGuide));
  }

  prepareAsync(): Promise<void> {
    return this.kernel.prepareAsync();
  }

  render(view: View): void {
    this.kernel.dispatch({ ...view.resources, output: view.signalLayer(0) }, groupsOver(view));
  }
}
