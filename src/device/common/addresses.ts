import type { Address } from "../../dxr/descs.js";

// A buffer's address is its id in the high word and a byte offset in the low word.
// A structure's has STRUCTURE_BIT and its table slot in the high word, and a serial number in the low word, which
// tells it from earlier users of the slot.

export const WORD_RANGE = 2 ** 32;
export const STRUCTURE_BIT = 2 ** 20;
export const MAX_BUFFERS = STRUCTURE_BIT - 1;
export const MAX_STRUCTURES = 2 ** 18;
export const MAX_BUFFER_BYTES = 2 ** 31;
export const STRUCTURE_ALIGNMENT = 256;

export function highWord(address: Address): number {
  return Math.floor(address / WORD_RANGE);
}

export function lowWord(address: Address): number {
  return address >>> 0;
}

export function structureSlot(address: Address): number {
  return highWord(address) - STRUCTURE_BIT;
}
