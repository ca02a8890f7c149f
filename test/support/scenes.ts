// Babylon scenes for tests, and their triangles as Babylon's own code reports them.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Bone } from "@babylonjs/core/Bones/bone.js";
import { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { Ray } from "@babylonjs/core/Culling/ray.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import "@babylonjs/core/Materials/standardMaterial.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { MorphTarget } from "@babylonjs/core/Morph/morphTarget.js";
import { MorphTargetManager } from "@babylonjs/core/Morph/morphTargetManager.js";
import { Scene } from "@babylonjs/core/scene.js";
import "../../src/index.js";

Logger.LogLevels = Logger.WarningLogLevel | Logger.ErrorLogLevel;

export function createNullEngine(options = {}) {
  const engine = new NullEngine({ renderWidth: 200, renderHeight: 200, ...options });
  Object.assign(engine.getCaps(), { instancedArrays: true, maxVertexUniformVectors: 1024 });
  return engine;
}

/** With a camera at z = -10 that looks at the origin. */
export function createScene(engine = createNullEngine(), { rightHanded = false, ...options } = {}) {
  const scene = new Scene(engine, options);
  scene.useRightHandedSystem = rightHanded;
  new FreeCamera("camera", new Vector3(0, 0, -10), scene).setTarget(Vector3.Zero());
  return scene;
}

export function createMesh(scene, positions, indices, { name = "mesh", updatable = true } = {}) {
  const mesh = new Mesh(name, scene);
  mesh.isUnIndexed = !indices;
  mesh.setVerticesData("position", positions, updatable);
  if (indices) mesh.setIndices(indices, null, updatable);
  return mesh;
}

/** The upper half of the mesh follows the bone that is returned. */
export function addSkeleton(mesh) {
  const skeleton = new Skeleton("skeleton", "skeleton", mesh.getScene());
  const limb = new Bone("limb", skeleton, new Bone("root", skeleton, null, Matrix.Identity()), Matrix.Identity());
  const heights = [...mesh.getVerticesData("position")].filter((_, i) => i % 3 === 1);
  const weights = heights.map((y) => Math.min(1, Math.max(0, 0.5 + 2 * y)));
  mesh.setVerticesData(
    "matricesIndices",
    heights.flatMap(() => [0, 1, 0, 0]),
  );
  mesh.setVerticesData(
    "matricesWeights",
    weights.flatMap((weight) => [1 - weight, weight, 0, 0]),
  );
  mesh.skeleton = skeleton;
  return limb;
}

/** A target in which `move(value, index)` has changed each coordinate. */
export function addMorph(mesh, move) {
  const target = new MorphTarget("target", 0, mesh.getScene());
  target.setPositions(Float32Array.from(mesh.getVerticesData("position"), move));
  const manager = mesh.morphTargetManager ?? new MorphTargetManager(mesh.getScene());
  manager.addTarget(target);
  mesh.morphTargetManager = manager;
  return target;
}

/** Along +z from z = -5. */
export const rayAt = (x, y, length?) => new Ray(new Vector3(x, y, -5), new Vector3(0, 0, 1), length, 0);

export const packRays = (rays) =>
  Float32Array.from(rays.flatMap((ray) => [...ray.origin.asArray(), 0, ...ray.direction.asArray(), ray.length]));

export const translations = (...points) => Float32Array.from(points.flatMap((p) => [...Matrix.Translation(...p).m]));

function cornersOf(mesh, subMesh) {
  const indices = mesh.getIndices();
  const [start, count] = indices?.length
    ? [subMesh.indexStart, subMesh.indexCount]
    : [subMesh.verticesStart, subMesh.verticesCount];
  const list = Array.from({ length: count }, (_, i) => (indices?.length ? indices[start + i] : start + i));
  const mode = subMesh.getMaterial()?.fillMode;
  if (mode <= 2) return list;
  if (mode === 7) return list.slice(2).flatMap((c, i) => [list[i], list[i + 1], c]);
  return mode === 8 ? list.slice(2).flatMap((c, i) => [list[0], list[i + 1], c]) : [];
}

/** What is drawn, as instances for `bruteForce`, each with its `mesh` and `thinIndex`. */
export function drawnInstances(scene) {
  const geometriesOf = new Map();
  return scene.meshes.flatMap((mesh) => {
    const source = mesh.sourceMesh ?? mesh;
    if (!mesh.isEnabled() || !mesh.isVisible || mesh.isBlocked || !source.getTotalVertices()) return [];
    if (!geometriesOf.has(source)) {
      source.skeleton?.prepare(true);
      const positions = source.getPositionData(true, true);
      const expand = (corners) => Float32Array.from(corners.flatMap((i) => [0, 1, 2].map((k) => positions[3 * i + k])));
      geometriesOf.set(
        source,
        source.subMeshes.map((subMesh) => expand(cornersOf(source, subMesh))),
      );
    }
    const world = mesh.computeWorldMatrix(!mesh.isWorldMatrixFrozen);
    const { matrixData } = mesh._thinInstanceDataStorage ?? {};
    const matrices = mesh.hasThinInstances
      ? Array.from({ length: mesh.thinInstanceCount }, (_, i) => Matrix.FromArray(matrixData, 16 * i).multiply(world))
      : [world];
    return matrices.map(({ m }, i) => ({
      mesh,
      thinIndex: mesh.hasThinInstances ? i : -1,
      geometries: geometriesOf.get(source),
      transform: [0, 1, 2].flatMap((row) => [m[row], m[4 + row], m[8 + row], m[12 + row]]),
    }));
  });
}
