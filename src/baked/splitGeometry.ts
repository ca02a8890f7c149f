// Charts split vertices, so a receiver draws a copy of its geometry. The user's own is kept as it is.
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { Geometry } from "@babylonjs/core/Meshes/geometry.js";
import type { InstancedMesh } from "@babylonjs/core/Meshes/instancedMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { disposeIfUnused, swapGeometry } from "../babylon/geometrySwap.js";
import type { BakedGeometry, Receiver } from "./bakeData.js";

/** By the copy. One that is taken out stays on its meshes when the bake goes. */
export const splits = new WeakMap<Geometry, [original: Geometry, undo: () => void]>();

/** The mesh that draws this one. */
export function sourceOf(mesh: AbstractMesh): Mesh {
  return (mesh as InstancedMesh).sourceMesh ?? mesh;
}

/** The user's own geometry, even while a bake has given the mesh another. */
export function originalGeometryOf(mesh: AbstractMesh): Geometry | null {
  const { geometry } = sourceOf(mesh);
  return splits.get(geometry!)?.[0] ?? geometry;
}

/** Two for each vertex that is drawn. Each corner of a mesh without indices is a vertex of its own already. */
export function drawnUvsOf({ mesh, geometry: { indices, uvs } }: Receiver): Float32Array {
  if (!indices || !sourceOf(mesh).isUnIndexed) return uvs;
  return new Float32Array(2 * indices.length).map((_, i) => uvs[2 * indices[i >> 1] + (i & 1)]);
}

function copyAttributes(from: Geometry, to: Geometry, sourceVertices: Uint32Array): void {
  const buffers = from.getVertexBuffers()!;
  for (const kind in buffers) {
    const attribute = buffers[kind];
    const values = !attribute.getIsInstanced() && from.getVerticesData(kind);
    if (!values) continue;
    const size = attribute.getSize();
    const copy = new Float32Array(size * sourceVertices.length);
    for (let i = 0; i < copy.length; i++) copy[i] = values[size * sourceVertices[Math.floor(i / size)] + (i % size)];
    to.setVerticesData(kind, copy, attribute.isUpdatable(), size);
    // Babylon would wait for `applyToMesh`.
    to.getVertexBuffer(kind)!.create();
  }
}

/** Gives `meshes`, which share one geometry, its split copy. Returns what undoes that, for their later clones too. */
export function splitGeometry(meshes: Mesh[], { sourceVertices, indices }: BakedGeometry): () => void {
  const original = meshes[0].geometry!;
  const scene = original.getScene();
  const split = new Geometry(`${original.id} baked`, scene);
  const count = sourceVertices!.length;
  const ranges: Record<string, number[]> = {};
  const keyOf = ({ indexStart, indexCount }: SubMesh): string => `${[indexStart, indexCount]}`;
  copyAttributes(original, split, sourceVertices!);
  split.setIndices(indices!);
  scene.pushGeometry(split, true);
  for (const mesh of meshes) {
    swapGeometry(mesh, split, (subMesh) => {
      ranges[keyOf(subMesh)] ??= [subMesh.verticesStart, subMesh.verticesCount];
      return [0, count];
    });
  }
  // A geometry goes with its last mesh, and the user's own must last as long as these.
  const { releaseForMesh } = original;
  original.releaseForMesh = (mesh, shouldDispose) =>
    releaseForMesh.call(original, mesh, shouldDispose && split.isDisposed());
  const undo = (): void => {
    Reflect.deleteProperty(original, "releaseForMesh");
    if (!splits.has(split) || split.isDisposed()) return disposeIfUnused(original);
    for (const mesh of [...split.meshes]) {
      swapGeometry(mesh, original, (subMesh) => ranges[keyOf(subMesh)] ?? [0, original.getTotalVertices()]);
    }
    disposeIfUnused(split);
  };
  splits.set(split, [original, undo]);
  return undo;
}
