import { Material } from "@babylonjs/core/Materials/material.pure.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { hasOwnShaderCode } from "../../babylon/displacement.js";
import { isLitOnBothSides, isClipped } from "../../babylon/material/faces.js";
import { isTranslucent } from "../../babylon/material/materialDesc.js";

/** Whether all of the mesh is drawn, where its vertices are, and is lit from the front alone. */
export function isPlain(material: Material, mesh: AbstractMesh): boolean {
  return (
    material.fillMode === Material.TriangleFillMode &&
    !isTranslucent(material) &&
    !(material.zOffset || material.zOffsetUnits || material.depthFunction || material.disableDepthWrite) &&
    !(material.stencil.enabled || material.disableColorWrite || material.useVertexPulling || isClipped(material)) &&
    !(material.needAlphaBlendingForMesh(mesh) || material.needAlphaTestingForMesh(mesh) || hasOwnShaderCode(material))
  );
}

/**
 * A few materials that draw the G-buffer in place of all plain ones. Binding a material takes most of a draw's
 * time, and each would need a second shader.
 */
export class StandIns {
  private readonly byState = new Map<number, StandardMaterial>();

  constructor(private readonly scene: Scene) {}

  /** For a plain material. */
  find(material: Material): Material {
    const { backFaceCulling, cullBackFaces, sideOrientation, useLogarithmicDepth } = material;
    const twoSidedLighting = isLitOnBothSides(material);
    const state =
      +backFaceCulling +
      2 * +cullBackFaces +
      4 * +twoSidedLighting +
      8 * +!!useLogarithmicDepth +
      16 * (sideOrientation ?? 2);
    let standIn = this.byState.get(state);
    if (!standIn) {
      standIn = new StandardMaterial("ray tracing surfaces", this.scene);
      this.scene.removeMaterial(standIn);
      Object.assign(standIn, {
        backFaceCulling,
        cullBackFaces,
        sideOrientation,
        twoSidedLighting,
        useLogarithmicDepth,
      });
      // With no light at all it would leave out the normals.
      Object.assign(standIn, { maxSimultaneousLights: 1, fogEnabled: false });
      this.byState.set(state, standIn);
    }
    return standIn;
  }

  dispose(): void {
    for (const standIn of this.byState.values()) standIn.dispose();
  }
}
