import type { Bone } from "@babylonjs/core/Bones/bone.pure.js";
import type { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { Quaternion } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";

const scratchRotation = new Quaternion();

export function isSkeletonDirty(skeleton: Skeleton): boolean {
  return (skeleton as unknown as { _isDirty: boolean })._isDirty;
}

export function hasLinkedBones(skeleton: Skeleton): boolean {
  return skeleton._numBonesWithLinkedTransformNode > 0;
}

/** Babylon copies a linked node to its bone once a frame, with no signal before. */
function lagsBehindNode(bone: Bone): boolean {
  const node = bone.getTransformNode();
  if (!node) return false;
  const rotation = node.rotationQuaternion ?? Quaternion.FromEulerVectorToRef(node.rotation, scratchRotation);
  return !(
    bone.position.equals(node.position) &&
    bone.rotationQuaternion.equals(rotation) &&
    bone.scaling.equals(node.scaling)
  );
}

/** Computes the bones' matrices if they are behind, even if this frame has had its turn. */
export function updateSkeleton(skeleton: Skeleton): void {
  const isBehind = isSkeletonDirty(skeleton) || (hasLinkedBones(skeleton) && skeleton.bones.some(lagsBehindNode));
  if (isBehind) skeleton.prepare(true);
}

/** The skinning matrices for the bones as they are now. */
export function currentBoneMatrices(skeleton: Skeleton, mesh: AbstractMesh): Float32Array {
  updateSkeleton(skeleton);
  return skeleton.getTransformMatrices(mesh);
}

/** Has Babylon write the posed vertices now, rather than when it next draws the mesh. */
export function skinInSoftware(mesh: Mesh, skeleton: Skeleton): void {
  const geometry = mesh.geometry!;
  updateSkeleton(skeleton);
  geometry._softwareSkinningFrameId = -1;
  mesh.applySkeleton(skeleton);
  // The bones may move again before this frame is drawn.
  geometry._softwareSkinningFrameId = -1;
}
