import { PrimitiveKind } from "../../bvh/layout.js";
import type { Tree } from "../../bvh/tree.js";
import { InstanceWord } from "../../dxr/instanceDescs.js";
import { STRUCTURE_BIT, WORD_RANGE } from "../common/addresses.js";

/** A device's structures by slot: what resolves the BLAS addresses in a TLAS. */
export type StructureTable = readonly ({ readonly address: number; readonly contents: Tree | null } | undefined)[];

/** The BLAS that the desc at word `at` names; null if that is not a built BLAS of the table. */
export function findBlas(table: StructureTable, words: Uint32Array, at: number): Tree | null {
  const high = words[at + InstanceWord.AddressHigh];
  const slot = high - STRUCTURE_BIT;
  const structure = slot >= 0 && slot < table.length ? table[slot] : undefined;
  if (structure === undefined || structure.address !== high * WORD_RANGE + words[at + InstanceWord.AddressLow])
    return null;
  const { contents } = structure;
  return contents === null || contents.kind === PrimitiveKind.Instances ? null : contents;
}
