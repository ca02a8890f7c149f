import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { MaterialPluginBase } from "@babylonjs/core/Materials/materialPluginBase.pure.js";
import type { NodeMaterial } from "@babylonjs/core/Materials/Node/nodeMaterial.pure.js";
import type { NodeMaterialBlock } from "@babylonjs/core/Materials/Node/nodeMaterialBlock.js";
import { kindOf } from "./material/kind.js";

/** The plugins that Babylon's own materials come with. */
const STOCK_PLUGIN = /^(PBR\w+|DetailMap|DecalMap)Configuration$/;
/** The named points that move vertices. Code in place of a pattern may do so too. */
const MOVING_HOOK = /^!|^CUSTOM_VERTEX_(UPDATE_POSITION|UPDATE_WORLDPOS)$/;
const RIGID_BLOCKS = /^(VertexOutput|Transform|Input|MorphTargets|NodeMaterialTeleport(In|Out))Block$/;
const DISPLACING_CLASSES = /^(Water|Lava|Fur)Material$/;
const STILL_CLASSES = /^(Simple|Cell|Gradient|Terrain|TriPlanar|Mix|Normal)Material$/;
const stockPluginCounts = new WeakMap<Material, number>();

/** Whether the app has added code, which may move vertices or discard fragments. */
export function hasOwnShaderCode(material: Material): boolean {
  const plugins = material.pluginManager?._plugins ?? [];
  if (stockPluginCounts.get(material) !== plugins.length) {
    if (!plugins.every((plugin) => STOCK_PLUGIN.test(plugin.getClassName()))) return true;
    stockPluginCounts.set(material, plugins.length);
  }
  return !!material.customShaderNameResolve;
}

/** Whether the block's first input, all the way back, is only ever transformed. */
function passesPositionOn(block: NodeMaterialBlock | null | undefined): boolean {
  return !block || (RIGID_BLOCKS.test(block.getClassName()) && passesPositionOn(block.inputs[0]?.sourceBlock));
}

/** Whether the material's vertex shader has code that could move vertices. What that code does is not known. */
export function mayDisplaceVertices(material: Material | null): boolean {
  if (!material) return false;
  const kind = kindOf(material);
  if (kind === "unknown") return DISPLACING_CLASSES.test(material.getClassName());
  if (kind === "custom") return !(material as NodeMaterial)._vertexOutputNodes?.every(passesPositionOn);
  if (!hasOwnShaderCode(material)) return false;
  if (material.customShaderNameResolve as unknown) return true;
  const plugins = (material.pluginManager as unknown as { _activePlugins: MaterialPluginBase[] })._activePlugins;
  return plugins.some((plugin) =>
    Object.entries(plugin.getCustomCode("vertex", material.shaderLanguage) ?? {}).some(
      ([hook, code]) => code && MOVING_HOOK.test(hook),
    ),
  );
}

/** Whether what the material covers can change with values that only its shader reads, such as the time. */
export function hasUnknownInputs(material: Material): boolean {
  const kind = kindOf(material);
  if (kind === "unknown") return !STILL_CLASSES.test(material.getClassName());
  if (kind !== "custom") return hasOwnShaderCode(material);
  return mayDisplaceVertices(material) || material.needAlphaTesting();
}
