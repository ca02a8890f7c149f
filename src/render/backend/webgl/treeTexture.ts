import { lowWord, MAX_STRUCTURES, structureSlot } from "../../../device/common/addresses.js";
import type { Structure } from "../../../device/common/baseStructure.js";
import { HEADER_WORDS, nodesOffset } from "../../../bvh/layout.js";
import { writeInverses } from "../../../device/cpu/instanceRecords.js";
import type { Tree } from "../../../device/cpu/tree.js";
import { CapacityError } from "../../../dxr/errors.js";
import { RangeAllocator } from "../../../device/gpu/memory/rangeAllocator.js";
import { mebibytes } from "../../../device/gpu/webgpu.js";
import type { Extractor } from "../../../accel/extractor.js";
import { QuadTexture } from "./quadTexture.js";

/** In quads. */
interface Copy {
  readonly revision: number;
  readonly start: number;
  readonly size: number;
}

/** The CPU's trees in a texture that is laid out as the GPU's heap is, so that the same traversal walks it. */
export class TreeTexture extends QuadTexture {
  private readonly allocator = new RangeAllocator(MAX_STRUCTURES, this.capacity / 16);
  private readonly copies = new Map<Structure<Tree>, Copy>();
  private version: number = -1;

  /** Uploads the trees that have changed. */
  update(extractor: Extractor): void {
    if (extractor.version === this.version) return;
    const tlas = extractor.tlas as Structure<Tree>;
    if (tlas.contents?.hasInverses === false) writeInverses(tlas.contents);
    const live = new Set([tlas, ...tlas.references].filter(({ contents }) => contents));
    for (const [structure, { revision, start, size }] of this.copies) {
      if (live.has(structure) && structure.contents!.revision === revision) continue;
      this.allocator.free(start, size);
      this.write(16 * structureSlot(structure.address), new Uint32Array(4));
      this.copies.delete(structure);
    }
    for (const structure of live) if (!this.copies.has(structure)) this.add(structure);
    this.upload();
    this.version = extractor.version;
  }

  private add(structure: Structure<Tree>): void {
    const { address, shape } = structure;
    const { revision, usedWords, words } = structure.contents!;
    const size = usedWords / 4;
    const start = this.allocator.allocate(size);
    if (start === null) {
      throw new CapacityError(`The scene's trees need more than the ${mebibytes(this.capacity)} of a WebGL2 texture.`);
    }
    const [records, nodes] = [HEADER_WORDS, nodesOffset(shape.kind, shape.primitiveCount)].map((at) => start + at / 4);
    this.copies.set(structure, { revision, start, size });
    this.reserve(16 * this.allocator.top);
    this.write(16 * start, words.subarray(0, usedWords));
    this.write(
      16 * structureSlot(address),
      Uint32Array.of(lowWord(address), records, nodes, shape.kind + 4 * shape.primitiveCount),
    );
  }
}
