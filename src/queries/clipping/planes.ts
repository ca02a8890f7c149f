import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.pure.js";
import type { Plane } from "@babylonjs/core/Maths/math.plane.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { CLIP_PLANES } from "../../babylon/material/faces.js";
import type { MeshEntry } from "../../scene/meshEntry.js";
import { materialOf } from "../../scene/meshSource.js";
import type { Frame } from "../frame.js";
import { F64_ERROR } from "../tolerance.js";
import type { PlaneEquation } from "./polygons.js";

/** A clip plane in a query's space, with a unit normal. It removes what is more than `slack` above it. */
export interface ClipPlane extends PlaneEquation {
  readonly slack: number;
}

/** The plane in each of Babylon's six places. */
type Planes = readonly (Plane | null)[];

/** A material's plane replaces the scene's of the same number. */
export function planesOfMaterial(scene: Scene, material: Material | null): Planes {
  return CLIP_PLANES.map((name) => material?.[name] ?? scene[name]);
}

/** The planes that cut all of a mesh's submeshes. */
export function planesOfMesh(mesh: Mesh): Planes {
  const scene = mesh.getScene();
  const { material } = mesh;
  if (!material || !("subMaterials" in material)) return planesOfMaterial(scene, material);
  // There are often far more submeshes than materials.
  const hasOwn = (material as MultiMaterial).subMaterials.some((one) => CLIP_PLANES.some((name) => one?.[name]));
  if (!hasOwn || !mesh.subMeshes?.length) return planesOfMaterial(scene, null);
  return mesh.subMeshes.map((subMesh) => planesOfMaterial(scene, materialOf(mesh, subMesh))).reduce(keepShared);
}

/** The planes that cut all of the meshes. */
export function planesOfAll(entries: Iterable<MeshEntry | null | undefined>): Planes {
  const seen = new Set<Material | null>();
  let shared: Planes | undefined;
  for (const entry of entries) {
    if (!entry?.source.shape) continue;
    const { mesh } = entry.source;
    const { material } = mesh;
    if (seen.has(material)) continue;
    if (!material || !("subMaterials" in material)) seen.add(material);
    shared = shared ? keepShared(shared, planesOfMesh(mesh)) : planesOfMesh(mesh);
    if (!shared.some(Boolean)) break;
  }
  return shared ?? [];
}

function keepShared(planes: Planes, others: Planes): Planes {
  return planes.map((plane, i) =>
    plane && plane.d === others[i]?.d && plane.normal.equals(others[i].normal) ? plane : null,
  );
}

/** Moves planes into the space of the query whose world is that frame. */
export function placePlanes(planes: Planes, { inverse: origin }: Frame): ClipPlane[] {
  const placed: ClipPlane[] = [];
  for (const plane of planes) {
    if (!plane) continue;
    // A plane with no normal removes all or nothing.
    const scale = 1 / (plane.normal.length() || 1);
    const x = plane.normal.x * scale, y = plane.normal.y * scale, z = plane.normal.z * scale; // prettier-ignore
    const d = plane.d * scale + x * origin[12] + y * origin[13] + z * origin[14];
    const slack = F64_ERROR * (Math.abs(d) + Math.abs(origin[12]) + Math.abs(origin[13]) + Math.abs(origin[14]));
    placed.push({ x, y, z, d, slack: slack < Infinity ? slack : 0 });
  }
  return placed;
}
