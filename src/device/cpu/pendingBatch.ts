import { structureSlot } from "../common/addresses.js";
import { HEADER_WORDS, INSTANCE_WORDS } from "../../bvh/layout.js";
import { InstanceWord, readAddress } from "../../dxr/instanceDescs.js";
import { findBlas } from "./instanceRecords.js";
import type { StructureTable, Tree } from "./tree.js";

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

/** A TLAS and each BLAS that it names. */
export function listStructures(address: number, tlas: Tree, table: StructureTable): BatchStructure[] {
  const structures = [{ slot: structureSlot(address), address, tree: tlas }];
  const seen = new Set<Tree>();
  for (let i = 0, at = HEADER_WORDS; i < tlas.primitiveCount; i++, at += INSTANCE_WORDS) {
    const tree = findBlas(table, tlas.words, at);
    if (tree === null || seen.has(tree)) continue;
    seen.add(tree);
    const address = readAddress(tlas.words, at + InstanceWord.AddressLow);
    structures.push({ slot: structureSlot(address), address, tree });
  }
  return structures;
}
