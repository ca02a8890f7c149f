// Morphing and skinning on the CPU, as Babylon's vertex shaders do them. accel/deform.wgsl is the twin of this file.
import type { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { MorphTargetManager } from "@babylonjs/core/Morph/morphTargetManager.js";
import type { FloatArray } from "@babylonjs/core/types.js";
import { readFloats } from "../babylon/vertexData.js";

export interface Skin {
  influenceCount: number;
  /** `influenceCount` of each for every vertex. */
  joints: Uint32Array<ArrayBuffer>;
  weights: Float32Array<ArrayBuffer>;
}

export interface Morph {
  /** Whole positions or normals, not offsets. */
  target: FloatArray;
  weight: number;
}

/** The skeleton that the vertex shader applies. Software skinning rewrites the vertex buffer instead. */
export function skeletonOf(mesh: AbstractMesh): Skeleton | null {
  return mesh.useBones && mesh.computeBonesUsingShaders && mesh.numBoneInfluencers > 0 ? mesh.skeleton : null;
}

/** The influences of `count` vertices from `first` on, or null if the CPU has no copy. */
export function readSkin(mesh: Mesh, count: number, first: number = 0): Skin | null {
  const read = (kind: string): Float32Array | null => {
    const attribute = mesh.geometry!.getVertexBuffer(kind);
    return attribute ? readFloats(attribute, 4, count, first) : null;
  };
  const sets = (mesh.numBoneInfluencers > 4 ? ["", "Extra"] : [""])
    .map((suffix) => ({ joints: read(`matricesIndices${suffix}`), weights: read(`matricesWeights${suffix}`) }))
    .filter(({ joints, weights }) => joints && weights);
  if (sets.length === 0) return null;
  const influenceCount = Math.min(mesh.numBoneInfluencers, 4 * sets.length);
  const joints = new Uint32Array(count * influenceCount);
  const weights = new Float32Array(joints.length);
  for (let k = 0; k < influenceCount; k++) {
    const set = sets[k >> 2];
    for (let vertex = 0; vertex < count; vertex++) {
      joints[vertex * influenceCount + k] = set.joints![vertex * 4 + (k & 3)];
      weights[vertex * influenceCount + k] = set.weights![vertex * 4 + (k & 3)];
    }
  }
  return { influenceCount, joints, weights };
}

export function readMorphs(
  manager: MorphTargetManager,
  getter: "getPositions" | "getNormals",
  vertexCount: number,
): Morph[] {
  const morphs: Morph[] = [];
  if (!(getter === "getPositions" ? manager.enablePositionMorphing : manager.enableNormalMorphing)) return morphs;
  for (let i = 0; i < manager.numTargets; i++) {
    const target = manager.getTarget(i)[getter]();
    if (target && target.length >= vertexCount * 3) morphs.push({ target, weight: manager.getTarget(i).influence });
  }
  return morphs;
}

/** @param first The vertex at which `rest` starts. */
export function morphVertices(rest: Float32Array, morphs: readonly Morph[], first: number, result: Float32Array): void {
  result.set(rest);
  for (const { target, weight } of morphs) {
    if (weight !== 0) for (let i = 0; i < rest.length; i++) result[i] += (target[first * 3 + i] - rest[i]) * weight;
  }
}

/**
 * Weights that do not sum to one act as if they did, since the GPU divides by w.
 * @param w 1 for points and 0 for normals.
 */
export function skinVertices(vertices: Float32Array, skin: Skin, bones: Float32Array, w: number): void {
  const { joints, weights, influenceCount } = skin;
  for (let at = 0, influence = 0; at < vertices.length; at += 3) {
    const x = vertices[at];
    const y = vertices[at + 1];
    const z = vertices[at + 2];
    let sumX = 0;
    let sumY = 0;
    let sumZ = 0;
    let total = 0;
    for (const end = influence + influenceCount; influence < end; influence++) {
      const weight = weights[influence];
      const m = joints[influence] * 16;
      if (!(weight > 0 && m < bones.length)) continue;
      sumX += weight * (x * bones[m] + y * bones[m + 4] + z * bones[m + 8] + w * bones[m + 12]);
      sumY += weight * (x * bones[m + 1] + y * bones[m + 5] + z * bones[m + 9] + w * bones[m + 13]);
      sumZ += weight * (x * bones[m + 2] + y * bones[m + 6] + z * bones[m + 10] + w * bones[m + 14]);
      total += weight;
    }
    if (total === 0) continue;
    vertices[at] = sumX / total;
    vertices[at + 1] = sumY / total;
    vertices[at + 2] = sumZ / total;
  }
}
