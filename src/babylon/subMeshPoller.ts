import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { patches, type Method } from "./patches.js";

// A submesh that lists all of its mesh's triangles can lose some with no signal, which a query notices as it reaches
// them. It can gain others in only two ways: by starting in the middle of a triangle, or by another fill mode.

/** `Material.PointFillMode`. The modes before it draw the same list of triangles. */
const POINT_FILL = 2;

let fillModeEdits = 0;

/** Has edits of the material's fill mode noticed. */
export function listenToFillMode(material: Material | null): void {
  if (material) patches.wrap(material, "fillMode", countEdits);
}

function countEdits(setFillMode: Method<Material, [number]>): Method<Material, [number]> {
  return function (mode) {
    if (mode !== this.fillMode && Math.max(mode, this.fillMode) >= POINT_FILL) fillModeEdits++;
    return setFillMode.call(this, mode);
  };
}

export function startsAtZero({ indexStart, verticesStart }: SubMesh): boolean {
  return indexStart === 0 && verticesStart === 0;
}

/** Tells whether any of some submeshes, which each list all of their mesh's triangles, may have gained others. */
export class SubMeshPoller {
  /** How often each has been added. */
  readonly counts = new Map<SubMesh, number>();
  /** The same as a flat array; null until it is needed. */
  private subMeshes: SubMesh[] | null = null;
  private seenEdits: number = fillModeEdits;

  /** @param change 1 adds the submesh, and -1 takes that back. */
  count(subMesh: SubMesh, change: number): void {
    const { counts } = this;
    const { size } = counts;
    const count = (counts.get(subMesh) ?? 0) + change;
    if (count > 0) counts.set(subMesh, count);
    else counts.delete(subMesh);
    if (counts.size !== size) this.subMeshes = null;
  }

  /** Whether a fill mode has been set since the last call. */
  takeFillModeEdits(): boolean {
    return this.seenEdits !== (this.seenEdits = fillModeEdits);
  }

  hasShifted(): boolean {
    const subMeshes = (this.subMeshes ??= [...this.counts.keys()]);
    let at = 0;
    while (at < subMeshes.length && startsAtZero(subMeshes[at])) at++;
    return at < subMeshes.length;
  }
}
