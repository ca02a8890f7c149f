import { highWord, lowWord } from "../../device/common/addresses.js";
import type { Structure } from "../../device/common/baseStructure.js";
import { MAX_DEPTH } from "../../bvh/layout.js";
import { writeInverses } from "../../device/cpu/instanceRecords.js";
import type { Tree } from "../../device/cpu/tree.js";
import type { Commands } from "../../device/gpu/commands.js";
import { Heap, type Allocation } from "../../device/gpu/memory/heap.js";
import { RayQueryLibrary, type RayQueryLibraryOptions } from "../../device/gpu/trace/rayQueryLibrary.js";
import { UNIFORM_USAGE } from "../../device/gpu/webgpu.js";
import type { Extractor } from "../../accel/extractor.js";

/** Copies of the CPU's trees in a GPU heap, under their own addresses, which the same traversal can walk. */
export class UploadedTrees {
  private readonly heap: Heap;
  private readonly scene: GPUBuffer;
  private readonly copies = new Map<Structure<Tree>, { revision: number; allocation: Allocation }>();
  private version: number = -1;

  constructor(private readonly commands: Commands) {
    this.heap = new Heap(commands, () => {});
    this.scene = commands.createBuffer("scene", 16, UNIFORM_USAGE);
  }

  get heapPages(): number {
    return this.heap.memory.pagesInUse;
  }

  createRayQueryLibrary(options: RayQueryLibraryOptions): RayQueryLibrary {
    return new RayQueryLibrary(this.heap.memory, () => this.scene, options);
  }

  /** Uploads the trees that have changed. */
  update(extractor: Extractor): void {
    if (extractor.version === this.version) return;
    const { heap, copies } = this;
    const tlas = extractor.tlas as Structure<Tree>;
    if (tlas.contents?.hasInverses === false) writeInverses(tlas.contents);
    const live = new Set([tlas, ...tlas.references].filter(({ contents }) => contents));
    for (const [structure, { revision, allocation }] of copies) {
      if (live.has(structure) && structure.contents!.revision === revision) continue;
      heap.free(allocation);
      copies.delete(structure);
    }
    const missing = [...live].filter((structure) => !copies.has(structure));
    for (const structure of missing) {
      const { address, shape } = structure;
      const { revision, usedWords, words } = structure.contents!;
      const allocation = heap.allocate({ address, shape, levels: MAX_DEPTH }, 4 * usedWords, null);
      copies.set(structure, { revision, allocation });
      heap.commit();
      heap.memory.write(allocation.offset, words.subarray(0, usedWords));
    }
    heap.commit();
    this.commands.write(this.scene, 0, Uint32Array.of(lowWord(tlas.address), highWord(tlas.address)));
    this.version = extractor.version;
  }

  dispose(): void {
    this.heap.memory.dispose();
    this.commands.retire(this.scene);
  }
}
