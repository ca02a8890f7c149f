import type { ShaderModule } from "../../shader/module.js";
import type { Kernel } from "../backend/backend.js";
import type { TracedScene } from "../scene/tracedScene.js";

/** A kernel that shades with all the layers that the scene's materials have. */
export function createLayeredKernel(traced: TracedScene, name: string, ...modules: ShaderModule[]): Kernel {
  return traced.createKernel(name, ...modules);
}
