import type { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { Buffer, type VertexBuffer } from "@babylonjs/core/Buffers/buffer.pure.js";
import type { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Ray, type TrianglePickingPredicate } from "@babylonjs/core/Culling/ray.core.js";
import { RegisterRay } from "@babylonjs/core/Culling/ray.pure.js";
import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { Geometry } from "@babylonjs/core/Meshes/geometry.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { RegisterThinInstanceMesh } from "@babylonjs/core/Meshes/thinInstanceMesh.pure.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.pure.js";
import type { MorphTargetManager } from "@babylonjs/core/Morph/morphTargetManager.js";
import { Node } from "@babylonjs/core/node.js";
import { Scene } from "@babylonjs/core/scene.pure.js";
import type { DataArray } from "@babylonjs/core/types.js";
import { patches } from "./patches.js";
import { checkMembers, missingMembers } from "./requirements.js";
import { isSkeletonDirty } from "./skeletons.js";
import { forgetThinWrites, listenToThinInstances } from "./thinInstances.js";
import { forgetBufferWrites, noteAttribute, noteBufferWrite } from "./vertexData.js";

/** What a scene is told. Calls may come before the change has been made, so they only take note. */
export interface SceneListener {
  /** A vector was assigned; or else it may be frozen, shown or hidden, or have another parent. */
  nodeChanged(node: Node, isOnlyMoved: boolean): void;
  /** A skeleton, a morph target or its manager. `isRearranged` if it may have other links or targets. */
  poseChanged(deformer: object, isRearranged: boolean): void;
  /** Its geometry, submeshes, material, skeleton, morph targets or `intersects` may be others. */
  meshChanged(mesh: AbstractMesh): void;
  thinInstancesChanged(mesh: AbstractMesh, first: number, end: number): void;
  bufferWritten(buffer: Buffer): void;
  /** Answers `mesh.intersects`, or returns null to leave it to Babylon. */
  intersects: MeshIntersector | null;
}

export type MeshIntersector = (
  mesh: AbstractMesh,
  ray: Ray,
  trianglePredicate: TrianglePickingPredicate | undefined,
  world: Matrix | undefined,
  skipBoundingInfo: boolean | undefined,
) => PickingInfo | null;

const listeners = new Map<Scene, SceneListener>();
const morphDataVersions = new WeakMap<MorphTargetManager, number>();

/** Whether Babylon's classes have all that is needed of them. */
export function checkClasses(): boolean {
  RegisterRay();
  RegisterThinInstanceMesh();
  const classes = { Scene, Ray, Node, TransformNode, AbstractMesh, Mesh, SubMesh, Geometry, Buffer };
  for (const [kind, { prototype }] of Object.entries(classes)) checkMembers({ [kind]: prototype });
  return checkMembers({ Vector3: new Vector3(), Quaternion: new Quaternion(), Matrix: Matrix.IdentityReadOnly });
}

/** Starts telling `listener` about the scene. Returns the function that stops it. */
export function listenToScene(scene: Scene, listener: SceneListener): () => void {
  if (listeners.size === 0) missingMembers.clear();
  if (listeners.size === 0 && checkClasses()) {
    listenToNodes();
    listenToMeshes();
    listenToBuffers();
    listenToThinInstances((mesh, first, end) => listenerOf(mesh)?.thinInstancesChanged(mesh, first, end));
  }
  scene.geometries.forEach(noteAttributes);
  listeners.set(scene, listener);
  return () => {
    listeners.delete(scene);
    if (listeners.size > 0) return;
    patches.remove();
    forgetBufferWrites();
    forgetThinWrites();
  };
}

export function listenerOf(node: Node): SceneListener | undefined {
  return missingMembers.size === 0 ? listeners.get(node.getScene()) : undefined;
}

// Skeletons and morph targets are reached through the scene's own, so that other apps need not bundle their classes.

export function listenToSkeleton(skeleton: Skeleton): void {
  const [bone] = skeleton.bones;
  if (!checkMembers({ Skeleton: skeleton, Bone: bone })) return;
  // One that is dirty has given its signal.
  patches.before(skeleton, ["_markAsDirty"], (one) => isSkeletonDirty(one) || notePoseChange(one));
  if (bone) patches.before(bone, ["linkTransformNode"], (one) => notePoseChange(one.getSkeleton(), true));
}

export function listenToMorphs(manager: MorphTargetManager): void {
  const target = manager.getTarget(0);
  if (!checkMembers({ MorphTargetManager: manager, MorphTarget: target })) return;
  patches.before(manager, ["addTarget", "removeTarget"], (one) => notePoseChange(one, true));
  patches.before(manager, ["synchronize"], noteMorphData);
  if (target) patches.before(target, ["influence", "setPositions"], notePoseChange);
}

/** Changes when the manager uploads its targets again, which is how edits in place take effect. */
export function morphDataVersion(manager: MorphTargetManager): number {
  return morphDataVersions.get(manager) ?? 0;
}

function noteMorphData(manager: MorphTargetManager): void {
  morphDataVersions.set(manager, morphDataVersion(manager) + 1);
  notePoseChange(manager);
}

function notePoseChange(deformer: object, isRearranged = false): void {
  for (const listener of listeners.values()) listener.poseChanged(deformer, isRearranged);
}

export function noteMeshChange(mesh: AbstractMesh): void {
  listenerOf(mesh)?.meshChanged(mesh);
}

function noteNodeChange(node: Node): void {
  listenerOf(node)?.nodeChanged(node, false);
}

function listenToNodes(): void {
  const ofNodes = ["markAsDirty", "_syncParentEnabledState", "isVisible", "inheritVisibility"];
  patches.before(Node.prototype, ofNodes, noteNodeChange);
  const ofTransforms = ["setPivotMatrix", "billboardMode", "infiniteDistance"];
  const ofMatrices = ["freezeWorldMatrix", "unfreezeWorldMatrix", "resetLocalMatrix"];
  patches.before(TransformNode.prototype, [...ofTransforms, ...ofMatrices], noteNodeChange);
  // Animations come here several times a frame for each node, and one that is dirty has given its signal.
  patches.wrap(
    TransformNode.prototype as unknown as { _isDirty: boolean; _scene: Scene },
    "_markAsDirtyInternal",
    (original) =>
      function () {
        if (!this._isDirty) listeners.get(this._scene)?.nodeChanged(this as unknown as Node, true);
        original.call(this);
      },
  );
}

function listenToMeshes(): void {
  patches.before(
    AbstractMesh.prototype,
    ["_markSubMeshesAsAttributesDirty", "_setMaterial", "visibility"],
    noteMeshChange,
  );
  patches.before(Mesh.prototype, ["sideOrientation"], noteMeshChange);
  // The constructor and `dispose` both call this.
  patches.before(SubMesh.prototype, ["resetDrawCache"], (subMesh) => noteMeshChange(subMesh.getMesh()));
  patches.before(Geometry.prototype, ["updateIndices", "removeVerticesData", "dispose"], (geometry) =>
    geometry.meshes.forEach(noteMeshChange),
  );
}

function noteAttributes(geometry: Geometry): void {
  Object.values(geometry.getVertexBuffers() ?? {}).forEach(noteAttribute);
}

function noteWrite(buffer: Buffer, data: DataArray, byteOffset: number, byteLength: number | undefined): void {
  noteBufferWrite(buffer, data, byteOffset, byteLength);
  for (const listener of listeners.values()) listener.bufferWritten(buffer);
}

function listenToBuffers(): void {
  patches.wrap<Scene, [Geometry]>(
    Scene.prototype,
    "addGeometry",
    (original) =>
      function (geometry) {
        noteAttributes(geometry);
        return original.call(this, geometry);
      },
  );
  patches.wrap<Geometry, [VertexBuffer]>(
    Geometry.prototype,
    "setVerticesBuffer",
    (original) =>
      function (...args) {
        noteAttribute(args[0]);
        return original.apply(this, args);
      },
  );
  patches.wrap<Buffer, [DataArray?]>(
    Buffer.prototype,
    "update",
    (original) =>
      function (data) {
        if (data) noteWrite(this, data, 0, undefined);
        return original.call(this, data);
      },
  );
  patches.wrap<Buffer, [DataArray, number, number?, boolean?]>(
    Buffer.prototype,
    "updateDirectly",
    (original) =>
      function (data, offset, vertexCount, useBytes) {
        const byteLength = vertexCount === undefined ? undefined : vertexCount * this.byteStride;
        noteWrite(this, data, useBytes ? offset : offset * 4, byteLength);
        return original.call(this, data, offset, vertexCount, useBytes);
      },
  );
}
