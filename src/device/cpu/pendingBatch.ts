import { structureSlot } from "../common/addresses.js";
import { instanceAt } from "../../bvh/instances.js";
import { InstanceWord, readAddress } from "../../dxr/instanceDescs.js";
import { Tree } from "../../bvh/tree.js";
import { duplicate } from "./primitiveCopies.js";
import { findBlas, type StructureTable } from "./structureTable.js";

/** A structure as it was when a batch was called. */
export interface BatchStructure {
  slot: number;
  address: number;
  tree: Tree;
}

/** A batch's inputs, held as they were at the call. */
export interface PendingBatch {
  /** Stands for the batch where holding on to its memory would be a leak. */
  key: object;
  /** A copy. */
  rays: Float32Array<ArrayBuffer>;
  /** The TLAS comes first. */
  structures: BatchStructure[];
}

/** Batches share these while a tree stays as it is, until they are collected. */
const frozenTrees = new WeakMap<Tree, WeakRef<Tree>>();

/** The tree, or if it reads a mesh's arrays, one with the same words and copies of those. */
export function withOwnPrimitives(tree: Tree): Tree {
  const { kind, primitiveCount, words, primitives, revision } = tree;
  if (!primitives?.isBorrowed) return tree;
  let frozen = frozenTrees.get(tree)?.deref();
  if (frozen?.revision === revision) return frozen;
  frozen = Object.assign(new Tree(kind, primitiveCount, words, duplicate(primitives)), { revision });
  frozenTrees.set(tree, new WeakRef(frozen));
  return frozen;
}

/** A TLAS and each BLAS that it names. */
export function listStructures(address: number, tlas: Tree, table: StructureTable): BatchStructure[] {
  const structures = [{ slot: structureSlot(address), address, tree: tlas }];
  const seen = new Set<Tree>();
  for (let i = 0; i < tlas.primitiveCount; i++) {
    const at = instanceAt(i);
    const tree = findBlas(table, tlas.words, at);
    if (tree === null || seen.has(tree)) continue;
    seen.add(tree);
    const address = readAddress(tlas.words, at + InstanceWord.AddressLow);
    structures.push({ slot: structureSlot(address), address, tree });
  }
  return structures;
}
