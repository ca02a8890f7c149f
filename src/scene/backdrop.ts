import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.pure.js";
import type { Node } from "@babylonjs/core/node.js";
import type { MeshEntry } from "./meshEntry.js";

/** Whether the mesh stands for the distance. A loaded sky has `infiniteDistance` on its root, and an instance has its own. */
export function isBackdrop({ mesh, source }: MeshEntry): boolean {
  let root: Node = mesh;
  while (root.parent) root = root.parent;
  return mesh.infiniteDistance || (root as TransformNode).infiniteDistance || source.isBackdrop;
}
