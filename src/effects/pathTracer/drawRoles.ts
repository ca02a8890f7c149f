import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { drawsTriangles } from "../../babylon/material/faces.js";
import { kindOf } from "../../babylon/material/kind.js";
import { masterMeshOf, type DrawRole } from "../../babylon/sceneDraws.js";
import type { EffectRunner } from "../../render/frame/runner.js";
import type { Part } from "../../render/scene/groupTable.js";
import { GroupFlags } from "../../render/scene/tableLayout.js";
import { isBackdrop } from "../../scene/backdrop.js";

/** Tells what the rasteriser must still draw of each mesh, beside a traced picture. */
export class DrawRoles {
  private readonly scene: Scene;

  constructor(private readonly runner: EffectRunner) {
    this.scene = runner.scene;
  }

  roleOf(subMesh: SubMesh, isBlended: boolean, hasBackdrop: boolean): DrawRole {
    const mesh = masterMeshOf(subMesh);
    const part = this.tracedPart(subMesh);
    if (part) {
      if (isBlended || part.flags & GroupFlags.Transmissive) return "glass";
      // An outline is a larger copy, which the mesh itself must cover. A pre-pass needs more of it than depth.
      if (mesh.renderOutline || this.scene.prePassRenderer?.enabled) return "backdrop";
      // Instances are one draw, and the picture lacks those that rays do not see.
      return mesh.instances.some((instance) => this.isUnseen(instance)) ? "backdrop" : "traced";
    }
    const entry = this.runner.rt.model.entryOf(mesh);
    const material = subMesh.getMaterial()!;
    if (kindOf(material) === "catcher" || (entry && isBackdrop(entry))) {
      if (!hasBackdrop) return "hidden";
      // With depth peeling, a blended material can draw only in its group.
      return isBlended && this.scene.useOrderIndependentTransparency ? "overlay" : "backdrop";
    }
    const isSurface = drawsTriangles(material, mesh) && !entry?.source.isExpandedInShader;
    return isSurface && !isBlended ? "solid" : "overlay";
  }

  /** Whether the picture has the shadows on this mesh. */
  isCatcher(mesh: Mesh): boolean {
    return this.tracedParts(mesh).some(({ flags }) => flags & GroupFlags.Catches);
  }

  /** Whether a mesh in sight that is not traced shows a render target, as glass and mirrors do. */
  showsRenderTargets(): boolean {
    const { data, length } = this.scene.getActiveMeshes();
    const shows = (subMesh: SubMesh): boolean =>
      !!subMesh.getMaterial()?.hasRenderTargetTextures && !this.tracedPart(subMesh);
    return data.some((mesh, i) => i < length && mesh.subMeshes?.some(shows));
  }

  private isUnseen(mesh: AbstractMesh): boolean {
    const { mask, excluded } = this.runner.rt.model.optionsOf(mesh);
    return mask === 0 || excluded;
  }

  private tracedParts(mesh: Mesh): Part[] {
    const isMasked = this.runner.rt.model.entryOf(mesh)?.options.mask === 0;
    return isMasked ? [] : (this.runner.traced.tables.groups.partsOfMesh.get(mesh) ?? []);
  }

  private tracedPart(subMesh: SubMesh): Part | undefined {
    const isOwn = (part?: Part): boolean => !!part?.blocksLight && part.subMesh.materialIndex === subMesh.materialIndex;
    return this.tracedParts(masterMeshOf(subMesh)).find(isOwn);
  }
}
