import { declareConstants } from "../../shader/declarations.js";
import { wgsl, type ShaderModule } from "../../shader/module.js";
import type { Kernel } from "../backend/backend.js";
import { LayerTable } from "../scene/layerTable.js";
import type { TracedScene } from "../scene/tracedScene.js";
import layered from "./layers/layered.wgsl";
import none from "./layers/none.wgsl";

/** A kernel that shades with the layers that the scene's materials have, and is compiled again when they gain one. */
export function createLayeredKernel(traced: TracedScene, name: string, ...modules: ShaderModule[]): Kernel {
  const table = traced.tables.materials.addLayers(LayerTable);
  let current: { key: string; kernel: Kernel } | undefined;
  const kernel = (): Kernel => {
    const { features } = table;
    const key = Object.values(features).join();
    if (key !== current?.key) {
      const externs = wgsl(declareConstants("RT_SCENE_", features));
      current = { key, kernel: traced.createKernel(name, ...modules, features.layers ? layered : none, externs) };
    }
    return current.kernel;
  };
  return {
    prepareAsync: async () => void (await Promise.all([kernel().prepareAsync(), traced.runAsync(table.listSteps())])),
    dispatch: (...args) => kernel().dispatch(...args),
  };
}
