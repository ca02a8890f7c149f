import type { Light } from "@babylonjs/core/Lights/light.js";
import { NodeMaterialBlockConnectionPointTypes as PointType } from "@babylonjs/core/Materials/Node/Enums/nodeMaterialBlockConnectionPointTypes.js";
import { NodeMaterialBlockTargets } from "@babylonjs/core/Materials/Node/Enums/nodeMaterialBlockTargets.js";
import { NodeMaterialBlock } from "@babylonjs/core/Materials/Node/nodeMaterialBlock.js";
import type { NodeMaterialConnectionPoint } from "@babylonjs/core/Materials/Node/nodeMaterialBlockConnectionPoint.js";
import type { NodeMaterialBuildState } from "@babylonjs/core/Materials/Node/nodeMaterialBuildState.js";
import { ShaderLanguage } from "@babylonjs/core/Materials/shaderLanguage.js";
import { RegisterClass } from "@babylonjs/core/Misc/typeStore.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { declareOutput, emitFunctions } from "../../babylon/nodeBlocks.js";
import { customInclude, setCustomLights } from "../../render/composite/customMaterials.js";

/** Gives a NodeMaterial one light's ray-traced shadow, and the ambient occlusion. Both are 1 where nothing blocks. */
export class RayTracedShadowBlock extends NodeMaterialBlock {
  /** @param light Whose shadow it reads. Build the material again after changing it. */
  constructor(
    name: string,
    public light: Light | null = null,
  ) {
    super(name, NodeMaterialBlockTargets.Fragment);
    RayTracedShadowBlock.Register();
    for (const input of ["worldPosition", "worldNormal"]) {
      this.registerInput(input, PointType.Vector4);
      this.getInputByName(input)!.acceptedConnectionPointTypes.push(PointType.Vector3);
    }
    this.registerOutput("shadow", PointType.Float);
    this.registerOutput("occlusion", PointType.Float);
  }

  /** Call it before parsing a material that has this block. */
  static Register(): void {
    RegisterClass("BABYLON.RayTracedShadowBlock", RayTracedShadowBlock);
  }

  /** Input: the point to shade. */
  get worldPosition(): NodeMaterialConnectionPoint {
    return this.inputs[0];
  }

  /** Input: the surface's normal there. */
  get worldNormal(): NodeMaterialConnectionPoint {
    return this.inputs[1];
  }

  /** Output: the share of the light that arrives. */
  get shadow(): NodeMaterialConnectionPoint {
    return this.outputs[0];
  }

  /** Output: the share of ambient light that arrives. */
  get occlusion(): NodeMaterialConnectionPoint {
    return this.outputs[1];
  }

  override getClassName(): string {
    return "RayTracedShadowBlock";
  }

  override serialize(): object {
    return { ...super.serialize(), lightId: this.light?.id };
  }

  /** @internal */
  override _deserialize(saved: { lightId?: string }, scene: Scene, rootUrl: string): void {
    // eslint-disable-next-line no-restricted-syntax -- This is how Babylon has a block extended.
    super._deserialize(saved, scene, rootUrl);
    this.light = saved.lightId === undefined ? null : scene.getLightById(saved.lightId);
  }

  protected override _buildBlock(state: NodeMaterialBuildState): this {
    const material = state.sharedData.nodeMaterial;
    const lights = [
      ...new Set(
        material.attachedBlocks.flatMap((block) => (block instanceof RayTracedShadowBlock && block.light) || []),
      ),
    ];
    setCustomLights(material, lights);
    emitFunctions(
      state,
      "rayTracedShadows",
      customInclude(state.shaderLanguage === ShaderLanguage.WGSL ? "wgsl" : "glsl"),
    );
    const point = this.inputs.map(({ associatedVariableName }) => `${associatedVariableName}.xyz`).join(", ");
    state.compilationString += `${declareOutput(state, this.shadow)} = rayTracedShadow(${lights.indexOf(this.light!)}, ${point});\n`;
    state.compilationString += `${declareOutput(state, this.occlusion)} = rayTracedOcclusion(${point});\n`;
    return this;
  }
}
