import type { OpenMesh } from "../../accel/braid/members.js";
import type { SceneTraversal } from "../sceneTraversal.js";

/**
 * Whether the subtrees of an open mesh count for the query of that number, which is decided once. A mesh that turns
 * out to have been edited is visited as a whole instead.
 */
export function admit(traversal: SceneTraversal, mesh: OpenMesh, number: number): boolean {
  if (Math.abs(mesh.verdict) !== number) {
    mesh.verdict = -number;
    if (!traversal.query.sees(mesh.entry)) return false;
    if (mesh.isCurrent) mesh.verdict = number;
    else traversal.visitMesh(mesh.entry, true);
  }
  return mesh.verdict > 0;
}
