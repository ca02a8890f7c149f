// What Babylon is about to draw a submesh with.
import type { Light } from "@babylonjs/core/Lights/light.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { PBRBaseMaterial } from "@babylonjs/core/Materials/PBR/pbrBaseMaterial.pure.js";
import type { CubeTexture } from "@babylonjs/core/Materials/Textures/cubeTexture.pure.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { isFrontClockwise } from "./material/faces.js";
import { isMirrored } from "./meshDraws.js";

/** Has materials see these lights on the mesh. Returns those that it had. */
export function swapLights(mesh: AbstractMesh, lights: Light[]): Light[] {
  const old = mesh._lightSources;
  mesh._lightSources = lights;
  return old;
}

/** Whether the mesh's lights may have changed since the submesh's material last looked. */
export function hasNewLights(subMesh: SubMesh): boolean {
  return subMesh.materialDefines?._areLightsDirty ?? true;
}

/** The meshes of an instanced draw, in the order of their instance indices. */
export function drawnCopies(mesh: Mesh, subMesh: SubMesh, material: Material): AbstractMesh[] {
  const { renderSelf, visibleInstances } = mesh._getInstancesRenderList(subMesh._id);
  const instances = visibleInstances[subMesh._id] ?? [];
  const eye = mesh.getScene().activeCamera?.globalPosition;
  // Babylon sorts them only after the material is bound.
  if (
    (mesh.constructor as typeof Mesh).INSTANCEDMESH_SORT_TRANSPARENT &&
    eye &&
    material.needAlphaBlendingForMesh(mesh)
  ) {
    const distanceOf = (one: AbstractMesh): number =>
      Vector3.Distance(one.getBoundingInfo().boundingSphere.centerWorld, eye);
    instances.sort((a, b) => distanceOf(b) - distanceOf(a));
  }
  return renderSelf[subMesh._id] ? [mesh, ...instances] : instances;
}

/**
 * Whether the shader's front-facing test is true of the backs. It is in a mirror, and Babylon does not work out the
 * winding for a material that neither culls nor lights both sides.
 */
export function isFacingReversed(material: Material, mesh: Mesh, copy: AbstractMesh): boolean {
  const isClockwise = (mesh["_internalMeshDataInfo"]._effectiveSideOrientation ?? material.sideOrientation) === 0;
  const isWrong = isClockwise !== (isFrontClockwise(material, mesh) !== isMirrored(copy));
  return isWrong !== !!mesh.getScene()._mirroredCameraPosition;
}

/** Whether the material reflects a picture of its own surroundings, as a mirror does, and not the sky. */
export function reflectsSurroundings(material: Material): boolean {
  const texture = (material as PBRBaseMaterial)._reflectionTexture ?? material.getScene().environmentTexture;
  return !!(texture?.isRenderTarget || (texture as CubeTexture | null)?.boundingBoxSize);
}

/** Whether no light changes its colour. */
export function isUnlit(material: Material): boolean {
  return !!(material as PBRBaseMaterial)["_unlit"];
}
