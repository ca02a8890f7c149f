// Meshes of lines and points, and their segments as Babylon's own code reports them.
import { Material } from "@babylonjs/core/Materials/material.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { createMesh } from "./scenes.js";

/** As the glTF loader makes them. */
export function createLines(scene, fillMode, positions, indices?) {
  const mesh = createMesh(scene, positions, indices, { name: "lines" });
  mesh.material = Object.assign(new StandardMaterial("lines", scene), { fillMode });
  return mesh;
}

/** In the mesh's space. A point is a segment whose ends are the same. */
export function segmentsOf(mesh) {
  const { fillMode } = mesh.material;
  const positions = mesh.getVerticesData("position");
  const indices = mesh.getIndices();
  const length = indices.length || positions.length / 3;
  const corners = Array.from({ length }, (_, i) => Vector3.FromArray(positions, 3 * (indices[i] ?? i)));
  if (fillMode === Material.LineLoopDrawMode) corners.push(corners[0]);
  const [step, span] = [fillMode === Material.LineListDrawMode ? 2 : 1, +(fillMode !== Material.PointListDrawMode)];
  const segments = [];
  for (let i = 0; i + span < corners.length; i += step) {
    segments.push({ a: corners[i], b: corners[i + span], faceId: segments.length });
  }
  return segments;
}
