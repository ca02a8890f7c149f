import { CapacityError } from "../../../dxr/errors.js";
import { byteLengthOf, NODE_BYTES, type Extent } from "../codec/layout.js";
import type { Commands } from "../commands.js";
import { mebibytes, RAISE_LIMITS } from "../webgpu.js";
import { AddressTable, type HeapPlace } from "./addressTable.js";
import { PagedBuffer } from "./pagedBuffer.js";
import { RangeAllocator } from "./rangeAllocator.js";

/** With the other buffers of a build, this fills the eight storage bindings of a default device. */
export const MAX_PAGES = 4;
/** A heap is not moved to win less than this share of it, or than this many bytes. */
const MIN_WASTE = 1 / 64;
const MIN_WASTE_BYTES = 2 ** 14;

/** A structure in the heap. */
export interface Allocation extends HeapPlace {
  /** No node is deeper than this. */
  readonly levels: number;
}

/** All structures of a device, after the table that resolves their addresses. */
export class Heap {
  readonly memory: PagedBuffer;
  readonly allocations = new Set<Allocation>();
  private allocator: RangeAllocator;
  private readonly table = new AddressTable();

  /** @param settle Submits all work that knows where structures are, before they move. */
  constructor(
    private readonly commands: Commands,
    private readonly settle: () => void,
  ) {
    this.memory = new PagedBuffer(commands, "rtHeap", MAX_PAGES);
    this.allocator = new RangeAllocator(this.table.byteLength, this.memory.capacity);
  }

  get usedBytes(): number {
    return this.allocator.used;
  }

  /** The contents of `replaced` are lost, unless this throws. */
  allocate(structure: Omit<Allocation, "offset">, replaced: Allocation | null): Allocation {
    const byteLength = byteLengthOf(structure.extent);
    const tableBytes = this.table.bytesFor(structure.address);
    this.checkRoom(byteLength, tableBytes + this.usedBytes - (replaced ? byteLengthOf(replaced.extent) : 0));
    if (replaced) this.free(replaced);
    if (tableBytes > this.table.byteLength) this.defragment(tableBytes);
    let offset = this.allocator.allocate(byteLength);
    if (offset === null) {
      this.defragment(tableBytes);
      offset = this.allocator.allocate(byteLength)!;
    }
    const allocation = { ...structure, offset };
    this.allocations.add(allocation);
    this.table.set(allocation);
    return allocation;
  }

  /** Frees the room at both ends that a structure does not use. */
  shrink(allocation: Allocation, used: Extent): void {
    const { offset, extent } = allocation;
    const start = offset + (extent.nodeCount - used.nodeCount) * NODE_BYTES;
    const end = start + byteLengthOf(used);
    this.allocator.free(end, offset + byteLengthOf(extent) - end);
    this.allocator.free(offset, start - offset);
    allocation.offset = start;
    allocation.extent = used;
  }

  free(allocation: Allocation): void {
    this.allocator.free(allocation.offset, byteLengthOf(allocation.extent));
    this.allocations.delete(allocation);
    this.table.clear(allocation.address);
  }

  /** Makes the GPU's memory and table match the allocations. */
  commit(): void {
    this.memory.reserve(this.allocator.top);
    this.table.commit(this.memory);
  }

  /** Gives back the memory that no structure holds. */
  trim(): void {
    const { memory, table } = this;
    const waste = memory.byteLength - table.byteLength - this.usedBytes;
    if (waste <= Math.max(MIN_WASTE * memory.byteLength, MIN_WASTE_BYTES)) return;
    this.defragment(table.byteLength);
    memory.resize(this.allocator.top);
    this.commit();
  }

  private checkRoom(byteLength: number, taken: number): void {
    if (taken + byteLength <= this.memory.capacity) return;
    throw new CapacityError(
      `A structure of ${mebibytes(byteLength)} needs a heap of ${mebibytes(taken + byteLength)}, but this device can ` +
        `bind ${mebibytes(this.memory.capacity)}. ${RAISE_LIMITS}, or compact or dispose other structures.`,
    );
  }

  /** Moves the structures together, from the byte `start` on. */
  private defragment(start: number): void {
    this.settle();
    const { memory, table } = this;
    const sorted = [...this.allocations].sort((a, b) => a.offset - b.offset);
    const ranges = sorted.map(({ offset, extent }) => ({ offset, byteLength: byteLengthOf(extent) }));
    memory.gather(ranges, table.byteLength);
    this.allocator = new RangeAllocator(start, memory.capacity);
    for (const allocation of sorted) {
      allocation.offset = this.allocator.allocate(byteLengthOf(allocation.extent))!;
      table.set(allocation);
    }
    memory.reserve(this.allocator.top);
    memory.shift(table.byteLength, start, this.usedBytes);
    this.commands.submit();
  }
}
