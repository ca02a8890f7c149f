import type { Extractor } from "../../accel/extractor.js";
import { MAX_STRUCTURES, structureSlot } from "../../device/common/addresses.js";
import type { Structure } from "../../device/common/baseStructure.js";
import { writeInverses } from "../../bvh/instances.js";
import { structureWords } from "../../bvh/layout.js";
import { toStoredWords } from "../../bvh/storedTree.js";
import type { Tree } from "../../bvh/tree.js";
import { MAX_PAGES, tableEntry } from "../../device/gpu/memory/heap.js";
import { RangeAllocator } from "../../device/gpu/memory/rangeAllocator.js";
import { mebibytes, QUAD_BYTES, RAISE_LIMITS, roundUp } from "../../device/gpu/webgpu.js";
import { CapacityError } from "../../dxr/errors.js";
import type { Backend, QuadArray } from "../backend/backend.js";

/** A cache line. */
const ALIGNMENT = 128;

/** In bytes. */
interface Copy {
  readonly revision: number;
  readonly offset: number;
  readonly size: number;
}

function sizeOf({ kind, primitiveCount, nodeCount }: Tree): number {
  return roundUp(4 * structureWords(kind, primitiveCount, nodeCount), ALIGNMENT);
}

/** Copies of the CPU's BVHs, laid out as the GPU's heap is, so that the same traversal walks them. */
export class UploadedTrees {
  readonly memory: QuadArray;
  private readonly allocator: RangeAllocator;
  private readonly copies = new Map<Structure<Tree>, Copy>();
  private version: number = -1;

  constructor(backend: Backend) {
    this.memory = backend.createQuads("rtHeap", MAX_PAGES);
    this.allocator = new RangeAllocator(MAX_STRUCTURES * QUAD_BYTES, this.memory.capacity);
    this.memory.reserve(this.allocator.top);
  }

  /** Uploads those that have changed. */
  update(extractor: Extractor): void {
    if (extractor.version === this.version) return;
    const tlas = extractor.tlas as Structure<Tree>;
    if (tlas.contents?.hasInverses === false) writeInverses(tlas.contents);
    const live = new Set([tlas, ...tlas.references].filter(({ contents }) => contents));
    const addAll = (): boolean => [...live].every((structure) => this.copies.has(structure) || this.add(structure));
    this.drop((structure, { revision }) => !live.has(structure) || structure.contents!.revision !== revision);
    // One step of growth, since each copies all that is there.
    if (this.copies.size === 0) {
      const bytes = [...live].reduce((sum, { contents }) => sum + sizeOf(contents!), 0);
      this.memory.reserve(Math.min(this.allocator.top + bytes, this.memory.capacity));
    }
    // Starting again closes the gaps.
    if (!addAll()) this.drop(() => true);
    if (!addAll()) {
      const room = mebibytes(this.memory.capacity);
      throw new CapacityError(`The scene's trees need more than ${room}. On WebGPU: ${RAISE_LIMITS}.`);
    }
    this.version = extractor.version;
  }

  private drop(isStale: (structure: Structure<Tree>, copy: Copy) => boolean): void {
    for (const [structure, copy] of this.copies) {
      if (!isStale(structure, copy)) continue;
      this.allocator.free(copy.offset, copy.size);
      this.memory.write(QUAD_BYTES * structureSlot(structure.address), new Uint32Array(4));
      this.copies.delete(structure);
    }
  }

  /** False if there is no room. */
  private add(structure: Structure<Tree>): boolean {
    const { address, shape } = structure;
    const tree = structure.contents!;
    const { revision, usedWords, words } = tree;
    const size = sizeOf(tree);
    const offset = this.allocator.allocate(size);
    if (offset === null) return false;
    this.copies.set(structure, { revision, offset, size });
    this.memory.reserve(this.allocator.top);
    this.memory.write(offset, tree.primitives ? toStoredWords(tree) : words.subarray(0, usedWords));
    this.memory.write(QUAD_BYTES * structureSlot(address), Uint32Array.from(tableEntry({ address, shape, offset })));
    return true;
  }
}
