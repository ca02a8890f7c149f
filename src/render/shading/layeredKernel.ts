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
  let current: { layers: number; maps: number; kernel: Kernel } | undefined;
  const kernel = (): Kernel => {
    const { layers, maps } = table;
    if (layers !== current?.layers || maps !== current.maps) {
      const externs = wgsl(declareConstants("RT_SCENE_", { layers, layerMaps: maps }));
      current = {
        layers,
        maps,
        kernel: traced.createKernel(name, ...modules, ...(layers ? [layered, externs] : [none])),
      };
    }
    return current.kernel;
  };
  return {
    prepareAsync: async () => void (await Promise.all([kernel().prepareAsync(), traced.runAsync(table.listSteps())])),
    dispatch: (...args) => kernel().dispatch(...args),
  };
}
