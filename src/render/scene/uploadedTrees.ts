import type { Extractor } from "../../accel/extractor.js";
import type { Structure } from "../../device/common/baseStructure.js";
import { writeInverses } from "../../bvh/instances.js";
import type { Tree } from "../../bvh/tree.js";
import { encodeTree, type EncodedTree } from "../../device/gpu/codec/encode.js";
import { byteLengthOf } from "../../device/gpu/codec/layout.js";
import { MovingTree } from "../../device/gpu/codec/movingTree.js";
import { AddressTable, type HeapPlace } from "../../device/gpu/memory/addressTable.js";
import { MAX_PAGES } from "../../device/gpu/memory/heap.js";
import { RangeAllocator } from "../../device/gpu/memory/rangeAllocator.js";
import { mebibytes, RAISE_LIMITS } from "../../device/gpu/webgpu.js";
import { CapacityError } from "../../dxr/errors.js";
import type { Backend, QuadArray } from "../backend/backend.js";

interface Copy extends HeapPlace {
  readonly revision: number;
}

/** Copies of the CPU's BVHs, laid out as the GPU's heap is, so that the same traversal walks them. */
export class UploadedTrees {
  readonly memory: QuadArray;
  private readonly table = new AddressTable();
  private allocator: RangeAllocator;
  private readonly copies = new Map<Structure<Tree>, Copy>();
  /** The revision of each BLAS at its first upload. One that has been refitted since may well be in every frame. */
  private readonly known = new WeakMap<Tree, { revision: number; moving?: MovingTree }>();
  private version: number = -1;

  constructor(backend: Backend) {
    this.memory = backend.createQuads("rtHeap", MAX_PAGES);
    this.allocator = new RangeAllocator(this.table.byteLength, this.memory.capacity);
    this.memory.reserve(this.allocator.top);
  }

  /** Uploads those that have changed. */
  update(extractor: Extractor): void {
    if (extractor.version === this.version) return;
    const { table } = this;
    const tlas = extractor.tlas as Structure<Tree>;
    if (tlas.contents?.hasInverses === false) writeInverses(tlas.contents);
    const live = new Set([tlas, ...tlas.references].filter(({ contents }) => contents));
    this.drop((structure, { revision }) => !live.has(structure) || structure.contents!.revision !== revision);
    const tableBytes = [...live].reduce((most, { address }) => Math.max(most, table.bytesFor(address)), 0);
    if (tableBytes > table.byteLength || !this.addAll(live)) {
      // Starting again closes the gaps, and makes room for the table.
      this.drop(() => true);
      this.allocator = new RangeAllocator(tableBytes, this.memory.capacity);
      if (!this.addAll(live)) {
        const room = mebibytes(this.memory.capacity);
        throw new CapacityError(`The scene's trees need more than ${room}. On WebGPU: ${RAISE_LIMITS}.`);
      }
    }
    table.commit(this.memory);
    this.version = extractor.version;
  }

  private drop(isStale: (structure: Structure<Tree>, copy: Copy) => boolean): void {
    for (const [structure, copy] of this.copies) {
      if (!isStale(structure, copy)) continue;
      this.allocator.free(copy.offset, byteLengthOf(copy.extent));
      this.table.clear(copy.address);
      this.copies.delete(structure);
    }
  }

  /** False if there is no room. */
  private addAll(structures: Iterable<Structure<Tree>>): boolean {
    const writes = new Map<number, Uint32Array>();
    for (const structure of structures) {
      if (this.copies.has(structure)) continue;
      const { address, shape, contents } = structure;
      const { words, extent } = this.encode(contents!);
      const offset = this.allocator.allocate(byteLengthOf(extent));
      if (offset === null) break;
      const copy = { address, shape, offset, extent, revision: contents!.revision };
      this.copies.set(structure, copy);
      this.table.set(copy);
      writes.set(offset, words);
    }
    // One step of growth, since each copies all that is there.
    this.memory.reserve(this.allocator.top);
    for (const [offset, words] of writes) this.memory.write(offset, words);
    return [...structures].every((structure) => this.copies.has(structure));
  }

  private encode(tree: Tree): EncodedTree {
    const known = this.known.get(tree) ?? { revision: tree.revision };
    if (tree.primitives) this.known.set(tree, known);
    if (known.revision === tree.revision) return encodeTree(tree, true);
    if (!known.moving?.isCurrent) known.moving = new MovingTree(tree);
    return known.moving.encode();
  }
}
