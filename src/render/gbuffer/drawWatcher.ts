import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import type { IClipPlanesHolder } from "@babylonjs/core/Misc/interfaces/iClipPlanesHolder.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { hasUnknownInputs } from "../../babylon/displacement.js";
import { readyInternalOf, uploadCountOf } from "../../babylon/gpuTextures.js";
import { CLIP_PLANES, cullsFronts, isClipped } from "../../babylon/material/faces.js";
import { surfaceNumbersOf, surfaceTexturesOf } from "../../babylon/material/surfaceInputs.js";
import { currentEffectOf, drawQuirksOf, hasOwnDrawCode } from "../../babylon/meshDraws.js";
import { writeCountOf } from "../../babylon/vertexData.js";
import { skeletonOf } from "../../scene/deform.js";
import type { SceneModel } from "../../scene/sceneModel.js";
import { Trail } from "./trail.js";

/** The model cannot follow the pose of a mesh whose vertices it cannot read. */
export function hasUnseenPose(model: SceneModel, mesh: Mesh): boolean {
  return !!(skeletonOf(mesh) ?? mesh.morphTargetManager) && !model.sources.get(mesh)?.shape?.pose;
}

/** Finds out whether Babylon would draw a list of meshes as it drew the list before. The scene's model has their poses. */
export class DrawWatcher extends Trail {
  private readonly seen = new Set<Material | Mesh>();

  addScene(scene: Scene): void {
    this.add(scene.forceWireframe || scene.forcePointsCloud);
    this.add(scene.texturesEnabled);
    this.add(scene.useRightHandedSystem);
    this.add(scene.getEngine().useReverseDepthBuffer);
    this.addClipPlanes(scene);
  }

  /** @param mesh The receiver's source, or its level of detail. */
  addMesh(receiver: AbstractMesh, mesh: Mesh): void {
    this.add(receiver);
    this.add(mesh);
    this.addNumbers(receiver.getWorldMatrix().m);
    const { color, instanceColor } = receiver.instancedBuffers ?? {};
    this.addNumber((color ?? instanceColor)?.a ?? 1);
    if (!this.isNew(mesh)) return;
    if (hasOwnDrawCode(mesh) || mesh.bakedVertexAnimationManager?.isEnabled) this.touch();
    this.add(mesh.sideOrientation);
    this.add(mesh.renderingGroupId);
    this.add(mesh.geometry?.getIndexBuffer());
    this.addNumber(mesh.visibility);
    this.addNumber(drawQuirksOf(mesh));
    this.addNumber(mesh.hasThinInstances ? mesh.thinInstanceCount : 0);
    for (const attribute of Object.values(mesh.geometry?.getVertexBuffers() ?? {})) {
      this.add(attribute);
      this.addNumber(writeCountOf(attribute));
    }
  }

  addSubMesh(subMesh: SubMesh, passId: number): void {
    const material = subMesh.getMaterial()!;
    const effect = currentEffectOf(subMesh, material, passId);
    if (!effect) this.touch();
    this.add(effect);
    this.add(material);
    this.addNumber(subMesh.indexStart);
    this.addNumber(subMesh.indexCount);
    if (this.isNew(material)) this.addMaterial(material);
  }

  override finish(): boolean {
    this.seen.clear();
    return super.finish();
  }

  private isNew(item: Material | Mesh): boolean {
    return this.seen.size < this.seen.add(item).size;
  }

  private addMaterial(material: Material): void {
    if (hasUnknownInputs(material) || material.stencil.enabled) return this.touch();
    const { alpha, zOffset, zOffsetUnits, depthFunction, fillMode, sideOrientation } = material;
    this.addNumbers([alpha, zOffset, zOffsetUnits, depthFunction, fillMode, sideOrientation ?? -1]);
    const { backFaceCulling, disableDepthWrite, disableColorWrite, forceDepthWrite } = material;
    this.addNumbers([
      +backFaceCulling,
      +cullsFronts(material),
      +disableDepthWrite,
      +disableColorWrite,
      +forceDepthWrite,
    ]);
    this.addNumbers(surfaceNumbersOf(material));
    this.addClipPlanes(material);
    for (const texture of surfaceTexturesOf(material)) this.addTexture(texture);
  }

  private addTexture(texture: BaseTexture): void {
    const internal = readyInternalOf(texture);
    if (texture.isRenderTarget) this.touch();
    this.add(internal);
    const { level, wrapU, wrapV, samplingMode, anisotropicFilteringLevel } = texture;
    this.addNumbers([internal ? uploadCountOf(internal) : 0, level, wrapU, wrapV, samplingMode]);
    this.addNumber(anisotropicFilteringLevel);
    this.addNumbers(texture.getTextureMatrix().m);
  }

  private addClipPlanes(holder: IClipPlanesHolder): void {
    if (isClipped(holder)) for (const name of CLIP_PLANES) this.addNumbers(holder[name]?.asArray() ?? [0]);
  }
}
