import { listenToFillMode, startsAtZero } from "../../babylon/subMeshPoller.js";
import type { Tree } from "../../bvh/tree.js";
import { BOX_SIZE } from "../../math/bounds.js";
import { thicken } from "../../math/matrices.js";
import type { MeshEntry } from "../../scene/meshEntry.js";
import type { MeshSource } from "../../scene/meshSource.js";
import type { Shape } from "../../scene/shape.js";
import { FillMode } from "../../scene/topology.js";
import { needsStockCode, type PickTree } from "../pickTree.js";
import type { ShapeTrees } from "../shapeTrees.js";

/** How a braid holds the mesh in a slot. */
export enum Role {
  /** The slot is empty, or its mesh has no box. */
  None,
  /** Outside the braid, in a small BVH that is edited in place. */
  Loose,
  /** One leaf, which is visited as the plain top level visits it. */
  Whole,
  /** The same for lines or points, which only picks need visit. */
  Lines,
  /** The leaves point into the mesh's own BVH. */
  Open,
}

/** Farther out, a braid's f32 boxes could overflow. */
const MAX_COORDINATE = 2 ** 60;

/** For a mesh that stays put. */
export function chooseRole(slot: number, pickTree: PickTree, trees: ShapeTrees): Role {
  const { boxes } = pickTree.tree;
  const entry = pickTree.model.entries[slot];
  const at = slot * BOX_SIZE;
  if (!entry || !(boxes[at] <= boxes[at + 3])) return Role.None;
  for (let i = 0; i < BOX_SIZE; i++) if (Math.abs(boxes[at + i]) > MAX_COORDINATE) return Role.Loose;
  if (isOnlyLines(entry)) return Role.Lines;
  // A ray would walk a hidden mesh's subtrees before it learned that they do not count.
  return entry.isShown && treeToOpen(entry, pickTree, trees) ? Role.Open : Role.Whole;
}

/** The mesh's BVH, if a braid may point into it: the BVH is current, and the mesh is one rigid list of triangles. */
export function treeToOpen(entry: MeshEntry, pickTree: PickTree, trees: ShapeTrees): Tree | null {
  const { source } = entry;
  const { shape, mesh } = source;
  const state = shape && trees.byShape.get(shape);
  if (!state || state.version !== shape.version || shape.pose) return null;
  if (entry.options.excluded || needsStockCode(entry) || pickTree.thinTrees.has(entry.slot)) return null;
  if (!followFillMode(source) || !startsAtZero(mesh.subMeshes[0]) || thicken(entry.world, 0)) return null;
  const [{ topology, count }] = shape.parts;
  return topology === FillMode.Triangles && count >= (shape.data.indexCount || shape.data.vertexCount)
    ? state.tree
    : null;
}

/** Whether a list of triangles has corners that are in none: those left over at its end, and those beside a bad one. */
export function hasStrayCorners({ data, parts: [{ count, isIndexed }] }: Shape): boolean {
  const { positions, stride } = data.vertices;
  const indices = isIndexed ? data.indices : null;
  for (let corner = 0; corner < count; corner++) {
    const at = stride * (indices ? indices[corner] : corner);
    if (!Number.isFinite(positions[at] + positions[at + 1] + positions[at + 2])) return true;
  }
  return count % 3 > 0;
}

/** Whether the mesh has lines or points, and cannot get triangles with no signal. */
export function isOnlyLines({ source }: MeshEntry): boolean {
  return !!source.lines && !source.shape && followFillMode(source);
}

/** Has edits of the mesh's fill mode noticed. False if it is outdated, or has parts, which change with no signal. */
function followFillMode(source: MeshSource): boolean {
  const { subMeshes, material } = source.mesh;
  if (subMeshes?.length !== 1 || (material && "subMaterials" in material) || !source.isCurrent) return false;
  listenToFillMode(material);
  return true;
}
