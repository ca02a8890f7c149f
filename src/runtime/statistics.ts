import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { ShapeTrees } from "../accel/shapeTrees.js";
import { thinMatricesOf } from "../babylon/thinInstances.js";
import { hasOwnIntersects } from "../babylon/meshIntersects.js";
import { mayDisplaceVertices } from "../babylon/displacement.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import { materialOf } from "../scene/meshSource.js";
import type { SceneModel } from "../scene/sceneModel.js";
import type { Shape } from "../scene/shape.js";

/** A mesh that rays may not see as it is drawn. */
export interface UnsupportedMesh {
  mesh: AbstractMesh;
  name: string;
  reason: string;
}

/** What the scene holds. Only meshes that casts and batches see are counted. */
export interface SceneCounts {
  /** Meshes and `InstancedMesh`es with triangles. */
  meshCount: number;
  /** The same, with each thin instance counted. */
  instanceCount: number;
  /** Counted once for each instance. */
  triangleCount: number;
  /** Counted once for each distinct geometry. */
  uniqueTriangleCount: number;
  unsupported: UnsupportedMesh[];
}

/** The state of a scene's ray tracing. */
export interface RayTracingStatistics extends SceneCounts {
  backend: "gpu" | "cpu";
  /** On both devices. */
  blasCount: number;
  cpuBytes: number;
  gpuBytes: number;
  /** How long the last `whenReadyAsync` that had something to build took. */
  buildTimeMs: number;
}

function reasonOf({ mesh, source }: MeshEntry): string | null {
  if (source.problem) return source.problem;
  if (source.isExpandedInShader && !source.lines) return "its shader gives it its shape";
  if (!source.shape && !source.lines) return null;
  if (hasOwnIntersects(mesh)) return "it has its own intersects method";
  if (!source.shape) return null;
  const isDisplaced = source.mesh.subMeshes.some((subMesh) => mayDisplaceVertices(materialOf(source.mesh, subMesh)));
  return isDisplaced ? "its shader may move vertices; rays see the stored ones, as stock picking does" : null;
}

/** The CPU's BLASes, and all that is kept of vertices and indices beside Babylon's own arrays. */
export function countShapeBytes(model: SceneModel, { byShape }: ShapeTrees): number {
  const shapes = new Set([...byShape.keys(), ...[...model.sources.values()].flatMap(({ shape }) => shape ?? [])]);
  for (const { lines } of model.sources.values()) if (lines) shapes.add(lines);
  const bufferOf = (array: unknown): unknown => (ArrayBuffer.isView(array) ? array.buffer : array);
  const kept = new Set<unknown>();
  const babylons = new Set<unknown>();
  for (const shape of shapes) {
    const { data, pose, lists } = shape;
    const tree = byShape.get(shape)?.tree;
    const ofTree = [tree?.words, tree?.primitives!.positions, tree?.primitives!.indices];
    const ofLists = lists.flatMap((list) => [list?.indices, list?.faces]);
    const ofData = [data.cachedVertices?.positions, data.cachedPositions, data.cachedIndices];
    const ofPose = [pose?.posed, pose?.cachedSkin?.joints, pose?.cachedSkin?.weights];
    for (const array of [...ofData, ...ofPose, ...ofTree, ...ofLists]) kept.add(bufferOf(array));
    babylons.add(bufferOf(data.positionAttribute?.getData())).add(bufferOf(data.geometry.getIndices()));
  }
  let bytes = 0;
  for (const buffer of kept) if (buffer instanceof ArrayBuffer && !babylons.has(buffer)) bytes += buffer.byteLength;
  return bytes;
}

export function countScene(model: SceneModel): SceneCounts {
  const counts: SceneCounts = {
    meshCount: 0,
    instanceCount: 0,
    triangleCount: 0,
    uniqueTriangleCount: 0,
    unsupported: [],
  };
  const shapes = new Set<Shape>();
  for (const entry of model.entries) {
    if (!entry || entry.options.excluded) continue;
    const { mesh, source } = entry;
    const reason = reasonOf(entry);
    if (reason) counts.unsupported.push({ mesh, name: mesh.name, reason });
    if (!source.shape || !entry.isShown) continue;
    const instanceCount = (thinMatricesOf(mesh)?.length ?? 16) / 16;
    counts.meshCount++;
    counts.instanceCount += instanceCount;
    counts.triangleCount += instanceCount * source.shape.triangleCount;
    shapes.add(source.shape);
  }
  for (const shape of shapes) counts.uniqueTriangleCount += shape.triangleCount;
  return counts;
}
