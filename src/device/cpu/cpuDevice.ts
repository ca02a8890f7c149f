import { BaseBuffer, viewRange, type BufferRange } from "../common/baseBuffer.js";
import { BaseDevice, type StructureSize } from "../common/baseDevice.js";
import type { Structure } from "../common/baseStructure.js";
import { describeInputs } from "../common/describeInputs.js";
import { resolveInstancePointer, type BuildJob } from "../common/resolveInputs.js";
import { isTopLevel, type StructureShape } from "../../bvh/shape.js";
import type { BuildInputs } from "../../dxr/descs.js";
import { BuildFlags } from "../../dxr/enums.js";
import { checkInteger, fail } from "../../dxr/errors.js";
import { HIT_WORDS, Hits } from "../../dxr/hits.js";
import { INSTANCE_DESC_WORDS } from "../../dxr/instanceDescs.js";
import { countRays, resolveTraceOptions, type TraceOptions } from "../../dxr/rays.js";
import type { AccelerationStructure } from "../../dxr/rayTracingDevice.js";
import { buildTree } from "./build.js";
import { listArrays } from "../../dxr/hitFilters.js";
import { allocateTree, buildScratchBytes, maxTreeWords } from "./buildStages.js";
import { allocateScratch } from "./scratch.js";
import { Box } from "../../math/constants.js";
import { fitInnerNodes } from "../../bvh/refit.js";
import { writeInstanceRecords, type BlasFinder } from "../../bvh/instances.js";
import { PrimitiveKind } from "../../bvh/layout.js";
import { findInstanceLanes } from "../../bvh/children.js";
import { fromStoredWords, toStoredWords } from "../../bvh/storedTree.js";
import { updateInstances } from "./partialUpdate.js";
import { listStructures, withOwnPrimitives, type BatchStructure } from "./pendingBatch.js";
import { allocatePrimitives, byteLengthOf, copiedBytes, copyPrimitives, duplicate } from "./primitiveCopies.js";
import { refitTree } from "./refitter.js";
import { Scheduler, untilAborted, type WorkOptions } from "./scheduler.js";
import { traceBatch } from "./traceBatch.js";
import { findBlas, type StructureTable } from "./structureTable.js";
import { weld } from "./weld.js";
import { Tree } from "../../bvh/tree.js";

const MIN_WORKER_RAYS = 2 ** 15;
/** Copying this much of a tree to a worker takes about as long as tracing one ray. */
const BYTES_PER_RAY = 512;

/** How a CPU device works. */
export interface CpuDeviceOptions {
  /** So many workers of its own. By default it shares the page's: one for each core, up to eight. 0 keeps all work on the calling thread. */
  workers?: number;
}

/** Options of `buildAsync`. */
export interface BuildOptions extends WorkOptions {
  /** Keeps its contents until the build is done. If a later call has changed it by then, that call wins. */
  destination?: AccelerationStructure;
}

class CpuBuffer extends BaseBuffer {
  get gpuBuffer(): GPUBuffer {
    return fail("gpuBuffer", "a buffer of the CPU back end has none");
  }
}

type Job = BuildJob<CpuBuffer, Tree>;

/** Builds and traces in plain TypeScript. */
export class CpuDevice extends BaseDevice<CpuBuffer, Tree> {
  private readonly findBlas: BlasFinder = (words, at) => findBlas(this.structureTable, words, at);
  readonly backend = "cpu";
  private readonly scheduler: Scheduler;
  private asyncBuildCount: number = 0;
  /** The latest `buildAsync` that filled each structure. */
  private readonly asyncFills = new WeakMap<object, { call: number; changedAt: number }>();

  /** @internal */
  constructor({ workers }: CpuDeviceOptions = {}, scheduler?: Scheduler) {
    super();
    this.scheduler = scheduler ?? new Scheduler(workers === undefined ? undefined : checkInteger("workers", workers));
  }

  /** What resolves the BLAS addresses in this device's TLASes. */
  get structureTable(): StructureTable {
    return this.space.structures;
  }

