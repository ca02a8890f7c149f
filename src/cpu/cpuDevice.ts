import { BaseBuffer, viewRange, type BufferRange } from "../base/baseBuffer.js";
import { BaseDevice } from "../base/baseDevice.js";
import type { Structure } from "../base/baseStructure.js";
import { resolveInstancePointer, type BuildJob } from "../base/resolveInputs.js";
import { isTopLevel, maxStructureBytes, type StructureShape } from "../bvh/shape.js";
import { fail } from "../dxr/errors.js";
import { HIT_WORDS } from "../dxr/hits.js";
import { INSTANCE_DESC_WORDS } from "../dxr/instanceDescs.js";
import { RAY_FLOATS, type TraceOptions } from "../dxr/rays.js";
import { BOX_FLOATS } from "./boxes.js";
import { buildBottomLevel, buildScratchBytes, buildTopLevel, refitTopLevel } from "./build.js";
import { fitTree } from "./fit.js";
import { findSlots, writePrimitiveRecords } from "./primitiveRecords.js";
import { traceBatch } from "./traceBatch.js";
import { Tree, type StructureTable } from "./tree.js";

class CpuBuffer extends BaseBuffer {
  get gpuBuffer(): GPUBuffer {
    return fail("gpuBuffer", "a buffer of the CPU back end has none");
  }
}

type Job = BuildJob<CpuBuffer, Tree>;

/** Builds and traces in plain TypeScript. */
export class CpuDevice extends BaseDevice<CpuBuffer, Tree> {
  readonly backend = "cpu";

  /** What resolves the BLAS addresses in this device's TLASes. */
  get structureTable(): StructureTable {
    return this.space.structures;
  }

  flush(): void {}

  protected newBuffer(source: Uint8Array | number): CpuBuffer {
    const bytes = typeof source === "number" ? new Uint8Array(source) : source;
    return new CpuBuffer(bytes.byteLength, bytes, false);
  }

  protected wrapBuffer(source: Uint8Array | GPUBuffer): CpuBuffer {
    if (!(source instanceof Uint8Array)) fail("source", "the CPU back end cannot read a GPUBuffer");
    return new CpuBuffer(source.byteLength, source, true);
  }

  protected writeRange({ buffer, offset }: BufferRange, data: Uint8Array): void {
    buffer.bytes!.set(data, offset);
  }

  protected async readRangeAsync(range: BufferRange): Promise<ArrayBuffer> {
    return viewRange(range, Uint8Array).slice().buffer;
  }

  protected scratchBytes(shape: StructureShape, isUpdate: boolean): number {
    const { primitiveCount, flags } = shape;
    const instanceBoxes = isTopLevel(shape) ? 4 * BOX_FLOATS * primitiveCount : 0;
    return instanceBoxes + (isUpdate ? 4 * primitiveCount : buildScratchBytes(primitiveCount, flags));
  }

  protected buildInto(destination: Structure<Tree>, job: Job): void {
    const { shape } = job;
    const tree = new Tree(shape.kind, shape.primitiveCount, new Uint32Array(maxStructureBytes(shape) / 4));
    if (isTopLevel(shape)) {
      buildTopLevel(tree, this.readInstanceDescs(job), this.structureTable, shape.flags);
    } else {
      writePrimitiveRecords(tree, job.geometries);
      buildBottomLevel(tree, shape.flags);
    }
    destination.contents = tree;
  }

  protected updateInto(destination: Structure<Tree>, source: Structure<Tree>, job: Job): void {
    const tree = destination === source ? source.contents! : source.contents!.copy();
    if (isTopLevel(job.shape)) {
      refitTopLevel(tree, this.readInstanceDescs(job), this.structureTable);
    } else {
      tree.slots = source.contents!.slots ??= findSlots(tree);
      writePrimitiveRecords(tree, job.geometries);
      fitTree(tree, null);
    }
    destination.contents = tree;
  }

  protected copyInto(destination: Structure<Tree>, source: Structure<Tree>, byteLength: number): void {
    destination.contents = source.contents!.copy(byteLength / 4);
  }

  protected loadInto(destination: Structure<Tree>, shape: StructureShape, words: Uint32Array<ArrayBuffer>): void {
    destination.contents = new Tree(shape.kind, shape.primitiveCount, words);
  }

  protected releaseContents(): void {}

  protected async usedBytesAsync({ contents }: Structure<Tree>): Promise<number> {
    return 4 * contents!.usedWords;
  }

  protected async readWordsAsync({ contents }: Structure<Tree>): Promise<Uint32Array<ArrayBuffer>> {
    return contents!.words.slice(0, contents!.usedWords);
  }

  protected traceRange(
    tlas: Structure<Tree> | null,
    rays: BufferRange,
    hits: BufferRange,
    options: Required<TraceOptions>,
  ): void {
    const records = viewRange(hits, Int32Array).fill(0);
    traceBatch(tlas?.contents ?? null, this.structureTable, viewRange(rays, Float32Array), records, options);
    // Imported memory that is not aligned was viewed through a copy.
    if (records.buffer !== hits.buffer.bytes!.buffer) this.writeRange(hits, new Uint8Array(records.buffer));
  }

  protected async traceArrayAsync(
    tlas: Structure<Tree> | null,
    rays: Float32Array,
    options: Required<TraceOptions>,
  ): Promise<ArrayBuffer> {
    const hits = new Int32Array((rays.length / RAY_FLOATS) * HIT_WORDS);
    traceBatch(tlas?.contents ?? null, this.structureTable, rays, hits, options);
    return hits.buffer;
  }

  /** The descs side by side, with zeros for a null pointer. */
  private readInstanceDescs({ instances, instancesArePointers, shape }: Job): Int32Array {
    if (instances && !instancesArePointers) return viewRange(instances, Int32Array);
    const descs = new Int32Array(shape.primitiveCount * INSTANCE_DESC_WORDS);
    const pointers = instances && viewRange(instances, Uint32Array);
    for (let i = 0; i < shape.primitiveCount; i++) {
      const desc = resolveInstancePointer(pointers!, i, this.space);
      if (desc) descs.set(viewRange(desc, Int32Array), i * INSTANCE_DESC_WORDS);
    }
    return descs;
  }
}
