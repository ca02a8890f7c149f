import type { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { Buffer } from "@babylonjs/core/Buffers/buffer.pure.js";
import type { Ray, TrianglePickingPredicate } from "@babylonjs/core/Culling/ray.core.js";
import type { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import type { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { Geometry } from "@babylonjs/core/Meshes/geometry.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import type { MorphTargetManager } from "@babylonjs/core/Morph/morphTargetManager.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { DataArray } from "@babylonjs/core/types.js";
import { patches } from "./patches.js";
import { forgetThinWrites, listenToThinInstances } from "./thinInstances.js";
import { listenToTransforms } from "./transformSignals.js";
import { bufferOf, forgetBufferWrites, noteBufferWrite } from "./vertexData.js";

/** What a scene is told. Calls may come before the change has been made, so they only take note. */
export interface SceneListener {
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
let listeningIntersects: AbstractMesh["intersects"] | null = null;

/** Counts changes to the bones and morph weights of every scene. */
export const poseEdits = { count: 0 };

/** Starts telling `listener` about the scene. Returns the function that stops it. */
export function listenToScene(scene: Scene, listener: SceneListener): () => void {
  if (listeners.size === 0) {
    listenToTransforms();
    listenToMeshes();
    listenToBuffers();
    listenToThinInstances((mesh, first, end) => listeners.get(mesh.getScene())?.thinInstancesChanged(mesh, first, end));
    interceptIntersects();
  }
  listeners.set(scene, listener);
  return () => {
    listeners.delete(scene);
    if (listeners.size > 0) return;
    patches.remove();
    forgetBufferWrites();
    forgetThinWrites();
  };
}

/** Whether the mesh or its class has replaced `intersects`. */
export function hasOwnIntersects(mesh: AbstractMesh): boolean {
  return mesh.intersects !== listeningIntersects;
}

// Skeletons and morph targets are reached through the scene's own, so that other apps need not bundle their classes.

export function listenToSkeleton(skeleton: Skeleton): void {
  patches.before(skeleton, ["_markAsDirty"], notePoseEdit);
}

export function listenToMorphs(manager: MorphTargetManager): void {
  patches.before(manager, ["addTarget", "removeTarget"], notePoseEdit);
  patches.before(manager, ["synchronize"], noteMorphData);
  if (manager.numTargets > 0) patches.before(manager.getTarget(0), ["influence", "setPositions"], notePoseEdit);
}

/** Changes when the manager uploads its targets again, which is how edits in place take effect. */
export function morphDataVersion(manager: MorphTargetManager): number {
  return morphDataVersions.get(manager) ?? 0;
}

function noteMorphData(manager: MorphTargetManager): void {
  morphDataVersions.set(manager, morphDataVersion(manager) + 1);
  notePoseEdit();
}

function notePoseEdit(): void {
  poseEdits.count++;
}

function noteMeshChange(mesh: AbstractMesh): void {
  listeners.get(mesh.getScene())?.meshChanged(mesh);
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

function holdsPositions(buffer: Buffer): boolean {
  return [...listeners.keys()].some(({ geometries }) =>
    geometries.some((geometry) => {
      const positions = geometry.getVertexBuffer("position");
      return positions && bufferOf(positions) === buffer;
    }),
  );
}

function noteWrite(buffer: Buffer, data: DataArray, byteOffset: number, byteLength: number | undefined): void {
  noteBufferWrite(buffer, data, byteOffset, byteLength, holdsPositions);
  for (const listener of listeners.values()) listener.bufferWritten(buffer);
}

function listenToBuffers(): void {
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

function interceptIntersects(): void {
  patches.replace(AbstractMesh.prototype, "intersects", (old) => {
    const original: AbstractMesh["intersects"] = old.value ?? old.get!();
    const intersects: AbstractMesh["intersects"] = function (this: AbstractMesh, ray, fast, filter, boxOnly, ...rest) {
      const listener = boxOnly ? undefined : listeners.get(this.getScene());
      return (
        listener?.intersects?.(this, ray, filter, rest[0], rest[1]) ??
        original.call(this, ray, fast, filter, boxOnly, ...rest)
      );
    };
    listeningIntersects = intersects;
    // A setter, to learn of `mesh.intersects = ...`: such a mesh may be hit outside its bounds.
    return {
      configurable: true,
      get: () => intersects,
      set(this: AbstractMesh, value: unknown) {
        Object.defineProperty(this, "intersects", { value, writable: true, configurable: true, enumerable: true });
        if (Object.hasOwn(this, "uniqueId")) noteMeshChange(this);
      },
    };
  });
}