  /** As `build`, but large builds run in workers. The inputs are read before it returns. */
  async buildAsync(inputs: BuildInputs, options: BuildOptions = {}): Promise<AccelerationStructure> {
    const { signal, onProgress } = options;
    signal?.throwIfAborted();
    const job = this.resolveBuild(inputs);
    const { shape, references } = job;
    const destination = options.destination && this.checkDestination(options.destination, shape);
    const call = ++this.asyncBuildCount;
    const changedAt = destination?.changedAt;
    const referencesChangedAt = references.reduce((latest, blas) => Math.max(latest, blas.changedAt), 0);

    const { tree, instanceBoxes } = this.readInputs(job);
    const work = this.scheduler.build(tree, instanceBoxes, shape.flags, options);
    const built = work instanceof Tree ? work : await work;
    this.checkAlive();
    signal?.throwIfAborted();

    let result = destination;
    const last = result && this.asyncFills.get(result);
    if (!result || result.changedAt === changedAt || (result.changedAt === last?.changedAt && last.call < call)) {
      result = this.fill(result, shape, this.maxBytes(shape), references, (to) => (to.contents = built));
      // A BLAS that changed in the meantime makes the TLAS stale.
      result.checkedAt = referencesChangedAt;
      this.asyncFills.set(result, { call, changedAt: result.changedAt });
    }
    onProgress?.(1);
    return result;
  }

  /** @internal Makes a BLAS of a tree that was built elsewhere from these inputs, and shares its memory. */
  adopt(tree: Tree, inputs: BuildInputs, destination: AccelerationStructure): void {
    this.fill(destination, describeInputs(inputs), tree.words.byteLength, [], (to) => (to.contents = tree));
  }

  /** @internal As `update` of a TLAS in place, for a caller who knows which descs have changed and what they all name. */
  updateInstances(
    tlas: AccelerationStructure,
    descs: Uint32Array,
    indices: number[],
    named: AccelerationStructure[],
  ): void {
    const { shape, byteLength } = tlas as Structure<Tree>;
    this.fill(tlas, shape, byteLength, named as Structure<Tree>[], (to) => {
      const source = new Int32Array(descs.buffer, descs.byteOffset, descs.length);
      updateInstances((to.contents = to.contents!.edit()), source, indices, this.findBlas);
    });
  }

  /** Large batches run in workers, on the rays and structures as they are at this call. */
  override async traceRaysAsync(
    tlas: AccelerationStructure | null,
    rays: Float32Array,
    options: TraceOptions & WorkOptions = {},
  ): Promise<Hits> {
    options.signal?.throwIfAborted();
    const hits = await this.traceArrayAsync(this.traceable(tlas), rays, resolveTraceOptions(options), options);
    options.onProgress?.(1);
    return new Hits(hits);
  }

  flush(): void {}

  override dispose(): void {
    super.dispose();
    this.scheduler.dispose();
  }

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

  protected maxBytes(shape: StructureShape): number {
    return 4 * maxTreeWords(shape) + (isTopLevel(shape) ? 0 : copiedBytes(shape));
  }

  protected scratchBytes(shape: StructureShape, isUpdate: boolean): number {
    const { primitiveCount } = shape;
    // The plan of a refit lists up to three vertices for each primitive, and two words for each leaf.
    if (!isTopLevel(shape)) return isUpdate ? 4 * 5 * primitiveCount : buildScratchBytes(primitiveCount);
    return isUpdate ? 4 * primitiveCount : 4 * Box.Floats * primitiveCount + buildScratchBytes(primitiveCount);
  }

  protected buildInto(destination: Structure<Tree>, job: Job): void {
    const { tree, instanceBoxes } = this.readInputs(job, destination.contents);
    buildTree(tree, instanceBoxes, job.shape.flags);
    destination.contents = tree;
  }

  protected updateInto(destination: Structure<Tree>, source: Structure<Tree>, job: Job): void {
    const { shape } = job;
    const old = source.contents!;
    const isInPlace = destination === source && old.readers === 0;
    const kept = old.primitives && (isInPlace ? old.primitives : duplicate(old.primitives));
    const primitives = kept && allocatePrimitives(shape, kept);
    const tree = isInPlace ? old.edit() : old.copy();
    if (primitives) {
      const hasSameIndices = copyPrimitives(shape.kind, job.geometries, primitives);
      tree.primitives = primitives;
      refitTree(tree, hasSameIndices && primitives.indices === kept.indices ? old : null);
    } else {
      tree.lanes ??= findInstanceLanes(tree);
      writeInstanceRecords(tree, this.readInstanceDescs(job), this.findBlas, null);
      fitInnerNodes(tree);
    }
    destination.contents = tree;
  }

