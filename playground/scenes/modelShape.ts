import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";

/** A model's triangles, three corners each, centred and fitted into the cube from -1 to 1. Disposes of the model. */
export function takeCorners(model: AssetContainer): Vector3[] {
  const corners = model.meshes.flatMap((mesh) => {
    const positions = mesh.getPositionData(true, true) ?? [];
    const world = mesh.computeWorldMatrix(true);
    const stored = mesh.getIndices();
    const indices = Array.from(stored?.length ? stored : Array(positions.length / 3).keys());
    return indices
      .slice(0, indices.length - (indices.length % 3))
      .map((index) => Vector3.TransformCoordinates(Vector3.FromArray(positions, 3 * index), world));
  });
  model.dispose();
  if (corners.length === 0) throw new Error("it holds no triangles.");
  const [min, max] = [corners[0].clone(), corners[0].clone()];
  for (const corner of corners) Vector3.CheckExtends(corner, min, max);
  const centre = Vector3.Center(min, max);
  const scale = 2 / (Math.max(...max.subtract(min).asArray()) || 1);
  // Turned to face the camera, as an exhibit is.
  return corners.map((corner) => corner.subtractInPlace(centre).multiplyInPlace(new Vector3(-scale, scale, -scale)));
}

/** Points spread evenly over triangles, and the triangles' area. */
export function scatterOver(corners: Vector3[], count: number): { points: Vector3[]; area: number } {
  const triangles = Array.from({ length: corners.length / 3 }, (_, i) => corners.slice(3 * i, 3 * i + 3));
  const areas = triangles.map(([a, b, c]) => b.subtract(a).cross(c.subtract(a)).length() / 2);
  const area = areas.reduce((sum, value) => sum + value);
  let [at, passed] = [0, areas[0]];
  const points = Array.from({ length: count }, (_, i) => {
    while (passed < (area * (i + 0.5)) / count) passed += areas[++at];
    const [a, b, c] = triangles[at];
    return Vector3.Lerp(a, Vector3.Lerp(b, c, (i * 0.5698403) % 1), Math.sqrt((i * 0.7548777) % 1));
  });
  return { points, area };
}
