import type { NodeMaterialConnectionPoint } from "@babylonjs/core/Materials/Node/nodeMaterialBlockConnectionPoint.js";
import type { NodeMaterialBuildState } from "@babylonjs/core/Materials/Node/nodeMaterialBuildState.js";

/** Adds code outside `main`, once for each name. */
export function emitFunctions(state: NodeMaterialBuildState, name: string, code: string): void {
  state._emitFunction(name, code, "");
}

/** The left side of the statement that sets an output. */
export function declareOutput(state: NodeMaterialBuildState, output: NodeMaterialConnectionPoint): string {
  return state._declareOutput(output);
}
