import type { Address } from "./descs.js";
import { InstanceFlags } from "./enums.js";
import { checkFlags, checkInteger, fail } from "./errors.js";

export const INSTANCE_DESC_BYTES = 64;
export const INSTANCE_DESC_WORDS = 16;

/** Word offsets in a packed desc. The twelve floats of the transform come first. */
export enum InstanceWord {
  /** `instanceID` in the low 24 bits, `instanceMask` in the high 8. */
  IdAndMask = 12,
  /** `instanceContributionToHitGroupIndex` in the low 24 bits, `flags` in the high 8. */
  ContributionAndFlags = 13,
  AddressLow = 14,
  AddressHigh = 15,
}

/** `D3D12_RAYTRACING_INSTANCE_DESC`. */
export interface InstanceDesc {
  /** Object to world: three rows of four numbers, translation last in each row. */
  transform: ArrayLike<number>;
  instanceID?: number;
  /** An instance with mask 0, the default, is never hit. */
  instanceMask?: number;
  instanceContributionToHitGroupIndex?: number;
  /** `InstanceFlags`. */
  flags?: number;
  /** A BLAS; null makes the instance inactive. */
  accelerationStructure?: Address;
}

/** The address in two little-endian words. */
export function readAddress(words: Uint32Array, at: number): Address {
  return words[at] + words[at + 1] * 2 ** 32;
}

export function writeAddress(words: Uint32Array, at: number, address: Address): void {
  words[at] = address;
  words[at + 1] = address / 2 ** 32;
}

export function checkInstanceFlags(field: string, flags: number): number {
  const forced = InstanceFlags.ForceOpaque | InstanceFlags.ForceNonOpaque;
  if ((checkFlags(field, flags, 0xf) & forced) === forced)
    fail(field, "ForceOpaque and ForceNonOpaque exclude each other");
  return flags;
}

/** Packs descs into D3D12's 64-byte records. */
export function packInstanceDescs(descs: readonly InstanceDesc[]): Uint8Array<ArrayBuffer> {
  const words = new Uint32Array(descs.length * INSTANCE_DESC_WORDS);
  const floats = new Float32Array(words.buffer);
  descs.forEach((desc, index) => {
    const at = index * INSTANCE_DESC_WORDS;
    try {
      if (desc.transform?.length !== 12) fail("transform", "must be 12 numbers: three rows of four");
      for (let i = 0; i < 12; i++) floats[at + i] = desc.transform[i];
      words[at + InstanceWord.IdAndMask] =
        checkInteger("instanceID", desc.instanceID ?? 0, 0xffffff) |
        (checkInteger("instanceMask", desc.instanceMask ?? 0, 0xff) << 24);
      words[at + InstanceWord.ContributionAndFlags] =
        checkInteger("instanceContributionToHitGroupIndex", desc.instanceContributionToHitGroupIndex ?? 0, 0xffffff) |
        (checkInstanceFlags("flags", desc.flags ?? 0) << 24);
      const address = checkInteger("accelerationStructure", desc.accelerationStructure ?? 0);
      writeAddress(words, at + InstanceWord.AddressLow, address);
    } catch (error) {
      throw new Error(`descs[${index}].${(error as Error).message}`, { cause: error });
    }
  });
  return new Uint8Array(words.buffer);
}

/** Packs addresses into the 64-bit pointers that `ElementsLayout.ArrayOfPointers` reads. */
export function packAddresses(addresses: readonly Address[]): Uint8Array<ArrayBuffer> {
  const words = new Uint32Array(addresses.length * 2);
  addresses.forEach((address, index) => writeAddress(words, index * 2, checkInteger("addresses", address)));
  return new Uint8Array(words.buffer);
}
