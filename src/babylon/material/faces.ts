// Which of a mesh's triangles a material draws, and from which side.
import type { IClipPlanesHolder } from "@babylonjs/core/Misc/interfaces/iClipPlanesHolder.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { InstancedMesh } from "@babylonjs/core/Meshes/instancedMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { kindOf } from "./kind.js";

export const CLIP_PLANES = ["clipPlane", "clipPlane2", "clipPlane3", "clipPlane4", "clipPlane5", "clipPlane6"] as const;
/** `Texture.SKYBOX_MODE`. */
const SKYBOX_MODE = 5;
/** `Material.ClockWiseSideOrientation`. */
const CLOCKWISE = 0;
/** `Material.TriangleFillMode` and `TriangleStripDrawMode`. */
const TRIANGLE_MODES = [0, 7];

/** The scene's `forceWireframe` and `forcePointsCloud` are debug views, and do not count. */
export function fillModeOf(material: Material | null, mesh: Mesh): number {
  return mesh.overrideRenderingFillMode ?? material?.fillMode ?? 0;
}

/** As opposed to lines or points. */
export function drawsTriangles(material: Material | null, mesh: AbstractMesh): boolean {
  const source = mesh.isAnInstance ? (mesh as InstancedMesh).sourceMesh : (mesh as Mesh);
  return TRIANGLE_MODES.includes(fillModeOf(material, source));
}

/** Whether it draws only the backs of triangles. */
export function cullsFronts(material: Material | null): boolean {
  return !!material?.backFaceCulling && !(material.getScene().getEngine().cullBackFaces ?? material.cullBackFaces);
}

/** Babylon's winding of the front, before a mirroring transform. */
export function isFrontClockwise(material: Material | null, mesh: Mesh): boolean {
  return (material?.sideOrientation ?? mesh.sideOrientation) === CLOCKWISE;
}

/** Whether the side that is drawn is the one that DXR calls the back. */
export function facesBackward(material: Material | null, mesh: Mesh): boolean {
  return (isFrontClockwise(material, mesh) === mesh.getScene().useRightHandedSystem) !== cullsFronts(material);
}

export function isLitOnBothSides(material: Material): boolean {
  return !!(material as unknown as { _twoSidedLighting?: boolean })._twoSidedLighting;
}

/** Whether it paints the distance on whatever mesh has it. */
export function isSkybox(material: Material | null): boolean {
  if (!material) return false;
  return (
    kindOf(material) === "sky" || (material as StandardMaterial).reflectionTexture?.coordinatesMode === SKYBOX_MODE
  );
}

export function isClipped(holder: IClipPlanesHolder): boolean {
  const { clipPlane, clipPlane2, clipPlane3, clipPlane4, clipPlane5, clipPlane6 } = holder;
  return !!(clipPlane ?? clipPlane2 ?? clipPlane3 ?? clipPlane4 ?? clipPlane5 ?? clipPlane6);
}
