// Babylon computes a world matrix at most once a frame, unless a setter was called. These look more closely.
import type { Bone } from "@babylonjs/core/Bones/bone.pure.js";
import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.pure.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { checkSharedVector, type NodeVector } from "./sharedVectors.js";
import { updateSkeleton } from "./skeletons.js";

interface NodeInternals {
  _parentUpdateId: number;
  _isDirty: boolean;
  _transformToBoneReferal: TransformNode | null;
}

/** The observer of a matrix may ask for that matrix again. */
const updating = new Set<Node>();

/** Makes the next `computeWorldMatrix` compute, unless the matrix is frozen. */
export function outdateNode(node: Node): void {
  if ((node as TransformNode).isWorldMatrixFrozen === false) (node as unknown as NodeInternals)._isDirty = true;
}

/** The mesh whose bone the node is attached to. */
export function boneOwnerOf(node: TransformNode): TransformNode | null {
  return (node as unknown as NodeInternals)._transformToBoneReferal;
}

export function vectorsOf({ position, scaling, rotation, rotationQuaternion }: TransformNode): NodeVector[] {
  return [position, scaling, rotation, rotationQuaternion ?? rotation];
}

/** Whether it follows a camera, a bone or a light, which keep no count of their moves that can be trusted. */
export function isVolatile(node: TransformNode): boolean {
  const { parent } = node;
  const follows = node.isWorldMatrixCameraDependent() || (!!parent && !(parent instanceof TransformNode));
  return follows && !node.isWorldMatrixFrozen;
}

/** Whether the node's vectors or its parent have changed since its matrix was computed. */
export function hasMoved(node: TransformNode): boolean {
  if ((node as unknown as NodeInternals)._isDirty) return true;
  if (node.isWorldMatrixFrozen) return false;
  const { parent, position, scaling, rotation, rotationQuaternion } = node;
  if (position._isDirty || scaling._isDirty || rotation._isDirty || rotationQuaternion?._isDirty) return true;
  return !!parent && (node as unknown as NodeInternals)._parentUpdateId !== parent._childUpdateId;
}

/** Whether the matrix has to be computed, for any reason. Those of the node's ancestors must be current. */
export function isOutdated(node: TransformNode): boolean {
  if (hasMoved(node)) return true;
  if (node.isWorldMatrixFrozen) return false;
  const { pivotMatrixUpdated, billboardMode, infiniteDistance } = node._cache;
  if (pivotMatrixUpdated || billboardMode !== node.billboardMode) return true;
  return infiniteDistance !== node.infiniteDistance || isVolatile(node);
}

/** What billboards face. Among several cameras, picks turn them to the pointer's, as stock picking does. */
export function facedCamera(scene: Scene, isPick: boolean): Camera | null {
  const { activeCamera, activeCameras, cameraToUseForPointers } = scene;
  const isAmongSeveral = isPick && activeCameras && activeCameras.length > 1;
  return (isAmongSeveral && cameraToUseForPointers) || activeCamera || cameraToUseForPointers;
}

/** Brings the world matrix of one node of any kind up to date, with all that it depends on. */
export function updateNode(node: Node | null, camera: Camera | null = null): void {
  if (!node) return;
  if ((node as Bone).getSkeleton) return updateSkeleton((node as Bone).getSkeleton());
  updateNode(node.parent, camera);
  if (!(node instanceof TransformNode)) return void node.computeWorldMatrix();
  vectorsOf(node).forEach(checkSharedVector);
  if (!isOutdated(node) || updating.has(node)) return;
  updating.add(node);
  try {
    updateNode(boneOwnerOf(node), camera);
    if (node.isWorldMatrixCameraDependent()) updateNode(camera);
    outdateNode(node);
    node.computeWorldMatrix(false, camera);
  } finally {
    updating.delete(node);
  }
}
