// What tells a mesh or a light again in a scene that was loaded afresh, where ids differ and names may repeat.
import type { Light } from "@babylonjs/core/Lights/light.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Geometry } from "@babylonjs/core/Meshes/geometry.js";
import { thinMatricesOf } from "../../babylon/thinInstances.js";
import { originalGeometryOf } from "../splitGeometry.js";

export interface MeshIdentity {
  name: string;
  /** The number of vertices, and the digests of the indices and of the positions. */
  shape: number[];
  /** The world matrix, and the digest of the thin instances' matrices. */
  pose: number[];
}

/** A weighted sum. Unlike a hash, it survives the last bits in which two browsers' sines may differ. */
function digest(values: ArrayLike<number> | null): number {
  let sum = 0;
  for (let i = 0, seed = 1; i < (values?.length ?? 0); i++) {
    seed = (seed * 16807) % 0x7fffffff;
    sum += values![i] * ((seed & 1 ? 1 : -1) * (1 + seed / 2 ** 31));
  }
  return sum;
}

/** @param shapes Those that are known, since many meshes may share one. */
export function identifyMesh(mesh: AbstractMesh, shapes: Map<Geometry | null, number[]>): MeshIdentity {
  const geometry = originalGeometryOf(mesh);
  const shape =
    shapes.get(geometry) ??
    (geometry
      ? [geometry.getTotalVertices(), digest(geometry.getIndices()), digest(geometry.getVerticesData("position"))]
      : []);
  shapes.set(geometry, shape);
  return { name: mesh.name, shape, pose: [...mesh.computeWorldMatrix(true).asArray(), digest(thinMatricesOf(mesh))] };
}

/** Its type, its number among its namesakes of that type, and its name. */
export function identifyLight(light: Light): string {
  const type = light.getTypeID();
  const namesakes = light.getScene().lights.filter((other) => other.name === light.name && other.getTypeID() === type);
  return `${[type, namesakes.indexOf(light), light.name]}`;
}
