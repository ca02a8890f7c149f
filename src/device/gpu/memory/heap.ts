import { lowWord, MAX_STRUCTURES, structureSlot } from "../../common/addresses.js";
import { HEADER_WORDS, nodesOffset } from "../../../bvh/layout.js";
import { isTopLevel, type StructureShape } from "../../../bvh/shape.js";
import type { Address } from "../../../dxr/descs.js";
import { CapacityError } from "../../../dxr/errors.js";
import type { Commands } from "../commands.js";
import { mebibytes, QUAD_BYTES, RAISE_LIMITS, roundUp } from "../webgpu.js";
import { PagedBuffer } from "./pagedBuffer.js";
import { RangeAllocator } from "./rangeAllocator.js";

/** With the other buffers of a build, this fills the eight storage bindings of a default device. */
export const MAX_PAGES = 4;
const TABLE_BYTES = MAX_STRUCTURES * QUAD_BYTES;
/** A cache line. */
const ALIGNMENT = 128;

/** A structure's place in the heap. */
export interface Allocation {
  readonly address: Address;
  readonly shape: StructureShape;
  /** No node is deeper than this. */
  readonly levels: number;
  offset: number;
  byteLength: number;
}

/** Where the records and the nodes start, in quads. */
export function sectionsOf({ offset, shape }: Pick<Allocation, "offset" | "shape">): {
  records: number;
  nodes: number;
} {
  const base = offset / QUAD_BYTES;
  return { records: base + HEADER_WORDS / 4, nodes: base + nodesOffset(shape.kind, shape.primitiveCount) / 4 };
}

/** The quad that `rtResolve` reads. */
export function tableEntry(allocation: Pick<Allocation, "address" | "offset" | "shape">): number[] {
  const { address, shape } = allocation;
  const { records, nodes } = sectionsOf(allocation);
  return [lowWord(address), records, nodes, shape.kind + shape.primitiveCount * 4];
}

/** All structures of a device, after a table that resolves their addresses; `rtResolve` reads it. */
export class Heap {
  readonly memory: PagedBuffer;
  /** The most levels that any BLAS has had. */
  blasLevels: number = 0;
  private allocator: RangeAllocator;
  private readonly allocations = new Set<Allocation>();
  private table: Uint32Array = new Uint32Array(1024);
  private firstDirty: number = Infinity;
  private endDirty: number = 0;

  /** @param settle Submits all work that knows where structures are, before they move. */
  constructor(
    private readonly commands: Commands,
    private readonly settle: () => void,
  ) {
    this.memory = new PagedBuffer(commands, "rtHeap", MAX_PAGES);
    this.allocator = new RangeAllocator(TABLE_BYTES, this.memory.capacity);
  }

  get usedBytes(): number {
    return this.allocator.used;
  }

  /** Throws unless `byteLength` fits once `replaced` is gone. */
  private checkRoom(byteLength: number, replaced: Allocation | null): void {
    const needed = TABLE_BYTES + this.usedBytes - (replaced?.byteLength ?? 0) + roundUp(byteLength, ALIGNMENT);
    if (needed <= this.memory.capacity) return;
    throw new CapacityError(
      `A structure of ${mebibytes(byteLength)} needs a heap of ${mebibytes(needed)}, but this device can bind ` +
        `${mebibytes(this.memory.capacity)}. ${RAISE_LIMITS}, or compact or dispose other structures.`,
    );
  }

  /** The contents of `replaced` are lost, unless this throws. */
  allocate(
    structure: Pick<Allocation, "address" | "shape" | "levels">,
    size: number,
    replaced: Allocation | null,
  ): Allocation {
    this.checkRoom(size, replaced);
    if (replaced) this.free(replaced);
    const byteLength = roundUp(size, ALIGNMENT);
    let offset = this.allocator.allocate(byteLength);
    if (offset === null) {
      this.defragment();
      offset = this.allocator.allocate(byteLength)!;
    }
    const allocation = { ...structure, offset, byteLength };
    this.allocations.add(allocation);
    if (!isTopLevel(structure.shape)) this.blasLevels = Math.max(this.blasLevels, structure.levels);
    this.setEntry(allocation.address, tableEntry(allocation));
    return allocation;
  }

  shrink(allocation: Allocation, size: number): void {
    const byteLength = roundUp(size, ALIGNMENT);
    this.allocator.free(allocation.offset + byteLength, allocation.byteLength - byteLength);
    allocation.byteLength = byteLength;
  }

  free(allocation: Allocation): void {
    this.allocator.free(allocation.offset, allocation.byteLength);
    this.allocations.delete(allocation);
    this.setEntry(allocation.address, [0, 0, 0, 0]);
  }

  /** Makes the GPU's memory and table match the allocations. */
  commit(): void {
    this.memory.reserve(this.allocator.top);
    if (this.endDirty === 0) return;
    this.memory.write(this.firstDirty * 4, this.table.subarray(this.firstDirty, this.endDirty));
    this.firstDirty = Infinity;
    this.endDirty = 0;
  }

  /** Gives memory back once half of it is unused. */
  trim(): void {
    if (this.memory.byteLength <= 2 * (TABLE_BYTES + this.usedBytes)) return;
    this.defragment();
    this.memory.resize(this.allocator.top);
  }

  private defragment(): void {
    this.settle();
    this.allocator = new RangeAllocator(TABLE_BYTES, this.memory.capacity);
    for (const allocation of [...this.allocations].sort((a, b) => a.offset - b.offset)) {
      const offset = this.allocator.allocate(allocation.byteLength)!;
      if (offset === allocation.offset) continue;
      this.memory.move(allocation.offset, offset, allocation.byteLength);
      allocation.offset = offset;
      this.setEntry(allocation.address, tableEntry(allocation));
    }
    this.commands.submit();
    this.commit();
  }

  private setEntry(address: Address, entry: number[]): void {
    const at = structureSlot(address) * 4;
    if (at >= this.table.length) {
      const grown = new Uint32Array(2 * at);
      grown.set(this.table);
      this.table = grown;
    }
    this.table.set(entry, at);
    this.firstDirty = Math.min(this.firstDirty, at);
    this.endDirty = Math.max(this.endDirty, at + 4);
  }
}
