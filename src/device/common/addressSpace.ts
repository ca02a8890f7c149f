import type { Address } from "../../dxr/descs.js";
import { CapacityError, checkAligned, checkInteger, fail } from "../../dxr/errors.js";
import {
  highWord,
  lowWord,
  MAX_BUFFERS,
  MAX_STRUCTURES,
  STRUCTURE_ALIGNMENT,
  STRUCTURE_BIT,
  structureSlot,
  WORD_RANGE,
} from "./addresses.js";
import type { BaseBuffer, BufferRange } from "./baseBuffer.js";
import type { Structure } from "./baseStructure.js";

// Shared by all devices, so that an address from one is unknown to another instead of naming something else.
let lastBufferId = 0;
let lastSerial = 0;

/** Hands out a device's addresses and resolves them. */
export class AddressSpace<B extends BaseBuffer, C> {
  readonly buffers = new Map<number, B>();
  /** By slot. */
  readonly structures: (Structure<C> | undefined)[] = [];
  private readonly freeSlots: number[] = [];

  addBuffer(buffer: B): void {
    if (this.buffers.size === MAX_BUFFERS) throw new CapacityError(`A device holds at most ${MAX_BUFFERS} buffers`);
    do lastBufferId = (lastBufferId % MAX_BUFFERS) + 1;
    while (this.buffers.has(lastBufferId));
    this.buffers.set(lastBufferId, buffer);
    buffer.address = lastBufferId * WORD_RANGE;
  }

  removeBuffer(buffer: B): void {
    this.buffers.delete(highWord(buffer.address));
  }

  addStructure(structure: Structure<C>): void {
    const slot = this.freeSlots.pop() ?? this.structures.length;
    if (slot === MAX_STRUCTURES) throw new CapacityError(`A device holds at most ${MAX_STRUCTURES} structures`);
    lastSerial = (lastSerial % (WORD_RANGE / STRUCTURE_ALIGNMENT - 1)) + 1;
    this.structures[slot] = structure;
    structure.address = (STRUCTURE_BIT + slot) * WORD_RANGE + lastSerial * STRUCTURE_ALIGNMENT;
  }

  removeStructure(structure: Structure<C>): void {
    const slot = structureSlot(structure.address);
    this.structures[slot] = undefined;
    this.freeSlots.push(slot);
  }

  findStructure(address: Address): Structure<C> | undefined {
    const slot = structureSlot(address);
    const structure = slot >= 0 ? this.structures[slot] : undefined;
    return structure?.address === address ? structure : undefined;
  }

  /** The `byteLength` bytes at `address`, or an error that names `field`. */
  resolve(field: string, address: Address, byteLength: number, alignment: number): BufferRange<B> {
    if (checkInteger(field, address) === 0) fail(field, "is null");
    const buffer = this.buffers.get(highWord(address));
    if (!buffer) fail(field, "is not in a buffer of this device; it may have been disposed");
    const offset = lowWord(address);
    checkAligned(field, offset, alignment);
    if (offset + byteLength > buffer.byteLength) {
      fail(field, `needs ${byteLength} bytes from offset ${offset}, but its buffer has ${buffer.byteLength}`);
    }
    return { buffer, offset, byteLength };
  }
}
