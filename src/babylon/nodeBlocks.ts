import type { Light } from "@babylonjs/core/Lights/light.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { LightBlock } from "@babylonjs/core/Materials/Node/Blocks/Dual/lightBlock.pure.js";
import type { InputBlock } from "@babylonjs/core/Materials/Node/Blocks/Input/inputBlock.pure.js";
import type { PBRMetallicRoughnessBlock } from "@babylonjs/core/Materials/Node/Blocks/PBR/pbrMetallicRoughnessBlock.pure.js";
import type { NodeMaterial } from "@babylonjs/core/Materials/Node/nodeMaterial.pure.js";
import type { NodeMaterialBlock } from "@babylonjs/core/Materials/Node/nodeMaterialBlock.js";
import type { NodeMaterialConnectionPoint } from "@babylonjs/core/Materials/Node/nodeMaterialBlockConnectionPoint.js";
import type { NodeMaterialBuildState } from "@babylonjs/core/Materials/Node/nodeMaterialBuildState.js";

const LIGHT_BLOCKS = /^(Light|PBRMetallicRoughness)Block$/;

/** Adds code outside `main`, once for each name. */
export function emitFunctions(state: NodeMaterialBuildState, name: string, code: string): void {
  state._emitFunction(name, code, "");
}

/** The left side of the statement that sets an output. */
export function declareOutput(state: NodeMaterialBuildState, output: NodeMaterialConnectionPoint): string {
  return state._declareOutput(output);
}

/** Those of the last build that have the lights' loop. */
function lightBlocksOf(material: Material): (LightBlock | PBRMetallicRoughnessBlock)[] {
  const blocks: NodeMaterialBlock[] = (material as NodeMaterial)["_sharedData"]?.forcedBindableBlocks ?? [];
  return blocks.filter((block): block is LightBlock => LIGHT_BLOCKS.test(block.getClassName()));
}

export function pbrBlockOf(material: Material): PBRMetallicRoughnessBlock | undefined {
  return lightBlocksOf(material).find((block) => "environmentIntensity" in block);
}

/** By slot. A block that is given one light has a slot for it; any other has `all`. */
export function nodeLightsOf(material: Material, all: Light[]): Light[] {
  const blocks = lightBlocksOf(material) as LightBlock[];
  if (blocks.length === 0 || blocks.some(({ light }) => !light)) return all;
  return blocks.sort((a, b) => a["_lightId"] - b["_lightId"]).map(({ light }) => light!);
}

/** The values of the inputs that the app or an animation sets. */
export function nodeInputsOf(material: Material): number[] {
  const inputs: InputBlock[] = (material as NodeMaterial)["_sharedData"]?.inputBlocks ?? [];
  return inputs.flatMap((input) => {
    const value = input.isUniform && !input.isSystemValue ? (input.valueCallback?.() ?? input.value) : null;
    return typeof value === "number" ? value : Array.from<number>(value?.asArray?.() ?? []);
  });
}
