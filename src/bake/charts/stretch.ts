// How evenly coordinates follow a surface. `uvs` has six numbers for each triangle.
import { areaOf, edgeLength, type Surface } from "./surface.js";

/** This share of the area may be stretched by more than the limit. */
const UNEVEN_SHARE = 0.05;

/** Writes the 2 by 2 Jacobian from the triangle's plane to its coordinates, row by row. */
function findJacobian(surface: Surface, uvs: Float32Array, t: number, result: Float64Array): void {
  const base = edgeLength(surface, 3 * t);
  const along = (base ** 2 + edgeLength(surface, 3 * t + 2) ** 2 - edgeLength(surface, 3 * t + 1) ** 2) / (2 * base);
  const height = (2 * surface.areas[t]) / base;
  for (let i = 0; i < 2; i++) {
    result[2 * i] = (uvs[6 * t + 2 + i] - uvs[6 * t + i]) / base;
    result[2 * i + 1] = (uvs[6 * t + 4 + i] - uvs[6 * t + i] - along * result[2 * i]) / height;
  }
}

/** The mean products of the gradients of u and v: uu, uv and vv. */
export function meanGradients(surface: Surface, uvs: Float32Array, triangles: readonly number[]): number[] {
  const j = new Float64Array(4);
  let [uu, uv, vv] = [0, 0, 0];
  for (const t of triangles) {
    findJacobian(surface, uvs, t, j);
    uu += surface.areas[t] * (j[0] * j[0] + j[1] * j[1]);
    uv += surface.areas[t] * (j[0] * j[2] + j[1] * j[3]);
    vv += surface.areas[t] * (j[2] * j[2] + j[3] * j[3]);
  }
  const area = areaOf(surface, triangles);
  return [uu / area, uv / area, vv / area];
}

/** Whether lengths in all directions are kept to within a factor of `limit`, nearly everywhere. */
export function isEven(surface: Surface, uvs: Float32Array, triangles: readonly number[], limit: number): boolean {
  const j = new Float64Array(4);
  let uneven = 0;
  for (const t of triangles) {
    findJacobian(surface, uvs, t, j);
    // The singular values are the sum and the difference of these.
    const turning = Math.sqrt((j[0] + j[3]) ** 2 + (j[2] - j[1]) ** 2) / 2;
    const mirroring = Math.sqrt((j[0] - j[3]) ** 2 + (j[2] + j[1]) ** 2) / 2;
    if (!(turning + mirroring < limit && Math.abs(turning - mirroring) > 1 / limit)) uneven += surface.areas[t];
  }
  return uneven <= UNEVEN_SHARE * areaOf(surface, triangles);
}

export function signedUvArea(uvs: Float32Array, t: number): number {
  const at = 6 * t;
  const cross =
    (uvs[at + 2] - uvs[at]) * (uvs[at + 5] - uvs[at + 1]) - (uvs[at + 4] - uvs[at]) * (uvs[at + 3] - uvs[at + 1]);
  return cross / 2;
}