  protected copyInto(destination: Structure<Tree>, source: Structure<Tree>, byteLength: number): void {
    const tree = source.contents!;
    const copy = tree.copy(byteLength < source.byteLength ? tree.usedWords : tree.words.length);
    if (destination !== source || tree.readers > 0) copy.primitives &&= duplicate(copy.primitives);
    destination.contents = copy;
  }

  protected loadInto(destination: Structure<Tree>, shape: StructureShape, words: Uint32Array<ArrayBuffer>): number {
    return byteLengthOf((destination.contents = fromStoredWords(shape, words)));
  }

  protected releaseContents(): void {}

  protected async measureAsync({ contents }: Structure<Tree>): Promise<StructureSize> {
    return { usedBytes: byteLengthOf(contents!, contents!.usedWords), nodeCount: contents!.nodeCount };
  }

  protected async readWordsAsync({ contents }: Structure<Tree>): Promise<Uint32Array<ArrayBuffer>> {
    return toStoredWords(contents!);
  }

  protected traceRange(
    tlas: Structure<Tree> | null,
    rays: BufferRange,
    hits: BufferRange,
    options: Required<TraceOptions>,
  ): void {
    const records = viewRange(hits, Int32Array);
    traceBatch(tlas?.contents ?? null, this.structureTable, viewRange(rays, Float32Array), records, options);
    // Imported memory that is not aligned was viewed through a copy.
    if (records.buffer !== hits.buffer.bytes!.buffer) this.writeRange(hits, new Uint8Array(records.buffer));
  }

  protected async traceArrayAsync(
    tlas: Structure<Tree> | null,
    rays: Float32Array,
    options: Required<TraceOptions>,
    work: WorkOptions = {},
  ): Promise<ArrayBuffer> {
    const count = countRays(rays);
    if (tlas && count >= MIN_WORKER_RAYS && this.scheduler.maxWorkers !== 0) {
      const structures = listStructures(tlas.address, tlas.contents!, this.structureTable);
      const filterBytes = [...listArrays(options.filters ?? [])].reduce((sum, array) => sum + array.byteLength, 0);
      if (structures.reduce((sum, { tree }) => sum + byteLengthOf(tree), filterBytes) <= count * BYTES_PER_RAY) {
        const copy = rays.slice();
        await untilAborted(this.traceInWorkers(structures, copy, options, work), work.signal);
        return copy.buffer;
      }
    }
    const hits = new Int32Array(count * HIT_WORDS);
    traceBatch(tlas?.contents ?? null, this.structureTable, rays, hits, options);
    return hits.buffer;
  }

  private async traceInWorkers(
    live: BatchStructure[],
    rays: Float32Array<ArrayBuffer>,
    options: Required<TraceOptions>,
    work: WorkOptions,
  ): Promise<void> {
    const structures = live.map((structure) => ({ ...structure, tree: withOwnPrimitives(structure.tree) }));
    for (const { tree } of live) tree.readers++;
    try {
      const workers = await this.scheduler.loadWorkers();
      if (workers) return await workers.traceAsync({ key: {}, rays, structures }, options, work);
      const table: StructureTable[number][] = [];
      for (const { slot, address, tree } of structures) table[slot] = { address, contents: tree };
      traceBatch(structures[0].tree, table, rays, new Int32Array(rays.buffer), options);
    } finally {
      for (const { tree } of live) tree.readers--;
    }
  }

  /** All that a build needs from its inputs, in the memory of the tree that it replaces if that fits. */
  private readInputs(job: Job, replaced: Tree | null = null): { tree: Tree; instanceBoxes: Float32Array | null } {
    const { shape } = job;
    const reused = replaced?.readers === 0 ? replaced : null;
    // If memory runs out, it must be before the old tree is overwritten.
    if (reused) allocateScratch(buildScratchBytes(shape.primitiveCount));
    const instanceBoxes = isTopLevel(shape) ? new Float32Array(shape.primitiveCount * Box.Floats) : null;
    const primitives = instanceBoxes ? null : allocatePrimitives(shape, reused?.primitives ?? null);
    const tree = allocateTree(shape, primitives, reused);
    if (primitives) copyPrimitives(shape.kind, job.geometries, primitives);
    else writeInstanceRecords(tree, this.readInstanceDescs(job), this.findBlas, instanceBoxes);
    const isWelded = (shape.flags & (BuildFlags.MinimizeMemory | BuildFlags.AllowUpdate)) === BuildFlags.MinimizeMemory;
    if (isWelded && shape.kind === PrimitiveKind.Triangles) tree.primitives = weld(primitives!);
    return { tree, instanceBoxes };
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
