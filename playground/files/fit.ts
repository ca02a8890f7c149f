import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";

/** Keeps a flat underside from flickering against the floor. */
const CLEARANCE = 0.002;

/** Takes a model's lights away, and scales it to stand at `foot` with a longest side of `size`. */
export function standAt(model: AssetContainer, foot: Vector3, size: number): void {
  for (const light of model.lights.splice(0)) light.dispose(true);
  const stand = new TransformNode("Stand", model.scene);
  model.scene.removeTransformNode(stand);
  for (const node of [...model.meshes, ...model.transformNodes]) node.parent ??= stand;
  model.transformNodes.push(stand);
  const { min, max } = stand.getHierarchyBoundingVectors();
  const scale = size / (Math.max(...max.subtract(min).asArray()) || 1);
  // A left-handed scene shows a glTF model's front towards +Z, and the demos' cameras start at -Z.
  stand.rotation.y = Math.PI;
  stand.scaling.setAll(scale);
  stand.position
    .set((min.x + max.x) / 2, -min.y, (min.z + max.z) / 2)
    .scaleInPlace(scale)
    .addInPlace(foot).y += CLEARANCE;
}

/** A model's triangles, three corners each, centred and fitted into the cube from -1 to 1. */
export function cornersOf(model: AssetContainer): Vector3[] {
  const corners = model.meshes.flatMap((mesh) => {
    const positions = mesh.getPositionData(true, true) ?? [];
    const world = mesh.computeWorldMatrix(true);
    const stored = mesh.getIndices();
    const indices = Array.from(stored?.length ? stored : Array(positions.length / 3).keys());
    return indices
      .slice(0, indices.length - (indices.length % 3))
      .map((index) => Vector3.TransformCoordinates(Vector3.FromArray(positions, 3 * index), world));
  });
  if (corners.length === 0) throw new Error("it holds no triangles.");
  const [min, max] = [corners[0].clone(), corners[0].clone()];
  for (const corner of corners) Vector3.CheckExtends(corner, min, max);
  const centre = Vector3.Center(min, max);
  const scale = 2 / (Math.max(...max.subtract(min).asArray()) || 1);
  return corners.map((corner) => corner.subtractInPlace(centre).multiplyInPlace(new Vector3(-scale, scale, -scale)));
}
