import { lowWord, MAX_STRUCTURES, structureSlot } from "../../common/addresses.js";
import type { StructureShape } from "../../../bvh/shape.js";
import type { Address } from "../../../dxr/descs.js";
import { recordsOf, type Extent } from "../codec/layout.js";
import { QUAD_BYTES } from "../webgpu.js";

const MIN_SLOTS = 2 ** 10;
/** Each step moves every structure, so there are few. */
const GROWTH = 16;

/** A structure's place in a heap. */
export interface HeapPlace {
  readonly address: Address;
  readonly shape: StructureShape;
  offset: number;
  /** What there is room for. */
  extent: Extent;
}

/** The start of a heap, which `rtResolve` reads: a quad with the number of slots, then one for each slot. */
export class AddressTable {
  private words = new Uint32Array(4);
  private firstDirty: number = 0;
  private endDirty: number = 0;

  constructor() {
    this.resize(MIN_SLOTS);
  }

  get byteLength(): number {
    return this.words.byteLength;
  }

  /** The size that it has once it can hold this address. */
  bytesFor(address: Address): number {
    return tableBytes(this.slotsFor(address));
  }

  /** Grows if it must: the memory that it then takes has to be free. */
  set({ address, shape, offset, extent }: HeapPlace): void {
    if (this.slotsFor(address) > this.words[0]) this.resize(this.slotsFor(address));
    this.write(address, [lowWord(address), recordsOf(offset, extent), shape.kind, shape.primitiveCount]);
  }

  clear(address: Address): void {
    this.write(address, [0, 0, 0, 0]);
  }

  /** Writes what has changed. */
  commit(memory: { write(offset: number, data: ArrayBufferView): void }): void {
    if (this.endDirty > 0) memory.write(4 * this.firstDirty, this.words.subarray(this.firstDirty, this.endDirty));
    this.firstDirty = Infinity;
    this.endDirty = 0;
  }

  private slotsFor(address: Address): number {
    let slots = this.words[0];
    while (slots <= structureSlot(address)) slots *= GROWTH;
    return Math.min(slots, MAX_STRUCTURES);
  }

  private resize(slots: number): void {
    const words = new Uint32Array(tableBytes(slots) / 4);
    words.set(this.words);
    words[0] = slots;
    this.words = words;
    this.firstDirty = 0;
    this.endDirty = words.length;
  }

  private write(address: Address, entry: number[]): void {
    const at = 4 * (1 + structureSlot(address));
    this.words.set(entry, at);
    this.firstDirty = Math.min(this.firstDirty, at);
    this.endDirty = Math.max(this.endDirty, at + 4);
  }
}

function tableBytes(slots: number): number {
  return (1 + slots) * QUAD_BYTES;
}
