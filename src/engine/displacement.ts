import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { MaterialPluginBase } from "@babylonjs/core/Materials/materialPluginBase.pure.js";
import type { NodeMaterial } from "@babylonjs/core/Materials/Node/nodeMaterial.pure.js";
import type { NodeMaterialBlock } from "@babylonjs/core/Materials/Node/nodeMaterialBlock.js";

const POSITION_HOOKS = ["CUSTOM_VERTEX_UPDATE_POSITION", "CUSTOM_VERTEX_UPDATE_WORLDPOS"];
const RIGID_BLOCKS = /^(VertexOutput|Transform|Input|MorphTargets|NodeMaterialTeleport(In|Out))Block$/;

/** Whether the block's first input, all the way back, is only ever transformed. */
function passesPositionOn(block: NodeMaterialBlock | null | undefined): boolean {
  return !block || (RIGID_BLOCKS.test(block.getClassName()) && passesPositionOn(block.inputs[0]?.sourceBlock));
}

/** Whether the material's vertex shader has code that could move vertices. What that code does is not known. */
export function mayDisplaceVertices(material: Material | null): boolean {
  if (!material) return false;
  const className = material.getClassName();
  if (className === "ShaderMaterial") return true;
  if (className === "NodeMaterial") return !(material as NodeMaterial)._vertexOutputNodes.every(passesPositionOn);
  const plugins = (material.pluginManager as unknown as { _activePlugins: MaterialPluginBase[] })?._activePlugins ?? [];
  return plugins.some((plugin) => {
    const code = plugin.getCustomCode("vertex", material.shaderLanguage);
    return POSITION_HOOKS.some((hook) => code?.[hook]);
  });
}
