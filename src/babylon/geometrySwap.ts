import type { VertexBuffer } from "@babylonjs/core/Buffers/buffer.pure.js";
import type { Geometry } from "@babylonjs/core/Meshes/geometry.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";

/**
 * Gives a mesh a geometry with the same faces. Babylon's `applyToMesh` would make its bounds and submeshes anew.
 * @param rangeOf The first vertex and the count of a submesh from now on.
 */
export function swapGeometry(mesh: Mesh, to: Geometry, rangeOf: (subMesh: SubMesh) => number[]): void {
  const engine = to.getEngine();
  const [oldBuffers, buffers] = [mesh.geometry!, to].map((geometry) => geometry.getVertexBuffers()!);
  // Babylon keeps the buffers of thin instances in the geometry.
  for (const kind in { ...oldBuffers, ...buffers }) {
    if (oldBuffers[kind]?.getIsInstanced()) buffers[kind] = oldBuffers[kind];
    else if (!to.meshes.length && buffers[kind]?.getIsInstanced()) delete buffers[kind];
  }
  // Without meshes it has no index buffer yet, or one that was not restored with the context.
  if (!to.meshes.length) {
    if (to["_indexBuffer"]) engine._releaseBuffer(to["_indexBuffer"]);
    to["_indexBuffer"] = engine.createIndexBuffer(to.getIndices()!, to["_indexBufferIsUpdatable"]);
  }
  mesh.geometry!.releaseForMesh(mesh);
  mesh._geometry = to;
  mesh._internalAbstractMeshDataInfo._positions = null;
  to.meshes.push(mesh);
  for (const subMesh of [mesh, ...mesh.instances].flatMap(({ subMeshes }) => subMeshes ?? [])) {
    [subMesh.verticesStart, subMesh.verticesCount] = rangeOf(subMesh);
    subMesh._lastColliderWorldVertices = null;
    subMesh._rebuild();
  }
  to["_disposeVertexArrayObjects"]();
}

/** The buffers of thin instances are spared, since they went along with its meshes. */
export function disposeIfUnused(geometry: Geometry): void {
  if (geometry.meshes.length) return;
  const buffers = geometry.getVertexBuffers()!;
  for (const kind in buffers) if (buffers[kind].getIsInstanced()) delete buffers[kind];
  geometry.dispose();
}

/** An interleaved attribute's last vertex has less than a whole stride. */
export function countVertices(attribute: VertexBuffer): number {
  return Math.ceil(attribute._maxVerticesCount);
}
